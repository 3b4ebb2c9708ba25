#include "test_conformance/support/command_checks.hpp"

namespace usvm {
namespace {

using MapFlags = Named<cl_map_flags>;
constexpr MapFlags kMapRead{"read", CL_MAP_READ};
constexpr MapFlags kMapWrite{"write", CL_MAP_WRITE};
constexpr MapFlags kMapBoth{"read-write", CL_MAP_READ | CL_MAP_WRITE};
constexpr MapFlags kMapInvalidate{"invalidate", CL_MAP_WRITE_INVALIDATE_REGION};

// Maps are checked against what the device sees.
const PathSet kHostPaths(AccessPath::Host, AccessPath::Map);

Axis<MapFlags> all_map_flags() { return axis<MapFlags>("flags", {kMapRead, kMapWrite, kMapBoth, kMapInvalidate}); }
Axis<size_t> map_sizes() { return axis<size_t>("size", {1, 7, 64, 4095, 4096, 4097, 65539}); }

cl_int map_range(void* pointer, size_t size, cl_map_flags flags, bool blocking = true) {
  cl::Event done;
  const cl_int error =
      clEnqueueSVMMap(queue(), blocking, flags, pointer, size, 0, nullptr, blocking ? nullptr : &done());
  return error != CL_SUCCESS || blocking ? error : clWaitForEvents(1, &done());
}

void check_map_shows(Region& memory, size_t offset, size_t size, cl_map_flags flags, bool blocking) {
  REQUIRE_OK(req::map_contents, map_range(memory.at(offset), size, flags, blocking));
  expect_bytes(req::map_contents, memory.at(offset), memory.expected(offset, size));
  REQUIRE_OK(req::map_contents, svm_unmap({}, memory.at(offset)));
}

// Under a plain write mapping, the host may leave bytes as they are.
void write_mapped(Region& memory, size_t offset, size_t size, cl_map_flags flags) {
  const size_t kept = flags == CL_MAP_WRITE_INVALIDATE_REGION ? 0 : std::min(size / 4, kPage);
  const size_t start = offset + (rng().below(2) == 0 ? kept : 0);
  memory.write_fresh(req::map_write_back, AccessPath::Host, start, size - kept);
}

void check_write_back(Region& memory, size_t offset, size_t size, cl_map_flags flags, bool blocking) {
  REQUIRE_OK(req::map_write_back, map_range(memory.at(offset), size, flags, blocking));
  write_mapped(memory, offset, size, flags);
  REQUIRE_OK(req::map_write_back, svm_unmap({}, memory.at(offset)));
  expect_contents(req::map_write_back, memory);
}

USVM_TEST(map_contents, "A map shows the latest data", each_type(req::map_contents)) {
  Region memory(type(), kSmallRoom, kHostPaths);
  const auto readable = axis<MapFlags>("flags", {kMapRead, kMapWrite, kMapBoth});
  const auto writers = axis("written-by", memory.paths(Direction::Write));
  for (auto [flags, size, offset, blocking, writer] :
       subcases(readable, map_sizes(), spread(offsets()), spread(yes_no("blocking")), spread(writers))) {
    memory.write(offset, noise(size), writer);
    check_map_shows(memory, offset, size, flags.value, blocking);
  }
  for (auto [flags, blocking, offset] : subcases(readable, yes_no("blocking"), axis<size_t>("from", {0, kPage + 1}))) {
    memory.scramble();
    check_map_shows(memory, offset, memory.size() - offset, flags.value, blocking);
  }
  expect_contents(req::map_contents, memory);
  if (!is_fillable(type())) return;
  for (auto [size, offset] : subcases(axis<size_t>("filled", {1, 65539}), spread(offsets()))) {
    memory.write_fresh(kSetUp, AccessPath::Fill, offset, size);
    expect_read_by(req::map_contents, AccessPath::Map, memory, 0, memory.size());
  }
}

USVM_TEST(map_after_work, "A map waits for earlier work", each_type(req::map_contents)) {
  CommandFixture fixture;
  for (bool with_event : subcases(yes_no("event"))) {
    check_blocks(req::map_contents, fixture, Command::Map, session().second_queue(), Hold::EarlierCommand, with_event);
    check_held(req::map_contents, fixture, Command::Map, session().second_queue(), Hold::EarlierCommand, with_event);
  }
}

USVM_TEST(map_write_back, "What the host writes under a map reaches the device", each_type(req::map_write_back)) {
  Region memory(type(), kSmallRoom, kHostPaths);
  const auto writable = axis<MapFlags>("flags", {kMapWrite, kMapBoth, kMapInvalidate});
  for (auto [flags, size, offset, blocking] :
       subcases(writable, map_sizes(), spread(offsets()), spread(yes_no("blocking")))) {
    check_write_back(memory, offset, size, flags.value, blocking);
  }
  for (auto [flags, blocking] : subcases(writable, yes_no("blocking")))
    check_write_back(memory, 0, memory.size(), flags.value, blocking);
}

USVM_TEST(map_several, "Disjoint ranges can be mapped at once, and unmapped in any order",
          each_type(req::map_write_back).checks(req::map_contents)) {
  constexpr size_t kPart = kPage + 40;  // so that neighbours share a page
  Region memory(type(), 3 * kPart + 8, kHostPaths);
  for (size_t first_unmapped : subcases(counting("first-unmapped", 3))) {
    const cl_map_flags flags[] = {CL_MAP_WRITE, CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION};
    for (size_t part = 0; part < 3; ++part)
      REQUIRE_OK(req::map_write_back, map_range(memory.at(part * kPart), kPart, flags[part]));
    for (size_t step = 0; step < 3; ++step) {
      const size_t part = (first_unmapped + step) % 3;
      if (flags[part] == CL_MAP_READ) expect_bytes(req::map_contents, memory.at(kPart), memory.expected(kPart, kPart));
      if (flags[part] != CL_MAP_READ) write_mapped(memory, part * kPart, kPart, flags[part]);
      REQUIRE_OK(req::map_write_back, svm_unmap({}, memory.at(part * kPart)));
      REQUIRE_OK(req::map_write_back, clFinish(queue()));
    }
    expect_contents(req::map_write_back, memory);
  }
}

USVM_TEST(map_large, "Large maps reach their last byte", each_type(req::map_write_back).checks(req::map_contents)) {
  const size_t size = large_size(kLarge);
  Region memory(type(), size + kMargin, kHostPaths);
  REQUIRE_OK(req::map_contents, map_range(memory.at(3), size, kMapBoth.value));
  expect_bytes(req::map_contents, memory.at(3), memory.expected(3, size));

  write_mapped(memory, 3, size, CL_MAP_WRITE_INVALIDATE_REGION);
  REQUIRE_OK(req::map_write_back, svm_unmap({}, memory.at(3)));
  expect_contents(req::map_write_back, memory);
}

Axis<AccessPath> device_paths(const Allocation& memory, Direction direction) {
  std::vector<AccessPath> paths = memory.paths(direction);
  std::erase_if(paths, [](AccessPath path) { return kHostPaths.contains(path); });
  return axis("by", paths);
}

USVM_TEST(map_read_while_mapped, "Commands may read what is mapped for reading",
          each_type(req::map_device_read_while_read_mapped)) {
  constexpr RequirementId id = req::map_device_read_while_read_mapped;
  Region memory(type(), 2 * kPage);
  for (auto [path, size] : subcases(device_paths(memory, Direction::Read), axis<size_t>("mapped", {100, 2 * kPage}))) {
    memory.scramble();
    SETUP(map_range(memory.begin(), size, CL_MAP_READ));
    expect_no_difference(id, compare_by(id, path, memory, 0, memory.expected()));
    expect_bytes(id, memory.begin(), memory.expected(0, size));
    SETUP(svm_unmap({}, memory.begin()));
  }
}

USVM_TEST(map_fine_stays_usable, "Commands may use fine-grain memory while it is mapped",
          each_type(req::map_fine_stays_usable)) {
  constexpr RequirementId id = req::map_fine_stays_usable;
  Region memory(type(), 2 * kPage);
  for (auto [flags, path] : subcases(all_map_flags(), device_paths(memory, Direction::Write))) {
    SETUP(map_range(memory.begin(), memory.size(), flags.value));
    if (flags.value != CL_MAP_READ) memory.scramble();
    expect_read_by(id, path, memory, 0, memory.size());
    expect_written_by(id, path, memory, 100, kPage);
    REQUIRE_OK(id, svm_unmap({}, memory.begin()));
    expect_contents(id, memory);
  }
}

// A map that was wrongly accepted is undone, so that it troubles nothing later.
void expect_map_refused(RequirementId id, void* pointer, size_t size, cl_map_flags flags) {
  for (bool blocking : {true, false}) {
    const cl_int error = UNDER(id, clEnqueueSVMMap(queue(), blocking, flags, pointer, size, 0, nullptr, nullptr));
    expect_code(id, {CL_INVALID_VALUE}, error);
    if (error != CL_SUCCESS) continue;
    svm_unmap({}, pointer);
    settle();
  }
}

USVM_TEST(map_bad_flags, "Unknown or contradictory map flags are refused", each_type(req::map_bad_flags)) {
  const Allocation memory(type(), kPage);
  const auto flags =
      axis<MapFlags>("flags", {{"read-and-invalidate", CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION},
                               {"write-and-invalidate", CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION},
                               {"all-three", CL_MAP_READ | CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION},
                               {"unknown", 1U << 20},
                               {"read-and-unknown", CL_MAP_READ | 1U << 20},
                               {"write-and-high", CL_MAP_WRITE | cl_map_flags{1} << 60}});
  for (MapFlags each : subcases(flags)) expect_map_refused(req::map_bad_flags, memory.begin(), kPage, each.value);
}

USVM_TEST(map_zero_size, "An empty map is refused, even with the extension", each_type(req::map_zero_size)) {
  const Allocation memory(type(), kPage);
  for (auto [flags, offset] : subcases(all_map_flags(), axis<size_t>("offset", {0, 64}))) {
    expect_map_refused(req::map_zero_size, memory.at(offset), 0, flags.value);
  }
}

USVM_TEST(map_null, "NULL can be neither mapped nor unmapped",
          whole_device().in(Stage::Hazardous).checks(req::map_null_pointer, req::unmap_null_pointer)) {
  EXPECT_CODE(req::unmap_null_pointer, CL_INVALID_VALUE, svm_unmap({}, nullptr));
  for (auto [size, flags, blocking] :
       subcases(axis<size_t>("size", {0, 1, kPage}), all_map_flags(), spread(yes_no("blocking")))) {
    end_case_unless(
        EXPECT_CODE(req::map_null_pointer, CL_INVALID_VALUE, map_range(nullptr, size, flags.value, blocking)));
  }
}

USVM_TEST(map_not_mappable, "A type without HOST_MAP can be neither mapped nor unmapped",
          each_type(req::map_not_mappable).checks(req::unmap_not_mappable)) {
  const Allocation memory(type(), 2 * kPage);
  for (size_t offset : subcases(axis<size_t>("offset", {0, 64, 2 * kPage - 1}))) {
    EXPECT_CODE(req::unmap_not_mappable, CL_INVALID_VALUE, svm_unmap({}, memory.at(offset)));
    for (MapFlags flags : subcases(all_map_flags()))
      expect_map_refused(req::map_not_mappable, memory.at(offset), memory.size() - offset, flags.value);
  }
}

USVM_TEST(map_system_memory, "Whether memory from malloc can be mapped",
          each_type(req::map_system).in(Stage::Hazardous)) {
  const Allocation memory(host_memory(), kPage);
  const cl_int error = UNDER(req::map_system, map_range(memory.begin(), kPage, kMapBoth.value));
  observe(req::map_system, "the map is " + acceptance(error));
  if (error == CL_SUCCESS)
    observe(req::map_system, "the unmap is " + acceptance(UNDER(req::map_system, svm_unmap({}, memory.begin()))));
}

USVM_TEST(map_overlapping_writes, "What overlapping write maps give",
          each_type(req::map_overlapping_writes).in(Stage::Hazardous)) {
  const Allocation memory(type(), kPage);
  SETUP(map_range(memory.begin(), 256, CL_MAP_WRITE));
  const cl_int error = UNDER(req::map_overlapping_writes, map_range(memory.at(128), 256, CL_MAP_WRITE));
  observe(req::map_overlapping_writes, "the second map is " + acceptance(error));
  if (error == CL_SUCCESS) svm_unmap({}, memory.at(128));
  svm_unmap({}, memory.begin());
}

USVM_TEST(unmap_not_mapped, "What unmapping without a map gives",
          each_type(req::unmap_not_mapped).in(Stage::Hazardous)) {
  const Allocation memory(type(), kPage);
  observe(req::unmap_not_mapped, acceptance(UNDER(req::unmap_not_mapped, svm_unmap({}, memory.begin()))));
}

}  // namespace
}  // namespace usvm
