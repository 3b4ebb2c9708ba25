// A type's capabilities: claimed against demonstrated. The mapping is expected/demonstrations.ini.
#pragma once

#include <string>
#include <vector>

#include "base/formats/matrix.hpp"

namespace usvm {

struct Claim {
  std::string capability;
  const Row* row = nullptr;  // with `cell`, what shows it; null if nothing can on this device
  const Cell* cell = nullptr;

  Verdict verdict() const { return cell == nullptr ? Verdict::NotRun : cell->verdict; }
  // "demonstrated", "violated", "inconclusive" or "claimed"
  std::string_view word() const;
};

// One for each bit that the type has.
std::vector<Claim> claims_of(const TypeDescription& type, const Matrix& matrix);

// The row of a requirement that the catalogue has.
const Row& row_named(const Matrix& matrix, std::string_view id);

}  // namespace usvm
