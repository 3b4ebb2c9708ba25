// A verdict for each requirement and type. A matrix points into its run, which must outlive it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/formats/reader.hpp"

namespace usvm {

// The type of a cell that is about the whole device.
inline constexpr std::string_view kWholeDevice = "-";

struct Evidence {
  const CaseResult* result;
  const Finding* finding;
};

struct Cell {
  std::string_view type;
  Verdict verdict = Verdict::NotRun;
  std::string detail;  // the first violation, what was seen, or why not
  std::uint64_t checks = 0;
  bool bridge_alone = false;
  std::vector<Evidence> evidence;  // every finding with the cell's verdict
};

struct Row {
  std::string_view id;
  const Requirement* requirement;  // null if only a newer suite knows it
  std::vector<Cell> cells;

  bool binding() const { return requirement == nullptr || requirement->binding(); }
  // The cell of this type, or else the one for the whole device; null if there is neither.
  const Cell* cell_for(std::string_view type) const;
  // One verdict for all types. A binding row holds only if it holds wherever it applies.
  Verdict verdict() const;
};

// The catalogue's rows in its order, so that a RequirementId indexes them; then the unknown ones.
using Matrix = std::vector<Row>;

Matrix build_matrix(const Results& results);

// Whether a check really ran to reach this verdict.
constexpr bool was_checked(Verdict verdict) { return verdict >= Verdict::Inconclusive; }
// For taking the worst of several verdicts on binding rows: 0 for not-applicable, most for violated.
int gravity_of(Verdict verdict);

// A finding's subcase and detail; with no finding, or no detail, how the case ended.
std::string describe_evidence(const Evidence& evidence);
std::string rerun_command(const RunHeader& header, const CaseResult& result);

}  // namespace usvm
