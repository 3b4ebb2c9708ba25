// Writing memory by one path and reading it by another, for requirements that promise usable memory.
#pragma once

#include "test_conformance/support/sizes.hpp"

namespace usvm {

// For memory that cannot be written and read, both are inconclusive. If the same paths fail on a plain allocation of
// the type too, the requirement is not to blame.

// Every legal path is used at least once.
void expect_all_paths_work(RequirementId id, const Allocation& memory);
// By the cheapest paths; of a large allocation, only the two ends.
void expect_usable(RequirementId id, const Allocation& memory);

}  // namespace usvm
