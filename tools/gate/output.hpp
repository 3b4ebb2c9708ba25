// A judgement, for a person and for a CI server.
#pragma once

#include <string>

#include "tools/gate/judge.hpp"

namespace usvm {

// The device, the provider and the count of cases.
std::string describe_run(const Results& results, const Judgement& judgement);
// A few lines for each remark, under a title for each concern.
std::string describe_remarks(const Judgement& judgement);
// It has a failure if, and only if, the gate is red.
std::string junit_xml(const Results& results, const Judgement& judgement);

}  // namespace usvm
