// Tells a hang from slow work, by watching for progress and for what the worker does meanwhile.
#pragma once

#include <cstdint>
#include <map>

#include "base/os/process.hpp"
#include "test_common/calls/progress.hpp"

namespace usvm {

// The seconds that a silence may last, if the worker sleeps all the while and if it computes.
struct Limits {
  double asleep;
  double computing;
};

// `pace` is the whole run's. Any call may move all of `largest_size`, since a driver can migrate memory whenever it
// likes. `share` shortens the parts that are only assumed, never those that were measured.
Limits limits_for(Patience patience, size_t largest_size, const Pace& pace, double share = 1);

// What the workers of a run have shown, for the limits of later cases.
class RunHistory {
 public:
  Pace pace{};

  void count_hang(Blame blame, Function function);
  // 1, until a call has hung twice. A driver that keeps hanging in it is waited for less and less.
  double share_for(Blame blame, Function function) const;

 private:
  std::map<Function, std::map<std::uint16_t, int>> hangs_;  // by requirement
};

class Watchdog {
 public:
  // Whether the worker has been silent for long enough that `charge` should be called.
  bool is_due(std::uint64_t ticks, double now);
  // Counts the time since the last look against the limits, and says whether they are used up. A worker that waits
  // for a CPU uses up nothing. `scale` multiplies the limits.
  bool charge(const os::Activity& activity, const Limits& limits, double scale, double now);
  double silent_seconds(double now) const { return now - last_progress_; }

 private:
  std::uint64_t ticks_ = UINT64_MAX;
  double last_progress_ = 0;
  double last_look_ = 0;
  double cpu_seconds_ = -1;
  double share_used_ = 0;
};

}  // namespace usvm
