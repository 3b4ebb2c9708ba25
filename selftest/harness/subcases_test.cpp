#include "test_common/check/subcases.hpp"

#include <map>
#include <set>

#include "selftest/harness/seeds.hpp"
#include "test_common/calls/progress.hpp"
#include "test_common/check/settings.hpp"

namespace usvm {
namespace {

class Dealing : public testing::Test {
 protected:
  void TearDown() override { settings() = {}; }

  static Axis<size_t> random_axis(std::string_view name) { return counting(name, 1 + rng().below(9)); }

  // The name of each round of two nested loops, and the random number that it drew.
  static std::map<std::string, std::uint64_t> draws(Random start) {
    rng() = start;
    std::map<std::string, std::uint64_t> drawn;
    for ([[maybe_unused]] auto outer : subcases(counting("a", 12), spread(counting("b", 5)))) {
      for ([[maybe_unused]] bool inner : subcases(yes_no("c"))) drawn[progress().subcase.get()] = rng().next();
    }
    drawn["after"] = rng().next();
    return drawn;
  }
};

TEST_F(Dealing, CrossesPlainAxesAndCoversEachValueOfASpreadOne) {
  for_many_seeds([] {
    const auto rows = random_axis("row");
    const auto columns = random_axis("column");
    const auto extras = spread(random_axis("extra"));
    std::set<std::pair<size_t, size_t>> crossed;
    std::set<size_t> dealt;
    size_t rounds = 0;
    for (auto [row, extra, column] : subcases(rows, extras, columns)) {
      crossed.emplace(row, column);
      dealt.insert(extra);
      ++rounds;
    }
    EXPECT_EQ(crossed.size(), rows.values.size() * columns.values.size());
    EXPECT_EQ(dealt.size(), extras.values.size());
    EXPECT_EQ(rounds, std::max(crossed.size(), dealt.size()));
  });
}

TEST_F(Dealing, CrossesEverythingWhenThorough) {
  settings().thorough = true;
  EXPECT_EQ(draws(Random()).size(), 12U * 5 * 2 + 1);
}

TEST_F(Dealing, HasNoRoundIfAnAxisIsEmpty) {
  for ([[maybe_unused]] auto round : subcases(counting("a", 3), spread(counting("b", 0)))) ADD_FAILURE();
}

TEST_F(Dealing, GivesASubcaseTheSameNumbersWhenItRunsAlone) {
  for_many_seeds([] {
    const Random start = rng();
    settings().subcase.clear();
    const auto all = draws(start);
    const auto chosen = std::next(all.begin(), static_cast<int>(rng().below(all.size() - 1)));
    settings().subcase = chosen->first;
    EXPECT_EQ(draws(start), (decltype(all){*chosen, *all.find("after")}));
  });
}

}  // namespace
}  // namespace usvm
