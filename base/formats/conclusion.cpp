#include "base/formats/conclusion.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"

namespace usvm {
namespace {

Defect violation_of(const Row& row) {
  Defect defect{.requirement = row.id};
  std::set<const CaseResult*> listed;
  for (const Cell& cell : row.cells) {
    if (cell.verdict != Verdict::Violated) continue;
    if (cell.type != kWholeDevice) defect.types.emplace_back(cell.type);
    for (const Evidence& evidence : cell.evidence) {
      if (listed.insert(evidence.result).second) defect.evidence.push_back(evidence);
    }
  }
  return defect;
}

void add_other_failures(const Run& run, std::vector<Defect>& defects) {
  std::map<std::string_view, Defect> by_test;
  for (const CaseResult& result : run.cases) {
    if (result.outcome != Outcome::Fail) continue;
    if (std::ranges::count(result.findings, Verdict::Violated, &Finding::verdict) > 0) continue;
    Defect& defect = by_test[result.test];
    defect.test = result.test;
    defect.evidence.push_back({&result, nullptr});
    for (const std::string& type : result.types) {
      if (std::ranges::count(defect.types, type) == 0) defect.types.push_back(type);
    }
  }
  for (auto& [test, defect] : by_test) defects.push_back(std::move(defect));
}

}  // namespace

Conclusion conclude(const Results& results, const Matrix& matrix) {
  const DeviceDescription& device = results.run.header.device;
  Conclusion conclusion{};
  for (const Row& row : matrix) {
    const Verdict verdict = row.verdict();
    if (verdict == Verdict::Violated) {
      conclusion.violated.push_back(&row);
      conclusion.defects.push_back(violation_of(row));
    }
    if (!row.binding()) continue;
    if (verdict == Verdict::Holds) conclusion.holding.push_back(&row);
    if (verdict == Verdict::NotRun) conclusion.unchecked.push_back(&row);
    if (verdict == Verdict::Inconclusive) conclusion.inconclusive.push_back(&row);
  }
  add_other_failures(results.run, conclusion.defects);
  conclusion.has_usable_type = std::ranges::any_of(device.types, [](const TypeDescription& type) {
    return type.index >= 0 && has_any(type.capabilities, can::DeviceRead | can::DeviceWrite);
  });

  conclusion.excused_cases = std::ranges::count(results.run.cases, Ending::Excused, &CaseResult::ending);

  const bool all_checked = results.gaps.empty() && conclusion.excused_cases == 0 && conclusion.unchecked.empty() &&
                           conclusion.has_usable_type &&
                           std::ranges::none_of(results.run.cases, &CaseResult::could_not_run);
  if (device.provider != Provider::Driver || results.run.header.core_only) {
    conclusion.conformance = Conformance::NotTheDriver;
  } else if (!conclusion.violated.empty()) {
    conclusion.conformance = Conformance::Violates;
  } else {
    conclusion.conformance = all_checked && conclusion.defects.empty() ? Conformance::Conforms : Conformance::Unproven;
  }
  return conclusion;
}

std::string_view describe_provider(Provider provider) {
  constexpr std::string_view kWords[] = {"nobody", "the driver itself", "the bridge (emulation)",
                                         "the model device (emulation)", "a loader layer (emulation)"};
  return kWords[static_cast<size_t>(provider)];
}

std::string describe_device(const DeviceDescription& device) {
  return one_line(formatted("{} ({}, driver {})", trimmed(device.name), device.platform, device.driver_version));
}

}  // namespace usvm
