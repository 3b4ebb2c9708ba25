// Decides whether a run may ship. docs/gate.md lists the rules.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/formats/baseline.hpp"
#include "base/formats/reader.hpp"

namespace usvm {

enum class Concern : std::uint8_t {
  Run,       // the run or the device is not what the gate needs
  Driver,    // a failure, or a change in a case that the baseline has
  NewCase,   // a failure in a case that the baseline does not have
  Harmless,  // the only kind that leaves the gate green
};

// One thing to say, about the whole run or about some cases.
struct Remark {
  Concern concern;
  std::string what;
  std::vector<std::string> cases;
  std::string evidence;  // from the first of them
  std::string rerun;
};

struct Judgement {
  std::vector<Remark> remarks;                  // in the order of Concern
  std::map<std::string, std::string> accepted;  // failed cases that the baseline allows, with its reason

  bool passed() const { return remarks.empty() || remarks.front().concern == Concern::Harmless; }
};

// With no baseline, the driver must conform.
Judgement judge_alone(const Results& results);
// The baseline must have an inventory.
Judgement judge_against(const Results& results, const Baseline& baseline);

// Whether a failure went away when its case ran again.
bool vanished_on_retry(const CaseResult& result);
// The evidence for one of CaseState::failures.
std::string describe_failure(const CaseResult& result, std::string_view requirement);

}  // namespace usvm
