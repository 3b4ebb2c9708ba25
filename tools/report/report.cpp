#include "tools/report/report.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "base/formats/lines.hpp"
#include "base/text.hpp"

namespace usvm {
namespace {

bool lacks_svm(const DeviceDescription& device) {
  return !device.features.contains(feature::svm.name) && device.types.empty();
}

void give_labels(std::deque<AssessedRun>& runs) {
  using Qualifier = std::function<std::string(const AssessedRun&, size_t)>;
  const Qualifier qualifiers[] = {
      [](const AssessedRun& run, size_t) { return run.device().platform; },
      [](const AssessedRun& run, size_t) { return run.device().driver_version; },
      [](const AssessedRun& run, size_t) { return formatted("provider: {}", name_of(run.device().provider)); },
      [](const AssessedRun& run, size_t) { return run.results.path.substr(run.results.path.rfind('/') + 1); },
      [](const AssessedRun&, size_t index) { return formatted("run {}", index + 1); }};
  for (const Qualifier& qualify : qualifiers) {
    std::map<std::string, std::set<std::string>> variants;
    for (size_t index = 0; index < runs.size(); ++index)
      variants[runs[index].label].insert(qualify(runs[index], index));
    for (size_t index = 0; index < runs.size(); ++index) {
      AssessedRun& run = runs[index];
      if (variants[run.label].size() > 1) run.label += formatted(" ({})", excerpt(qualify(run, index)));
    }
  }
}

// Devices have different types, so a type counts only between runs in which the requirement applies to it.
bool runs_differ(const ComparedRow& compared) {
  if (std::ranges::count(compared.rows, nullptr) > 0) return true;
  const Verdict overall = compared.rows.front()->verdict();
  std::map<std::string_view, const Cell*> first_by_type;
  for (const Row* row : compared.rows) {
    if (row->verdict() != overall) return true;
    for (const Cell& cell : row->cells) {
      if (cell.verdict == Verdict::NotApplicable) continue;
      const Cell& first = *first_by_type.try_emplace(cell.type, &cell).first->second;
      if (first.verdict != cell.verdict || (cell.verdict == Verdict::Observed && first.detail != cell.detail))
        return true;
    }
  }
  return false;
}

}  // namespace

AssessedRun::AssessedRun(Results source)
    : results(std::move(source)),
      matrix(build_matrix(results)),
      conclusion(conclude(results, matrix)),
      sycl(sycl_readiness(device(), matrix)),
      label(excerpt(trimmed(device().name), 200)) {}

std::vector<std::string> AssessedRun::gaps() const {
  const bool nothing_to_run = lacks_svm(device()) && header().cases.empty() && results.run.end;
  return nothing_to_run ? std::vector<std::string>{} : results.gaps;
}

std::string AssessedRun::headline() const {
  if (conclusion.conformance == Conformance::Conforms) return "Conforms";
  if (conclusion.conformance == Conformance::Violates) return "Does not conform";
  if (conclusion.conformance == Conformance::Unproven) return "Conformance not shown";
  if (device().provider != Provider::None && !header().core_only) return "Emulated, not a conformance result";
  if (lacks_svm(device())) return "No SVM";
  return header().core_only ? "Core SVM only, extension not tested" : "Extension not supported";
}

std::string AssessedRun::explanation() const {
  const size_t violated = conclusion.violated.size();
  const size_t other_failures = conclusion.defects.size() - violated;
  std::vector<std::string> parts;
  if (violated > 0)
    parts.push_back(counted(violated, "requirement") + (violated == 1 ? " is violated." : " are violated."));
  if (other_failures > 0) parts.push_back(counted(other_failures, "test") + " could not be carried out.");
  if (!conclusion.unchecked.empty() && !results.run.cases.empty()) {
    parts.push_back(counted(conclusion.unchecked.size(), "binding requirement") + " went unchecked somewhere.");
  }
  if (!conclusion.inconclusive.empty())
    parts.push_back(formatted("{} stayed inconclusive.", counted(conclusion.inconclusive.size(), "requirement")));
  if (conclusion.excused_cases > 0)
    parts.push_back(formatted("The skip list left out {}.", counted(conclusion.excused_cases, "case")));
  if (conclusion.holding.empty() && parts.empty())
    parts.emplace_back(lacks_svm(device()) ? "The device has nothing for this suite to test."
                                           : "No requirement was checked.");
  if (parts.empty())
    parts.emplace_back(results.gaps.empty() ? "Every binding requirement that applies holds."
                                            : "Nothing checked is violated.");

  if (device().provider == Provider::Driver && !conclusion.has_usable_type && !header().core_only) {
    parts.emplace_back("The extension offers no type that a kernel can use.");
  }
  if (device().provider == Provider::Bridge) {
    parts.emplace_back("The driver lacks cl_khr_unified_svm; the bridge supplied it from the driver's own memory.");
  }
  if (device().provider == Provider::Model)
    parts.emplace_back("This is a model device, which says nothing of a driver.");
  if (device().provider == Provider::Layer) parts.emplace_back("A layer supplied the extension, not the driver.");
  return joined(parts, " ");
}

std::string AssessedRun::tally() const {
  return formatted("{} hold, {} violated, {} inconclusive, {} not run", conclusion.holding.size(),
                   conclusion.violated.size(), conclusion.inconclusive.size(), conclusion.unchecked.size());
}

std::string_view ComparedRow::statement() const {
  return requirement == nullptr ? "A requirement from another release of the suite." : requirement->statement;
}

std::string_view ComparedRow::area_title() const {
  if (requirement == nullptr) return "Unknown to this release";
  return std::ranges::find(all_areas(), requirement->area, &Area::id)->title;
}

Report::Report(std::vector<Results> sources) {
  for (Results& source : sources) runs.emplace_back(std::move(source));
  give_labels(runs);
  std::map<std::string_view, size_t> positions;
  for (size_t index = 0; index < runs.size(); ++index) {
    for (const Row& row : runs[index].matrix) {
      const auto [found, is_new] = positions.try_emplace(row.id, rows.size());
      if (is_new) rows.push_back({row.id, row.requirement, std::vector<const Row*>(runs.size())});
      rows[found->second].rows[index] = &row;
    }
  }
  for (ComparedRow& row : rows) row.differs = runs_differ(row);
}

std::string gist_of(const Defect& defect) {
  const Evidence& first = defect.evidence.front();
  const bool has_detail = first.finding != nullptr && !first.finding->detail.empty();
  const std::string seen = has_detail ? first.finding->detail : describe_evidence(first);
  return excerpt(seen.substr(0, seen.find('\n')), 240);
}

std::vector<Answer> answers_of(const Row& row) {
  const Verdict overall = row.verdict();
  std::vector<Answer> answers;
  for (const Cell& cell : row.cells) {
    if (cell.verdict == Verdict::NotApplicable && (overall != Verdict::NotApplicable || !answers.empty())) continue;
    const std::string detail = cell.verdict == Verdict::Holds ? "" : cell.detail;
    auto same = std::ranges::find_if(
        answers, [&](const Answer& each) { return each.verdict == cell.verdict && each.detail == detail; });
    if (same == answers.end()) same = answers.insert(same, {cell.verdict, detail});
    if (cell.type != kWholeDevice && cell.verdict != Verdict::NotApplicable) same->types.emplace_back(cell.type);
  }
  return answers;
}

}  // namespace usvm
