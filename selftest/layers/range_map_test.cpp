#include "layers/extension/range_map.hpp"

#include <gtest/gtest.h>

#include <random>

namespace usvm {
namespace {

TEST(RangeMap, AgreesWithAnOwnerForEachAddress) {
  constexpr std::uintptr_t kSpace = 20'000;
  extension::RangeMap<int> map;
  std::vector<int> owner(kSpace + 8);
  std::mt19937 random(1);
  for (int step = 1; step < 60'000; ++step) {
    const std::uintptr_t begin = random() % kSpace;
    const std::uintptr_t end = begin + 1 + random() % 8;
    const auto* holder = map.holding(begin);
    ASSERT_EQ(holder != nullptr ? holder->value : 0, owner[begin]);
    const bool is_free = std::all_of(&owner[begin], owner.data() + end, [](int value) { return value == 0; });
    ASSERT_EQ(map.overlapping(begin, end) == nullptr, is_free);
    // The later steps only remove, so that blocks empty too.
    if (is_free && step < 15'000) {
      map.insert(begin, end, step);
      std::fill(&owner[begin], owner.data() + end, step);
    } else if (holder != nullptr && (step % 4 == 0 || step >= 15'000)) {
      const int taken = map.take(begin);
      std::replace(&owner[begin - std::min<std::uintptr_t>(begin, 8)], &owner[begin + 8], taken, 0);
    }
  }
}

}  // namespace
}  // namespace usvm
