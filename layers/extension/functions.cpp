#include "layers/extension/functions.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "layers/extension/extension.hpp"

namespace usvm::extension {
namespace {

bool has_property(const cl_properties* properties) { return properties != nullptr && properties[0] != 0; }

// Returns whether the name and the value are valid.
bool read_property(cl_properties name, cl_properties value, Request& request) {
  constexpr cl_properties kAccessFlags = CL_SVM_ALLOC_ACCESS_HOST_NOREAD_KHR | CL_SVM_ALLOC_ACCESS_HOST_NOWRITE_KHR |
                                         CL_SVM_ALLOC_ACCESS_DEVICE_NOREAD_KHR | CL_SVM_ALLOC_ACCESS_DEVICE_NOWRITE_KHR;
  switch (name) {
    case CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR:
      request.device = reinterpret_cast<cl_device_id>(static_cast<std::uintptr_t>(value));
      return value == 0 || request.context->device(request.device) != nullptr;
    case CL_SVM_ALLOC_ACCESS_FLAGS_KHR:
      request.access = value;
      return (value & ~kAccessFlags) == 0;
    case CL_SVM_ALLOC_ALIGNMENT_KHR:
      request.alignment = static_cast<cl_uint>(value);
      return value == 0 || (std::has_single_bit(value) && value <= request.context->largest_type_size());
    default:
      return false;
  }
}

cl_int read_request(cl_context context, const cl_svm_alloc_properties_khr* properties, Request& request) {
  request.context = find_context(context);
  if (request.context == nullptr) return CL_INVALID_CONTEXT;
  if (properties == nullptr) return CL_SUCCESS;
  const cl_svm_alloc_properties_khr* next = properties;
  for (; *next != 0; next += 2) {
    for (const auto* earlier = properties; earlier != next; earlier += 2) {
      if (*earlier == *next) return CL_INVALID_PROPERTY;
    }
    if (!read_property(next[0], next[1], request)) return CL_INVALID_PROPERTY;
  }
  request.property_words = static_cast<cl_uint>(next + 1 - properties);
  std::copy_n(properties, request.property_words, request.properties.begin());
  return CL_SUCCESS;
}

// On the given device, or else on all that support the type.
Capabilities capabilities_on(const Context& context, cl_device_id device, size_t type_index) {
  return device != nullptr ? context.device(device)->types[type_index] : context.capabilities(type_index);
}

cl_int check_type(const Request& request) {
  if (request.type_index >= request.context->platform().types.size()) return CL_INVALID_VALUE;
  const Capabilities type = capabilities_on(*request.context, request.device, request.type_index);
  if (type == 0) return CL_INVALID_OPERATION;
  return request.device != nullptr || has_all(type, can::DeviceUnassociated) ? CL_SUCCESS : CL_INVALID_PROPERTY;
}

void* CL_API_CALL alloc_with_properties(cl_context context, const cl_svm_alloc_properties_khr* properties,
                                        cl_uint type_index, size_t size, cl_int* status_out) {
  Request request{.type_index = type_index};
  cl_int status = read_request(context, properties, request);
  if (status == CL_SUCCESS) status = check_type(request);
  if (status != CL_SUCCESS || size == 0) return with_status(status_out, answered_alone(status));

  cl_device_id associated = request.device;
  Allocation allocation = provider().allocate(std::move(request), size);
  if (!allocation)
    return with_status(status_out, provider().allocation_error(*find_context(context), associated, size));
  return with_status(status_out, CL_SUCCESS, add_allocation(std::move(allocation)));
}

cl_int CL_API_CALL free_with_properties(cl_context handle, const cl_svm_free_properties_khr* properties,
                                        cl_svm_free_flags_khr flags, void* pointer) {
  const auto context = find_context(handle);
  if (context == nullptr) return answered_alone(CL_INVALID_CONTEXT);
  if (has_property(properties)) return answered_alone(CL_INVALID_PROPERTY);
  if (flags != 0) return answered_alone(CL_INVALID_VALUE);
  if (pointer == nullptr) return answered_alone(CL_SUCCESS);
  const auto allocation = find_allocation(pointer, *context);
  if (allocation.base != pointer) return answered_alone(CL_INVALID_VALUE);
  provider().free_on_host(allocation);
  return CL_SUCCESS;
}

cl_int describe_pointer(cl_context handle, cl_device_id device, const void* pointer, cl_svm_pointer_info_khr name,
                        const layer::InfoReply& reply) {
  const auto context = find_context(handle);
  if (context == nullptr) return CL_INVALID_CONTEXT;
  if (device != nullptr && context->device(device) == nullptr) return CL_INVALID_DEVICE;
  auto allocation = find_allocation(pointer, *context);
  if (!allocation) allocation = provider().find_freed(pointer, *context);
  static const Request& defaults = *new Request;
  const Request& made = allocation ? *allocation.origin : defaults;
  switch (name) {
    case CL_SVM_INFO_TYPE_INDEX_KHR:
      return reply.one(made.type_index);
    case CL_SVM_INFO_CAPABILITIES_KHR:
      if (made.type_index == CL_UINT_MAX) return reply.one(Capabilities{0});
      return reply.one(capabilities_on(*context, device != nullptr ? device : made.device, made.type_index));
    case CL_SVM_INFO_PROPERTIES_KHR:
      return reply.all(std::span(made.properties).first(made.property_words));
    case CL_SVM_INFO_ACCESS_FLAGS_KHR:
      return reply.one(made.access);
    case CL_SVM_INFO_BASE_PTR_KHR:
      return reply.one(allocation.base);
    case CL_SVM_INFO_SIZE_KHR:
      return reply.one(allocation.size);
    case CL_SVM_INFO_ASSOCIATED_DEVICE_HANDLE_KHR:
      return reply.one(made.device);
    default:
      return CL_INVALID_VALUE;
  }
}

cl_int CL_API_CALL get_pointer_info(cl_context context, cl_device_id device, const void* pointer,
                                    cl_svm_pointer_info_khr name, size_t capacity, void* value, size_t* size_out) {
  return answered_alone(describe_pointer(context, device, pointer, name, {capacity, value, size_out}));
}

// The type that suits the most devices; among those, the first that has the most desired capabilities.
cl_uint best_type(const Request& request, Capabilities required, Capabilities desired) {
  cl_uint best = CL_UINT_MAX;
  std::pair<int, int> best_score{0, 0};
  for (cl_uint index = 0; index < request.context->platform().types.size(); ++index) {
    int suited = 0;
    Capabilities common = 0;
    for (const auto [handle, device] : request.context->members) {
      const Capabilities type = device->types[index];
      if (type == 0 || !has_all(type, required) || (request.device != nullptr && handle != request.device)) continue;
      ++suited;
      common = in_common(common, type);
    }
    const std::pair score{suited, std::popcount(common & desired)};
    if (score > best_score) {
      best = index;
      best_score = score;
    }
  }
  return best;
}

cl_int CL_API_CALL get_suggested_type(cl_context context, cl_svm_capabilities_khr required,
                                      cl_svm_capabilities_khr desired, const cl_svm_alloc_properties_khr* properties,
                                      size_t /*size*/, cl_uint* index) {
  Request request;
  if (const cl_int status = read_request(context, properties, request)) return answered_alone(status);
  if (index == nullptr) return answered_alone(CL_INVALID_VALUE);
  *index = provider().suggests_for(request) ? best_type(request, required, desired) : CL_UINT_MAX;
  return answered_alone(CL_SUCCESS);
}

cl_int CL_API_CALL copy_with_properties(cl_command_queue queue, const cl_properties* properties, cl_bool blocking,
                                        void* destination, const void* source, size_t size, cl_uint wait_count,
                                        const cl_event* wait_list, cl_event* event) {
  if (has_property(properties)) return answered_alone(CL_INVALID_PROPERTY);
  return provider().checked_copy()(queue, blocking, destination, source, size, wait_count, wait_list, event);
}

}  // namespace

void* find_function(const Platform& platform, std::string_view name) {
  if (name == "clSVMAllocWithPropertiesKHR") return reinterpret_cast<void*>(alloc_with_properties);
  if (name == "clSVMFreeWithPropertiesKHR") return reinterpret_cast<void*>(free_with_properties);
  if (name == "clGetSVMPointerInfoKHR") return reinterpret_cast<void*>(get_pointer_info);
  if (name == "clGetSVMSuggestedTypeIndexKHR") return reinterpret_cast<void*>(get_suggested_type);
  if (name == "clEnqueueSVMMemcpyWithPropertiesKHR" && platform.has_copy_function) {
    return reinterpret_cast<void*>(copy_with_properties);
  }
  return nullptr;
}

}  // namespace usvm::extension
