// Allocations that must fail, or whose fate is open.
#include "test_conformance/support/allocating.hpp"
#include "test_conformance/support/pointers.hpp"
#include "test_conformance/support/tables.hpp"

namespace usvm {
namespace {

void check_bad_lists(RequirementId id, const std::vector<Named<Properties>>& lists) {
  for (auto [list, comes_first] : subcases(axis("properties", lists), yes_no("first"))) {
    expect_no_allocation(id, {CL_INVALID_PROPERTY}, {needed_and(list.value, comes_first)});
  }
}

USVM_TEST(alloc_bad_properties, "A malformed property list is refused",
          each_type(feature::ext_type)
              .checks(req::alloc_unknown_property, req::alloc_repeated_property, req::alloc_bad_alignment,
                      req::alloc_bad_access_flags)) {
  const cl_properties own = as_property(device().id);
  check_bad_lists(req::alloc_unknown_property, unknown_properties());
  check_bad_lists(req::alloc_repeated_property, repeated_properties());
  for (cl_properties first : {own, cl_properties{0}}) {
    expect_no_allocation(req::alloc_repeated_property, {CL_INVALID_PROPERTY},
                         {Properties{kDeviceProperty, first, kDeviceProperty, own}});
  }
  check_bad_lists(req::alloc_bad_alignment, bad_alignments());
  check_bad_lists(req::alloc_bad_access_flags, bad_access_flags());
}

USVM_TEST(alloc_null_context, "A NULL context is refused", each_type(req::alloc_null_context)) {
  expect_no_allocation(req::alloc_null_context, {CL_INVALID_CONTEXT}, {.where = nullptr});
}

USVM_TEST(alloc_bad_index, "An index past the table is refused",
          whole_device(feature::ext).checks(req::alloc_index_above_count, req::alloc_index_equals_count)) {
  const auto count = static_cast<cl_uint>(std::max(platform_table().size(), device().table.size()));
  for (bool associated : subcases(yes_no("associated"))) {
    const auto properties = associated ? std::optional(naming(device().id)) : std::nullopt;
    expect_no_allocation(req::alloc_index_equals_count, {CL_INVALID_VALUE, CL_INVALID_OPERATION},
                         {properties, 1000, count});
    for (cl_uint index : subcases(axis<cl_uint>(
             "index", {count + 1, count + 2, count + 256, 0x10000, 0x7FFFFFFF, 0x80000000, CL_UINT_MAX}))) {
      expect_no_allocation(req::alloc_index_above_count, {CL_INVALID_VALUE}, {properties, 1000, index});
    }
  }
}

USVM_TEST(alloc_type_not_in_context, "A type that no device of the context has is refused",
          whole_device(req::alloc_type_not_in_context)) {
  const Device& lacking = *platform().device_missing_a_type();
  std::optional<Session> own;
  const UseSession use(lacking.id == device().id ? session() : own.emplace(lacking));
  // The lowest such index is in range however the types are counted.
  const auto index = static_cast<cl_uint>(std::ranges::find(lacking.table, 0) - lacking.table.begin());
  expect_no_allocation(req::alloc_type_not_in_context, {CL_INVALID_OPERATION}, {naming(lacking.id), 1000, index});
  const std::vector<Capabilities> table = platform_table();
  if (index < table.size() && has_all(table[index], can::DeviceUnassociated)) {
    expect_no_allocation(req::alloc_type_not_in_context, {CL_INVALID_OPERATION}, {std::nullopt, 1000, index});
  }
}

USVM_TEST(alloc_type_not_on_device, "The associated device must have the type",
          whole_device(req::alloc_type_not_on_device)) {
  const Device& unlike = *platform().unlike_device();
  const DevicePair pair(device(), unlike);
  size_t types_in_context = 0;
  for (size_t index = 0; index < unlike.table.size(); ++index)
    types_in_context += (device().table[index] | unlike.table[index]) != 0 ? 1 : 0;
  for (size_t index : subcases(counting("index", unlike.table.size()))) {
    if ((device().table[index] == 0) == (unlike.table[index] == 0)) continue;
    const AllocationCall call{naming(unlike.table[index] == 0 ? unlike.id : device().id), 1000,
                              static_cast<cl_uint>(index), pair.first->context()};
    // By the letter, an index above the number of types in the context is out of range too.
    expect_no_allocation(req::alloc_type_not_on_device,
                         {CL_INVALID_OPERATION, index > types_in_context ? CL_INVALID_VALUE : CL_INVALID_OPERATION},
                         call);
  }
}

std::string fate_of(RequirementId id, const AllocationCall& call, size_t alignment = 1) {
  cl_int error = kUnwrittenError;
  void* pointer = UNDER(id, call_allocate(call, &error));
  if (pointer == nullptr && is_shortage(error))
    skip_case("lack of resources: the allocation gave " + error_name(error));
  if (pointer == nullptr) return error == CL_SUCCESS ? "NULL with CL_SUCCESS" : acceptance(error);
  const bool is_honoured = as_number(pointer) % alignment == 0;
  clSVMFree(call.where, pointer);
  return is_honoured ? "accepted" : "accepted, but not honoured";
}

USVM_TEST(alloc_large_alignment, "What an alignment above the largest type gives",
          each_type(req::alloc_large_alignment)) {
  for (size_t alignment : subcases(axis<size_t>("alignment", {256, kPage}))) {
    const std::string fate =
        fate_of(req::alloc_large_alignment, {needed_and({kAlignmentProperty, alignment})}, alignment);
    observe(req::alloc_large_alignment, formatted("{}: {}", alignment, fate));
  }
}

USVM_TEST(alloc_device_missing, "What leaving out a needed device gives",
          each_type(req::alloc_device_missing).in(Stage::Hazardous)) {
  observe(req::alloc_device_missing, fate_of(req::alloc_device_missing, {std::nullopt}));
}

USVM_TEST(alloc_device_foreign, "What a device from outside the context gives",
          each_type(req::alloc_device_foreign).in(Stage::Hazardous)) {
  const LoneDevice lone;
  observe(req::alloc_device_foreign, fate_of(req::alloc_device_foreign, {naming(lone.outsider())}));
}

}  // namespace
}  // namespace usvm
