// Data, against a plain vector of bytes.
#include "test_common/check/data.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "selftest/harness/seeds.hpp"

namespace usvm {
namespace {

struct Twins {
  Data data;
  Bytes plain;
};

// Some are empty, and some longer than any cycle.
Twins random_twins() {
  const size_t size = rng().below(size_t{1} << rng().below(19));
  if (rng().below(3) == 0) {
    const Data data = noise(size);
    return {data, data.bytes()};
  }
  const Bytes pattern = random_bytes(1 + rng().below(130));
  Bytes plain(size);
  for (size_t at = 0; at < size; ++at) plain[at] = pattern[at % pattern.size()];
  return {rng().below(2) == 0 ? repeated(pattern, size) : Data(plain), plain};
}

Twins edited_twins() {
  auto [data, plain] = random_twins();
  for (int edit = 0; edit < 8; ++edit) {
    const Twins other = random_twins();
    const size_t offset = rng().below(plain.size() + 1);
    const size_t size = rng().below(plain.size() - offset + 1);
    if (edit % 4 == 2) {
      data = data.slice(offset, size);
      plain = Bytes(plain.data() + offset, plain.data() + offset + size);
    } else if (other.plain.size() > plain.size() - offset) {
      data.append(other.data);
      plain.insert(plain.end(), other.plain.begin(), other.plain.end());
    } else {
      data.overwrite(offset, other.data);
      std::ranges::copy(other.plain, plain.data() + offset);
    }
  }
  return {data, plain};
}

TEST(Data, HoldsWhatAVectorWould) {
  for_many_seeds([] {
    auto [data, plain] = edited_twins();
    ASSERT_EQ(data.size(), plain.size());
    EXPECT_TRUE(data.bytes() == plain);
    EXPECT_EQ(data.first_difference(plain.data()), std::nullopt);
    Bytes copy(plain.size() + 1, 0xEE);
    data.copy_to(copy.data());
    plain.push_back(0xEE);
    EXPECT_TRUE(copy == plain);
  });
}

TEST(Data, FindsAnyWrongBit) {
  for_many_seeds([] {
    auto [data, plain] = edited_twins();
    if (plain.size() < 2) return;
    const size_t last = plain.size() - 1;
    const size_t first = rng().below(last);
    plain[last] ^= 1U << rng().below(8);
    EXPECT_EQ(data.first_difference(plain.data()), last);
    plain[first] ^= 1U << rng().below(8);
    const std::string text = describe_difference(data, plain.data(), first);
    EXPECT_EQ(text.substr(0, text.find('\n')),
              formatted("2 of {} bytes differ, from byte {} to byte {}", plain.size(), first, last));
  });
}

TEST(Data, PointsAtTheFirstWrongByte) {
  const Bytes actual{1, 2, 9};
  EXPECT_EQ(describe_difference(Data(Bytes{1, 2, 3}), actual.data(), 2),
            "1 of 3 bytes differ, from byte 2 to byte 2\n"
            "  expected    01 02 03\n"
            "  actual      01 02 09\n"
            "                    ^^");
}

TEST(Data, LetsUndefinedBytesHoldAnything) {
  Data data = zeros(8);
  data.overwrite(2, Data::undefined(4));
  Bytes actual{0, 0, 1, 2, 3, 4, 0, 0};
  EXPECT_EQ(data.first_difference(actual.data()), std::nullopt);
  actual[0] = 5;
  EXPECT_TRUE(describe_difference(data, actual.data(), 0).starts_with("1 of 8 bytes differ, from byte 0 to byte 0"));
}

TEST(Data, NoiseNeverPassesForItselfMovedByAPowerOfTwo) {
  const Data data = noise(size_t{1} << 31);
  const Bytes start = data.slice(0, 64).bytes();
  for (size_t shift = 1; shift < data.size(); shift *= 2)
    EXPECT_TRUE(data.slice(shift, 64).first_difference(start.data()));
}

TEST(Data, RefusesASliceOutsideItself) { EXPECT_THROW(noise(8).slice(4, 5), std::logic_error); }

}  // namespace
}  // namespace usvm
