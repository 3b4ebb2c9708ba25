#pragma once

#include <gtest/gtest.h>

#include "test_common/check/random.hpp"

namespace usvm {

// Tries a property with rng() seeded in many ways, up to the first failure, which names its seed.
template <class Property>
void for_many_seeds(Property property) {
  for (std::uint64_t seed = 0; seed < 200 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    rng() = Random(seed);
    property();
  }
}

}  // namespace usvm
