// The watchdog, on a made-up clock.
#include "test_common/runner/watchdog.hpp"

#include "selftest/harness/seeds.hpp"

namespace usvm {
namespace {

constexpr double kNever = 5000;

struct Silence {
  Patience patience = Patience::Call;
  double scale = 1;
  double cpus_used = 0;
  bool runnable = false;
  bool stopped = false;
  double tick_every = 2 * kNever;
  double look_every = 0.0625;

  double seconds_until_hang() const {
    Watchdog watchdog;
    for (size_t look = 0; look < static_cast<size_t>(kNever / look_every); ++look) {
      const double now = static_cast<double>(look) * look_every;
      const os::Activity activity{.runnable = runnable, .stopped = stopped, .cpu_seconds = 7 + cpus_used * now};
      const auto ticks = static_cast<std::uint64_t>(now / tick_every);
      if (watchdog.is_due(ticks, now) && watchdog.charge(activity, patience, scale, now)) return now;
    }
    return kNever;
  }
};

TEST(Watchdog, GivesASleepingCallSecondsAndABuildMinutes) {
  EXPECT_NEAR(Silence{}.seconds_until_hang(), 5, 0.2);
  EXPECT_NEAR((Silence{.cpus_used = 1, .runnable = true}).seconds_until_hang(), 10, 0.2);
  EXPECT_GT((Silence{.patience = Patience::Building, .cpus_used = 1, .runnable = true}).seconds_until_hang(), 120);
}

TEST(Watchdog, ScalesEveryLimit) {
  for_many_seeds([] {
    const bool busy = rng().below(2) == 0;
    Silence silence{.patience = static_cast<Patience>(rng().below(4)), .cpus_used = busy ? 1.0 : 0, .runnable = busy};
    const double plain = silence.seconds_until_hang();
    silence.scale = static_cast<double>(1 + rng().below(40)) / 10;
    EXPECT_NEAR(silence.seconds_until_hang(), plain * silence.scale, 0.6);
  });
}

TEST(Watchdog, CountsOnlyTheCpuTimeThatALoadedMachineGives) {
  EXPECT_NEAR((Silence{.cpus_used = 0.01, .runnable = true}).seconds_until_hang(), 1000, 1);
  EXPECT_EQ(Silence{.runnable = true}.seconds_until_hang(), kNever);
}

TEST(Watchdog, IsNoHarderOnManyThreads) {
  EXPECT_NEAR((Silence{.cpus_used = 64, .runnable = true}).seconds_until_hang(), 10, 0.2);
}

TEST(Watchdog, StartsAgainAtEachSignOfProgress) {
  EXPECT_EQ(Silence{.tick_every = 4.5}.seconds_until_hang(), kNever);
  EXPECT_LT(Silence{.tick_every = 5.5}.seconds_until_hang(), 5.5);
}

TEST(Watchdog, WaitsForADebugger) { EXPECT_EQ(Silence{.stopped = true}.seconds_until_hang(), kNever); }

TEST(Watchdog, DoesNotChargeForItsOwnAbsence) { EXPECT_GE(Silence{.look_every = 100}.seconds_until_hang(), 1000); }

}  // namespace
}  // namespace usvm
