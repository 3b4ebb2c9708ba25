#include "test_common/runner/reproducers.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace usvm {

std::vector<Finding> failures_in(const CaseResult& result) {
  std::vector<Finding> failures = result.findings;
  std::erase_if(failures, [](const Finding& each) { return each.verdict != Verdict::Violated; });
  if (result.ending != Ending::Completed && !result.diagnosis.empty()) {
    const std::string subcase = result.reason.substr(0, result.reason.find(": "));
    const bool has_subcase = subcase.find('=') < subcase.find(' ');
    failures.push_back({.detail = result.reason, .subcase = has_subcase ? subcase : "", .diagnosis = result.diagnosis});
  }
  return failures;
}

CFile save_reproducer(const Options& options, Worker& worker, const std::string& case_name, Finding& finding,
                      const std::string& file_name, int tries) {
  const DeviceDescription& device = *worker.device();
  const Requirement* row = find_requirement(finding.requirement);
  std::string story = row == nullptr ? ""
                                     : formatted("Violates {} ({}; {}):\n  {}\n", row->id, describe_standing(*row),
                                                 row->source, row->statement);
  story += formatted("Seen on {} ({} {}):\n{}", device.name, device.platform, device.driver_version,
                     indented(finding.detail, "  "));
  story += formatted("Found by: {} {}\nThe same driver and layers: {}./a.out\n", options.rerun_command(), case_name,
                     options.environment(true));
  const CFile file =
      c_file(worker.progress(), worker.failed_check(finding.diagnosis), story, settings().timeout_scale, tries);
  std::string path = file_name + ".c";
  std::ranges::replace(path, ' ', '-');
  path.insert(0, settings().repro_dir + "/");
  if (!file.text.empty()) os::replace_file(path, file.text);
  finding.diagnosis.reproducer = file.text.empty() ? "none, because " + file.why_not : path;
  return file;
}

std::string Reproducers::reproduce(const Case& planned, const Finding& finding) {
  constexpr int kMostAttempts = 3;
  const Diagnosis& sought = finding.diagnosis;
  const Requirement* row = find_requirement(finding.requirement);
  const std::string name = formatted("{}-{}-{}", row != nullptr ? row->id : "set-up", sought.function, sought.symptom);
  Attempt& attempt = attempts_[name];
  // A program that needs no extension, and so no layer, replaces one that does.
  auto is_core = [](const std::string& label) { return label.starts_with("core_") || label == "malloc"; };
  const bool may_be_plainer =
      attempt.uses_extension && !planned.types.empty() && std::ranges::all_of(planned.types, is_core);
  if ((attempt.is_written && !may_be_plainer) || ++attempt.count > kMostAttempts) return attempt.words;

  // The failure may need the subcases before it.
  for (const bool runs_one_subcase : {true, false}) {
    Worker worker(options_, history_);
    WorkerOrders& orders = worker.progress().orders;
    orders.runs_one_subcase = runs_one_subcase;
    orders.subcase.set(finding.subcase);
    if (row != nullptr) orders.stops_at = RequirementId{static_cast<std::uint16_t>(row - all_requirements().data())};
    for (Finding& again : failures_in(worker.run(planned))) {
      if (again.requirement != finding.requirement || again.diagnosis.symptom != sought.symptom || !worker.device())
        continue;
      const CFile file = save_reproducer(options_, worker, planned.name, again, name);
      if (!file.text.empty()) attempt.is_written = true, attempt.uses_extension = file.uses_extension;
      if (!file.text.empty() || !attempt.is_written) attempt.words = again.diagnosis.reproducer;
      return attempt.words;
    }
  }
  if (!attempt.is_written) attempt.words = kNotReproduced;
  return attempt.words;
}

void Reproducers::add(const Case& planned, CaseResult& result) {
  const bool had_few_cases = std::exchange(settings().few_cases, true);  // so that only the kernels in use are built
  for (const Finding& failure : failures_in(result)) {
    if (!failure.diagnosis.reproducer.empty()) continue;
    const auto owner = std::ranges::find(result.findings, failure.requirement, &Finding::requirement);
    (owner == result.findings.end() ? result.diagnosis : owner->diagnosis).reproducer = reproduce(planned, failure);
  }
  settings().few_cases = had_few_cases;
}

}  // namespace usvm
