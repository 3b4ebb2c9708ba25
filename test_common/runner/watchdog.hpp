// Tells a hang from slow work, by watching for progress and for what the worker does meanwhile.
#pragma once

#include <cstdint>

#include "base/os/process.hpp"
#include "test_common/calls/progress.hpp"

namespace usvm {

class Watchdog {
 public:
  // Whether the worker has been silent for long enough that `charge` should be called.
  bool is_due(std::uint64_t ticks, double now);
  // Counts the time since the last look against the limits, and says whether they are used up. A worker that waits
  // for a CPU uses up nothing. `scale` multiplies the limits.
  bool charge(const os::Activity& activity, Patience patience, double scale, double now);
  double silent_seconds(double now) const { return now - last_progress_; }

 private:
  std::uint64_t ticks_ = UINT64_MAX;
  double last_progress_ = 0;
  double last_look_ = 0;
  double cpu_seconds_ = -1;
  double share_used_ = 0;
};

}  // namespace usvm
