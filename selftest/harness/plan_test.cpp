// Type labels and plans, on random tables.
#include "test_common/registry/plan.hpp"

#include <algorithm>
#include <set>

#include "selftest/harness/seeds.hpp"

namespace usvm {
namespace {

USVM_TEST(on_device, "", whole_device()) {}
USVM_TEST(on_each, "", each_type()) {}
USVM_TEST(on_pairs, "", each_pair(can::DeviceRead, can::DeviceWrite)) {}

using Table = std::vector<Capabilities>;
using Names = std::vector<std::string>;

constexpr Capabilities kGainedBits[] = {can::DeviceAtomic, can::Concurrent, can::ConcurrentAtomic, can::Indirect};

// With entries of 0, repeats and unknown bits.
Table random_table() {
  Table table{1 + rng().below(1U << 15)};
  for (size_t left = rng().below(12); left > 0; --left) {
    const Capabilities choices[] = {0, table.back(), rng().next(), rng().below(1U << 15), rng().below(1U << 15)};
    table.push_back(choices[rng().below(std::size(choices))]);
  }
  return table;
}

Table shuffled(Table table) {
  for (size_t left = table.size(); left > 1; --left) std::swap(table[left - 1], table[rng().below(left)]);
  return table;
}

std::map<std::string, Capabilities> by_label(const Table& table) {
  std::map<std::string, Capabilities> types;
  const Names labels = type_labels(table);
  for (size_t index = 0; index < table.size(); ++index) {
    EXPECT_EQ(labels[index].empty(), table[index] == 0);
    EXPECT_TRUE(table[index] == 0 || types.emplace(labels[index], table[index]).second) << labels[index] << " repeats";
  }
  return types;
}

Names planned(const Table& table, const Selection& selection = {}) {
  DeviceDescription device{.features = {std::string(feature::svm.name)}};
  for (const SvmType& each : svm_types(table, 0, device.features)) device.types.push_back(each);
  Names names;
  for (const Case& each : make_plan(selection, device).cases) {
    EXPECT_EQ(case_named(each.name).types, each.types);
    names.push_back(each.name);
  }
  return names;
}

TEST(Labels, OfTheCommonTypes) {
  using namespace common_type;
  EXPECT_EQ(type_labels(Table{Coarse, Fine, Device, Host, Shared, System, can::DeviceRead, 0, Device}),
            (Names{"coarse", "fine", "device", "host", "shared", "system", "other", "", "device2"}));
}

TEST(Labels, SurviveReordering) {
  for_many_seeds([] {
    const Table table = random_table();
    EXPECT_EQ(by_label(shuffled(table)), by_label(table));
  });
}

TEST(Labels, SurviveAGainedBit) {
  for_many_seeds([] {
    Table table = random_table();
    const Names before = type_labels(table);
    const Capabilities all_gained = kGainedBits[0] | kGainedBits[1] | kGainedBits[2] | kGainedBits[3];
    // Types that differ in nothing else have only these bits to be told apart by.
    auto is_twin = [&](Capabilities other) { return (other | all_gained) == (table[0] | all_gained); };
    if (std::ranges::count_if(table, is_twin) > 1) return;
    table[0] |= kGainedBits[rng().below(std::size(kGainedBits))];
    EXPECT_EQ(type_labels(table), before);
  });
}

TEST(Plan, HasACaseForEachTypeOrPairThatFits) {
  EXPECT_EQ(planned({can::DeviceRead | can::HostMap, 0, can::DeviceWrite | can::DeviceOwned}),
            (Names{"on_device", "on_each__coarse", "on_each__device", "on_pairs__coarse__device"}));
}

TEST(Plan, SurvivesReordering) {
  for_many_seeds([] {
    const Table table = random_table();
    EXPECT_EQ(planned(shuffled(table)), planned(table));
  });
}

TEST(Plan, IsPartitionedEvenlyByShards) {
  for_many_seeds([] {
    const Table table = random_table();
    Selection selection{.excluded = rng().below(2) == 0 ? Names{} : Names{"on_each__s*"}};
    const Names whole = planned(table, selection);
    std::multiset<std::string> dealt;
    selection.shard_count = 1 + rng().below(9);
    for (selection.shard = 1; selection.shard <= selection.shard_count; ++selection.shard) {
      const Names part = planned(table, selection);
      EXPECT_LE(part.size(), whole.size() / selection.shard_count + 1);
      dealt.insert(part.begin(), part.end());
    }
    EXPECT_EQ(dealt, std::multiset(whole.begin(), whole.end()));
  });
}

}  // namespace
}  // namespace usvm
