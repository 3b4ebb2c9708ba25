#include <algorithm>

#include "layers/extension/extension.hpp"
#include "layers/extension/handle_table.hpp"

namespace usvm::extension {
namespace {

auto& known_contexts = *new HandleTable<cl_context, std::shared_ptr<const Context>>;

std::shared_ptr<const Context> remember_context(cl_context handle, std::span<const cl_device_id> devices) {
  auto context = std::make_shared<Context>(Context{.handle = handle});
  for (cl_device_id member : devices) {
    if (const Device* device = provider().device(member)) context->members.push_back({member, device});
  }
  if (context->members.empty()) context = nullptr;
  known_contexts.set(handle, context);
  return context;
}

std::vector<cl_device_id> reported_devices(cl_context handle) {
  return info_list<cl_device_id>(below.clGetContextInfo, handle, CL_CONTEXT_DEVICES);
}

using ContextCallback = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);

// The caller's list counts, because some drivers report the parents of sub-devices.
cl_context CL_API_CALL create_context(const cl_context_properties* properties, cl_uint count,
                                      const cl_device_id* devices, ContextCallback callback, void* user_data,
                                      cl_int* status) {
  cl_context handle = below.clCreateContext(properties, count, devices, callback, user_data, status);
  if (handle != nullptr) remember_context(handle, {devices, count});
  return handle;
}

cl_context CL_API_CALL create_context_from_type(const cl_context_properties* properties, cl_device_type type,
                                                ContextCallback callback, void* user_data, cl_int* status) {
  cl_context handle = below.clCreateContextFromType(properties, type, callback, user_data, status);
  if (handle != nullptr) remember_context(handle, reported_devices(handle));
  return handle;
}

// A context may outlive its last reference inside a queue, so the record stays while allocations point to it.
cl_int CL_API_CALL release_context(cl_context handle) {
  if (handle != nullptr && info<cl_uint>(below.clGetContextInfo, handle, CL_CONTEXT_REFERENCE_COUNT) == 1) {
    known_contexts.update(handle, [](const auto& context) { return context.use_count() > 1; });
  }
  return below.clReleaseContext(handle);
}

}  // namespace

bool Device::has_system_svm() const {
  return has_any(core, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) ||
         std::any_of(types.begin(), types.end(), [](Capabilities type) { return has_all(type, can::SystemAllocated); });
}

const Device* Context::device(cl_device_id wanted) const {
  const auto found = std::find_if(members.begin(), members.end(), [&](Member one) { return one.handle == wanted; });
  return found == members.end() ? nullptr : found->device;
}

Capabilities Context::capabilities(size_t type_index) const {
  Capabilities common = 0;
  for (Member member : members) common = in_common(common, member.device->types[type_index]);
  return common;
}

cl_device_svm_capabilities Context::core() const {
  cl_device_svm_capabilities any = 0;
  for (Member member : members) any |= member.device->core;
  return any;
}

size_t Context::largest_type_size() const {
  size_t largest = 0;
  for (Member member : members) largest = std::max(largest, member.device->largest_type_size);
  return largest;
}

bool Context::has_extension() const {
  return std::any_of(members.begin(), members.end(), [](Member member) { return member.device->has_extension; });
}

bool Context::has_system_svm() const {
  return std::any_of(members.begin(), members.end(), [](Member member) { return member.device->has_system_svm(); });
}

std::shared_ptr<const Context> find_context(cl_context handle) {
  std::shared_ptr<const Context> context;
  auto copy = [&](const auto& known) {
    context = known;
    return true;
  };
  if (handle == nullptr || known_contexts.update(handle, copy)) return context;
  return remember_context(handle, reported_devices(handle));
}

std::shared_ptr<const Context> context_of(cl_command_queue queue) {
  return find_context(info<cl_context>(below.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT));
}

std::shared_ptr<const Context> context_of(cl_kernel kernel) {
  return find_context(info<cl_context>(below.clGetKernelInfo, kernel, CL_KERNEL_CONTEXT));
}

void install_contexts(cl_icd_dispatch& table) {
  table.clCreateContext = create_context;
  table.clCreateContextFromType = create_context_from_type;
  table.clReleaseContext = release_context;
}

}  // namespace usvm::extension
