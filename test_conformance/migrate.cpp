#include "test_conformance/support/command_checks.hpp"
#include "test_conformance/support/tables.hpp"

namespace usvm {
namespace {

using MigrateFlags = Named<cl_mem_migration_flags>;

Axis<MigrateFlags> migrate_directions() {
  return axis<MigrateFlags>("to", {{"device", 0}, {"host", CL_MIGRATE_MEM_OBJECT_HOST}});
}

// No sizes means a NULL array. Nothing lets the arrays go before the command is complete.
cl_int migrate(std::vector<const void*> pointers, std::vector<size_t> sizes, cl_mem_migration_flags flags) {
  const cl_int error = clEnqueueSVMMigrateMem(queue(), static_cast<cl_uint>(pointers.size()), pointers.data(),
                                              sizes.empty() ? nullptr : sizes.data(), flags, 0, nullptr, nullptr);
  return error == CL_SUCCESS ? clFinish(queue()) : error;
}

void expect_intact(RequirementId id, Region& memory) {
  if (!expect_contents(id, memory)) return;
  // Where the host and the device each have a copy, both must be right.
  if (memory.allows(AccessPath::Copy, Direction::Read)) expect_contents(id, memory, AccessPath::Copy);
}

USVM_TEST(migrate_keeps_contents, "Migrating loses nothing, whoever wrote last",
          each_type(req::migrate_keeps_contents)) {
  constexpr RequirementId id = req::migrate_keeps_contents;
  Region memory(type(), kSmallRoom);
  const auto writers = axis("written-by", memory.paths(Direction::Write));
  for (auto [flags, writer, size, offset] :
       subcases(migrate_directions(), writers, axis<size_t>("size", {1, 4097, 65539}), spread(offsets()))) {
    memory.write(0, noise(memory.size()), writer);
    if (EXPECT_OK(id, migrate({memory.at(offset)}, {size}, flags.value))) expect_intact(id, memory);
  }
  for (MigrateFlags flags : subcases(migrate_directions())) {
    EXPECT_OK(id, migrate({memory.begin()}, {memory.size()}, flags.value));
    EXPECT_OK(id, migrate({memory.at(memory.size() - 1)}, {1}, flags.value));
    expect_intact(id, memory);
  }
}

USVM_TEST(migrate_lists, "A list may name many ranges, of several allocations and types",
          each_type(req::migrate_keeps_contents)) {
  constexpr RequirementId id = req::migrate_keeps_contents;
  std::vector<Region> regions;
  regions.emplace_back(type(), 4 * kPage);
  for (const SvmType* other : some_types(feature::migratable)) regions.emplace_back(*other, 4 * kPage);
  for (auto [flags, count] : subcases(migrate_directions(), axis<size_t>("count", {2, 40}))) {
    std::vector<const void*> pointers;
    std::vector<size_t> sizes;
    for (size_t index = 0; index < count; ++index) {
      pointers.push_back(regions[index % regions.size()].at(index * 400));
      sizes.push_back(1 + rng().below(400));
    }
    for (Region& each : regions) each.scramble();
    if (!EXPECT_OK(id, migrate(pointers, sizes, flags.value))) continue;
    for (Region& each : regions) expect_contents(id, each);
  }
}

USVM_TEST(migrate_large, "Large migrations lose nothing", each_type(req::migrate_keeps_contents)) {
  const size_t size = large_size(kLarge);
  Region memory(type(), size + kMargin);
  for (MigrateFlags flags : subcases(migrate_directions()))
    EXPECT_OK(req::migrate_keeps_contents, migrate({memory.at(1)}, {size}, flags.value));
  expect_contents(req::migrate_keeps_contents, memory);
}

USVM_TEST(migrate_content_undefined, "Memory is usable after its contents were given up",
          each_type(req::migrate_content_undefined)) {
  constexpr RequirementId id = req::migrate_content_undefined;
  Region memory(type(), 3 * kPage);
  Region bystander(type(), kPage);
  const auto writers = axis("then-written-by", memory.paths(Direction::Write));
  for (auto [flags, writer, size] :
       subcases(migrate_directions(), writers, spread(axis<size_t>("size", {0, kPage, 3 * kPage})))) {
    if (!EXPECT_OK(id, migrate({memory.begin()}, {size}, flags.value | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)))
      continue;
    expect_written_by(id, writer, memory, 0, memory.size());
    expect_contents(id, bystander);
  }
  for (auto [width, flags] : subcases(pattern_widths(), spread(migrate_directions()))) {
    const Bytes pattern = random_bytes(width);
    REQUIRE_OK(id, migrate({memory.begin()}, {}, flags.value | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED));
    REQUIRE_OK(id,
               clEnqueueSVMMemFill(queue(), memory.begin(), pattern.data(), width, memory.size(), 0, nullptr, nullptr));
    memory.should_hold(0, repeated(pattern, memory.size()));
    expect_contents(id, memory);
  }
}

USVM_TEST(migrate_whole_allocation, "No size stands for the whole allocation, from anywhere in it",
          each_type(req::migrate_whole_allocation)) {
  constexpr RequirementId id = req::migrate_whole_allocation;
  Region memory(type(), 2 * kPage + 1);
  const Allocation second(type(), kPage);
  for (auto [offset, with_sizes, flags] :
       subcases(axis<size_t>("offset", {0, 1, kPage, 2 * kPage}), yes_no("sizes"), migrate_directions())) {
    memory.scramble();
    EXPECT_OK(id, migrate({memory.at(offset)}, std::vector<size_t>(with_sizes ? 1 : 0), flags.value));
    EXPECT_OK(id, migrate({second.begin(), memory.at(offset)},
                          with_sizes ? std::vector<size_t>{64, 0} : std::vector<size_t>{}, flags.value));
    expect_contents(id, memory);
  }
}

USVM_TEST(migrate_null_entry, "NULL entries without a size are passed over", each_type(req::migrate_null_entry)) {
  constexpr RequirementId id = req::migrate_null_entry;
  Region memory(type(), kPage);
  for (auto [position, with_sizes, flags] :
       subcases(counting("position", 3), yes_no("sizes"), spread(migrate_directions()))) {
    std::vector<const void*> pointers{memory.begin(), memory.at(64), memory.at(128)};
    std::vector<size_t> sizes(with_sizes ? 3 : 0, 64);
    pointers[position] = nullptr;
    if (with_sizes) sizes[position] = 0;
    if (EXPECT_OK(id, migrate(pointers, sizes, flags.value))) expect_contents(id, memory);
    EXPECT_OK(id, migrate({nullptr}, std::vector<size_t>(with_sizes ? 1 : 0), flags.value));
  }
  CommandFixture fixture;
  if (device().has(feature::opencl_30)) check_event_type(id, fixture, Command::NullMigrate);
  check_held(id, fixture, Command::NullMigrate, session().second_queue(), Hold::WaitList, true);
}

USVM_TEST(migrate_errors, "An empty list and unknown flags are refused",
          each_type(req::migrate_empty_list).checks(req::migrate_bad_flags)) {
  const Allocation memory(type(), kPage);
  const void* pointer = memory.begin();
  for (bool with_sizes : subcases(yes_no("sizes"))) {
    const size_t* sizes = with_sizes ? &kPage : nullptr;
    auto migrate_list = [&](cl_uint count, const void** list) {
      return clEnqueueSVMMigrateMem(queue(), count, list, sizes, 0, 0, nullptr, nullptr);
    };
    EXPECT_CODE(req::migrate_empty_list, CL_INVALID_VALUE, migrate_list(0, &pointer));
    EXPECT_CODE(req::migrate_empty_list, CL_INVALID_VALUE, migrate_list(0, nullptr));
    EXPECT_CODE(req::migrate_empty_list, CL_INVALID_VALUE, migrate_list(1, nullptr));
  }
  if (!applies(req::migrate_bad_flags)) return;
  for (auto [bit, flags] : subcases(axis<int>("bit", {2, 20, 60}), migrate_directions())) {
    EXPECT_CODE(req::migrate_bad_flags, CL_INVALID_VALUE,
                migrate({pointer}, {kPage}, flags.value | cl_bitfield{1} << bit));
  }
}

USVM_TEST(migrate_out_of_range, "A range must lie inside its allocation", each_type(req::migrate_out_of_range)) {
  const Allocation memory(type(), kPage + 3);
  struct Range {
    std::string_view name;
    const void* start;
    size_t size;
  };
  // From the mildest to the wildest, stopping at the first that a driver takes.
  const auto ranges = axis<Range>("range", {{"one-too-long", memory.begin(), memory.size() + 1},
                                            {"interior-with-full-size", memory.at(64), memory.size()},
                                            {"two-from-last-byte", memory.at(memory.size() - 1), 2},
                                            {"far-too-long", memory.begin(), 16 * MiB},
                                            {"wraps-around", memory.at(64), SIZE_MAX - 31},
                                            {"null", nullptr, 1}});
  for (auto [range, is_second, flags] : subcases(ranges, yes_no("second-in-list"), spread(migrate_directions()))) {
    std::vector<const void*> pointers{range.start};
    std::vector<size_t> sizes{range.size};
    if (is_second) pointers.insert(pointers.begin(), memory.begin());
    if (is_second) sizes.insert(sizes.begin(), 8);
    end_case_unless(EXPECT_CODE(req::migrate_out_of_range, CL_INVALID_VALUE,
                                clEnqueueSVMMigrateMem(queue(), static_cast<cl_uint>(pointers.size()), pointers.data(),
                                                       sizes.data(), flags.value, 0, nullptr, nullptr)));
  }
}

void observe_migration(RequirementId id, const Allocation& memory) {
  for (MigrateFlags flags : subcases(migrate_directions())) {
    observe(id, formatted("to the {}: {}", flags.name,
                          acceptance(UNDER(id, migrate({memory.begin()}, {memory.size()}, flags.value)))));
  }
}

USVM_TEST(migrate_capabilities, "Whether a type that the device cannot both read and write can migrate",
          each_type(req::migrate_capabilities).in(Stage::Hazardous)) {
  observe_migration(req::migrate_capabilities, Allocation(type(), kPage));
}

USVM_TEST(migrate_system_memory, "Whether memory from malloc can migrate",
          each_type(req::migrate_system_memory).in(Stage::Hazardous)) {
  observe_migration(req::migrate_system_memory, Allocation(host_memory(), kPage));
}

}  // namespace
}  // namespace usvm
