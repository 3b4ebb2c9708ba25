// A driver that only answers queries. USVM_HOLLOW_VERSION is its version; it has SVM if USVM_HOLLOW_EXTENSIONS is set.
// It fails the query whose number is USVM_HOLLOW_FAILS.
#include <cstdlib>
#include <string>

#include "layers/base/layer.hpp"

namespace {

using usvm::layer::InfoReply;

cl_icd_dispatch dispatch{};
cl_icd_dispatch* platform_object = &dispatch;
cl_icd_dispatch* device_object = &dispatch;

cl_int reply_text(const InfoReply& reply, const char* text) { return reply.bytes(text, std::strlen(text) + 1); }

template <class Handle>
cl_int reply_only(cl_icd_dispatch** object, Handle* handles, cl_uint* count) {
  if (handles != nullptr) *handles = reinterpret_cast<Handle>(object);
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

cl_int CL_API_CALL platform_info(cl_platform_id, cl_platform_info name, size_t capacity, void* value, size_t* size) {
  const InfoReply reply{capacity, value, size};
  if (name == CL_PLATFORM_VERSION) return reply_text(reply, std::getenv("USVM_HOLLOW_VERSION"));
  return reply_text(reply, name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "Hollow");
}

cl_int CL_API_CALL device_info(cl_device_id, cl_device_info name, size_t capacity, void* value, size_t* size) {
  const InfoReply reply{capacity, value, size};
  const char* extensions = std::getenv("USVM_HOLLOW_EXTENSIONS");
  if (name == CL_DEVICE_NAME) return reply_text(reply, "Hollow");
  if (name == CL_DEVICE_VERSION) return reply_text(reply, std::getenv("USVM_HOLLOW_VERSION"));
  if (name == CL_DEVICE_TYPE) return reply.one(cl_device_type{CL_DEVICE_TYPE_GPU});
  if (const char* failing = std::getenv("USVM_HOLLOW_FAILS"); failing != nullptr && name == std::stoul(failing))
    return CL_OUT_OF_RESOURCES;
  if (extensions != nullptr && name == CL_DEVICE_SVM_CAPABILITIES)
    return reply.one(cl_bitfield{CL_DEVICE_SVM_COARSE_GRAIN_BUFFER});
  if (extensions != nullptr && name == CL_DEVICE_EXTENSIONS) return reply_text(reply, extensions);
  return reply.bytes(std::string(capacity, '\0').data(), capacity);  // a number is 0, and a list is empty
}

cl_int CL_API_CALL platform_ids(cl_uint, cl_platform_id* platforms, cl_uint* count) {
  dispatch.clGetPlatformInfo = platform_info;
  dispatch.clGetDeviceInfo = device_info;
  dispatch.clGetDeviceIDs = [](cl_platform_id, cl_device_type type, cl_uint, cl_device_id* devices, cl_uint* found) {
    return (type & CL_DEVICE_TYPE_GPU) != 0 ? reply_only(&device_object, devices, found) : CL_DEVICE_NOT_FOUND;
  };
  dispatch.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char*) -> void* { return nullptr; };
  return reply_only(&platform_object, platforms, count);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) void* CL_API_CALL clGetExtensionFunctionAddress(const char* name) {
  if (name == std::string_view("clIcdGetPlatformIDsKHR")) return reinterpret_cast<void*>(platform_ids);
  return name == std::string_view("clGetPlatformInfo") ? reinterpret_cast<void*>(platform_info) : nullptr;
}
