#include "test_common/runner/console.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/formats/lines.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"
#include "test_common/calls/progress.hpp"
#include "test_common/check/settings.hpp"
#include "test_common/registry/plan.hpp"

namespace usvm {
namespace {

std::string result_line(std::string_view name, Outcome outcome, bool could_not_run) {
  constexpr std::string_view kEndings[] = {"passed", "FAILED", "test not supported"};
  return formatted("{} {}\n", name, could_not_run ? "not run" : kEndings[static_cast<size_t>(outcome)]);
}

std::string type_line(const TypeDescription& type) {
  return formatted("{}{}: {}", type.index < 0 ? "" : formatted("type {}, ", type.index), type.label,
                   describe_capabilities(type.capabilities));
}

std::string provider_line(const RunHeader& header) {
  switch (header.device.provider) {
    case Provider::None:
      return header.core_only ? "none; only core SVM is tested" : "none";
    case Provider::Driver:
      return "driver";
    default:
      return formatted("{}; this is emulation, and not the driver's conformance", name_of(header.device.provider));
  }
}

// Khronos's scripts count this word wherever it stands, so only results may use it.
std::string without_verdict_word(std::string_view text) { return replaced(text, "FAILED", "Failed"); }

// ": wrong data after clEnqueueSVMMemFill".
std::string headline(const Diagnosis& diagnosis) {
  if (diagnosis.function.empty()) return "";
  const bool is_during =
      diagnosis.calls.find("did not return") != std::string::npos || !diagnosis.function.starts_with("cl");
  const char* link = is_during ? "in" : diagnosis.symptom == name_of(Symptom::WrongCode) ? "from" : "after";
  return formatted(": {} {} {}", diagnosis.symptom, link, diagnosis.function);
}

std::string closing_text(const Diagnosis& diagnosis) {
  return (diagnosis.backtrace.empty() ? "" : "backtrace:\n" + indented(diagnosis.backtrace, "  ")) +
         (diagnosis.reproducer.empty() || settings().repro_dir.empty() ? ""
                                                                       : "C program: " + diagnosis.reproducer + "\n");
}

std::string violation_text(const Finding& finding, const std::string& types) {
  const Requirement& row = *find_requirement(finding.requirement);
  const Diagnosis& diagnosis = finding.diagnosis;
  std::string subcases = finding.subcase.empty() ? "" : "subcase " + finding.subcase;
  if (diagnosis.failed_subcases > 1) subcases += formatted(", and {} more", diagnosis.failed_subcases - 1);
  return formatted("violates {} ({}; {}){}{}\nrequired: {}\n{}{}\n{}{}\n{}", row.id, describe_standing(row), row.source,
                   headline(diagnosis), finding.bridge_alone ? ", as answered by the bridge alone" : "", row.statement,
                   types, subcases, diagnosis.calls, finding.detail, closing_text(diagnosis));
}

}  // namespace

void Console::print(const std::string& text, bool with_progress) {
  static const bool is_terminal = os::output_is_terminal();
  std::string all = is_terminal ? "\r\033[K" + text : text;
  if (is_terminal && with_progress) {
    all += formatted("[{}/{} cases, {} failing] ", finished_cases_, planned_cases_, case_counts_[Outcome::Fail]);
  }
  if (!os::write_all(1, all)) refuse("cannot write to standard output: {}", std::strerror(errno));
}

std::string Console::conclusion(const std::string& test, Outcome outcome, bool could_not_run) {
  could_not_run &= outcome != Outcome::Fail;
  tests_not_run_ += could_not_run ? 1 : 0;
  test_outcomes_[test] = could_not_run ? Outcome::Skip : outcome;
  open_tests_.erase(test);
  return result_line(test, outcome, could_not_run);
}

void Console::begin(const RunHeader& header, std::span<const Test* const> tests) {
  device_ = header.device;
  planned_cases_ = header.cases.size();
  for (const std::string& name : header.cases) ++open_tests_[std::string(case_named(name).test->name)].cases_left;

  std::string text = one_line(formatted("Device: {} ({})", device_.name, device_.version)) + "\n";
  text += one_line(formatted("Driver: {} {}", device_.platform, device_.driver_version)) + "\n";
  text += formatted("Provider of cl_khr_unified_svm: {}\nSeed: {}\n", provider_line(header), header.seed);
  for (const TypeDescription& type : device_.types) text += indented(type_line(type), "  ");
  text = without_verdict_word(text + indented(header.notice, ""));
  for (const Test* test : tests) {
    const auto idle = header.idle_tests.find(std::string(test->name));
    if (idle == header.idle_tests.end() || header.shard != 1) continue;
    text += conclusion(idle->first, Outcome::Skip) + indented(idle->second, "  ");
  }
  print(text);
}

std::string Console::details(const CaseResult& result) const {
  const bool failed = result.outcome == Outcome::Fail;
  std::string types;
  for (const TypeDescription& type : device_.types) {
    if (failed && std::ranges::count(result.types, type.label) != 0) types += type_line(type) + "\n";
  }
  std::string text;
  bool reason_is_told = false;
  for (const Finding& finding : result.findings) {
    if (finding.verdict == Verdict::Violated) text += violation_text(finding, std::exchange(types, ""));
    if (finding.verdict == Verdict::Observed)
      text += formatted("observed {}: {}\n", finding.requirement, finding.detail);
    const bool is_shown = finding.verdict == Verdict::Violated || finding.verdict == Verdict::Observed;
    reason_is_told |= is_shown && (result.reason.ends_with(finding.detail) || finding.detail.ends_with(result.reason));
  }
  const Diagnosis& early_end = result.diagnosis;
  reason_is_told |= !result.obstacle.empty() && result.ending == Ending::Completed;
  if (!reason_is_told && !failed) text += result.reason + "\n";
  if (!reason_is_told && failed) {
    const bool has_violation = std::ranges::count(result.findings, Verdict::Violated, &Finding::verdict) != 0;
    text += formatted(
        "{}{}\n{}{}{}\n{}",
        has_violation ? "then it ended early" : "could not be carried out, and no requirement is to blame",
        headline(early_end), std::exchange(types, ""), early_end.calls, result.reason, closing_text(early_end));
  }
  text += types;
  if ((failed || settings().trace) && !result.output.empty()) text += "output:\n" + indented(result.output, "| ");
  return indented(without_verdict_word(text), "  ") + (failed ? indented("rerun: " + result.rerun, "  ") : "");
}

// Each obstacle is explained once, since it may stop hundreds of cases.
std::string Console::obstacle_details(const CaseResult& result) {
  const size_t line_end = std::min(result.obstacle.find('\n'), result.obstacle.size());
  if (result.obstacle.empty() || obstacle_counts_[result.obstacle.substr(0, line_end)]++ > 0) return "";
  const std::string calls = result.ending == Ending::Completed ? result.diagnosis.calls : "";
  const std::string rest = result.obstacle.substr(line_end);
  return indented(without_verdict_word(formatted("{}{}{}\n", calls, result.reason, rest)), "  ") +
         (result.could_not_run() ? indented("rerun: " + result.rerun, "  ") : "");
}

std::string Console::obstacle_summary() const {
  constexpr size_t kMostShown = 8;
  std::vector<std::pair<std::string, size_t>> obstacles(obstacle_counts_.begin(), obstacle_counts_.end());
  std::ranges::stable_sort(obstacles, std::greater(), [](const auto& each) { return each.second; });
  std::string text;
  for (const auto& [obstacle, count] : std::span(obstacles).first(std::min(obstacles.size(), kMostShown)))
    text += without_verdict_word(formatted("  not run, in {}: {}\n", counted(count, "case"), one_line(obstacle)));
  if (obstacles.size() > kMostShown)
    text += formatted("  not run for {} more reasons\n", obstacles.size() - kMostShown);
  return text;
}

void Console::show(const CaseResult& result) {
  ++finished_cases_;
  ++(result.could_not_run() ? cases_not_run_ : case_counts_[result.outcome]);
  for (const Finding& finding : result.findings) {
    if (finding.verdict == Verdict::Violated)
      violated_types_[finding.requirement].insert(result.types.begin(), result.types.end());
  }
  OpenTest& test = open_tests_[result.test];
  if (test.outcome != Outcome::Fail && result.outcome != Outcome::Skip) test.outcome = result.outcome;
  test.could_not_run |= result.could_not_run();
  const std::string closing = --test.cases_left == 0 ? conclusion(result.test, test.outcome, test.could_not_run) : "";
  print(result_line(result.name, result.outcome, result.could_not_run()) + details(result) + obstacle_details(result) +
        (result.name == result.test ? "" : closing));
}

void Console::show(const RetryRecord& retry) {
  if (retry.retry == Retry::Repeats) {
    ++repeated_failures_;
  } else if (retry.retry == Retry::Intermittent) {
    print(formatted("  intermittent: {} did not fail again in a clean worker\n", retry.name));
  } else {
    print(formatted("  follows another case: {} failed after {}, and not in a clean worker\n", retry.name,
                    retry.follows));
  }
}

void Console::conclude_rest(std::span<const Test* const> tests, Outcome outcome) {
  std::string text;
  for (const Test* test : tests) {
    if (!test_outcomes_.contains(std::string(test->name))) text += conclusion(std::string(test->name), outcome);
  }
  print(text);
}

std::string Console::khronos_results(const std::string& arguments) const {
  nlohmann::json file = {{"cmd", "test_unified_svm"}, {"args", arguments}, {"results", nlohmann::json::object()}};
  for (const auto& [name, outcome] : test_outcomes_) file["results"][name] = name_of(outcome);
  return file.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

bool Console::end(bool is_complete, bool has_svm, double seconds) {
  std::string text;
  if (planned_cases_ > 0) {
    text = formatted(
        "Cases: {} pass, {} fail ({} again in a clean worker), {} skipped, {}{} not reached, in {:.1f} s\n",
        case_counts_[Outcome::Pass], case_counts_[Outcome::Fail], repeated_failures_, case_counts_[Outcome::Skip],
        cases_not_run_ > 0 ? formatted("{} not run, ", cases_not_run_) : "", planned_cases_ - finished_cases_, seconds);
  }
  if (case_counts_[Outcome::Fail] > 0 && settings().repro_dir.empty())
    text += "  --repro-dir DIR writes a C program for each distinct failure\n";
  for (const auto& [id, types] : violated_types_) {
    text += formatted("  violated: {}{}{}\n", id, types.empty() ? "" : " on ",
                      joined(std::vector(types.begin(), types.end()), ", "));
  }
  text += obstacle_summary();
  auto count = [&](Outcome outcome) {
    return std::ranges::count(test_outcomes_, outcome, [](const auto& test) { return test.second; });
  };
  const auto failed = count(Outcome::Fail);
  const auto ran = failed + count(Outcome::Pass);
  if (failed > 0 || !is_complete) {
    text += formatted("FAILED {} of {} tests.\n", failed, ran);
  } else if (tests_not_run_ > 0) {
    text += formatted("INCOMPLETE {} of {} tests.\n", tests_not_run_, ran + tests_not_run_);
  } else if (ran > 0 && has_svm) {
    text += formatted("PASSED {0} of {0} tests.\n", ran);
  } else {
    text += formatted("SKIPPED {0} of {0} tests.\n", test_outcomes_.size());
  }
  print(text, false);
  return failed == 0 && tests_not_run_ == 0 && is_complete;
}

}  // namespace usvm
