// Who may touch an allocation, and the rule that says so.
#include "base/text.hpp"
#include "layers/model/allocation.hpp"

namespace usvm::model {

// Memory from clSVMAlloc can do what core promises, and whatever else its type in the table claims.
Capabilities ModelAllocation::capabilities_on(const Device& user) const {
  const Capabilities listed = type_index < user.types.size() ? user.types[type_index] : 0;
  if (!core_flags_ || user.core == 0) return listed;
  return listed | (has_any(*core_flags_, CL_MEM_SVM_FINE_GRAIN_BUFFER) ? common_type::Fine : common_type::Coarse);
}

std::string ModelAllocation::description() const {
  const std::string origin = core_flags_ ? formatted("clSVMAlloc with flags {:#x}", *core_flags_)
                                         : formatted("type {} with access flags {:#x}", type_index, access);
  return formatted("the {}-byte allocation at {} ({}: {})", size, base, origin,
                   describe_capabilities(any_capabilities_));
}

bool ModelAllocation::is_open_to_host() const {
  return has_any(any_capabilities_, common_type::kHostAccess) || !mappings_.empty();
}

Limit ModelAllocation::access_flag_limit() const {
  Limit limit;
  limit.forbid(is_freed_, "it has been freed");
  limit.forbid_read(has_any(access, CL_SVM_ALLOC_ACCESS_HOST_NOREAD_KHR), "it was allocated with HOST_NOREAD");
  limit.forbid_write(has_any(access, CL_SVM_ALLOC_ACCESS_HOST_NOWRITE_KHR), "it was allocated with HOST_NOWRITE");
  return limit;
}

Limit ModelAllocation::host_limit(const void* address) const {
  bool is_mapped = false;
  bool is_mapped_for_writing = false;
  for (const Mapping& mapping : mappings_) {
    const bool covers = offset_of(address) - mapping.window->offset < mapping.window->size;
    is_mapped |= covers;
    is_mapped_for_writing |= covers && mapping.writes;
  }
  const bool can_map = has_all(any_capabilities_, can::HostMap);
  Limit limit = access_flag_limit();
  limit.forbid_read(!is_mapped && !has_all(any_capabilities_, can::HostRead),
                    can_map ? "its type lacks HOST_READ and that byte is not mapped" : "its type lacks HOST_READ");
  limit.forbid_write(
      !is_mapped_for_writing && !has_all(any_capabilities_, can::HostWrite),
      can_map ? "its type lacks HOST_WRITE and that byte is not mapped for writing" : "its type lacks HOST_WRITE");
  for (const Reserved& one : reserved_) {
    const bool covers = offset_of(address) - one.window->offset < one.window->size;
    limit.forbid_read(covers && one.window->allows == Protection::None, one.rule);
    limit.forbid_write(covers, one.rule);
  }
  return limit;
}

Limit ModelAllocation::device_limit(const ModelDevice& user, DeviceUser use) const {
  const Capabilities type = capabilities_on(user);
  Limit limit;
  limit.forbid(is_freed_, "it has been freed");
  limit.forbid(type == 0, "the device does not support its type");
  limit.forbid_read(!has_all(type, can::DeviceRead), "its type lacks DEVICE_READ");
  limit.forbid_write(!has_all(type, can::DeviceWrite), "its type lacks DEVICE_WRITE");
  limit.forbid_read(has_any(access, CL_SVM_ALLOC_ACCESS_DEVICE_NOREAD_KHR), "it was allocated with DEVICE_NOREAD");
  limit.forbid_write(has_any(access, CL_SVM_ALLOC_ACCESS_DEVICE_NOWRITE_KHR), "it was allocated with DEVICE_NOWRITE");
  for (const Mapping& mapping : mappings_) {
    if (!is_coarse() || mapping.route != MapRoute::kPointer) continue;
    limit.forbid(mapping.writes, "part of it is mapped for writing");
    limit.forbid_write(true, "part of it is mapped for reading");
  }
  if (use == DeviceUser::kKernel) {
    // The working group recommends that copies and fills do reach another device's memory.
    limit.forbid(device != nullptr && device != user.handle() && !has_all(type, can::ContextAccess),
                 "it belongs to another device and its type lacks CONTEXT_ACCESS");
    limit.forbid_write(has_any(core_flags_.value_or(0), CL_MEM_READ_ONLY), "it was allocated with CL_MEM_READ_ONLY");
  }
  return limit;
}

}  // namespace usvm::model
