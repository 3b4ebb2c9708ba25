#pragma once

#include "test_common/runner/options.hpp"

namespace usvm {

// One run on one device, from start to closing line. Says whether it passed.
bool run_suite(const Options& options);

// Prints the cases that run_suite would run.
void list_cases(const Options& options);

}  // namespace usvm
