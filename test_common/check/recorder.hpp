// Runs one case's body and turns its checks into a result.
#pragma once

#include <functional>

#include "test_common/results/run.hpp"

namespace usvm {

struct RecorderHooks {
  // Gets the result so far at each new violation or observation, which must outlive a later crash.
  std::function<void(const CaseResult&)> publish = [](const CaseResult&) {};
  // Waits for all commands, before the memory they use goes out of scope.
  void (*settle)() = [] {};
  std::uint64_t (*calls_answered_alone)() = [] { return std::uint64_t{0}; };
};

RecorderHooks& recorder_hooks();

// `named` has the case's name, test and types.
CaseResult record_case(CaseResult named, const std::function<void()>& body);

struct Progress;
// Completes the result of a case that stopped early, given where it had got to.
void cut_short(CaseResult& result, Ending ending, const std::string& reason, const Progress& last);

}  // namespace usvm
