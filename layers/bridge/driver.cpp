#include "layers/bridge/driver.hpp"

#include "layers/bridge/stand_in.hpp"

#include <algorithm>
#include <atomic>

namespace usvm::bridge {
namespace {

constexpr cl_device_svm_capabilities kFineGrained = CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;

bool reports(cl_device_id device, const std::string& extension) {
  const std::string names = " " + info_text(next.clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS) + " ";
  return names.find(" " + extension + " ") != std::string::npos;
}

Capabilities usm_type(cl_device_id device, cl_device_info query, Capabilities least) {
  if (!reports(device, "cl_intel_unified_shared_memory")) return 0;
  const auto usm = info<cl_bitfield>(next.clGetDeviceInfo, device, query);
  if ((usm & CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL) == 0) return 0;
  Capabilities type = least & ~can::DeviceAtomic;
  if ((usm & CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL) != 0) type |= can::DeviceAtomic;
  if ((usm & CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL) != 0) type |= can::Concurrent;
  if ((usm & CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL) != 0) type |= can::ConcurrentAtomic;
  return type;
}

Capabilities type_from(Source source, cl_device_id device, cl_device_svm_capabilities core) {
  if ((core & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) == 0) return 0;
  const Capabilities atomics = (core & CL_DEVICE_SVM_ATOMICS) != 0 ? Capabilities{can::ConcurrentAtomic} : 0;
  switch (source) {
    case Source::kCoarse:
      return common_type::Coarse;
    case Source::kFine:
      return (core & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0 ? common_type::Fine | atomics : 0;
    case Source::kUsmDevice:
      return usm_type(device, CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL, common_type::Device);
    case Source::kUsmHost:
      return usm_type(device, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, common_type::Host);
    case Source::kUsmShared:
      return usm_type(device, CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, common_type::Shared);
    case Source::kSystem:
      return has_all(core, kFineGrained) ? (common_type::System & ~can::ConcurrentAtomic) | atomics : 0;
  }
  return 0;
}

UsmFunctions load_usm(cl_platform_id platform) {
  UsmFunctions usm;
  auto load = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(next.clGetExtensionFunctionAddressForPlatform(platform, name));
  };
  load(usm.device_alloc, "clDeviceMemAllocINTEL");
  load(usm.host_alloc, "clHostMemAllocINTEL");
  load(usm.shared_alloc, "clSharedMemAllocINTEL");
  load(usm.free, "clMemFreeINTEL");
  load(usm.set_argument, "clSetKernelArgMemPointerINTEL");
  load(usm.copy, "clEnqueueMemcpyINTEL");
  load(usm.fill, "clEnqueueMemFillINTEL");
  load(usm.migrate, "clEnqueueMigrateMemINTEL");
  return usm;
}

void add_type(BridgedPlatform& platform, Source source) {
  Capabilities common = 0;
  for (auto& [handle, device] : platform.devices) {
    device.types.push_back(type_from(source, handle, device.core));
    device.has_extension |= device.types.back() != 0;
    common = in_common(common, device.types.back());
  }
  if (common == 0) {
    for (auto& [handle, device] : platform.devices) device.types.pop_back();
    return;
  }
  platform.types.push_back(common);
  platform.sources.push_back(source);
  if (is_usm(source)) platform.usm = load_usm(platform.handle);
}

// USM promises no granularity, so concurrent access without fine-grain SVM is taken to be by the largest page.
size_t atom_size_of(const Device& device) {
  constexpr size_t kHugePage = size_t{2} << 20;
  if ((device.core & kFineGrained) != 0) return 1;
  auto is_concurrent = [](Capabilities type) { return has_all(type, can::Concurrent); };
  return std::any_of(device.types.begin(), device.types.end(), is_concurrent) ? kHugePage : 0;
}

// Leaves the type table empty where the bridge has nothing to do.
void survey(BridgedPlatform& platform) {
  if (info_text(next.clGetPlatformInfo, platform.handle, CL_PLATFORM_VERSION).starts_with("OpenCL 1.")) return;
  cl_uint count = 0;
  if (next.clGetDeviceIDs(platform.handle, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) return;
  std::vector<cl_device_id> handles(count);
  if (next.clGetDeviceIDs(platform.handle, CL_DEVICE_TYPE_ALL, count, handles.data(), nullptr) != CL_SUCCESS) return;
  for (cl_device_id handle : handles) {
    if (reports(handle, CL_KHR_UNIFIED_SVM_EXTENSION_NAME)) return;
    const auto core = info<cl_device_svm_capabilities>(next.clGetDeviceInfo, handle, CL_DEVICE_SVM_CAPABILITIES);
    platform.devices.emplace_back(handle, Device{.platform = &platform, .core = core});
  }
  for (Source source :
       {Source::kCoarse, Source::kFine, Source::kUsmDevice, Source::kUsmHost, Source::kUsmShared, Source::kSystem}) {
    add_type(platform, source);
  }
  for (auto& [handle, device] : platform.devices) device.atom_sizes = {atom_size_of(device)};
  // A driver with system SVM or USM takes any pointer as an argument.
  platform.needs_stand_ins = !platform.sources.empty() && platform.sources.back() <= Source::kFine;
  if (platform.needs_stand_ins) expect_stand_ins();
}

// A list that only grows, so it needs no lock while the driver is being asked.
struct Surveyed {
  BridgedPlatform platform;
  const Surveyed* older = nullptr;
};
std::atomic<const Surveyed*> newest_surveyed = nullptr;

const BridgedPlatform& surveyed(cl_platform_id handle) {
  std::unique_ptr<Surveyed> fresh;
  for (const Surveyed* newest = newest_surveyed;;) {
    for (const Surveyed* known = newest; known != nullptr; known = known->older) {
      if (known->platform.handle == handle) return known->platform;
    }
    if (fresh == nullptr) {
      fresh = std::make_unique<Surveyed>();
      fresh->platform.handle = handle;
      survey(fresh->platform);
    }
    fresh->older = newest;
    if (newest_surveyed.compare_exchange_strong(newest, fresh.get())) return fresh.release()->platform;
  }
}

}  // namespace

cl_uint BridgedPlatform::index_of(Source source) const {
  const auto found = std::find(sources.begin(), sources.end(), source);
  return found == sources.end() ? CL_UINT_MAX : static_cast<cl_uint>(found - sources.begin());
}

const BridgedPlatform* find_platform(cl_platform_id handle) {
  // Some loaders take NULL for the first platform.
  if (handle == nullptr && next.clGetPlatformIDs(1, &handle, nullptr) != CL_SUCCESS) return nullptr;
  const BridgedPlatform& platform = surveyed(handle);
  return platform.types.empty() ? nullptr : &platform;
}

const Device* find_device(cl_device_id handle) {
  if (handle == nullptr) return nullptr;
  const BridgedPlatform* platform =
      find_platform(info<cl_platform_id>(next.clGetDeviceInfo, handle, CL_DEVICE_PLATFORM));
  if (platform == nullptr) return nullptr;
  for (; handle != nullptr; handle = info<cl_device_id>(next.clGetDeviceInfo, handle, CL_DEVICE_PARENT_DEVICE)) {
    for (const auto& [root, device] : platform->devices) {
      if (root == handle) return &device;
    }
  }
  return nullptr;
}

}  // namespace usvm::bridge
