#include <utility>

#include "base/os/process.hpp"
#include "test_conformance/consistency/contention.hpp"

namespace usvm::race {
namespace {

void judge_contest(RequirementId id, const Contest& contest, const ContestResult& result) {
  if (result.loss)
    return record_violation(id, false, formatted("between {}, {}", describe(contest.sides), *result.loss));
  if (!result.overlap) return inconclusive(id, formatted("{} were not seen to overlap", describe(contest.sides)));
  record_holds(id);
  note_evidence(id, *result.overlap);
}

void expect_no_loss(RequirementId id, const Contest& contest) { judge_contest(id, contest, hold_contest(id, contest)); }

void observe_contest(RequirementId id, std::string_view what, const Contest& contest, const SvmType& memory = type()) {
  const ContestResult result = hold_contest(id, contest, memory);
  const char* outcome = result.loss      ? "some are lost"
                        : result.overlap ? "none is lost"
                                         : "none is lost, with no overlap seen";
  observe(id, formatted("{} by {} at once: {}", what, describe(contest.sides), outcome));
}

void check_neighbours(RequirementId id, Sides sides) {
  const std::optional<size_t> atom = atom_size(sides);
  const Contest contest{sides, atom.value_or(16 * kPage)};
  const ContestResult result = hold_contest(id, contest);
  if (atom || !result.loss) return judge_contest(id, contest, result);
  // No distance between two writers is promised to be enough.
  inconclusive(id, formatted("no atom size is reported, and writes {} bytes apart were lost", contest.block_size));
}

USVM_TEST(concurrent_blocks, "The host and a kernel can write neighbouring atoms at once",
          each_type(req::cap_concurrent& can::HostWrite).in(Stage::Alone)) {
  check_neighbours(req::cap_concurrent, Sides::HostAndDevice);
}

USVM_TEST(concurrent_blocks_two_devices, "Two devices can write neighbouring atoms at once",
          on_two_devices(req::cap_concurrent)) {
  check_neighbours(req::cap_concurrent, Sides::TwoDevices);
}

USVM_TEST(concurrent_bytes, "The host and a kernel can write neighbouring bytes at once",
          each_type(req::sync_byte_granularity).in(Stage::Alone)) {
  check_neighbours(req::sync_byte_granularity, Sides::HostAndDevice);
}

USVM_TEST(concurrent_bytes_two_devices, "Two devices can write neighbouring bytes at once",
          on_two_devices(req::sync_byte_granularity)) {
  check_neighbours(req::sync_byte_granularity, Sides::TwoDevices);
}

USVM_TEST(concurrent_counter, "The host and a kernel lose no atomic update",
          each_type(req::cap_concurrent_atomic& feature::host_accessible).in(Stage::Alone)) {
  expect_no_loss(req::cap_concurrent_atomic, {Sides::HostAndDevice});
}

USVM_TEST(concurrent_counter_two_devices, "Two devices lose no atomic update",
          on_two_devices(req::cap_concurrent_atomic)) {
  expect_no_loss(req::cap_concurrent_atomic, {Sides::TwoDevices});
}

USVM_TEST(concurrent_counter_core, "The host and a kernel lose no atomic update of fine-grain memory",
          each_type(req::sync_atomics).in(Stage::Alone)) {
  expect_no_loss(req::sync_atomics, {Sides::HostAndDevice});
}

USVM_TEST(concurrent_counter_core_two_devices, "Two devices lose no atomic update of fine-grain memory",
          on_two_devices(req::sync_atomics)) {
  expect_no_loss(req::sync_atomics, {Sides::TwoDevices});
}

USVM_TEST(concurrent_kernels, "Two kernels on one device can share an allocation",
          each_type(req::sync_kernels_one_device).in(Stage::Alone)) {
  std::vector<size_t> block_sizes{1};
  if (device().has(feature::device_scope)) block_sizes.push_back(0);
  for (size_t block_size : subcases(axis("block", block_sizes))) {
    expect_no_loss(req::sync_kernels_one_device, {Sides::TwoKernels, block_size});
  }
}

USVM_TEST(alias_1c_racing, "Whether two running kernels can write neighbouring bytes by the two names",
          each_type(req::alias_1c).in(Stage::Alone)) {
  observe_contest(req::alias_1c, "writes to alternate bytes", {Sides::TwoKernels, 1, true});
}

USVM_TEST(alias_2c_racing, "Whether neighbouring bytes can be written at once by the two names",
          each_type(req::alias_2c).in(Stage::Alone)) {
  for (Sides sides : {Sides::TwoKernels, Sides::HostAndDevice}) {
    observe_contest(req::alias_2c, "writes to alternate bytes", {sides, 1, true});
  }
}

USVM_TEST(alias_2d, "Whether atomics by the two names work on one location",
          each_type(req::alias_2d).in(Stage::Alone)) {
  observe_contest(req::alias_2d, "atomic updates", {Sides::TwoKernels, 0, true});
  if (applies(req::sync_atomics)) observe_contest(req::alias_2d, "atomic updates", {Sides::HostAndDevice, 0, true});
}

USVM_TEST(alias_2d_no_atomics, "What comes of atomics by the two names on memory allocated without them",
          each_type(req::alias_2d_no_atomics).in(Stage::Undefined)) {
  SvmType plain = type();
  plain.core_flags &= ~cl_svm_mem_flags{CL_MEM_SVM_ATOMICS};
  observe_contest(req::alias_2d_no_atomics, "atomic updates", {Sides::HostAndDevice, 0, true, true}, plain);
}

USVM_TEST(sync_early_visibility, "Whether a kernel's plain stores reach the host before it ends",
          each_type(req::sync_early_visibility).in(Stage::Undefined)) {
  const RaceSetup setup(Sides::HostAndDevice, 0);
  const Allocation memory(type(), kPage);
  RaceKernels kernels(setup, setup.contention_kernel(), memory.begin(), sizeof(ContentionReport));

  size_t most_looks = 0;
  unsigned steps = 1 << 10;
  for (unsigned attempt = 0; attempt < (setup.is_on_cpu(0) ? 64 : 9); ++attempt) {
    LaunchTimer launch;
    kernels.start(req::sync_early_visibility, ContentionPlan{.steps = steps, .block_size = 1, .block_count = 1});
    const double end = std::min(Deadline().end(), launch.end());
    size_t changes = 0;
    size_t looks = 0;
    std::uint8_t last = 0;
    for (cl_int status = CL_QUEUED; status > CL_COMPLETE && os::monotonic_seconds() < end; status = kernels.status(0)) {
      const std::uint8_t now = *static_cast<volatile std::uint8_t*>(memory.begin());
      changes += std::exchange(last, now) != now;
      looks += status == CL_RUNNING;
    }
    kernels.finish(req::sync_early_visibility);
    launch.stop();
    steps = launch.fitting(steps, 1 << std::min(14 + attempt, 22U));
    // What the byte held at first and holds at last accounts for two.
    if (changes > 2) return observe(req::sync_early_visibility, "stores reach the host while the kernel runs");
    most_looks = std::max(most_looks, looks);
  }
  // A CPU has no cache that could hold a store back, so there the two sides only took turns.
  if (most_looks < 100 || setup.is_on_cpu(0)) {
    return inconclusive(req::sync_early_visibility, "the host was not seen to look while the kernel ran");
  }
  observe(req::sync_early_visibility, "no store reached the host before the kernel ended");
}

}  // namespace
}  // namespace usvm::race
