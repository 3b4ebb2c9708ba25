// Calls of clSVMAllocWithPropertiesKHR that are under test, and values for its properties.
#pragma once

#include <optional>

#include "test_conformance/support/sizes.hpp"

namespace usvm {

inline constexpr cl_properties kDeviceProperty = CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR;
inline constexpr cl_properties kAccessProperty = CL_SVM_ALLOC_ACCESS_FLAGS_KHR;
inline constexpr cl_properties kAlignmentProperty = CL_SVM_ALLOC_ALIGNMENT_KHR;
inline constexpr cl_properties kUnknownProperty = 0x7FF0;

struct AllocationCall {
  std::optional<Properties> properties = properties_for(type());  // nothing for NULL
  size_t size = 1000;
  cl_uint index = type().type_index();
  cl_context where = context();
};

// 0 if it is not there.
cl_properties value_in(const std::optional<Properties>& properties, cl_properties name);

// Overwrites the property list afterwards, as a caller may.
void* call_allocate(const AllocationCall& call, cl_int* error);

// Ends the case unless it gives a pointer and CL_SUCCESS. As with REQUIRE_OK, that alone makes nothing hold.
Allocation expect_allocated(RequirementId id, const AllocationCall& call, const SvmType& of = type());
// NULL, with one of these codes.
void expect_no_allocation(RequirementId id, std::initializer_list<cl_int> codes, const AllocationCall& call);

inline Properties naming(cl_device_id associated) { return {kDeviceProperty, as_property(associated)}; }
// What the case's type needs, with `more` before it or after it.
Properties needed_and(const Properties& more, bool more_first = false);
// All 16 combinations.
Axis<cl_bitfield> access_flag_sets();
// The largest size that is still modest for this device and run.
size_t largest_modest_size();

// Property lists that are wrong whatever the type, each for one reason.
std::vector<Named<Properties>> unknown_properties();
std::vector<Named<Properties>> repeated_properties();
std::vector<Named<Properties>> bad_alignments();
std::vector<Named<Properties>> bad_access_flags();

}  // namespace usvm
