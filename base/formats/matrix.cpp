#include "base/formats/matrix.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"

namespace usvm {
namespace {

using FindingsByType = std::map<std::string_view, std::vector<Evidence>>;

Cell cell_from(std::string_view type, const std::vector<Evidence>& findings) {
  Cell cell{.type = type, .verdict = Verdict::NotApplicable, .bridge_alone = true};
  for (const auto& [result, finding] : findings) {
    cell.verdict = std::max(cell.verdict, finding->verdict);
    cell.checks += finding->checks;
    if (was_checked(finding->verdict)) cell.bridge_alone &= finding->bridge_alone;
  }
  // What other cases checked does not make up for one that could not run.
  auto was_prevented = [](const Evidence& each) {
    return each.finding->verdict == Verdict::NotRun && !each.result->obstacle.empty();
  };
  if (cell.verdict != Verdict::Violated && cell.verdict != Verdict::Observed &&
      std::ranges::any_of(findings, was_prevented))
    cell.verdict = Verdict::NotRun;
  cell.bridge_alone &= was_checked(cell.verdict);

  std::set<std::string_view> seen;
  for (const Evidence& each : findings) {
    if (each.finding->verdict != cell.verdict) continue;
    cell.evidence.push_back(each);
    const std::string& detail = each.finding->detail;
    if (cell.verdict == Verdict::Observed && !detail.empty() && seen.insert(detail).second) {
      cell.detail.append(cell.detail.empty() ? "" : "\n").append(detail);
    } else if (cell.detail.empty()) {
      cell.detail = cell.verdict == Verdict::Violated ? describe_evidence(each) : detail;
    }
  }
  return cell;
}

class MatrixBuilder {
 public:
  explicit MatrixBuilder(const Results& results) : results_(results), header_(results.run.header) {
    for (const TypeDescription& type : header_.device.types) types_.emplace(type.label, &type);
    for (const CaseResult& result : results.run.cases) {
      for (const Finding& finding : result.findings) file({&result, &finding});
      if (result.outcome == Outcome::Pass) continue;
      note_obstacle(result, kWholeDevice);
      for (const std::string& label : result.types) note_obstacle(result, label);
    }
  }

  Matrix build() {
    Matrix matrix;
    for (const Requirement& requirement : all_requirements()) matrix.push_back(known_row(requirement));
    for (const auto& [id, by_type] : findings_) {
      if (find_requirement(id) != nullptr) continue;
      Row& row = matrix.emplace_back(Row{id, nullptr});
      for (const auto& [type, findings] : by_type) row.cells.push_back(cell_from(type, findings));
    }
    return matrix;
  }

 private:
  void file(Evidence evidence) {
    const Requirement* requirement = find_requirement(evidence.finding->requirement);
    const std::vector<std::string>& labels = evidence.result->types;
    FindingsByType& by_type = findings_[evidence.finding->requirement];
    if (labels.empty() || (requirement != nullptr && !requirement->per_type)) {
      by_type[kWholeDevice].push_back(evidence);
      return;
    }
    for (const std::string& label : std::span(labels).first(labels.front() == labels.back() ? 1 : 2)) {
      const bool counts = requirement == nullptr || evidence.finding->verdict == Verdict::Violated ||
                          !unmet(*requirement, types_.at(label)->features);
      if (counts) by_type[label].push_back(evidence);
    }
  }

  // Remembers, for each test and type, the case that best explains an empty cell.
  void note_obstacle(const CaseResult& result, std::string_view type) {
    const CaseResult*& known = obstacles_[{result.test, type}];
    if (known == nullptr || (known->ending == Ending::Completed && known->outcome == Outcome::Skip)) known = &result;
  }

  const std::optional<std::string>& unmet(const Requirement& requirement, const FeatureSet& type) {
    const auto [found, is_new] = unmet_.try_emplace({requirement.needs, &type});
    if (is_new) found->second = unmet_need(requirement.needs, header_.device.features, type);
    return found->second;
  }

