#include "test_common/check/case_result.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "test_common/calls/diagnosis.hpp"

namespace usvm {

Finding& finding_for(CaseResult& result, const Requirement& row) {
  const auto found = std::ranges::find(result.findings, row.id, &Finding::requirement);
  if (found != result.findings.end()) return *found;
  return result.findings.emplace_back(Finding{.requirement = std::string(row.id), .verdict = Verdict::NotApplicable});
}

bool raise_to(Finding& finding, Verdict verdict, const std::string& detail) {
  if (verdict < finding.verdict || (verdict == finding.verdict && !finding.detail.empty())) return false;
  finding.verdict = verdict;
  finding.detail = detail;
  return true;
}

void add_once(Finding& finding, const std::string& words) {
  if (("; " + finding.detail + "; ").find("; " + words + "; ") == std::string::npos) finding.detail += "; " + words;
}

void add_observation(Finding& finding, const std::string& what) {
  if (!raise_to(finding, Verdict::Observed, what)) add_once(finding, what);
}

std::string in_subcase(const std::string& subcase, const std::string& words) {
  return subcase.empty() ? words : subcase + ": " + words;
}

void withdraw_unfinished(CaseResult& result, const std::string& why) {
  for (Finding& finding : result.findings) {
    if (finding.verdict == Verdict::Holds) finding = {finding.requirement, Verdict::NotRun, why};
  }
}

Outcome outcome_of(const CaseResult& result) {
  auto has = [&](Verdict verdict) { return std::ranges::count(result.findings, verdict, &Finding::verdict) != 0; };
  if (has(Verdict::Violated)) return Outcome::Fail;
  return result.obstacle.empty() && (has(Verdict::Holds) || has(Verdict::Observed)) ? Outcome::Pass : Outcome::Skip;
}

// After undefined behaviour, a lack of resources is the driver's answer like any other.
bool has_shortage(const Progress& last) {
  const Blame latest = last.last_requirement;
  return last.shortage_end != 0 && (latest.is_set_up() || requirement(latest.id()).standing != Standing::Undefined);
}

void give_up_at_shortage(CaseResult& result, const Progress& last) {
  if (result.ending != Ending::Completed || !result.diagnosis.empty()) return;  // it was cleaning up already
  const size_t position = last.shortage_end - 1;
  const std::optional<LoggedCall> call = last.log.at(position);
  const std::string lack =
      !call || !is_shortage(call->status)
          ? "lack of resources: a command failed while it ran"
          : formatted("lack of resources: {} gave {}", call->signature().name, error_name(call->status));
  std::string none;
  result.diagnosis = diagnose(last, {Symptom::WrongCode, last.subcase_begin, position, position + 1}, none);
  if (!call || call->blame.is_set_up() || call->blame.is_binding()) return give_up(result, lack, last.subcase.get());
  // That answers no open question, but an open row never keeps a run from passing.
  withdraw_unfinished(result, result.reason = lack);
  result.outcome = outcome_of(result);
}

void give_up(CaseResult& result, const std::string& obstacle, const std::string& subcase) {
  if (result.ending != Ending::Completed) return;
  result.obstacle = obstacle;
  result.reason = in_subcase(subcase, obstacle.substr(0, obstacle.find('\n')));
  withdraw_unfinished(result, result.reason);
  result.outcome = outcome_of(result);
}

void cut_short(CaseResult& result, Ending ending, std::string reason, const Progress& last, const FailedCheck& check) {
  if (result.ending != Ending::Completed) return;  // trouble while cleaning up after the first
  // The case went on as if a call had been made that was not, or it could not clean up.
  if (has_shortage(last)) return give_up_at_shortage(result, last);
  Diagnosis diagnosis = diagnose(last, check, reason);
  diagnosis.backtrace.assign(last.backtrace, std::find(last.backtrace, std::end(last.backtrace), '\0'));
  const std::string subcase = last.subcase.get();
  result.ending = ending;
  result.reason = in_subcase(subcase, reason);
  // Whatever follows a call under an open row may be the driver's answer to it, except trouble in its compiler.
  const Blame earlier =
      ending == Ending::IllegalAccess || last.patience == Patience::Building ? kSetUp : last.last_requirement.load();
  const bool is_open = !earlier.is_set_up() && !earlier.is_binding();
  const Blame blame = last.blame;
  if (is_open) {
    add_observation(finding_for(result, requirement(earlier.id())), result.reason);
  } else if (blame.is_binding() && (ending == Ending::Crash || ending == Ending::Hang)) {
    Finding& finding = finding_for(result, requirement(blame.id()));
    finding.bridge_alone = false;
    if (raise_to(finding, Verdict::Violated, reason)) {
      finding.subcase = subcase;
      finding.diagnosis = std::exchange(diagnosis, {});
    }
  }
  if (!is_open) result.diagnosis = diagnosis;
  withdraw_unfinished(result, "the case could not be completed: " + result.reason);
  result.outcome = is_open ? outcome_of(result) : Outcome::Fail;
}

}  // namespace usvm
