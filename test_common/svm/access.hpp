// Reading and writing memory by each path, on the current session's queue. `blame` answers for the path's own calls.
#pragma once

#include <functional>

#include "test_common/svm/allocation.hpp"

namespace usvm {

// All return when the work is done. None waits for earlier commands on the host's path. A fill takes one pattern.
void write_by(Blame blame, AccessPath path, const Allocation& memory, size_t offset, const Data& data);
// `look` gets the bytes, and must not end the case.
void read_by(Blame blame, AccessPath path, const Allocation& memory, size_t offset, size_t size,
             const std::function<void(const std::uint8_t*)>& look);
std::optional<Difference> compare_by(Blame blame, AccessPath path, const Allocation& memory, size_t offset,
                                     const Data& expected);

}  // namespace usvm
