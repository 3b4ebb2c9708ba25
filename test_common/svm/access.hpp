// Reading and writing memory by each route, on the current session's queue. Every call is a STEP.
#pragma once

#include <functional>

#include "test_common/check/data.hpp"
#include "test_common/svm/allocation.hpp"

namespace usvm {

// Both return when the work is done. Neither waits for earlier commands on the host route.
void write_by(Route route, const Allocation& memory, size_t offset, const Data& data);
// `look` gets the bytes, and must not end the case.
void read_by(Route route, const Allocation& memory, size_t offset, size_t size,
             const std::function<void(const std::uint8_t*)>& look);

}  // namespace usvm
