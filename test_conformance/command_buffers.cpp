// What recorded SVM commands do when their command buffer runs.
#include "test_conformance/support/command_buffer.hpp"
#include "test_conformance/support/probes.hpp"

namespace usvm {
namespace {

void check_recorded_copy(RequirementId id, const SvmType& to_type, const SvmType& from_type) {
  Region source(from_type, kSmallRoom);
  Region destination(to_type, kSmallRoom);
  for (auto [size, from, to] :
       subcases(axis<size_t>("size", {1, 7, 4096, 65539}), spread(offsets("from")), spread(offsets("to")))) {
    const CommandBuffer recorded;
    REQUIRE_OK(id, recorded.copy(destination.at(to), source.at(from), size));
    REQUIRE_OK(id, recorded.finalize());
    expect_contents(id, destination);
    for ([[maybe_unused]] size_t run : subcases(counting("run", 3))) {
      source.scramble();
      REQUIRE_OK(id, recorded.run());
      destination.should_hold(to, source.expected(from, size));
      expect_contents(id, destination);
    }
  }
}

void check_recorded_fill(RequirementId id, const SvmType& of) {
  Region target(of, kSmallRoom);
  for (auto [width, size] : subcases(pattern_widths(), spread(axis<size_t>("size", {128, 4096, 65536 + 128})))) {
    const CommandBuffer recorded;
    const Data filled = repeated(random_bytes(width), size);
    const HostMemory pattern(filled.slice(0, width));
    REQUIRE_OK(id, recorded.fill(target.at(width), pattern.begin(), width, size));
    pattern.invert();
    REQUIRE_OK(id, recorded.finalize());
    expect_contents(id, target);
    for ([[maybe_unused]] size_t run : subcases(counting("run", 3))) {
      target.scramble();
      REQUIRE_OK(id, recorded.run());
      target.should_hold(width, filled);
      expect_contents(id, target);
    }
  }
}

USVM_TEST(cmdbuf_memcpy, "A recorded copy takes the source's current data on every run",
          each_type(req::cmdbuf_memcpy)) {
  check_recorded_copy(req::cmdbuf_memcpy, type(), type());
}

USVM_TEST(cmdbuf_fill, "A recorded fill applies the recorded pattern on every run", each_type(req::cmdbuf_fill)) {
  check_recorded_fill(req::cmdbuf_fill, type());
}

USVM_TEST(cmdbuf_system_copy, "A recorded copy takes ordinary memory", each_type(req::cmdbuf_system_memory)) {
  check_recorded_copy(req::cmdbuf_system_memory, type(), type());
}

USVM_TEST(cmdbuf_system_fill, "So does a recorded fill", each_type(req::cmdbuf_system_memory)) {
  check_recorded_fill(req::cmdbuf_system_memory, type());
}

USVM_TEST(cmdbuf_order, "Recorded commands run after those they wait for, or in order", each_type(req::cmdbuf_order)) {
  constexpr RequirementId id = req::cmdbuf_order;
  constexpr size_t kPart = 256 * KiB;  // long enough for a command that started too soon to overtake
  Region memory(type(), 3 * kPart);
  for (auto [out_of_order, with_points] : subcases(yes_no("out-of-order"), yes_no("sync-points"))) {
    if (out_of_order && !command_buffers_run_out_of_order()) continue;
    if (!with_points && (out_of_order || !command_buffers_run_in_order())) continue;
    const CommandBuffer recorded({.out_of_order = out_of_order});
    const Bytes patterns[] = {random_bytes(4), random_bytes(16)};
    constexpr SyncPoint kUnwritten = 0x5EED5EED;
    SyncPoint points[4] = {kUnwritten, kUnwritten, kUnwritten, kUnwritten};
    const bool uses_points = with_points;
    auto step = [&](size_t number) {
      if (!uses_points) return Recording{};
      return Recording{.wait_count = number == 0 ? 0U : 1U,
                       .wait_list = number == 0 ? nullptr : &points[number - 1],
                       .sync_point = &points[number]};
    };
    REQUIRE_OK(id, recorded.fill(memory.begin(), patterns[0].data(), 4, kPart, step(0)));
    REQUIRE_OK(id, recorded.copy(memory.at(kPart), memory.begin(), kPart, step(1)));
    REQUIRE_OK(id, recorded.fill(memory.at(kPart - 64), patterns[1].data(), 16, 128, step(2)));
    REQUIRE_OK(id, recorded.copy(memory.at(2 * kPart), memory.at(kPart - 128), 256, step(3)));
    for (const SyncPoint& point : points) {
      if (with_points)
        expect(id, written(point) != kUnwritten && std::ranges::count(points, point) == 1,
               "a command gave no sync point of its own");
    }
    REQUIRE_OK(id, recorded.finalize());
    memory.scramble();
    REQUIRE_OK(id, recorded.run());
    memory.should_hold(0, repeated(patterns[0], 2 * kPart));
    memory.should_hold(kPart - 64, repeated(patterns[1], 128));
    memory.should_hold(2 * kPart, memory.expected(kPart - 128, 256));
    expect_contents(id, memory);
  }
}

void expect_run_reaches(RequirementId id, const CommandBuffer& recorded, Probe& probe, Region& memory, size_t offset) {
  probe.arm(memory, offset);
  REQUIRE_OK(id, recorded.run());
  probe.expect_reached(id, memory, offset);
}

USVM_TEST(cmdbuf_kernel_state, "A recorded kernel keeps the arguments and the list that it had",
          each_type(req::cmdbuf_kernel_state)) {
  constexpr RequirementId id = req::cmdbuf_kernel_state;
  Region first(type(), kPage, AccessPath::Kernel);
  Region second(type(), kPage, AccessPath::Kernel);
  for (auto [direction, changes_early] : subcases(kernel_directions(), yes_no("changed-before-finalizing"))) {
    Probe probe(direction);
    const CommandBuffer recorded;
    SETUP(probe.point_at(first.at(64)));
    REQUIRE_OK(id, recorded.launch(probe.kernel()));
    if (changes_early) SETUP(probe.point_at(second.begin()));
    REQUIRE_OK(id, recorded.finalize());
    for (int run = 0; run < 2; ++run) {
      SETUP(probe.point_at(second.at(128)));
      expect_run_reaches(id, recorded, probe, first, 64);
    }
    expect_contents(id, second);
  }
  PointerFollower follower;
  const CommandBuffer recorded;
  const void* lists[] = {first.begin(), second.begin()};
  follower.arm({{&first, 8}}, Direction::Write);
  SETUP(follower.kernel().list_pointers({lists, 1}));
  REQUIRE_OK(id, recorded.launch(follower.kernel()));
  SETUP(follower.kernel().list_pointers({lists + 1, 1}));
  REQUIRE_OK(id, recorded.finalize());
  REQUIRE_OK(id, recorded.run());
  follower.expect_followed(id);
}

USVM_TEST(cmdbuf_update, "An update changes later runs, and leaves the kernel alone", each_type(req::cmdbuf_update)) {
  constexpr RequirementId id = req::cmdbuf_update;
  Region first(type(), kPage, AccessPath::Kernel);
  Region second(type(), kPage, AccessPath::Kernel);
  for (Direction direction : subcases(kernel_directions())) {
    Probe probe(direction);
    const CommandBuffer recorded({.is_mutable = true});
    MutableCommand command = nullptr;
    SETUP(probe.point_at(first.begin()));
    SETUP(recorded.launch_updatable(probe.kernel(), updatable::kArguments, command));
    SETUP(recorded.finalize());
    for (auto [memory, offset] : {std::pair{&second, 0}, {&second, 64}, {&first, 128}}) {
      const MutableSetting argument{probe.pointer_index(), 0, memory->at(offset)};
      REQUIRE_OK(id, recorded.update({.command = command, .svm_argument_count = 1, .svm_arguments = &argument}));
      for (int run = 0; run < 2; ++run) expect_run_reaches(id, recorded, probe, *memory, offset);
      probe.expect_reaches(id, first, 0);
    }
  }
  if (!can_update(updatable::kExecInfo)) return;
  PointerFollower follower;
  const CommandBuffer recorded({.is_mutable = true});
  MutableCommand command = nullptr;
  const void* lists[] = {first.begin(), second.begin()};
  follower.arm({{&second, 8}}, Direction::Write);
  SETUP(follower.kernel().list_pointers({lists, 1}));
  SETUP(recorded.launch_updatable(follower.kernel(), updatable::kExecInfo, command));
  SETUP(recorded.finalize());
  const MutableSetting list{CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof(void*), lists + 1};
  REQUIRE_OK(id, recorded.update({.command = command, .exec_info_count = 1, .exec_infos = &list}));
  REQUIRE_OK(id, recorded.run());
  follower.expect_followed(id);
}

USVM_TEST(
    cmdbuf_new_types, "Whether the extension's types can be recorded",
    each_type(req::cmdbuf_extension& can::SingleAddressSpace& can::DeviceRead& can::DeviceWrite).in(Stage::Hazardous)) {
  constexpr RequirementId id = req::cmdbuf_extension;
  const Allocation memory(type(), kPage);
  const CommandBuffer recorded;  // never run, since a device might not reach the memory
  observe(id, "recording a copy is " + acceptance(UNDER(id, recorded.copy(memory.at(64), memory.begin(), 64))));
  observe(id, "an empty copy from NULL is " + acceptance(UNDER(id, recorded.copy(memory.begin(), nullptr, 0))));
}

}  // namespace
}  // namespace usvm
