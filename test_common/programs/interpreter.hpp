// Makes a script's calls, and checks what they yield.
#pragma once

#include "test_common/programs/failure.hpp"
#include "test_common/svm/session.hpp"

namespace usvm::programs {

// The objects behind a Target, besides the current session.
struct Venue {
  std::vector<const SvmType*> types;
  Session* partner = nullptr;  // with the second queue, if that is on another device
};

// Records what holds, and stops at the first thing that does not. Then it fills in `failure` and describes it.
std::optional<std::string> interpret(const Script& script, const Target& target, const Venue& venue, Failure& failure);

}  // namespace usvm::programs
