// How fast the device has worked so far, measured from the calls that tests make anyway.
#pragma once

#include "test_common/calls/signature.hpp"

namespace usvm {

// Totals of finished work. The seconds are those that the host spent in commands and in waits.
struct Pace {
  double launches;
  double launch_seconds;  // with the commands that were waited for together with a launch
  double transfers;       // all other commands
  double transfer_bytes;
  double transfer_seconds;

  void add(const Pace& more, double times = 1);
};

// Whether the time of this function's calls says anything about the device's speed.
bool involves_device(const Signature& signature);
// The size of the memory that a command works on, or that a call allocates or maps; 0 if there is none.
size_t bytes_involved(const Signature& signature, std::span<const std::uint64_t> arguments);

// Work counts once it has been waited for.
class PaceMeter {
 public:
  void count(Function function, size_t bytes, double seconds, Pace& totals);

 private:
  Pace pending_{};
};

}  // namespace usvm
