#include "tools/report/sycl.hpp"

#include <algorithm>
#include <bit>

#include "base/text.hpp"
#include "tools/report/claims.hpp"

namespace usvm {
namespace {

#include "generated/sycl_needs.inc"

Readiness readiness_on(const SyclNeed& need, const std::vector<std::string>& labels, const Matrix& matrix) {
  Readiness readiness{&need};
  std::vector<std::string> obstacles;
  for (const std::string& id : split(need.requirements, ' ')) {
    const Row& row = row_named(matrix, id);
    Verdict worst = Verdict::NotApplicable;
    std::vector<std::string> where;
    for (const std::string& label : labels) {
      Verdict verdict = row.cell_for(label)->verdict;
      // An aspect is a promise, so what cannot be checked on this device leaves it unshown.
      if (verdict == Verdict::NotApplicable && need.is_aspect()) verdict = Verdict::NotRun;
      if (gravity_of(verdict) > gravity_of(worst)) {
        worst = verdict;
        where.clear();
      }
      if (verdict == worst) where.push_back(label);
    }
    const bool in_the_way = gravity_of(worst) > gravity_of(Verdict::Holds);
    if (gravity_of(worst) > gravity_of(readiness.verdict)) {
      readiness = {&need, worst, "", in_the_way ? &row : nullptr};
      obstacles.clear();
    }
    if (in_the_way && worst == readiness.verdict) {
      obstacles.push_back(
          formatted("{} {} on {}", id, worst == Verdict::NotRun ? "not run" : name_of(worst), joined(where, ", ")));
    }
  }
  constexpr size_t kObstaclesNamed = 3;
  if (obstacles.size() > kObstaclesNamed + 1) {
    obstacles[kObstaclesNamed] = formatted("{} more", obstacles.size() - kObstaclesNamed);
    obstacles.resize(kObstaclesNamed + 1);
  }
  readiness.detail = obstacles.empty() ? "on " + joined(labels, ", ") : joined(obstacles, "; ");
  if (readiness.verdict == Verdict::NotApplicable) readiness.detail = "does not apply to " + joined(labels, ", ");
  return readiness;
}

std::string why_no_type(const SyclNeed& need, const DeviceDescription& device) {
  std::string why = device.provider == Provider::None ? "needs cl_khr_unified_svm" : "the extension offers no type";
  size_t fewest = SIZE_MAX;
  for (const TypeDescription& type : device.types) {
    if (type.index < 0) continue;
    std::vector<std::string> unmet = split(need.types, ' ');
    std::erase_if(unmet,
                  [&](const std::string& clause) { return !unmet_need(clause, device.features, type.features); });
    if (unmet.size() >= fewest) continue;
    fewest = unmet.size();
    for (std::string& clause : unmet) clause = clause.starts_with('!') ? "to drop " + clause.substr(1) : clause;
    why = formatted("the nearest type, {}, needs {}", type.label, joined(unmet, ", "));
  }
  return why;
}

// Of the types that serve equally well, the one with least to spare is the one meant for the job.
Readiness best_for_aspect(const SyclNeed& need, const DeviceDescription& device, const Matrix& matrix,
                          std::vector<std::string>& chosen) {
  Readiness best{&need, Verdict::NotApplicable, why_no_type(need, device)};
  const TypeDescription* best_type = nullptr;
  auto rank = [](const Readiness& readiness, const TypeDescription& type) {
    return std::pair(gravity_of(readiness.verdict), std::popcount(type.capabilities));
  };
  for (const TypeDescription& type : device.types) {
    if (unmet_need(need.types, device.features, type.features)) continue;
    Readiness readiness = readiness_on(need, {type.label}, matrix);
    if (best_type != nullptr && rank(readiness, type) >= rank(best, *best_type)) continue;
    best = std::move(readiness);
    best_type = &type;
  }
  if (best_type != nullptr && std::ranges::count(chosen, best_type->label) == 0) chosen.push_back(best_type->label);
  return best;
}

}  // namespace

std::string_view Readiness::word() const {
  if (verdict == Verdict::Holds) return "ready";
  if (verdict == Verdict::Violated) return "blocked";
  return verdict == Verdict::NotApplicable ? "unavailable" : "not shown";
}

std::vector<Readiness> sycl_readiness(const DeviceDescription& device, const Matrix& matrix) {
  std::vector<Readiness> all;
  std::vector<std::string> chosen;
  for (const SyclNeed& need : kSyclNeeds) {
    if (need.is_aspect()) all.push_back(best_for_aspect(need, device, matrix, chosen));
  }
  for (const SyclNeed& need : kSyclNeeds) {
    if (need.is_aspect()) continue;
    all.push_back(chosen.empty() ? Readiness{&need, Verdict::NotApplicable, "no type serves an aspect"}
                                 : readiness_on(need, chosen, matrix));
  }
  return all;
}

}  // namespace usvm
