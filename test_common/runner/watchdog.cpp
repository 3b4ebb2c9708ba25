#include "test_common/runner/watchdog.hpp"

#include <algorithm>
#include <utility>

namespace usvm {
namespace {

constexpr double kLookInterval = 0.05;
constexpr double kLongestLook = 0.5;  // beyond this, the supervisor itself was not running

struct Limits {
  double asleep;  // seconds
  double computing;
};

// Indexed by Patience.
constexpr Limits kLimits[] = {{5, 10}, {5, 30}, {10, 30}, {30, 300}};

}  // namespace

bool Watchdog::is_due(std::uint64_t ticks, double now) {
  if (ticks != ticks_) {
    *this = {};
    ticks_ = ticks;
    last_progress_ = last_look_ = now;
  }
  return now - last_look_ >= kLookInterval;
}

bool Watchdog::charge(const os::Activity& activity, Patience patience, double scale, double now) {
  const double elapsed = std::min(now - std::exchange(last_look_, now), kLongestLook);
  const double cpu_before = std::exchange(cpu_seconds_, activity.cpu_seconds);
  if (activity.stopped || cpu_before < 0) return false;
  const Limits& limits = kLimits[std::min<size_t>(static_cast<size_t>(patience), std::size(kLimits) - 1)];
  const double computing = std::clamp(activity.cpu_seconds - cpu_before, 0.0, elapsed);
  const double asleep = activity.runnable ? 0 : elapsed - computing;
  share_used_ += (asleep / limits.asleep + computing / limits.computing) / scale;
  return share_used_ >= 1;
}

}  // namespace usvm
