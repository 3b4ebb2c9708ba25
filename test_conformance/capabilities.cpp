// Each capability bit does what it claims.
#include "test_conformance/support/pointers.hpp"
#include "test_conformance/support/probes.hpp"
#include "test_conformance/support/tables.hpp"

namespace usvm {
namespace {

struct Stretch {
  std::string_view name;
  size_t offset;
  size_t size;
};

Axis<Stretch> stretches() {
  return axis<Stretch>(
      "bytes",
      {{"all", 0, kSmallRoom}, {"first", 0, 1}, {"last", kSmallRoom - 1, 1}, {"across-pages", kPage - 3, kPage + 7}});
}

// Data changes hands again and again, since a driver may get only the first time right.
void check_reading(RequirementId id, AccessPath path) {
  Region memory(type(), kSmallRoom, path);
  for (auto [writer, stretch] : subcases(axis("written-by", memory.paths(Direction::Write)), stretches())) {
    memory.write(stretch.offset, noise(stretch.size), writer);
    expect_read_by(id, path, memory, 0, memory.size());
  }
  if (!is_fillable(type())) return;
  for (Stretch stretch : subcases(stretches())) {
    memory.write_fresh(kSetUp, AccessPath::Fill, stretch.offset, stretch.size);
    expect_read_by(id, path, memory, 0, memory.size());
  }
}

void check_writing(RequirementId id, AccessPath path) {
  Region memory(type(), kSmallRoom, path);
  for (auto [reader, stretch] : subcases(axis("read-by", memory.paths(Direction::Read)), stretches())) {
    memory.write_fresh(id, path, stretch.offset, stretch.size);
    expect_contents(id, memory, reader);
  }
}

USVM_TEST(cap_host_read, "The host reads what was written, with no map", each_type(req::cap_host_read)) {
  check_reading(req::cap_host_read, AccessPath::Host);
}

USVM_TEST(cap_host_write, "What the host writes, with no map, is seen", each_type(req::cap_host_write)) {
  check_writing(req::cap_host_write, AccessPath::Host);
}

USVM_TEST(cap_host_map_read, "The host reads under a map", each_type(req::cap_host_map)) {
  check_reading(req::cap_host_map, AccessPath::Map);
}

USVM_TEST(cap_host_map_write, "The host writes under a map", each_type(req::cap_host_map)) {
  check_writing(req::cap_host_map, AccessPath::Map);
}

USVM_TEST(cap_device_read, "A kernel reads the current contents", each_type(req::cap_device_read)) {
  check_reading(req::cap_device_read, AccessPath::Kernel);
}

USVM_TEST(cap_device_write, "A kernel's stores end up in the memory", each_type(req::cap_device_write)) {
  check_writing(req::cap_device_write, AccessPath::Kernel);
}

USVM_TEST(cap_large, "The far end of a large allocation is shared like its start",
          each_type(feature::ext_type& feature::checkable)
              .checks(req::cap_host_read, req::cap_host_write, req::cap_device_read, req::cap_device_write)) {
  const size_t size = large_size(kLarge);
  // Only stretches of it are used, since no command here has a size that a driver could see.
  const Allocation memory(type(), size);
  const std::vector<AccessPath> readers = memory.paths(Direction::Read);
  const std::vector<AccessPath> writers = memory.paths(Direction::Write);
  for (size_t offset : subcases(axis<size_t>("offset", {size / 32, size / 2 - 100, size - 2 * kPage}))) {
    auto hand_over = [&](RequirementId id, AccessPath writer, AccessPath reader) {
      const Data data = noise(2 * kPage);
      write_by(id, writer, memory, offset, data);
      expect_no_difference(id, compare_by(id, reader, memory, offset, data));
    };
    if (applies(req::cap_device_read)) hand_over(req::cap_device_read, writers.front(), AccessPath::Kernel);
    if (applies(req::cap_device_write)) hand_over(req::cap_device_write, AccessPath::Kernel, readers.front());
    if (applies(req::cap_host_read)) hand_over(req::cap_host_read, writers.back(), AccessPath::Host);
    if (applies(req::cap_host_write)) hand_over(req::cap_host_write, AccessPath::Host, readers.back());
  }
}

USVM_TEST(cap_same_address, "A kernel sees the address that the host passed", each_type(req::cap_same_address)) {
  const AddressReport report;
  for (size_t size : subcases(axis<size_t>("size", {1, 100, std::min(kMedium + 1, device().max_allocation)}))) {
    const Allocation memory(type(), size);
    for (size_t offset : subcases(axis<size_t>("offset", {size / 2, size - 1}))) {
      REQUIRE_OK(req::cap_same_address, report.kernel().set(1, memory.begin()));
      REQUIRE_OK(req::cap_same_address, report.kernel().set(2, memory.at(offset)));
      const auto [start, inside] = report.launch(req::cap_same_address);
      expect_equal(req::cap_same_address, "the start", start, memory.begin());
      expect_equal(req::cap_same_address, "the address inside", inside, memory.at(offset));
    }
  }
}

void check_host_places(RequirementId id) {
  for (Direction direction : subcases(kernel_directions())) {
    for (HostPlace place : subcases(host_places(direction))) {
      const HostPage host(place);
      const Allocation memory = Allocation::borrow(type(), host.begin(), HostMemory::kFixedSize);
      if (direction == Direction::Read) {
        expect_no_difference(id, compare_by(id, AccessPath::Kernel, memory, 0, host.first_contents()));
        continue;
      }
      Data expected = host.first_contents();
      const Data written = noise(memory.size() - 5);
      write_by(id, AccessPath::Kernel, memory, 5, written);
      expected.overwrite(5, written);
      expect_bytes(id, host.begin(), expected);
    }
    // Memory that the kernel only knows an inner address of, and that is large enough to be mapped apart.
    Region heap(host_memory(), kMedium / 2 + 1);
    Probe probe(direction);
    const size_t offset = heap.size() - Probe::kSize;
    if (EXPECT_OK(id, probe.point_at(heap.at(offset)))) probe.expect_reaches(id, heap, offset);
  }
}

USVM_TEST(cap_system_memory, "Kernels use memory that OpenCL never allocated", each_type(req::cap_system_memory)) {
  check_host_places(req::cap_system_memory);
}

USVM_TEST(arg_system_pointer, "An ordinary pointer can be an argument", each_type(req::arg_system_pointer)) {
  check_host_places(req::arg_system_pointer);
}

USVM_TEST(cap_context_access, "The context's other device can use the allocation", each_type(req::cap_context_access)) {
  constexpr RequirementId id = req::cap_context_access;
  const DevicePair& pair = two_devices();
  not_applicable(id, "the second device does not share this type");
  for (auto [from_second, associated] : subcases(yes_no("allocated-on-second"), yes_no("associated"))) {
    Session& home = from_second ? *pair.second : *pair.first;
    Session& guest = from_second ? *pair.first : *pair.second;
    const Capabilities shared = type_on(home).capabilities & type_on(guest).capabilities;
    if (!has_all(shared, can::ContextAccess) || !type_on(home).has(feature::checkable)) continue;
    const UseSession at_home(home);
    Region memory(Allocation(type_on(home), 2 * kPage, {.associated = associated}),
                  PathSet(AccessPath::Host, AccessPath::Map));
    for (auto [round, direction, path] :
         subcases(counting("round", 2), axis<Direction>("guest", {Direction::Read, Direction::Write}),
                  axis<AccessPath>("by", {AccessPath::Kernel, AccessPath::Copy}))) {
      if (std::ranges::count(legal_paths(shared, 0, direction), path) == 0) continue;
      memory.scramble();
      const UseSession as_guest(guest);
      direction == Direction::Read ? expect_read_by(id, path, memory, 0, memory.size())
                                   : expect_written_by(id, path, memory, 3, kPage + 1);
    }
  }
}

// A GPU may fault on memory that it cannot reach.
void observe_reach(RequirementId id, Session& home, Session& guest, std::string_view who) {
  const UseSession at_home(home);
  Region memory(Allocation(type_on(home), kPage, {.associated = true}));
  const UseSession as_guest(guest);
  Bytes seen(kPage);
  const cl_int error =
      UNDER(id, clEnqueueSVMMemcpy(queue(), CL_TRUE, seen.data(), memory.begin(), kPage, 0, nullptr, nullptr));
  const bool is_right = error == CL_SUCCESS && !memory.expected().first_difference(seen.data());
  observe(id, formatted("a copy by {} {}", who,
                        error != CL_SUCCESS ? "is " + acceptance(error)
                        : is_right          ? "gets the data"
                                            : "gets other data"));
}

Condition copyable_out() { return can::SingleAddressSpace & can::DeviceRead & feature::checkable; }

USVM_TEST(cap_other_device, "Whether another device can copy from a type without CONTEXT_ACCESS",
          each_type(copyable_out() & req::cap_other_device).in(Stage::Undefined)) {
  observe_reach(req::cap_other_device, *two_devices().first, *two_devices().second, "the other device");
}

USVM_TEST(cap_sub_device, "Whether a device and its sub-device reach each other's allocations",
          each_type(copyable_out() & req::cap_sub_device).in(Stage::Undefined)) {
  const DevicePair family(device(), sub_devices()[0]);
  observe_reach(req::cap_sub_device, *family.first, *family.second, "the sub-device");
  observe_reach(req::cap_sub_device, *family.second, *family.first, "the parent");
}

}  // namespace
}  // namespace usvm
