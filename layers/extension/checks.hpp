// The listed errors of the SVM commands and of clSetKernelExecInfo, for calls that a layer answers for.
// Each function yields CL_SUCCESS or the error.
#pragma once

#include <initializer_list>
#include <span>

#include "layers/extension/devices.hpp"

namespace usvm::extension {

struct WaitList {
  cl_uint count;
  const cl_event* events;

  std::span<const cl_event> all() const { return {events, count}; }
};

inline constexpr cl_mem_migration_flags kMigrationFlags =
    CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;

// The arguments of clEnqueueSVMMigrateMem.
struct Migration {
  cl_uint count;
  const void** pointers;
  const size_t* sizes;
  cl_mem_migration_flags flags;

  // 0 stands for the whole allocation.
  size_t size(cl_uint index) const { return sizes == nullptr ? 0 : sizes[index]; }
  bool is_blank(cl_uint index) const { return pointers[index] == nullptr && size(index) == 0; }
};

cl_int first_error(std::initializer_list<cl_int> statuses);

cl_int check_wait_list(cl_context context, WaitList wait_list);
// Whether one of the events has ended in an error.
bool has_failed(WaitList wait_list);

// `device` is the queue's.
cl_int check_copy(const Device& device, const void* destination, const void* source, size_t size);
cl_int check_fill(const Device& device, const void* destination, const void* pattern, size_t pattern_size, size_t size);
cl_int check_migration(const Context& context, const Device& device, const Migration& migration);
cl_int check_free_list(cl_uint count, void* const* pointers);
cl_int check_map_flags(cl_map_flags flags);

constexpr bool is_svm_exec_info(cl_kernel_exec_info name) {
  return name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM ||
         name == CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR;
}
// For those three names.
cl_int check_exec_info(const Context& context, cl_kernel_exec_info name, size_t size, const void* value);

}  // namespace usvm::extension
