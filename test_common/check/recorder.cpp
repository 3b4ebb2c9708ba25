#include "test_common/check/recorder.hpp"

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "test_common/check/checks.hpp"
#include "test_common/check/progress.hpp"
#include "test_common/check/random.hpp"
#include "test_common/check/settings.hpp"
#include "test_common/os/process.hpp"

namespace usvm {
namespace {

// Not a std::exception, so that no test catches it by accident.
struct CaseEnded {};

Progress own_progress;
Progress* current_progress = &own_progress;
CaseResult current_case;
std::uint64_t answered_alone_before_call = 0;

Finding& finding_for(CaseResult& result, const Requirement& row) {
  const auto found = std::ranges::find(result.findings, row.id, &Finding::requirement);
  if (found != result.findings.end()) return *found;
  return result.findings.emplace_back(Finding{.requirement = std::string(row.id), .verdict = Verdict::NotApplicable});
}

// Whether `verdict` took the place of a weaker one.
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

Finding& counted_check(RequirementId id) {
  checking(id);
  Finding& finding = finding_for(current_case, requirement(id));
  const bool alone = recorder_hooks().calls_answered_alone() != answered_alone_before_call;
  finding.bridge_alone = alone && (finding.checks == 0 || finding.bridge_alone);
  ++finding.checks;
  return finding;
}

Finding& binding_check(RequirementId id) {
  if (!requirement(id).binding()) throw std::logic_error(formatted("{} can only be observed", requirement(id).id));
  return counted_check(id);
}

const Requirement* last_cited(const Progress& last) {
  const int index = last.requirement;
  return index >= 0 && static_cast<size_t>(index) < all_requirements().size() ? &all_requirements()[index] : nullptr;
}

void withdraw_unfinished(CaseResult& result, const std::string& why) {
  for (Finding& finding : result.findings) {
    if (finding.verdict == Verdict::Holds) finding = {finding.requirement, Verdict::NotRun, why};
  }
}

Outcome outcome_of(const CaseResult& result) {
  auto has = [&](Verdict verdict) { return std::ranges::count(result.findings, verdict, &Finding::verdict) != 0; };
  if (has(Verdict::Violated)) return Outcome::Fail;
  return has(Verdict::Holds) || has(Verdict::Observed) ? Outcome::Pass : Outcome::Skip;
}

[[noreturn]] void unwind() {
  const SetupScope setup;
  recorder_hooks().settle();
  throw CaseEnded{};
}

void trace(cl_int code) {
  if (!settings().trace) return;
  std::printf("  = %s\n", error_name(code).c_str());
}

}  // namespace

Progress& progress() { return *current_progress; }
void share_progress(Progress& shared) { current_progress = &shared; }

RecorderHooks& recorder_hooks() {
  static RecorderHooks hooks;
  return hooks;
}

void checking(RequirementId id) {
  progress().requirement.store(id.index, std::memory_order_relaxed);
  tick();
}

void begin_step(std::string_view call) {
  progress().call.set(call);
  tick();
  if (settings().trace) std::printf("%s\n", progress().call.get().c_str());
}

void begin_call(RequirementId id, std::string_view call) {
  checking(id);
  begin_step(call);
  note_driver_involved();
}

void note_driver_involved() {
  if (progress().setup_depth == 0) answered_alone_before_call = recorder_hooks().calls_answered_alone();
}

void finish_step(cl_int code) {
  trace(code);
  if (code == CL_SUCCESS) return;
  const std::string failure = formatted("{} gave {}", progress().call.get(), error_name(code));
  const Requirement* row = last_cited(progress());
  if (progress().setup_depth > 0 || row == nullptr || !row->binding()) fail_setup(failure);
  record_violation(RequirementId{static_cast<std::uint16_t>(progress().requirement)}, failure);
  end_case_unless(false);
}

SetupScope::SetupScope() : answered_alone_before_(recorder_hooks().calls_answered_alone()) { ++progress().setup_depth; }

SetupScope::~SetupScope() {
  if (--progress().setup_depth == 0) {
    answered_alone_before_call += recorder_hooks().calls_answered_alone() - answered_alone_before_;
  }
}

void record_holds(RequirementId id) {
  Finding& finding = binding_check(id);
  if (finding.verdict < Verdict::Holds) raise_to(finding, Verdict::Holds, "");
}

void record_violation(RequirementId id, const std::string& detail) {
  Finding& finding = binding_check(id);
  if (!raise_to(finding, Verdict::Violated, detail)) return;
  finding.subcase = progress().subcase.get();
  recorder_hooks().publish(current_case);
}

bool expect_code(RequirementId id, std::initializer_list<cl_int> allowed, cl_int actual) {
  trace(actual);
  if (std::ranges::count(allowed, actual) != 0) return expect(id, true, "");
  std::vector<std::string> names;
  for (cl_int code : allowed) names.push_back(error_name(code));
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return expect(id, false, "expected {}, actual {}\n  from {}", joined(names, " or "), error_name(actual),
                progress().call.get());
}

bool expect_bytes(RequirementId id, const void* actual, const Data& expected) {
  checking(id);
  const std::optional<std::string> difference = describe_difference(expected, actual);
  return expect(id, !difference, "{}", difference.value_or(""));
}

void observe(RequirementId id, const std::string& what) {
  if (requirement(id).binding()) throw std::logic_error(formatted("{} needs a verdict", requirement(id).id));
  add_observation(counted_check(id), what);
  recorder_hooks().publish(current_case);
}

std::string acceptance(cl_int code) { return code == CL_SUCCESS ? "accepted" : "refused with " + error_name(code); }

void note_evidence(RequirementId id, const std::string& evidence) {
  Finding& finding = finding_for(current_case, requirement(id));
  if (finding.verdict == Verdict::Holds && !raise_to(finding, Verdict::Holds, evidence)) add_once(finding, evidence);
}

void inconclusive(RequirementId id, const std::string& why) {
  raise_to(finding_for(current_case, requirement(id)), Verdict::Inconclusive, why);
}

void not_applicable(RequirementId id, const std::string& why) {
  raise_to(finding_for(current_case, requirement(id)), Verdict::NotApplicable, why);
}

void not_run(RequirementId id, const std::string& why) {
  raise_to(finding_for(current_case, requirement(id)), Verdict::NotRun, why);
}

void expect_long_computation() { progress().patience = std::max<Patience>(progress().patience, Patience::Computing); }

void fail_setup(const std::string& why) {
  cut_short(current_case, Ending::SetupFailed, why, progress());
  recorder_hooks().publish(current_case);
  unwind();
}

void skip_case(const std::string& why) {
  current_case.reason = why;
  withdraw_unfinished(current_case, why);
  unwind();
}

void end_case_unless(bool passed) {
  if (passed) return;
  withdraw_unfinished(current_case, "the case ended at another requirement's violation");
  unwind();
}

void cut_short(CaseResult& result, Ending ending, const std::string& reason, const Progress& last) {
  if (result.ending != Ending::Completed) return;  // trouble while cleaning up after the first
  const std::string subcase = last.subcase.get();
  result.ending = ending;
  result.reason = subcase.empty() ? reason : subcase + ": " + reason;
  const Requirement* row = ending == Ending::IllegalAccess ? nullptr : last_cited(last);
  const bool is_open = row != nullptr && !row->binding();
  if (is_open) {
    add_observation(finding_for(result, *row), result.reason);
  } else if (row != nullptr && last.setup_depth == 0 && ending != Ending::SetupFailed) {
    Finding& finding = finding_for(result, *row);
    finding.bridge_alone = false;
    if (raise_to(finding, Verdict::Violated, reason)) finding.subcase = subcase;
  }
  withdraw_unfinished(result, "the case could not be completed: " + result.reason);
  result.outcome = is_open ? outcome_of(result) : Outcome::Fail;
}

CaseResult record_case(CaseResult named, const std::function<void()>& body) {
  const double start = os::monotonic_seconds();
  current_case = std::move(named);
  progress().requirement = Progress::kNoRequirement;
  progress().patience = Patience::Call;
  progress().subcase.set("");
  progress().call.set("");
  note_driver_involved();
  rng() = Random(settings().seed, current_case.name);
  try {
    body();
  } catch (const CaseEnded&) {  // the reason is already on record
  } catch (const std::exception& error) {
    progress().requirement = Progress::kNoRequirement;
    cut_short(current_case, Ending::SetupFailed, formatted("the suite itself failed: {}", error.what()), progress());
  }
  if (current_case.ending == Ending::Completed) current_case.outcome = outcome_of(current_case);
  if (current_case.outcome == Outcome::Skip && current_case.reason.empty()) {
    const auto strongest = std::ranges::max_element(current_case.findings, {}, &Finding::verdict);
    current_case.reason = current_case.findings.empty() ? "nothing in it applies" : strongest->detail;
  }
  current_case.seconds = os::monotonic_seconds() - start;
  return std::move(current_case);
}

}  // namespace usvm
