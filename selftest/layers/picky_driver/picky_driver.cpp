// A layer that makes a CPU driver treat SVM as NVIDIA's does, in the ways that the bridge has to make up for.
#include <algorithm>
#include <mutex>
#include <set>

#include "layers/base/layer.hpp"

namespace usvm::layer {
namespace {

std::mutex allocated_mutex;
std::set<const void*> ever_allocated;

void* note_allocated(void* pointer) {
  const std::lock_guard lock(allocated_mutex);
  if (pointer != nullptr) ever_allocated.insert(pointer);
  return pointer;
}

bool is_known(const void* pointer) {
  const std::lock_guard lock(allocated_mutex);
  return ever_allocated.contains(pointer);
}

cl_int CL_API_CALL get_device_info(cl_device_id device, cl_device_info name, size_t capacity, void* value,
                                   size_t* size_out) {
  const InfoReply reply{capacity, value, size_out};
  if (name == CL_DEVICE_SVM_CAPABILITIES)
    return reply.one(cl_device_svm_capabilities{CL_DEVICE_SVM_COARSE_GRAIN_BUFFER});
  return next.clGetDeviceInfo(device, name, capacity, value, size_out);
}

cl_int CL_API_CALL set_svm_argument(cl_kernel kernel, cl_uint index, const void* pointer) {
  if (pointer == nullptr) return CL_SUCCESS;
  return is_known(pointer) ? next.clSetKernelArgSVMPointer(kernel, index, pointer) : CL_INVALID_ARG_VALUE;
}

cl_int CL_API_CALL set_exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void* value) {
  const std::span list(static_cast<const void* const*>(value), size / sizeof(void*));
  if (name != CL_KERNEL_EXEC_INFO_SVM_PTRS || list.empty() || !std::all_of(list.begin(), list.end(), is_known)) {
    return CL_INVALID_VALUE;
  }
  return next.clSetKernelExecInfo(kernel, name, size, value);
}

// The callback runs inside the call.
cl_int CL_API_CALL enqueue_free(cl_command_queue queue, cl_uint count, void** pointers,
                                void(CL_CALLBACK* callback)(cl_command_queue, cl_uint, void**, void*), void* user_data,
                                cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  if (count == 0 || std::count(pointers, pointers + count, nullptr) != 0) return CL_INVALID_VALUE;
  if (callback == nullptr || wait_count != 0) {
    return next.clEnqueueSVMFree(queue, count, pointers, callback, user_data, wait_count, wait_list, event);
  }
  next.clFinish(queue);
  callback(queue, count, pointers, user_data);
  return next.clEnqueueMarkerWithWaitList(queue, 0, nullptr, event);
}

}  // namespace

const char* const kName = "picky driver";

void install(cl_icd_dispatch& table) {
  table.clGetDeviceInfo = get_device_info;
  table.clSVMAlloc = [](auto... all) { return note_allocated(next.clSVMAlloc(all...)); };
  table.clSetKernelArgSVMPointer = set_svm_argument;
  table.clSetKernelExecInfo = set_exec_info;
  table.clEnqueueSVMFree = enqueue_free;
}

}  // namespace usvm::layer
