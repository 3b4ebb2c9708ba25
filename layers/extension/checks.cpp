#include "layers/extension/checks.hpp"

#include <algorithm>
#include <bit>

#include "layers/extension/extension.hpp"

namespace usvm::extension {
namespace {

bool is_refused_null(const Device& device, const void* pointer, size_t size) {
  return pointer == nullptr && (size != 0 || !device.has_extension);
}

}  // namespace

cl_int first_error(std::initializer_list<cl_int> statuses) {
  for (cl_int status : statuses) {
    if (status != CL_SUCCESS) return status;
  }
  return CL_SUCCESS;
}

cl_int check_wait_list(cl_context context, WaitList wait_list) {
  if ((wait_list.count == 0) != (wait_list.events == nullptr)) return CL_INVALID_EVENT_WAIT_LIST;
  for (cl_event event : wait_list.all()) {
    cl_context owner = event == nullptr ? nullptr : info<cl_context>(below.clGetEventInfo, event, CL_EVENT_CONTEXT);
    if (owner == nullptr) return CL_INVALID_EVENT_WAIT_LIST;
    if (owner != context) return CL_INVALID_CONTEXT;
  }
  return CL_SUCCESS;
}

bool has_failed(WaitList wait_list) {
  return std::any_of(wait_list.events, wait_list.events + wait_list.count, [](cl_event event) {
    return info<cl_int>(below.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) < 0;
  });
}

cl_int check_copy(const Device& device, const void* destination, const void* source, size_t size) {
  if (is_refused_null(device, destination, size) || is_refused_null(device, source, size)) return CL_INVALID_VALUE;
  const std::uintptr_t to = address_of(destination);
  const std::uintptr_t from = address_of(source);
  return std::max(to, from) - std::min(to, from) < size ? CL_MEM_COPY_OVERLAP : CL_SUCCESS;
}

cl_int check_fill(const Device& device, const void* destination, const void* pattern, size_t pattern_size,
                  size_t size) {
  const bool is_valid = !is_refused_null(device, destination, size) && pattern != nullptr &&
                        std::has_single_bit(pattern_size) && pattern_size <= device.largest_type_size &&
                        address_of(destination) % pattern_size == 0 && size % pattern_size == 0;
  return is_valid ? CL_SUCCESS : CL_INVALID_VALUE;
}

cl_int check_migration(const Context& context, const Device& device, const Migration& migration) {
  if (migration.count == 0 || migration.pointers == nullptr || (migration.flags & ~kMigrationFlags) != 0) {
    return CL_INVALID_VALUE;
  }
  for (cl_uint index = 0; index < migration.count; ++index) {
    const void* pointer = migration.pointers[index];
    if (is_refused_null(device, pointer, migration.size(index))) return CL_INVALID_VALUE;
    if (pointer == nullptr) continue;
    // Whether system memory may be migrated is unsettled, and the working group leans to yes.
    const auto allocation = find_allocation(pointer, context);
    const bool is_valid =
        allocation ? migration.size(index) <= allocation.room_from(pointer) : context.has_system_svm();
    if (!is_valid) return CL_INVALID_VALUE;
  }
  return CL_SUCCESS;
}

cl_int check_free_list(cl_uint count, void* const* pointers) {
  return (count == 0) == (pointers == nullptr) ? CL_SUCCESS : CL_INVALID_VALUE;
}

cl_int check_map_flags(cl_map_flags flags) {
  const bool is_valid = flags == CL_MAP_WRITE_INVALIDATE_REGION || (flags & ~(CL_MAP_READ | CL_MAP_WRITE)) == 0;
  return is_valid ? CL_SUCCESS : CL_INVALID_VALUE;
}

cl_int check_exec_info(const Context& context, cl_kernel_exec_info name, size_t size, const void* value) {
  if (!context.has_svm()) return CL_INVALID_OPERATION;
  if (value == nullptr && size != 0) return CL_INVALID_VALUE;
  if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS) return size % sizeof(void*) == 0 ? CL_SUCCESS : CL_INVALID_VALUE;
  if (size != sizeof(cl_bool)) return CL_INVALID_VALUE;
  if (name == CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR) {
    return context.has_extension() ? CL_SUCCESS : CL_INVALID_VALUE;
  }
  const bool asks_for_system = *static_cast<const cl_bool*>(value) != CL_FALSE;
  return asks_for_system && !context.has_system_svm() ? CL_INVALID_OPERATION : CL_SUCCESS;
}

}  // namespace usvm::extension
