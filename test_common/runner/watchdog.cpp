#include "test_common/runner/watchdog.hpp"

#include <algorithm>
#include <utility>

namespace usvm {
namespace {

constexpr double kLookInterval = 0.05;
constexpr double kLongestLook = 0.5;  // beyond this, the supervisor itself was not running

// Indexed by Patience.
constexpr Limits kLimits[] = {{5, 10}, {10, 30}, {30, 60}, {60, 300}};

// Seconds that stand in for a measurement, until there is one.
constexpr double kUnknownCommand = 15;
constexpr double kUnknownByte = 4e-6;
// One kind of memory can be far slower than the average, so no device counts as faster than this.
constexpr double kQuickestByte = 0.5e-6;
// A wait can be for many commands, or for one that is much harder than the average.
constexpr double kCommandMargin = 100;
constexpr double kByteMargin = 10;
constexpr double kLongestAllowance = 24 * 3600;

}  // namespace

Limits limits_for(Patience patience, size_t largest_size, const Pace& pace, double share) {
  const Limits& least = kLimits[std::min<size_t>(static_cast<size_t>(patience), std::size(kLimits) - 1)];
  auto allowance = [&](double seconds, double count, double margin, double unknown) {
    return count > 0 && seconds >= 0 ? margin * seconds / count : share * unknown;
  };
  const double per_byte =
      std::max(allowance(pace.transfer_seconds, pace.transfer_bytes, kByteMargin, kUnknownByte), share * kQuickestByte);
  double more = per_byte * static_cast<double>(largest_size);
  more += allowance(pace.transfer_seconds, pace.transfers, kCommandMargin, kUnknownCommand);
  if (patience != Patience::Call)
    more += allowance(pace.launch_seconds, pace.launches, kCommandMargin, kUnknownCommand);
  more = std::min(kLongestAllowance, more);
  return {share * least.asleep + more, share * least.computing + more};
}

void RunHistory::count_hang(Blame blame, Function function) { ++hangs_[function][blame.id().index]; }

double RunHistory::share_for(Blame blame, Function function) const {
  constexpr double kLeastShare = 0.05;
  constexpr double kWeightElsewhere = 0.25;  // of a hang in the same function, under another requirement
  const auto found = hangs_.find(function);
  if (found == hangs_.end()) return 1;
  double hangs = 0;
  for (const auto& [index, count] : found->second) hangs += count * (index == blame.id().index ? 1 : kWeightElsewhere);
  return hangs < 2 ? 1 : std::max(1 / (hangs * hangs), kLeastShare);
}

bool Watchdog::is_due(std::uint64_t ticks, double now) {
  if (ticks != ticks_) {
    *this = {};
    ticks_ = ticks;
    last_progress_ = last_look_ = now;
  }
  return now - last_look_ >= kLookInterval;
}

bool Watchdog::charge(const os::Activity& activity, const Limits& limits, double scale, double now) {
  const double elapsed = std::min(now - std::exchange(last_look_, now), kLongestLook);
  const double cpu_before = std::exchange(cpu_seconds_, activity.cpu_seconds);
  if (activity.stopped || cpu_before < 0) return false;
  const double computing = std::clamp(activity.cpu_seconds - cpu_before, 0.0, elapsed);
  const double asleep = activity.runnable ? 0 : elapsed - computing;
  share_used_ += (asleep / limits.asleep + computing / limits.computing) / scale;
  return share_used_ >= 1;
}

}  // namespace usvm
