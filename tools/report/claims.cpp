#include "tools/report/claims.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace usvm {
namespace {

struct Demonstration {
  std::string_view capability;
  std::string_view requirements;
};

#include "generated/demonstrations.inc"

}  // namespace

std::string_view Claim::word() const {
  if (verdict() == Verdict::Holds) return "demonstrated";
  return was_checked(verdict()) ? name_of(verdict()) : "claimed";
}

std::vector<Claim> claims_of(const TypeDescription& type, const Matrix& matrix) {
  std::vector<Claim> claims;
  for (const std::string& capability : capability_names(type.capabilities)) {
    Claim& claim = claims.emplace_back(Claim{capability});
    const auto* shown_by = std::ranges::find(kDemonstrations, capability, &Demonstration::capability);
    if (shown_by == std::end(kDemonstrations)) continue;
    for (const std::string& id : split(shown_by->requirements, ' ')) {
      const Row& row = row_named(matrix, id);
      const Cell* cell = row.cell_for(type.label);
      if (cell->verdict == Verdict::NotApplicable) continue;
      claim = {capability, &row, cell};
      break;
    }
  }
  return claims;
}

const Row& row_named(const Matrix& matrix, std::string_view id) {
  return matrix[find_requirement(id) - all_requirements().data()];
}

}  // namespace usvm
