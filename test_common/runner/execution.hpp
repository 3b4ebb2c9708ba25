// Running cases in this process, which is normally a worker.
#pragma once

#include "base/os/process.hpp"
#include "test_common/runner/options.hpp"

namespace usvm {

// The first character of each line that a worker sends.
enum class Message : char {
  Ready = 'D',    // a run header that describes the device
  Refusal = 'E',  // why there is no device to test
  Partial = 'P',  // a case's result so far
  Result = 'R',
  Exiting = 'X',  // a result that stands if the worker now exits cleanly
};

// Opens the device and makes this process ready for cases.
DeviceDescription begin_execution(const Options& options);
CaseResult execute(const Case& planned);

// A worker's life: it runs each case that the supervisor names.
[[noreturn]] void serve(const Options& options, os::ParentLine supervisor);

}  // namespace usvm
