// The results file that Khronos's compare_results.py reads.
#pragma once

#include <map>
#include <string>

#include "test_common/results/run.hpp"

namespace usvm {

std::string khronos_results(const std::string& arguments, const std::map<std::string, Outcome>& tests);

}  // namespace usvm
