// Runs one case's body and turns its checks into a result.
#pragma once

#include <functional>

#include "base/formats/run.hpp"

namespace usvm {

struct RecorderHooks {
  // Gets the result so far at each new violation or observation, which must outlive a later crash.
  std::function<void(const CaseResult&)> publish = [](const CaseResult&) {};
  // Waits for all commands, before the memory they use goes out of scope.
  void (*settle)() = [] {};
};

RecorderHooks& recorder_hooks();

// `named` has the case's name, test and types. Speaking of a requirement that is not `declared` is an error.
CaseResult record_case(CaseResult named, std::span<const RequirementId> declared, const std::function<void()>& body);

}  // namespace usvm
