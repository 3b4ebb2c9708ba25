// The extension in clGetPlatformInfo and clGetDeviceInfo.
#include "layers/extension/extension.hpp"

namespace usvm::extension {
namespace {

template <class Query, class Handle>
cl_int reply_extension_names(const layer::InfoReply& reply, Query query, Handle handle, cl_uint name) {
  std::string names = info_text(query, handle, name);
  if (!names.empty() && names.back() != ' ') names += ' ';
  return answered_alone(reply_text(reply, names + CL_KHR_UNIFIED_SVM_EXTENSION_NAME));
}

template <class Query, class Handle>
cl_int reply_extension_versions(const layer::InfoReply& reply, Query query, Handle handle, cl_uint name,
                                const Platform& platform) {
  size_t size = 0;
  if (const cl_int status = query(handle, name, 0, nullptr, &size)) return status;  // unknown before OpenCL 3.0
  auto versions = info_list<cl_name_version>(query, handle, name);
  const cl_uint patch = platform.has_copy_function ? 1 : 0;
  versions.push_back({CL_MAKE_VERSION(0, 9, patch), CL_KHR_UNIFIED_SVM_EXTENSION_NAME});
  return answered_alone(reply.all(versions));
}

cl_int CL_API_CALL get_platform_info(cl_platform_id handle, cl_platform_info name, size_t capacity, void* value,
                                     size_t* size_out) {
  const layer::InfoReply reply{capacity, value, size_out};
  const bool concerns_extension = name == CL_PLATFORM_EXTENSIONS || name == CL_PLATFORM_EXTENSIONS_WITH_VERSION ||
                                  name == CL_PLATFORM_SVM_TYPE_CAPABILITIES_KHR;
  const Platform* platform = concerns_extension ? provider().platform(handle) : nullptr;
  if (platform == nullptr || platform->types.empty()) {
    return below.clGetPlatformInfo(handle, name, capacity, value, size_out);
  }
  if (name == CL_PLATFORM_SVM_TYPE_CAPABILITIES_KHR) return answered_alone(reply.all(platform->types));
  if (name == CL_PLATFORM_EXTENSIONS) return reply_extension_names(reply, below.clGetPlatformInfo, handle, name);
  return reply_extension_versions(reply, below.clGetPlatformInfo, handle, name, *platform);
}

cl_int CL_API_CALL get_device_info(cl_device_id handle, cl_device_info name, size_t capacity, void* value,
                                   size_t* size_out) {
  const layer::InfoReply reply{capacity, value, size_out};
  const bool lists_extensions = name == CL_DEVICE_EXTENSIONS || name == CL_DEVICE_EXTENSIONS_WITH_VERSION;
  const bool is_new =
      name == CL_DEVICE_SVM_TYPE_CAPABILITIES_KHR || name == CL_DEVICE_SVM_CONCURRENT_ACCESS_ATOM_SIZE_KHR;
  const Device* device = lists_extensions || is_new ? provider().device(handle) : nullptr;
  // A device that lacks the extension still says which of its platform's types it has: none.
  if (device == nullptr || device->types.empty() || (lists_extensions && !device->has_extension)) {
    return below.clGetDeviceInfo(handle, name, capacity, value, size_out);
  }
  if (name == CL_DEVICE_SVM_TYPE_CAPABILITIES_KHR) return answered_alone(reply.all(device->types));
  if (is_new) return answered_alone(reply.all(device->atom_sizes));
  if (name == CL_DEVICE_EXTENSIONS) return reply_extension_names(reply, below.clGetDeviceInfo, handle, name);
  return reply_extension_versions(reply, below.clGetDeviceInfo, handle, name, *device->platform);
}

}  // namespace

void install_queries(cl_icd_dispatch& table) {
  table.clGetPlatformInfo = get_platform_info;
  table.clGetDeviceInfo = get_device_info;
}

}  // namespace usvm::extension
