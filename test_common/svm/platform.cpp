#include "test_common/svm/platform.hpp"

#include <algorithm>

#include "test_common/calls/layers.hpp"
#include "test_common/svm/opencl.hpp"

namespace usvm {
namespace {

Platform opened;

template <class Predicate>
const Device* first_device(const Platform& all, Predicate predicate) {
  const std::vector<const Device*> devices = all.all_devices();
  const auto found = std::ranges::find_if(devices, [&](const Device* each) { return predicate(*each); });
  return found == devices.end() ? nullptr : *found;
}

Provider find_provider(const Platform& all) {
  if (all.layer != nullptr && std::string_view(all.layer->provider) == "model") return Provider::Model;
  if (!all.device.has(feature::ext)) return Provider::None;
  if (all.layer != nullptr) return Provider::Bridge;
  // The loader's own table leads to the driver, past all layers.
  const cl_icd_dispatch& driver = loader_table();
  auto is_listed_by = [&](auto function) {
    return lists_extension(query_text(function, all.device.id, CL_DEVICE_EXTENSIONS),
                           CL_KHR_UNIFIED_SVM_EXTENSION_NAME);
  };
  auto is_found_by = [&](auto function) {
    return function(all.device.platform, "clSVMAllocWithPropertiesKHR") != nullptr;
  };
  if (is_listed_by(clGetDeviceInfo)) return is_listed_by(driver.clGetDeviceInfo) ? Provider::Driver : Provider::Layer;
  const bool is_added = is_found_by(clGetExtensionFunctionAddressForPlatform) &&
                        !is_found_by(driver.clGetExtensionFunctionAddressForPlatform);
  return is_added ? Provider::Layer : Provider::Driver;
}

void add_platform_features(Platform& all) {
  Device& device = all.device;
  const Device* peer = all.peer();
  const bool two = device.has(feature::svm) && (peer != nullptr || device.has(feature::partitionable));
  device.add(feature::two_devices, two);
  device.add(feature::unlike_devices, all.unlike_device() != nullptr);
  device.add(feature::device_without_svm, all.device_without_svm() != nullptr);
  device.add(feature::type_missing_somewhere, all.device_missing_a_type() != nullptr);
  device.add(feature::platform_ext,
             first_device(all, [](const Device& each) { return each.has(feature::ext); }) != nullptr);
  for (SvmType& type : device.types) {
    if (two && (peer == nullptr || peer->counterpart(type) != nullptr))
      type.features.emplace(feature::shared_by_two.name);
  }
}

std::string kind_of(cl_device_id device) {
  const auto type = query_value<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE);
  if (has_any(type, CL_DEVICE_TYPE_GPU)) return "gpu";
  if (has_any(type, CL_DEVICE_TYPE_CPU)) return "cpu";
  return has_any(type, CL_DEVICE_TYPE_ACCELERATOR) ? "accelerator" : "custom";
}

}  // namespace

std::vector<const Device*> Platform::all_devices() const {
  std::vector<const Device*> devices{&device};
  for (const Device& other : others) devices.push_back(&other);
  return devices;
}

const Device* Platform::peer() const {
  const Device* best = nullptr;
  std::ptrdiff_t most_shared = 0;
  for (const Device& other : others) {
    const auto shared =
        std::ranges::count_if(device.types, [&](const SvmType& type) { return other.counterpart(type) != nullptr; });
    if (other.has(feature::svm) && shared >= most_shared) {
      best = &other;
      most_shared = shared;
    }
  }
  return best;
}

const Device* Platform::device_without_svm() const {
  return first_device(*this, [](const Device& each) {
    return each.has(feature::opencl_30) && !each.has(feature::svm) && each.has(feature::no_ext);
  });
}

const Device* Platform::device_missing_a_type() const {
  return first_device(*this, [](const Device& each) { return std::ranges::count(each.table, 0) != 0; });
}

const Device* Platform::unlike_device() const {
  auto is_zero = [](Capabilities entry) { return entry == 0; };
  return first_device(*this, [&](const Device& each) {
    return each.table.size() == device.table.size() &&
           !std::ranges::equal(each.table, device.table, {}, is_zero, is_zero);
  });
}

DeviceDescription Platform::description() const {
  auto of_platform = [&](cl_platform_info name) {
    return std::string(trimmed(query_text(clGetPlatformInfo, device.platform, name)));
  };
  auto of_device = [&](cl_device_info name) {
    return std::string(trimmed(query_text(clGetDeviceInfo, device.id, name)));
  };
  return {.platform = of_platform(CL_PLATFORM_NAME),
          .platform_version = of_platform(CL_PLATFORM_VERSION),
          .name = of_device(CL_DEVICE_NAME),
          .vendor = of_device(CL_DEVICE_VENDOR),
          .version = of_device(CL_DEVICE_VERSION),
          .driver_version = of_device(CL_DRIVER_VERSION),
          .kind = kind_of(device.id),
          .provider = provider,
          .features = device.features,
          .types = {device.types.begin(), device.types.end()}};
}

std::vector<cl_platform_id> platform_ids() {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_platform_id> ids(count);
  if (clGetPlatformIDs(count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

std::vector<cl_device_id> device_ids(cl_platform_id platform, cl_device_type type) {
  cl_uint count = 0;
  if (clGetDeviceIDs(platform, type, 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_device_id> ids(count);
  if (clGetDeviceIDs(platform, type, count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

void open_platform(cl_platform_id platform, cl_device_id device, ExtensionUse use) {
  opened = {describe_device(platform, device, use)};
  for (cl_device_id other : device_ids(platform, CL_DEVICE_TYPE_ALL)) {
    if (other != device) opened.others.push_back(describe_device(platform, other, use));
  }
  add_platform_features(opened);

  // A platform from before OpenCL 1.2 has no such function to call.
  if (version_in(query_text(clGetPlatformInfo, platform, CL_PLATFORM_VERSION)) < CL_MAKE_VERSION(1, 2, 0)) return;
  opened.layer =
      static_cast<const LayerInterface*>(clGetExtensionFunctionAddressForPlatform(platform, kLayerInterfaceName));
  opened.provider = find_provider(opened);
  find_extension_functions(platform);
}

const Platform& platform() { return opened; }

}  // namespace usvm
