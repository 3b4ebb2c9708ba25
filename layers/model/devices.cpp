// The platform and its devices, before the extension is added to them.
#include <algorithm>

#include "base/text.hpp"
#include "layers/model/language.hpp"
#include "layers/model/limits.hpp"
#include "layers/model/model.hpp"

namespace usvm::model {
namespace {

// Only extensions of the kernel language stay: the functions of any other would bypass the model.
bool is_shown_extension(std::string_view name) {
  constexpr std::string_view kShown[] = {"cl_khr_icd",
                                         "cl_khr_fp16",
                                         "cl_khr_fp64",
                                         "cl_khr_depth_images",
                                         "cl_khr_3d_image_writes",
                                         "cl_khr_image2d_from_buffer",
                                         "cl_khr_byte_addressable_store"};
  return std::find(std::begin(kShown), std::end(kShown), name) != std::end(kShown) ||
         (name.starts_with("cl_khr_") && name.ends_with("_atomics"));
}

std::vector<cl_name_version> shown_extensions(std::vector<cl_name_version> all) {
  std::erase_if(all, [](const cl_name_version& extension) { return !is_shown_extension(extension.name); });
  return all;
}

cl_name_version named_version(std::string_view name, cl_version version) {
  cl_name_version entry{version, ""};
  name.copy(entry.name, name.size());
  return entry;
}

std::vector<cl_name_version> without_lacking_parts(const ModelDevice& device, std::vector<cl_name_version> all) {
  std::erase_if(all, [&](const cl_name_version& part) { return lacks_language_part(device, part.name); });
  return all;
}

std::vector<cl_name_version> device_extensions(const ModelDevice& device) {
  auto all = shown_extensions(
      info_list<cl_name_version>(next.clGetDeviceInfo, the_platform().real_device, CL_DEVICE_EXTENSIONS_WITH_VERSION));
  if (device.awkward.embedded && !device.awkward.no_int64)
    all.push_back(named_version("cles_khr_int64", CL_MAKE_VERSION(1, 0, 0)));
  return without_lacking_parts(device, std::move(all));
}

// A platform lists only what every device has.
bool is_lacking_somewhere(std::string_view name) {
  const auto& devices = the_platform().devices;
  return std::any_of(devices.begin(), devices.end(),
                     [&](const ModelDevice& device) { return lacks_language_part(device, name); });
}

std::vector<cl_name_version> platform_extensions() {
  auto all = shown_extensions(
      info_list<cl_name_version>(next.clGetPlatformInfo, the_platform().handle, CL_PLATFORM_EXTENSIONS_WITH_VERSION));
  std::erase_if(all, [](const cl_name_version& extension) { return is_lacking_somewhere(extension.name); });
  return all;
}

cl_int reply_names(const InfoReply& reply, const std::vector<cl_name_version>& extensions) {
  std::vector<std::string> names;
  for (const cl_name_version& extension : extensions) names.emplace_back(extension.name);
  return reply_text(reply, joined(names, " "));
}

cl_int reply_version(const InfoReply& reply, const std::string& version) {
  return reply_text(reply, formatted("OpenCL {} usvm model", version));
}

cl_version numeric_version(const std::string& version) {
  return CL_MAKE_VERSION(version[0] - '0', version[2] - '0', 0);
}

std::string platform_version() {
  std::string newest = "2.0";
  for (const ModelDevice& device : the_platform().devices) newest = std::max(newest, device.version);
  return newest;
}

template <class Handle>
cl_int reply_handles(const std::vector<Handle>& all, cl_int if_none, cl_uint capacity, Handle* handles,
                     cl_uint* count) {
  if ((capacity == 0 && handles != nullptr) || (handles == nullptr && count == nullptr)) return CL_INVALID_VALUE;
  if (handles != nullptr) std::copy_n(all.begin(), std::min<size_t>(capacity, all.size()), handles);
  if (count != nullptr) *count = static_cast<cl_uint>(all.size());
  return all.empty() ? if_none : CL_SUCCESS;
}

cl_int CL_API_CALL get_platform_ids(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  std::vector<cl_platform_id> all;
  if (the_platform().handle != nullptr) all.push_back(the_platform().handle);
  return reply_handles(all, CL_PLATFORM_NOT_FOUND_KHR, capacity, platforms, count);
}

cl_int CL_API_CALL get_platform_info(cl_platform_id platform, cl_platform_info name, size_t capacity, void* value,
                                     size_t* size_out) {
  if (provider().platform(platform) == nullptr) return CL_INVALID_PLATFORM;
  platform = the_platform().handle;
  const InfoReply reply{capacity, value, size_out};
  const bool is_from_3_0 = name == CL_PLATFORM_NUMERIC_VERSION || name == CL_PLATFORM_EXTENSIONS_WITH_VERSION;
  if (is_from_3_0 && platform_version() < "3.0") return CL_INVALID_VALUE;
  switch (name) {
    case CL_PLATFORM_VERSION:
      return reply_version(reply, platform_version());
    case CL_PLATFORM_NUMERIC_VERSION:
      return reply.one(numeric_version(platform_version()));
    case CL_PLATFORM_PROFILE:
      return reply_text(reply, the_platform().is_embedded ? "EMBEDDED_PROFILE" : "FULL_PROFILE");
    case CL_PLATFORM_EXTENSIONS:
      return reply_names(reply, platform_extensions());
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
      return reply.all(platform_extensions());
    default:
      return next.clGetPlatformInfo(platform, name, capacity, value, size_out);
  }
}

cl_int CL_API_CALL get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id* devices,
                                  cl_uint* count) {
  if (provider().platform(platform) == nullptr) return CL_INVALID_PLATFORM;
  if (type == 0) return CL_INVALID_DEVICE_TYPE;
  return reply_handles(devices_of_type(type), CL_DEVICE_NOT_FOUND, capacity, devices, count);
}

bool is_query_from_3_0(cl_device_info name) {
  return name >= CL_DEVICE_NUMERIC_VERSION && name <= CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED;
}

bool is_query_from_2_0(cl_device_info name) {
  return name >= CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS && name <= CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT;
}

std::vector<cl_name_version> language_features() {
  auto features =
      info_list<cl_name_version>(next.clGetDeviceInfo, the_platform().real_device, CL_DEVICE_OPENCL_C_FEATURES);
  if (the_platform().compiler_hides_all_devices_scope) {
    features.push_back(named_version(kAllDevicesScope, CL_MAKE_VERSION(3, 0, 0)));
  }
  return features;
}

cl_int CL_API_CALL get_device_info(cl_device_id handle, cl_device_info name, size_t capacity, void* value,
                                   size_t* size_out) {
  const ModelDevice* device = find_device(handle);
  if (device == nullptr) return CL_INVALID_DEVICE;
  if (is_query_from_3_0(name) && device->version < "3.0") return CL_INVALID_VALUE;
  if (is_query_from_2_0(name) && device->predates("2.0")) return CL_INVALID_VALUE;
  cl_device_id real = the_platform().real_device;
  const InfoReply reply{capacity, value, size_out};
  if (const auto status = reply_limit(*device, name, reply)) return *status;
  if (const auto status = reply_language(*device, name, reply)) return *status;
  switch (name) {
    case CL_DEVICE_NAME:
      return reply_text(reply, formatted("usvm model device {}", device - the_platform().devices.data()));
    case CL_DEVICE_VERSION:
      return reply_version(reply, device->version);
    case CL_DEVICE_NUMERIC_VERSION:
      return reply.one(numeric_version(device->version));
    case CL_DEVICE_OPENCL_C_VERSION:
      return reply_text(reply, device->version.starts_with("2.") ? "OpenCL C 2.0 " : "OpenCL C 1.2 ");
    case CL_DEVICE_OPENCL_C_FEATURES:
      return reply.all(without_lacking_parts(*device, language_features()));
    case CL_DEVICE_SVM_CAPABILITIES:
      return reply.one(device->core);
    case CL_DEVICE_EXTENSIONS:
      return reply_names(reply, device_extensions(*device));
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
      return reply.all(device_extensions(*device));
    case CL_DEVICE_EXECUTION_CAPABILITIES:
      return reply.one(cl_device_exec_capabilities{CL_EXEC_KERNEL});
    case CL_DEVICE_PARTITION_PROPERTIES:
      return reply.one(cl_device_partition_property{0});
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
      return reply.one(cl_bitfield{0});
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
      return reply.one(cl_uint{0});
    default:
      constexpr cl_device_info kFirstVendorName = 0x2000;
      return name < kFirstVendorName ? next.clGetDeviceInfo(real, name, capacity, value, size_out) : CL_INVALID_VALUE;
  }
}

cl_int CL_API_CALL check_device(cl_device_id handle) {
  return find_device(handle) != nullptr ? CL_SUCCESS : CL_INVALID_DEVICE;
}

}  // namespace

