#include "test_common/check/recorder.hpp"

#include <algorithm>
#include <new>
#include <stdexcept>

#include "base/os/process.hpp"
#include "test_common/calls/diagnosis.hpp"
#include "test_common/check/case_result.hpp"
#include "test_common/check/checks.hpp"
#include "test_common/check/random.hpp"
#include "test_common/check/settings.hpp"

namespace usvm {
namespace {

// Not a std::exception, so that no test catches it by accident.
struct CaseEnded {};

bool is_in_case = false;
CaseResult current_case;
std::span<const RequirementId> declared_requirements;
std::map<std::string, std::string> last_failed_subcases;  // by requirement
std::map<std::uint16_t, std::string> reasons_unchecked;   // by the requirement's index

Finding& declared_finding(RequirementId id) {
  if (std::ranges::count(declared_requirements, id) == 0)
    throw std::logic_error(formatted("the test checks {}, but does not declare it", requirement(id).id));
  return finding_for(current_case, requirement(id));
}

[[noreturn]] void unwind() {
  end_all_blame();
  recorder_hooks().settle();
  throw CaseEnded{};
}

Finding& counted_check(RequirementId id) {
  tick();
  end_case_at_shortage();
  Finding& finding = declared_finding(id);
  finding.bridge_alone = bridge_answered_alone() && (finding.checks == 0 || finding.bridge_alone);
  ++finding.checks;
  return finding;
}

Finding& binding_check(RequirementId id) {
  if (!requirement(id).binding()) throw std::logic_error(formatted("{} can only be observed", requirement(id).id));
  return counted_check(id);
}

// It is about the calls of the latest UNDER.
FailedCheck failed_check(Symptom symptom, const std::string& condition) {
  FailedCheck check{symptom, progress().subcase_begin, start_of_checked_calls(), progress().log.end()};
  check.condition.set(condition);
  if (check.condition.get() != condition) check.condition.set("");
  return check;
}

FailedCheck failed_check(const Term& condition) {
  return condition.symptom == Symptom::None ? failed_check(Symptom::WrongAnswer, "")
                                            : failed_check(condition.symptom, condition.text);
}

FailedCheck failed_check(const Difference& difference) {
  return {Symptom::WrongData, progress().subcase_begin, difference.position, difference.position + 1};
}

void violate(RequirementId id, const FailedCheck& check, std::string detail) {
  Finding& finding = binding_check(id);
  const std::string subcase = progress().subcase.get();
  if (finding.verdict != Verdict::Violated) {
    progress().failed_check = check;
    finding.diagnosis = diagnose(progress(), check, detail);
    raise_to(finding, Verdict::Violated, detail);
    finding.subcase = subcase;
    recorder_hooks().publish(current_case);
  }
  if (std::exchange(last_failed_subcases[finding.requirement], subcase) != subcase) ++finding.diagnosis.failed_subcases;
  if (progress().orders.stops_at == id) std::_Exit(0);  // the log has all that the reproducer needs
}

[[noreturn]] void fail_setup_at(const FailedCheck& check, const std::string& why) {
  if (!is_in_case) throw std::runtime_error(why);
  end_case_at_shortage();
  progress().failed_check = check;
  cut_short(current_case, Ending::SetupFailed, why, progress(), check);
  recorder_hooks().publish(current_case);
  unwind();
}

void report_code(Blame blame, std::initializer_list<cl_int> allowed, cl_int actual) {
  std::set<std::string> names;
  std::set<std::string> conditions;
  for (cl_int code : allowed) {
    names.insert(error_name(code));
    conditions.insert("error == " + constant_name("cl_int", code));
  }
  const FailedCheck check =
      failed_check(Symptom::WrongCode, joined(std::vector(conditions.begin(), conditions.end()), " || "));
  progress().log.mark_wrong(check.begin);
  const std::string expected = joined(std::vector(names.begin(), names.end()), " or ");
  auto what_it_gave = [&] {
    std::string none;
    return formatted("{} gave {}", diagnose(progress(), check, none).function, error_name(actual));
  };
  if (!blame.is_binding() && !(blame.is_set_up() && is_shortage(actual))) fail_setup_at(check, what_it_gave());
  if (!is_shortage(actual))
    return violate(blame.id(), check, formatted("expected {}, actual {}", expected, error_name(actual)));
  const std::string obstacle = "lack of resources: " + what_it_gave();
  if (std::ranges::count(allowed, CL_SUCCESS) != 0) cannot_run(obstacle);
  // The call was meant to fail, so the case can go on.
  if (progress().shortage_end <= check.begin) end_case_at_shortage();
  accept_shortage();
  if (!current_case.obstacle.empty()) return leave_unchecked(blame.id(), current_case.reason);
  current_case.obstacle = formatted("{} in place of {}", obstacle, expected);
  current_case.reason = in_subcase(progress().subcase.get(), current_case.obstacle);
  leave_unchecked(blame.id(), current_case.reason);
}

}  // namespace

RecorderHooks& recorder_hooks() {
  static RecorderHooks hooks;
  return hooks;
}

void record_holds(RequirementId id) {
  Finding& finding = binding_check(id);
  if (finding.verdict < Verdict::Holds) raise_to(finding, Verdict::Holds, "");
}

void record_violation(RequirementId id, const Term& condition, const std::string& detail) {
  violate(id, failed_check(condition), detail);
}

void record_violation_at(RequirementId id, Symptom symptom, size_t call, const std::string& detail) {
  violate(id, {symptom, progress().subcase_begin, call, call + 1}, detail);
}

bool expect_code(RequirementId id, std::initializer_list<cl_int> allowed, cl_int actual) {
  const bool is_allowed = std::ranges::count(allowed, actual) != 0;
  is_allowed ? record_holds(id) : report_code(id, allowed, actual);
  return is_allowed;
}

bool expect_success(Blame blame, cl_int actual) {
  if (actual != CL_SUCCESS) report_code(blame, {CL_SUCCESS}, actual);
  return actual == CL_SUCCESS;
}

bool expect_equal(RequirementId id, std::string_view what, const Term& actual, const Term& expected) {
  if (actual.value == expected.value) return expect(id, true, "");
  return expect(id, actual == expected, "{}: expected {}, actual {}", what, expected.shown_value(),
                actual.shown_value());
}

bool expect_no_difference(RequirementId id, const std::optional<Difference>& difference, const std::string& context) {
  difference ? violate(id, failed_check(*difference), context + difference->text) : record_holds(id);
  return !difference;
}

bool expect_bytes(RequirementId id, const void* actual, const Data& expected) {
  return expect_no_difference(id, UNDER(id, compare(actual, expected)));
}

void observe(RequirementId id, const std::string& what) {
  if (requirement(id).binding()) throw std::logic_error(formatted("{} needs a verdict", requirement(id).id));
  add_observation(counted_check(id), what);
  recorder_hooks().publish(current_case);
}

std::string acceptance(cl_int code) { return code == CL_SUCCESS ? "accepted" : "refused with " + error_name(code); }

void note_evidence(RequirementId id, const std::string& evidence) {
  Finding& finding = declared_finding(id);
  if (finding.verdict == Verdict::Holds && !raise_to(finding, Verdict::Holds, evidence)) add_once(finding, evidence);
}

void inconclusive(RequirementId id, const std::string& why) {
  raise_to(declared_finding(id), Verdict::Inconclusive, why);
}

void not_applicable(RequirementId id, const std::string& why) {
  raise_to(declared_finding(id), Verdict::NotApplicable, why);
}

void leave_unchecked(RequirementId id, const std::string& why) {
  declared_finding(id);
  reasons_unchecked.emplace(id.index, why);
}

void end_case_at_shortage() {
  if (!is_in_case || !has_shortage(progress())) return;
  give_up_at_shortage(current_case, progress());
  recorder_hooks().publish(current_case);
  unwind();
}

void accept_shortage() { progress().shortage_end = 0; }

void expect_long_computation() { progress().patience = std::max<Patience>(progress().patience, Patience::Computing); }

void rule_out_reproducer(std::string_view because) {
  progress().why_no_reproducer.set(formatted("none, because {}", because));
}

void fail_setup(const std::string& why, const Term& condition) { fail_setup_at(failed_check(condition), why); }
void fail_setup(const std::string& why, const Difference& difference) {
  fail_setup_at(failed_check(difference), why + ": " + difference.text);
}

void cannot_run(const std::string& obstacle) {
  if (!is_in_case) throw std::runtime_error(obstacle);
  end_case_at_shortage();
  give_up(current_case, obstacle, progress().subcase.get());
  unwind();
}

void skip_case(const std::string& why) {
  end_case_at_shortage();
  current_case.reason = why;
  withdraw_unfinished(current_case, why);
  unwind();
}

void end_case_unless(bool passed) {
  if (passed) return;
  withdraw_unfinished(current_case, outcome_of(current_case) == Outcome::Fail
                                        ? "the case ended at another requirement's violation"
                                        : current_case.reason);
  unwind();
}

CaseResult record_case(CaseResult named, std::span<const RequirementId> declared, const std::function<void()>& body) {
  const double start = os::monotonic_seconds();
  current_case = std::move(named);
  declared_requirements = declared;
  last_failed_subcases.clear();
  reasons_unchecked.clear();
  progress().largest_size = progress().shortage_end = 0;
  progress().last_requirement = progress().blame = kSetUp;
  progress().patience = Patience::Call;
  progress().subcase.set("");
  progress().why_no_reproducer.set("");
  restart_log();
  rng() = Random(settings().seed, current_case.name);
  is_in_case = true;
  try {
    body();
  } catch (const CaseEnded&) {  // the reason is already on record
  } catch (const std::bad_alloc&) {
    give_up(current_case, "lack of resources: the host is out of memory");
  } catch (const std::exception& error) {
    progress().last_requirement = kSetUp;
    cut_short(current_case, Ending::SetupFailed, formatted("the suite itself failed: {}", error.what()), progress(),
              {});
  }
  is_in_case = false;
  end_all_blame();
  if (has_shortage(progress())) give_up_at_shortage(current_case, progress());
  for (const auto& [index, why] : reasons_unchecked) {
    Finding& finding = finding_for(current_case, requirement(RequirementId{index}));
    if (finding.verdict != Verdict::Violated) finding = {finding.requirement, Verdict::NotRun, why};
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
