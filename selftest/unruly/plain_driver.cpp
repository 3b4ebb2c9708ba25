// A libOpenCL that is no ICD loader, as on many embedded systems. Its handles are small numbers.
#include <CL/cl.h>

#include <string>

#include "layers/base/layer.hpp"

namespace {

template <class Handle>
cl_int only_handle(Handle* handles, cl_uint* count) {
  if (handles != nullptr) *handles = reinterpret_cast<Handle>(1);
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

}  // namespace

cl_int CL_API_CALL clGetPlatformIDs(cl_uint, cl_platform_id* platforms, cl_uint* count) {
  return only_handle(platforms, count);
}

cl_int CL_API_CALL clGetDeviceIDs(cl_platform_id, cl_device_type, cl_uint, cl_device_id* devices, cl_uint* count) {
  return only_handle(devices, count);
}

cl_int CL_API_CALL clGetPlatformInfo(cl_platform_id, cl_platform_info, size_t capacity, void* value, size_t* size) {
  return usvm::layer::InfoReply{capacity, value, size}.all("OpenCL 3.0 plain");
}

cl_int CL_API_CALL clGetDeviceInfo(cl_device_id, cl_device_info name, size_t capacity, void* value, size_t* size) {
  const usvm::layer::InfoReply reply{capacity, value, size};
  if (name == CL_DEVICE_EXTENSIONS) return reply.all("cl_khr_unified_svm");
  return reply.bytes(std::string(capacity, '\0').data(), capacity);
}

void* CL_API_CALL clGetExtensionFunctionAddressForPlatform(cl_platform_id, const char*) { return nullptr; }
