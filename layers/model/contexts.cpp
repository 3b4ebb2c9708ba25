// A context of model devices is a driver's context of the one real device.
#include <algorithm>

#include "layers/extension/handle_table.hpp"
#include "layers/model/model.hpp"

namespace usvm::model {
namespace {

using ErrorCallback = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);

auto& context_devices = *new HandleTable<cl_context, std::vector<cl_device_id>>;

cl_context CL_API_CALL create_context(const cl_context_properties* properties, cl_uint count,
                                      const cl_device_id* devices, ErrorCallback callback, void* user_data,
                                      cl_int* status) {
  if (count == 0 || devices == nullptr) return with_status(status, CL_INVALID_VALUE);
  std::vector<cl_device_id> distinct;
  for (cl_device_id device : std::span(devices, count)) {
    if (find_device(device) == nullptr) return with_status(status, CL_INVALID_DEVICE);
    if (std::find(distinct.begin(), distinct.end(), device) == distinct.end()) distinct.push_back(device);
  }
  cl_context context = next.clCreateContext(properties, 1, &the_platform().real_device, callback, user_data, status);
  if (context != nullptr) context_devices.set(context, std::move(distinct));
  return context;
}

cl_context CL_API_CALL create_context_from_type(const cl_context_properties* properties, cl_device_type type,
                                                ErrorCallback callback, void* user_data, cl_int* status) {
  const std::vector<cl_device_id> devices = devices_of_type(type);
  if (devices.empty()) return with_status(status, type == 0 ? CL_INVALID_DEVICE_TYPE : CL_DEVICE_NOT_FOUND);
  return create_context(properties, static_cast<cl_uint>(devices.size()), devices.data(), callback, user_data, status);
}

cl_int CL_API_CALL get_context_info(cl_context context, cl_context_info name, size_t capacity, void* value,
                                    size_t* size_out) {
  if (name != CL_CONTEXT_DEVICES && name != CL_CONTEXT_NUM_DEVICES) {
    return next.clGetContextInfo(context, name, capacity, value, size_out);
  }
  const std::vector<cl_device_id> devices = context_devices.find(context);
  if (devices.empty()) return CL_INVALID_CONTEXT;
  const InfoReply reply{capacity, value, size_out};
  return name == CL_CONTEXT_DEVICES ? reply.all(devices) : reply.one(static_cast<cl_uint>(devices.size()));
}

}  // namespace

void install_model_contexts(cl_icd_dispatch& table) {
  table.clCreateContext = create_context;
  table.clCreateContextFromType = create_context_from_type;
  table.clGetContextInfo = get_context_info;
}

}  // namespace usvm::model
