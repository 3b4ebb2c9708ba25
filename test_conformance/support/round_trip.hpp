// Writing memory by one route and reading it by another, for requirements that promise usable memory.
#pragma once

#include "test_conformance/support/sizes.hpp"

namespace usvm {

// Both leave alone memory that cannot be written and read. If the same routes fail on a plain allocation of the type
// too, the requirement is not to blame.

// Every legal route is used at least once.
void expect_all_routes_work(RequirementId id, const Allocation& memory);
// By the cheapest routes; of a large allocation, only the two ends.
void expect_usable(RequirementId id, const Allocation& memory);

// A fill is the one way to write that is no Route. Its calls are STEPs.
bool is_fillable(const Allocation& memory);
void write_by_fill(Region& memory, size_t offset, size_t size);
void fill_in_setup(Region& memory, size_t offset, size_t size);

}  // namespace usvm
