// Makes a script's calls, and checks what they yield.
#pragma once

#include "test_common/svm/session.hpp"
#include "test_conformance/random/failure.hpp"

namespace usvm::programs {

// The objects behind a Target, besides the current session.
struct TargetObjects {
  std::vector<const SvmType*> types;
  Session* partner = nullptr;  // with the second queue, if that is on another device
};

// Records what holds, and stops at the first violation. `failure` follows the calls as they are made.
void interpret(const Script& script, const TargetObjects& objects, Failure& failure);

}  // namespace usvm::programs
