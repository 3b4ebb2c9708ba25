// The two functions that free at once.
#include "test_conformance/support/allocating.hpp"
#include "test_conformance/support/pointer_facts.hpp"
#include "test_conformance/support/tables.hpp"
#include "test_conformance/support/timing.hpp"

namespace usvm {
namespace {

constexpr cl_properties kNoProperties[] = {0};

cl_int free_with(const cl_properties* properties, cl_bitfield flags, void* pointer) {
  return ext::clSVMFreeWithPropertiesKHR(context(), properties, flags, pointer);
}

Axis<size_t> freed_sizes() { return axis<size_t>("size", {1, kPage, largest_modest_size()}); }

// The memory must outlive a refused free. If the driver took it, there is nothing left to go on with.
void expect_survives(RequirementId id, bool was_refused, Region& memory) {
  const bool is_alive = was_refused && expect_alive(id, memory.begin());
  if (!is_alive) memory.release();
  end_case_unless(is_alive);
  if (memory.type().has(feature::checkable)) expect_contents(id, memory);
}

USVM_TEST(free_success, "The new function frees memory from either allocator",
          each_type(req::free_success).checks(req::info_freed_pointer)) {
  const Allocation bystander(type(), 100);
  for (auto [size, empty_list] : subcases(freed_sizes(), yes_no("empty-list"))) {
    void* pointer = Allocation(type(), size, {.associated = empty_list}).release();
    if (EXPECT_OK(req::free_success, free_with(empty_list ? kNoProperties : nullptr, 0, pointer)))
      expect_freed(req::free_success, pointer);
    expect_alive(req::free_success, bystander.begin());
  }
}

USVM_TEST(free_core_function, "clSVMFree frees memory from the new allocator",
          each_type(req::free_core_function).checks(req::info_freed_pointer)) {
  for (auto [size, associated] : subcases(freed_sizes(), yes_no("associated"))) {
    void* pointer = Allocation(type(), size, {.associated = associated}).release();
    UNDER(req::free_core_function, clSVMFree(context(), pointer));
    expect_freed(req::free_core_function, pointer);
  }
}

USVM_TEST(free_null, "Freeing NULL does nothing", whole_device().checks(req::free_null, req::free_core_null)) {
  std::vector<Region> bystanders;
  for (const SvmType* each : some_types(!feature::malloc)) bystanders.emplace_back(*each, 100);
  UNDER(req::free_core_null, clSVMFree(context(), nullptr));
  for (Region& each : bystanders) expect_survives(req::free_core_null, true, each);
  if (!applies(req::free_null)) return;
  EXPECT_CODE(req::free_null, CL_SUCCESS, free_with(nullptr, 0, nullptr));
  EXPECT_CODE(req::free_null, CL_SUCCESS, free_with(kNoProperties, 0, nullptr));
  for (Region& each : bystanders) expect_survives(req::free_null, true, each);
}

USVM_TEST(free_null_context, "A NULL context is refused", each_type(req::free_null_context)) {
  constexpr RequirementId id = req::free_null_context;
  Region memory(type(), 100);
  expect_survives(
      id, EXPECT_CODE(id, CL_INVALID_CONTEXT, ext::clSVMFreeWithPropertiesKHR(nullptr, nullptr, 0, memory.begin())),
      memory);
}

USVM_TEST(free_bad_property, "No property is defined for freeing", each_type(req::free_bad_property)) {
  constexpr RequirementId id = req::free_bad_property;
  Region memory(type(), 100);
  const auto names = axis<cl_properties>(
      "name", {kUnknownProperty, kDeviceProperty, kAccessProperty, kAlignmentProperty, cl_properties{1} << 40});
  for (auto [name, value] : subcases(names, axis<cl_properties>("value", {0, 1}))) {
    const cl_properties list[] = {name, value, 0};
    expect_survives(id, EXPECT_CODE(id, CL_INVALID_PROPERTY, free_with(list, 0, memory.begin())), memory);
  }
}

USVM_TEST(free_bad_flags, "No flag is defined for freeing", each_type(req::free_bad_flags)) {
  constexpr RequirementId id = req::free_bad_flags;
  Region memory(type(), 100);
  for (int bit : subcases(axis<int>("bit", {0, 1, 8, 31, 32, 63}))) {
    expect_survives(id, EXPECT_CODE(id, CL_INVALID_VALUE, free_with(nullptr, cl_bitfield{1} << bit, memory.begin())),
                    memory);
  }
}

USVM_TEST(free_interior_pointer, "Only an allocation's start can be freed",
          each_type(req::free_interior_pointer).in(Stage::Hazardous)) {
  constexpr RequirementId id = req::free_interior_pointer;
  Region memory(type(), 2 * kPage);
  for (size_t offset : subcases(axis<size_t>("offset", {1, 8, 128, kPage, 2 * kPage - 1}))) {
    expect_survives(id, EXPECT_CODE(id, CL_INVALID_VALUE, free_with(nullptr, 0, memory.at(offset))), memory);
  }
}

USVM_TEST(free_foreign_pointer, "Memory that OpenCL did not allocate cannot be freed",
          whole_device(req::free_foreign_pointer).in(Stage::Hazardous)) {
  constexpr RequirementId id = req::free_foreign_pointer;
  Region heap(host_memory(), 100);
  const bool was_refused = EXPECT_CODE(id, CL_INVALID_VALUE, free_with(nullptr, 0, heap.begin()));
  if (!was_refused) heap.release();
  end_case_unless(was_refused && expect_contents(id, heap));
  for (HostPlace place : subcases(host_places(Direction::Write))) {
    const HostPage host(place);
    end_case_unless(EXPECT_CODE(id, CL_INVALID_VALUE, free_with(nullptr, 0, host.begin())));
  }
  EXPECT_CODE(id, CL_INVALID_VALUE, free_with(nullptr, 0, wild_pointer()));
}

USVM_TEST(free_blocking, "Whether freeing waits for unrelated work", whole_device(req::free_blocking)) {
  const std::vector<const SvmType*> types = some_types(!feature::malloc);
  if (types.empty()) return not_applicable(req::free_blocking, "the device has no type to allocate");
  const Allocation host(host_memory(), 128);
  for (bool core : subcases(yes_no("clSVMFree"))) {
    auto free_one = [&](void* pointer) {
      if (core) UNDER(req::free_blocking, clSVMFree(context(), pointer));
      if (!core) REQUIRE_OK(req::free_blocking, free_with(nullptr, 0, pointer));
    };
    void* pointers[] = {Allocation(*types.front(), 100).release(), Allocation(*types.front(), 100).release()};
    const Clock::time_point start = Clock::now();
    free_one(pointers[0]);
    const Duration unhindered = Clock::now() - start;
    UserEvent blocker;
    SETUP(clEnqueueSVMMemcpy(queue(), CL_FALSE, host.at(64), host.begin(), 64, 1, blocker.list(), nullptr));
    SETUP(clFlush(queue()));
    const DelayedCompletion completion(blocker, CL_COMPLETE, std::chrono::milliseconds(50) + 4 * unhindered);
    free_one(pointers[1]);
    observe(req::free_blocking, formatted("{} {} for unrelated work", core ? "clSVMFree" : "clSVMFreeWithPropertiesKHR",
                                          completion.has_begun().value != 0 ? "waits" : "does not wait"));
  }
}

}  // namespace
}  // namespace usvm
