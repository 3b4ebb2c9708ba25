// clSetKernelArgSVMPointer, and clones of kernels that it was used on.
#include "test_conformance/support/pointers.hpp"
#include "test_conformance/support/probes.hpp"
#include "test_conformance/support/tables.hpp"
#include "test_conformance/support/timing.hpp"

namespace usvm {
namespace {

void check_points_at(RequirementId id, Probe& probe, Region& memory, size_t offset) {
  if (EXPECT_OK(id, probe.point_at(memory.at(offset)))) probe.expect_reaches(id, memory, offset);
}

// Through a `constant` parameter.
void expect_constants(RequirementId id, const Kernel& copy, Region& memory, size_t offset, bool sets_argument) {
  constexpr cl_uint kWords = 16;
  const cl::Buffer seen = make_buffer(noise(kWords * sizeof(cl_uint)));
  SETUP(copy.set(1, seen));
  SETUP(copy.set(2, kWords));
  if (sets_argument) REQUIRE_OK(id, copy.set(0, memory.at(offset)));
  REQUIRE_OK(id, copy.run(kWords));
  expect_buffer_holds(id, seen(), memory.expected(offset, kWords * sizeof(cl_uint)));
}

USVM_TEST(arg_pointer, "An argument points at an allocation's start, or anywhere in it", each_type(req::arg_pointer)) {
  constexpr RequirementId id = req::arg_pointer;
  Region memory(type(), kSmallRoom, AccessPath::Kernel);
  const auto places = axis<size_t>("offset", {0, 1, 4, 64, 4093, 4096, 65536, kSmallRoom - Probe::kSize});
  for (auto [direction, offset] : subcases(kernel_directions(), places)) {
    Probe fresh(direction);
    check_points_at(id, fresh, memory, offset);
  }
  if (!type().has(can::DeviceRead)) return;
  Region small(type(), 512, AccessPath::Kernel);  // the smallest constant space is 1 KiB
  for (size_t offset : subcases(axis<size_t>("constant-offset", {0, 4, 256})))
    expect_constants(id, Kernel(kernel::copy_constants), small, offset, true);
}

USVM_TEST(arg_far_inside, "An argument may point far into a large allocation", each_type(req::arg_pointer)) {
  const size_t size = large_size(kLarge);
  const Allocation large(type(), size);
  Region end(Allocation::borrow(type(), large.at(size - kPage), kPage), AccessPath::Kernel);
  for (Direction direction : subcases(kernel_directions())) {
    Probe probe(direction);
    check_points_at(req::arg_pointer, probe, end, 64);
  }
}

USVM_TEST(
    arg_two_types, "One launch may take pointers of two types",
    each_pair(can::DeviceRead& feature::checkable, can::DeviceWrite& feature::checkable).checks(req::arg_pointer)) {
  Region source(source_type(), 256, AccessPath::Kernel);
  Region destination(destination_type(), 256, AccessPath::Kernel);
  REQUIRE_OK(req::arg_pointer, CopyKernel().copy(destination.at(16), source.at(32), 200));
  destination.should_hold(16, source.expected(32, 200));
  expect_contents(req::arg_pointer, destination);
}

USVM_TEST(arg_persists, "An argument stays in force until it is set again, and then the new value counts",
          each_type(req::arg_persists)) {
  constexpr RequirementId id = req::arg_persists;
  for (Direction direction : subcases(kernel_directions())) {
    Region first(type(), 2 * kPage, AccessPath::Kernel);
    std::optional<Region> second(std::in_place, type(), 2 * kPage, AccessPath::Kernel);
    Probe probe(direction);
    Probe bystander(direction);
    SETUP(probe.point_at(first.at(128)));
    for (int launch = 0; launch < 4; ++launch) {
      probe.expect_reaches(id, first, 128);
      SETUP(bystander.point_at(second->begin()));
    }
    // Nearly the same value, another allocation, and back; with a launch between or without.
    for (bool launches_between : subcases(yes_no("launch-between"))) {
      for (auto [memory, offset] : {std::pair{&first, 0},
                                    {&first, 64},
                                    {&first, 64},
                                    {&*second, 64},
                                    {&first, 64},
                                    {&first, 0},
                                    {&first, kPage}}) {
        REQUIRE_OK(id, probe.point_at(memory->at(offset)));
        if (launches_between) probe.expect_reaches(id, *memory, offset);
      }
      probe.expect_reaches(id, first, kPage);
    }
    // A launch keeps the value that it was enqueued with.
    probe.arm(first, kPage);
    UserEvent blocker;
    REQUIRE_OK(id, probe.kernel().enqueue(Enqueue().after(blocker.list())));
    REQUIRE_OK(id, probe.point_at(second->begin()));
    SETUP(blocker.complete());
    REQUIRE_OK(id, clFinish(queue()));
    probe.expect_reached(id, first, kPage);
    // A new allocation often gets the address of the last.
    probe.expect_reaches(id, *second, 0);
    second.emplace(type(), 2 * kPage, AccessPath::Kernel);
    check_points_at(id, probe, *second, 0);
  }
}

USVM_TEST(arg_switch_kind, "An argument can change from a pointer to a buffer and back",
          each_type(req::arg_switch_kind)) {
  constexpr RequirementId id = req::arg_switch_kind;
  Region memory(type(), kPage, AccessPath::Kernel);
  const cl::Buffer buffer = make_buffer(noise(Probe::kSize));
  for (auto [direction, starts_with_buffer, launches_between] :
       subcases(kernel_directions(), yes_no("buffer-first"), yes_no("launch-between"))) {
    Probe probe(direction);
    for (int step = 0; step < 3; ++step) {
      const bool is_buffer = starts_with_buffer == (step != 1);
      REQUIRE_OK(id, is_buffer ? probe.point_at(buffer) : probe.point_at(memory.at(64)));
      if (step == 0 && !launches_between) continue;
      end_case_unless(is_buffer ? probe.expect_reaches(id, buffer()) : probe.expect_reaches(id, memory, 64));
    }
    expect_contents(id, memory);
  }
}

USVM_TEST(arg_constant_updated, "Constants that the host rewrites between launches are never read stale",
          each_type(req::arg_constant_updated)) {
  for (cl_bitfield access : subcases(axis<cl_bitfield>("access", {0, CL_SVM_ALLOC_ACCESS_DEVICE_NOWRITE_KHR}))) {
    Region memory(Allocation(type(), 512, {.access = access}));
    std::vector<AccessPath> by_host = memory.paths(Direction::Write);
    std::erase_if(by_host, [](AccessPath path) { return path > AccessPath::Map; });
    const Kernel copy(kernel::copy_constants);
    SETUP(copy.set(0, memory.begin()));
    for (auto [path, round] : subcases(axis("written-by", by_host), counting("round", 4))) {
      memory.write(4 * round, noise(round % 2 == 0 ? 64 : 4), path);
      expect_constants(req::arg_constant_updated, copy, memory, 0, round == 3);
    }
  }
}

USVM_TEST(arg_with_local_memory, "Pointers work beside local memory and barriers, in each dimension",
          each_type(req::arg_with_local_memory)) {
  constexpr RequirementId id = req::arg_with_local_memory;
  constexpr size_t kWords = 64;
  constexpr size_t kSize = kWords * sizeof(cl_uint);
  Region source(type(), kSize, AccessPath::Kernel);
  Region destination(type(), kSize, AccessPath::Kernel);
  const Kernel reverse(kernel::reverse_in_groups);
  // One shape of group for all, since some drivers compile anew for each.
  const size_t group = reverse.group_size(4);
  const size_t group_shape[] = {group, 1, 1};
  const size_t shapes[][3] = {{64}, {16, 4}, {8, 4, 2}};
  for (cl_uint dimensions : subcases(axis<cl_uint>("dimensions", {1, 2, 3}))) {
    source.scramble();
    const cl::Buffer in = make_buffer(source.expected());
    const cl::Buffer out = make_buffer(noise(kSize));
    REQUIRE_OK(id, type().has(can::DeviceRead) ? reverse.set(0, source.begin()) : reverse.set(0, in));
    REQUIRE_OK(id, reverse.set(1, LocalMemory{group * sizeof(cl_uint)}));
    REQUIRE_OK(id, type().has(can::DeviceWrite) ? reverse.set(2, destination.begin()) : reverse.set(2, out));
    REQUIRE_OK(id, clEnqueueNDRangeKernel(queue(), reverse.handle(), dimensions, nullptr, shapes[dimensions - 1],
                                          group_shape, 0, nullptr, nullptr));
    REQUIRE_OK(id, clFinish(queue()));
    Data reversed;
    for (size_t word = 0; word < kWords; ++word)
      reversed.append(source.expected((word ^ (group - 1)) * sizeof(cl_uint), sizeof(cl_uint)));
    if (type().has(can::DeviceWrite)) {
      destination.should_hold(0, reversed);
      expect_contents(id, destination);
    } else {
      expect_buffer_holds(id, out(), reversed);
    }
  }
}

USVM_TEST(arg_any_value, "No pointer value is refused", whole_device(req::arg_any_value& feature::svm)) {
  const Allocation host(host_memory(), 128);
  std::vector<Named<const void*>> values{
      {"null", nullptr}, {"wild", wild_pointer()}, {"host", host.begin()}, {"low", reinterpret_cast<void*>(0x100)}};
  for (const SvmType* each : some_types(!feature::malloc))
    values.push_back({each->label, Allocation(*each, 128).begin()});  // freed at once
  const CopyKernel copy;
  const Kernel constants(kernel::copy_constants);
  for (auto [name, value] : subcases(axis("pointer", values))) {
    EXPECT_CODE(req::arg_any_value, CL_SUCCESS, copy.set(CopyKernel::kSource, value));
    EXPECT_CODE(req::arg_any_value, CL_SUCCESS, copy.set(CopyKernel::kDestination, value));
    EXPECT_CODE(req::arg_any_value, CL_SUCCESS, constants.set(0, value));
  }
}

USVM_TEST(arg_null_launch, "A kernel sees NULL as NULL, whatever the argument held before",
          each_type(req::arg_null_launch)) {
  constexpr RequirementId id = req::arg_null_launch;
  const Allocation memory(type(), 128);
  for (auto [index, launches_between] : subcases(axis<cl_uint>("argument", {1, 2}), yes_no("launch-between"))) {
    const AddressReport report;
    SETUP(report.kernel().set(3 - index, memory.begin()));
    for (const void* value :
         {memory.begin(), static_cast<std::uint8_t*>(nullptr), memory.begin(), static_cast<std::uint8_t*>(nullptr)}) {
      REQUIRE_OK(id, report.kernel().set(index, value));
      if (value != nullptr && !launches_between) continue;
      const auto seen = report.launch(id);
      expect_equal(id, "the argument", seen[index - 1], value == nullptr ? Term(nullptr) : seen[2 - index]);
    }
  }
  const AddressReport only_null;
  for (cl_uint index : {1, 2}) REQUIRE_OK(id, only_null.kernel().set(index, nullptr));
  for (const Term& seen : only_null.launch(id)) expect_equal(id, "the argument", seen, nullptr);
}

// The kernel never follows the pointer.
cl_int launch_with(const AddressReport& report, const void* pointer) {
  cl_int error = report.kernel().set(1, pointer);
  if (error == CL_SUCCESS) error = report.kernel().set(2, pointer);
  return error == CL_SUCCESS ? report.kernel().run() : error;
}

USVM_TEST(arg_wild_launch, "Whether a kernel runs with a wild argument",
          whole_device(req::arg_wild_launch& feature::svm)) {
  const AddressReport report;
  observe(req::arg_wild_launch,
          "the launch is " + acceptance(UNDER(req::arg_wild_launch, launch_with(report, wild_pointer()))));
}

USVM_TEST(arg_system_launch_refused, "Without system SVM, an ordinary pointer is refused",
          whole_device(req::arg_system_launch_refused)) {
  constexpr RequirementId id = req::arg_system_launch_refused;
  const AddressReport report;
  const Allocation host(host_memory(), 128);
  const cl_int error = UNDER(id, report.kernel().set(1, host.begin()));
  if (!expect_code(id, {CL_SUCCESS, CL_INVALID_ARG_VALUE}, error) || error != CL_SUCCESS) return;
  // The 2.x editions also list this one, for a pointer into no named address space.
  const cl_int other = device().has(feature::opencl_30) ? CL_INVALID_OPERATION : CL_INVALID_KERNEL_ARGS;
  expect_code(id, {CL_INVALID_OPERATION, other}, UNDER(id, launch_with(report, host.begin())));
}

USVM_TEST(arg_bad_index, "An index past the parameters is refused",
          whole_device().in(Stage::Hazardous).checks(req::arg_bad_index)) {
  const AddressReport report;
  std::vector<Allocation> alive;
  std::vector<Named<const void*>> values;
  for (const SvmType* each : some_types({})) values.push_back({each->label, alive.emplace_back(*each, 128).begin()});
  if (applies(feature::ext)) values.push_back({"null", nullptr});
  for (auto [index, pointer] :
       subcases(axis<cl_uint>("index", {3, 4, 257, 0x10001, 0x80000001, CL_UINT_MAX}), axis("pointer", values))) {
    EXPECT_CODE(req::arg_bad_index, CL_INVALID_ARG_INDEX, report.kernel().set(index, pointer.value));
  }
}

USVM_TEST(arg_null_kernel, "A NULL kernel is refused", each_type().checks(req::arg_null_kernel)) {
  const Allocation memory(type(), 128);
  EXPECT_CODE(req::arg_null_kernel, CL_INVALID_KERNEL, clSetKernelArgSVMPointer(nullptr, 0, memory.begin()));
}

USVM_TEST(clone_arguments, "A clone has its source's arguments, and keeps its own from then on",
          each_type(req::clone_arguments).checks(req::clone_independent)) {
  Region first(type(), kPage, AccessPath::Kernel);
  Region second(type(), kPage, AccessPath::Kernel);
  for (auto [direction, offset, launched] :
       subcases(kernel_directions(), axis<size_t>("offset", {0, 128}), yes_no("launched-before"))) {
    std::optional<Probe> source(direction);
    SETUP(source->point_at(second.begin()));
    if (launched) {
      source->arm(second, 0);
      SETUP(source->kernel().run());
      second.scramble();
    }
    SETUP(source->point_at(first.at(offset)));
    Probe clone = source->clone(req::clone_arguments);
    end_case_unless(clone.expect_reaches(req::clone_arguments, first, offset));

    REQUIRE_OK(req::clone_independent, clone.point_at(second.at(64)));
    source->expect_reaches(req::clone_independent, first, offset);
    REQUIRE_OK(req::clone_independent, source->point_at(first.at(512)));
    clone.expect_reaches(req::clone_independent, second, 64);

    source.reset();
    clone.clone(req::clone_arguments).expect_reaches(req::clone_arguments, second, 64);
  }
}

}  // namespace
}  // namespace usvm
