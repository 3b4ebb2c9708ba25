// The watchdog, on a made-up clock.
#include "test_common/runner/watchdog.hpp"

#include "selftest/harness/seeds.hpp"

namespace usvm {
namespace {

constexpr double kNever = 5000;

// A microsecond for each command, and 10 GB a second.
constexpr Pace kFast{
    .launches = 1, .launch_seconds = 1e-6, .transfers = 1, .transfer_bytes = 1e4, .transfer_seconds = 1e-6};
constexpr size_t kLargeSize = 32 << 20;

struct Silence {
  Patience patience = Patience::Call;
  double scale = 1;
  double cpus_used = 0;
  bool runnable = false;
  bool stopped = false;
  double tick_every = 2 * kNever;
  double look_every = 0.0625;
  Pace pace = kFast;
  size_t largest_size = 0;
  double share = 1;

  double seconds_until_hang() const {
    Watchdog watchdog;
    for (size_t look = 0; look < static_cast<size_t>(kNever / look_every); ++look) {
      const double now = static_cast<double>(look) * look_every;
      const os::Activity activity{.runnable = runnable, .stopped = stopped, .cpu_seconds = 7 + cpus_used * now};
      const auto ticks = static_cast<std::uint64_t>(now / tick_every);
      if (watchdog.is_due(ticks, now) &&
          watchdog.charge(activity, limits_for(patience, largest_size, pace, share), scale, now))
        return now;
    }
    return kNever;
  }
};

TEST(Watchdog, GivesASleepingCallSecondsAndABuildMinutes) {
  EXPECT_NEAR(Silence{}.seconds_until_hang(), 5, 0.2);
  EXPECT_NEAR((Silence{.cpus_used = 1, .runnable = true}).seconds_until_hang(), 10, 0.2);
  EXPECT_GT((Silence{.patience = Patience::Building, .cpus_used = 1, .runnable = true}).seconds_until_hang(), 120);
}

TEST(Watchdog, FollowsTheSpeedThatWasMeasured) {
  const Pace slow_copies{.transfers = 1000, .transfer_bytes = 1e6, .transfer_seconds = 10};
  EXPECT_GT((Silence{.pace = slow_copies, .largest_size = kLargeSize}).seconds_until_hang(), kLargeSize / 1e5);
  EXPECT_LT((Silence{.pace = slow_copies, .largest_size = 4096}).seconds_until_hang(), 10);
  Pace slow_launches = kFast;
  slow_launches.launch_seconds = 20;
  EXPECT_GT((Silence{.patience = Patience::Computing, .pace = slow_launches}).seconds_until_hang(), 200);
  EXPECT_LT((Silence{.pace = slow_launches}).seconds_until_hang(), 6);
}

TEST(Watchdog, LetsOneKindOfMemoryBeSlow) {
  EXPECT_GT((Silence{.largest_size = kLargeSize}).seconds_until_hang(), kLargeSize / 2e6);
}

TEST(Watchdog, IsGenerousUntilItHasMeasured) {
  EXPECT_GT((Silence{.pace = {}}).seconds_until_hang(), 15);
  EXPECT_GT((Silence{.pace = {}, .largest_size = kLargeSize}).seconds_until_hang(), 120);
}

TEST(Watchdog, ShortensOnlyAfterTwoHangsAndNeverWhatWasMeasured) {
  RunHistory history;
  history.count_hang(req::fill_pattern, Function::clFinish);
  EXPECT_EQ(history.share_for(req::fill_pattern, Function::clFinish), 1);
  history.count_hang(req::fill_pattern, Function::clFinish);
  const double share = history.share_for(req::fill_pattern, Function::clFinish);
  EXPECT_LT((Silence{.share = share}).seconds_until_hang(), 2);
  EXPECT_EQ(history.share_for(req::memcpy_svm, Function::clFinish), 1);
  EXPECT_EQ(history.share_for(req::fill_pattern, Function::clFlush), 1);
  const Pace slow{.transfers = 1, .transfer_bytes = 1, .transfer_seconds = 1};
  EXPECT_GT((Silence{.pace = slow, .share = share}).seconds_until_hang(), 100);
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
