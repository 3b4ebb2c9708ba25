#include "test_common/svm/device.hpp"

#include <algorithm>
#include <cstdio>

#include "base/text.hpp"
#include "test_common/svm/opencl.hpp"

namespace usvm {
namespace {

constexpr cl_device_info kMutableDispatchCapabilities = 0x12B0;
constexpr cl_bitfield kUpdatableArguments = 1U << 3;

template <class T>
T device_value(const Device& device, cl_device_info name) {
  return query_value<T>(clGetDeviceInfo, device.id, name);
}

// The version of an extension or compiler feature; nothing if the device does not list it.
std::optional<cl_version> listed_version(const Device& device, cl_device_info list, std::string_view name) {
  for (const cl_name_version& entry : query_array<cl_name_version>(clGetDeviceInfo, device.id, list)) {
    if (name == entry.name) return entry.version;
  }
  return std::nullopt;
}

cl_version extension_version(const Device& device, const std::string& extensions, std::string_view name) {
  const bool lists_versions =
      device.has(feature::opencl_30) || lists_extension(extensions, "cl_khr_extended_versioning");
  return lists_versions ? listed_version(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, name).value_or(0) : 0;
}

void add_svm_features(Device& device, const std::string& extensions) {
  const bool reported = lists_extension(extensions, CL_KHR_UNIFIED_SVM_EXTENSION_NAME);
  const bool assumed = device.extension_use == ExtensionUse::Assume;
  device.add(feature::no_ext, !reported && !assumed);
  device.add(feature::ext, assumed || (reported && device.extension_use != ExtensionUse::Ignore));
  if (device.version >= CL_MAKE_VERSION(2, 0, 0)) {
    device.core_svm = device_value<cl_device_svm_capabilities>(device, CL_DEVICE_SVM_CAPABILITIES);
  }
  cl_int judged_later = CL_SUCCESS;  // the extension's own queries have tests, which name the requirement
  std::vector<Capabilities> table;
  if (reported || assumed)
    table = query_array<Capabilities>(clGetDeviceInfo, device.id, CL_DEVICE_SVM_TYPE_CAPABILITIES_KHR, &judged_later);
  auto any_type = [&](auto predicate) { return std::ranges::any_of(table, predicate); };

  const bool fine = has_any(device.core_svm, CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
  const bool system = has_any(device.core_svm, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM);
  device.add(feature::device_coarse, has_any(device.core_svm, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER));
  device.add(feature::device_fine, fine);
  device.add(feature::device_system, system);
  device.add(feature::device_atomics, has_any(device.core_svm, CL_DEVICE_SVM_ATOMICS));
  device.add(feature::svm, device.core_svm != 0 || any_type([](Capabilities type) { return type != 0; }));
  device.add(feature::system_svm,
             system || any_type([](Capabilities type) { return has_all(type, can::SystemAllocated); }));
  device.add(feature::concurrent_svm, fine || system || any_type([](Capabilities type) {
                                        return has_any(type, can::Concurrent | can::ConcurrentAtomic);
                                      }));
  device.add(feature::one_address_space,
             !any_type([](Capabilities type) { return type != 0 && !has_all(type, can::SingleAddressSpace); }));
  if (!device.has(feature::ext)) return;

  device.table = std::move(table);
  device.extension_version = extension_version(device, extensions, CL_KHR_UNIFIED_SVM_EXTENSION_NAME);
  device.atom_sizes =
      query_array<size_t>(clGetDeviceInfo, device.id, CL_DEVICE_SVM_CONCURRENT_ACCESS_ATOM_SIZE_KHR, &judged_later);
  device.add(feature::atom_size_single, device.atom_sizes.size() == 1);
  device.add(feature::atom_size_array, device.atom_sizes.size() > 1);
  device.add(feature::copy_with_properties, clGetExtensionFunctionAddressForPlatform(
                                                device.platform, "clEnqueueSVMMemcpyWithPropertiesKHR") != nullptr);
}

// The compiler has the last word: some devices claim atomic scopes that their compiler lacks.
void add_compiler_features(Device& device, const std::string& extensions) {
  const bool has_c3 =
      device.has(feature::opencl_30) &&
      std::ranges::any_of(query_array<cl_name_version>(clGetDeviceInfo, device.id, CL_DEVICE_OPENCL_C_ALL_VERSIONS),
                          [](const cl_name_version& each) { return CL_VERSION_MAJOR(each.version) == 3; });
  const bool has_c2 =
      device.has(feature::opencl_2x) &&
      CL_VERSION_MAJOR(version_in(query_text(clGetDeviceInfo, device.id, CL_DEVICE_OPENCL_C_VERSION))) == 2;
  auto add_optional = [&](Feature feature, std::string_view macro) {
    device.add(feature, has_c2 || (has_c3 && listed_version(device, CL_DEVICE_OPENCL_C_FEATURES, macro)));
  };
  device.add(feature::modern_c, has_c2 || has_c3);
  if ((has_c2 || has_c3) && device_value<size_t>(device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE) > 0) {
    add_optional(feature::program_scope_globals, "__opencl_c_program_scope_global_variables");
  }
  add_optional(feature::device_scope, "__opencl_c_atomic_scope_device");
  add_optional(feature::all_devices_scope, "__opencl_c_atomic_scope_all_devices");
  add_optional(feature::acquire_release, "__opencl_c_atomic_order_acq_rel");
  add_optional(feature::sequential_consistency, "__opencl_c_atomic_order_seq_cst");
  device.add(feature::int64_atomics, lists_extension(extensions, "cl_khr_int64_base_atomics"));
  device.add(feature::int64_extended_atomics, lists_extension(extensions, "cl_khr_int64_extended_atomics"));
}

void add_command_buffer_features(Device& device, const std::string& extensions) {
  if (!device.has(feature::svm) || !lists_extension(extensions, "cl_khr_command_buffer")) return;
  device.command_buffer_version = extension_version(device, extensions, "cl_khr_command_buffer");
  if (device.command_buffer_version < CL_MAKE_VERSION(0, 9, 4)) return;  // it has no SVM commands yet

  device.add(feature::command_buffer, true);
  device.add(feature::command_buffer_properties, device.command_buffer_version >= CL_MAKE_VERSION(0, 9, 5));
  device.add(feature::command_buffer_multi_device, lists_extension(extensions, "cl_khr_command_buffer_multi_device"));
  device.add(feature::command_buffer_svm_queues,
             extension_version(device, extensions, "cl_khr_command_buffer_multi_device") >= CL_MAKE_VERSION(0, 9, 1));
  device.add(
      feature::mutable_dispatch,
      extension_version(device, extensions, "cl_khr_command_buffer_mutable_dispatch") >= CL_MAKE_VERSION(0, 9, 2) &&
          has_all(device_value<cl_bitfield>(device, kMutableDispatchCapabilities), kUpdatableArguments));
}

void add_limits(Device& device, const std::string& extensions) {
  auto byte_count = [&](cl_device_info name) {
    return std::min<cl_ulong>(device_value<cl_ulong>(device, name), SIZE_MAX);
  };
  device.max_allocation = byte_count(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  device.global_memory = byte_count(CL_DEVICE_GLOBAL_MEM_SIZE);
  const bool has_long = query_text(clGetDeviceInfo, device.id, CL_DEVICE_PROFILE) == "FULL_PROFILE" ||
                        lists_extension(extensions, "cles_khr_int64");
  device.largest_data_type = has_long ? sizeof(cl_long16) : sizeof(cl_int16);
  const std::vector<size_t> most_items = query_array<size_t>(clGetDeviceInfo, device.id, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  device.max_group_size =
      std::min(device_value<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), most_items.empty() ? 1 : most_items[0]);
}

}  // namespace

void Device::add(Feature feature, bool present) {
  if (present) features.emplace(feature.name);
}

const SvmType* Device::counterpart(const SvmType& type) const {
  const auto found = std::ranges::find_if(types, [&](const SvmType& own) {
    return own.index == type.index && own.origin == type.origin && own.core_flags == type.core_flags;
  });
  return found == types.end() ? nullptr : &*found;
}

cl_version version_in(const std::string& text) {
  unsigned major = 0;
  unsigned minor = 0;
  return std::sscanf(text.c_str(), "%*[^0-9]%3u.%3u", &major, &minor) == 2 ? CL_MAKE_VERSION(major, minor, 0) : 0;
}

bool lists_extension(const std::string& extensions, std::string_view name) {
  return (" " + extensions + " ").find(formatted(" {} ", name)) != std::string::npos;
}

Device describe_device(cl_platform_id platform, cl_device_id id, ExtensionUse use) {
  Device device{platform, id, use, version_in(query_text(clGetDeviceInfo, id, CL_DEVICE_VERSION))};
  const std::string extensions = query_text(clGetDeviceInfo, id, CL_DEVICE_EXTENSIONS);
  device.add(feature::opencl_2x, CL_VERSION_MAJOR(device.version) == 2);
  device.add(feature::opencl_21, device.version >= CL_MAKE_VERSION(2, 1, 0));
  device.add(feature::opencl_30, device.version >= CL_MAKE_VERSION(3, 0, 0));
  device.add(feature::opencl_31, device.version >= CL_MAKE_VERSION(3, 1, 0));
  device.add(feature::images, device_value<cl_bool>(device, CL_DEVICE_IMAGE_SUPPORT) != CL_FALSE);
  device.add(feature::out_of_order, has_any(device_value<cl_bitfield>(device, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES),
                                            CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
  device.add(feature::buffer_device_address,
             device.has(feature::opencl_30) &&
                 extension_version(device, extensions, "cl_ext_buffer_device_address") >= CL_MAKE_VERSION(1, 0, 0));
  std::vector<cl_device_partition_property> partitions;
  if (device.version >= CL_MAKE_VERSION(1, 2, 0))
    partitions = query_array<cl_device_partition_property>(clGetDeviceInfo, id, CL_DEVICE_PARTITION_PROPERTIES);
  device.add(feature::partitionable, std::ranges::count(partitions, CL_DEVICE_PARTITION_EQUALLY) != 0 &&
                                         device_value<cl_uint>(device, CL_DEVICE_PARTITION_MAX_SUB_DEVICES) >= 2 &&
                                         device_value<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS) >= 2);
  device.is_cpu = has_any(device_value<cl_device_type>(device, CL_DEVICE_TYPE), CL_DEVICE_TYPE_CPU);
  device.has_compiler = device_value<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) != CL_FALSE;
  add_svm_features(device, extensions);
  add_compiler_features(device, extensions);
  add_command_buffer_features(device, extensions);
  add_limits(device, extensions);
  device.types = svm_types(device.table, device.core_svm, device.features);
  return device;
}

}  // namespace usvm