  Row known_row(const Requirement& requirement) {
    Row row{requirement.id, &requirement};
    const FindingsByType& by_type = findings_[requirement.id];
    auto add = [&](std::string_view type, const std::optional<std::string>& need) {
      if (const auto found = by_type.find(type); found != by_type.end()) {
        row.cells.push_back(cell_from(type, found->second));
      } else if (need) {
        row.cells.push_back({type, Verdict::NotApplicable, *need});
      } else {
        row.cells.push_back({type, Verdict::NotRun, why_not_run(requirement, type)});
      }
    };
    if (!requirement.per_type) {
      add(kWholeDevice, unmet_need(requirement.needs, header_.device.features));
      return row;
    }
    for (const TypeDescription& type : header_.device.types) add(type.label, unmet(requirement, type.features));
    if (types_.empty() || by_type.contains(kWholeDevice)) {
      add(kWholeDevice, unmet_need(feature::svm.name, header_.device.features));
    }
    return row;
  }

  std::string why_not_run(const Requirement& requirement, std::string_view type) const {
    if (!requirement.unobserved.empty()) return std::string(requirement.unobserved);
    if (header_.cases.empty() && !header_.notice.empty()) return header_.notice;
    if (requirement.standing == Standing::Undefined && !header_.probe_undefined) {
      return "undefined behaviour, tried only with --probe-undefined";
    }
    std::vector<std::string> tests;
    for (const auto& [test, ids] : header_.requirements) {
      if (std::ranges::count(ids, requirement.id) != 0) tests.push_back(test);
    }
    for (const std::string& test : tests) {
      const auto found = obstacles_.find({test, type});
      if (found == obstacles_.end()) continue;
      const CaseResult& result = *found->second;
      if (result.outcome == Outcome::Fail) return result.name + " failed before it could check this";
      return formatted("{} was skipped: {}", result.name, result.reason);
    }
    if (!results_.gaps.empty()) return results_.gaps.front();
    for (const std::string& test : tests) {
      const auto idle = header_.idle_tests.find(test);
      if (idle != header_.idle_tests.end()) return formatted("{} has no case on this device: {}", test, idle->second);
    }
    return "no case checked it here";
  }

  const Results& results_;
  const RunHeader& header_;
  std::map<std::string_view, const TypeDescription*> types_;
  std::map<std::string_view, FindingsByType> findings_;
  std::map<std::pair<std::string_view, std::string_view>, const CaseResult*> obstacles_;
  std::map<std::pair<std::string_view, const FeatureSet*>, std::optional<std::string>> unmet_;
};

}  // namespace

const Cell* Row::cell_for(std::string_view type) const {
  auto found = std::ranges::find(cells, type, &Cell::type);
  if (found == cells.end()) found = std::ranges::find(cells, kWholeDevice, &Cell::type);
  return found == cells.end() ? nullptr : &*found;
}

Verdict Row::verdict() const {
  auto weight = [this](const Cell& cell) {
    return binding() ? gravity_of(cell.verdict) : static_cast<int>(cell.verdict);
  };
  return std::ranges::max_element(cells, {}, weight)->verdict;
}

Matrix build_matrix(const Results& results) { return MatrixBuilder(results).build(); }

int gravity_of(Verdict verdict) {
  constexpr Verdict kRising[] = {Verdict::NotApplicable, Verdict::Observed, Verdict::Holds,
                                 Verdict::Inconclusive,  Verdict::NotRun,   Verdict::Violated};
  return static_cast<int>(std::ranges::find(kRising, verdict) - kRising);
}

std::string describe_evidence(const Evidence& evidence) {
  const auto& [result, finding] = evidence;
  if (finding == nullptr || finding->detail.empty()) {
    return formatted("{}{}{}", name_of(result->ending), result->reason.empty() ? "" : ": ", result->reason);
  }
  return finding->subcase.empty() ? finding->detail : finding->subcase + ": " + finding->detail;
}

std::string rerun_command(const RunHeader& header, const CaseResult& result) {
  return one_line(result.rerun.empty() ? header.command + " " + result.name : result.rerun);
}

}  // namespace usvm
