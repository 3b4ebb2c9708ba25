// Races on neighbouring bytes and on shared counters.
#pragma once

#include "test_conformance/consistency/race.hpp"

namespace usvm::race {

struct Contest {
  Sides sides;
  size_t block_size = 0;  // of the neighbouring blocks; 0 for a race on the counters alone
  bool through_buffer = false;
  bool ignores_capabilities = false;  // uses atomics whether or not they are promised
};

struct ContestResult {
  std::optional<std::string> loss;
  std::optional<std::string> overlap;  // the evidence
};

// Tries until the sides are seen to overlap, something is lost, or time is up.
ContestResult hold_contest(RequirementId id, const Contest& contest, const SvmType& memory_type = type());

}  // namespace usvm::race
