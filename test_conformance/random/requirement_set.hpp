// The requirements that random programs exercise, and sets of them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "base/catalogue/catalogue.hpp"

namespace usvm::programs {

// From the most ordinary to the most particular. Shrinking trades later ones for earlier ones wherever the fault
// survives that, so the last one left in a program is the one that the fault needs.
inline constexpr RequirementId kRequirements[] = {
    req::svmalloc_success,
    req::alloc_success,
    req::free_success,
    req::free_core_function,
    req::cap_host_write,
    req::cap_host_read,
    req::memcpy_svm,
    req::map_contents,
    req::map_write_back,
    req::fill_pattern,
    req::fill_system_memory,
    req::memcpyprops_no_properties,
    req::alloc_distinct,
    req::enqfree_default,
    req::enqfree_callback,
    req::enqfree_system_pointer,
    req::arg_pointer,
    req::execinfo_indirect_accepted,
    req::execinfo_pointer_list,
    req::execinfo_system_indirect,
    req::execinfo_indirect_on,
    req::migrate_keeps_contents,
    req::migrate_whole_allocation,
    req::migrate_content_undefined,
    req::map_fine_stays_usable,
    req::map_device_read_while_read_mapped,
    req::buffer_create,
    req::alloc_properties_keep_meaning,
    req::sync_command_to_command,
    req::enqueue_waits,
    req::fill_pattern_copied,
    req::memcpy_zero_size,
    req::fill_zero_size,
    req::arg_persists,
    req::arg_null_launch,
    req::execinfo_list_replaced,
    req::execinfo_empty_list,
    req::arg_switch_kind,
    req::clone_arguments,
    req::clone_exec_info,
    req::clone_independent,
    req::info_base,
    req::info_size,
    req::info_type_index,
    req::info_access_flags,
    req::info_device,
    req::info_capabilities_device,
    req::info_core_allocation,
    req::info_unknown_pointer,
    req::info_interior_pointer,
    req::info_freed_pointer,
};

// A bit for each of kRequirements.
using RequirementSet = std::uint64_t;
static_assert(std::size(kRequirements) <= 64);

constexpr RequirementSet set_of(RequirementId id, bool condition = true) {
  return condition ? RequirementSet{1} << (std::ranges::find(kRequirements, id) - kRequirements) : 0;
}

// These two take a set that is not empty.
constexpr RequirementId most_ordinary(RequirementSet set) { return kRequirements[std::countr_zero(set)]; }
constexpr RequirementId most_particular(RequirementSet set) { return kRequirements[std::bit_width(set) - 1]; }

}  // namespace usvm::programs