std::vector<cl_device_id> devices_of_type(cl_device_type type) {
  std::vector<cl_device_id> handles;
  for (const ModelDevice& device : the_platform().devices) {
    const cl_device_type own = CL_DEVICE_TYPE_CPU | (handles.empty() ? CL_DEVICE_TYPE_DEFAULT : 0);
    if (has_any(type, own)) handles.push_back(device.handle());
  }
  return handles;
}

void install_devices(cl_icd_dispatch& table) {
  table.clGetPlatformIDs = get_platform_ids;
  table.clGetPlatformInfo = get_platform_info;
  table.clGetDeviceIDs = get_device_ids;
  table.clGetDeviceInfo = get_device_info;
  table.clRetainDevice = check_device;
  table.clReleaseDevice = check_device;
  table.clCreateSubDevices = [](cl_device_id device, auto...) {
    return first_error({check_device(device), CL_INVALID_VALUE});
  };
  table.clGetDeviceAndHostTimer = [](cl_device_id device, cl_ulong* on_device, cl_ulong* on_host) {
    if (const cl_int status = check_device(device)) return status;
    return next.clGetDeviceAndHostTimer(the_platform().real_device, on_device, on_host);
  };
  table.clGetHostTimer = [](cl_device_id device, cl_ulong* on_host) {
    if (const cl_int status = check_device(device)) return status;
    return next.clGetHostTimer(the_platform().real_device, on_host);
  };
  table.clGetExtensionFunctionAddress = [](const char*) -> void* { return nullptr; };
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char*) -> void* { return nullptr; };
}

}  // namespace usvm::model
