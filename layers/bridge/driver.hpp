// What the driver really has, as SVM types.
#pragma once

#include <utility>
#include <vector>

#include "layers/extension/extension.hpp"

namespace usvm::bridge {

using namespace extension;
using layer::next;

// Where a type's memory comes from, in the order of the type table.
enum class Source { kCoarse, kFine, kUsmDevice, kUsmHost, kUsmShared, kSystem };

constexpr bool is_usm(Source source) { return source >= Source::kUsmDevice && source <= Source::kUsmShared; }

// cl_intel_unified_shared_memory. Null where the driver lacks it.
struct UsmFunctions {
  clDeviceMemAllocINTEL_fn device_alloc;
  clHostMemAllocINTEL_fn host_alloc;
  clSharedMemAllocINTEL_fn shared_alloc;
  clMemFreeINTEL_fn free;
  clSetKernelArgMemPointerINTEL_fn set_argument;
  clEnqueueMemcpyINTEL_fn copy;
  clEnqueueMemFillINTEL_fn fill;
  clEnqueueMigrateMemINTEL_fn migrate;  // may be null by itself
};

struct BridgedPlatform : Platform {
  cl_platform_id handle = nullptr;
  std::vector<Source> sources;  // one for each type
  std::vector<std::pair<cl_device_id, Device>> devices;
  UsmFunctions usm{};
  bool needs_stand_ins = false;  // see stand_in.hpp

  // CL_UINT_MAX if there is no such type.
  cl_uint index_of(Source source) const;
};

// Null on a platform that has the extension already, or that has no SVM.
const BridgedPlatform* find_platform(cl_platform_id handle);
// A sub-device stands for its root.
const Device* find_device(cl_device_id handle);

inline const BridgedPlatform& platform_of(const Context& context) {
  return static_cast<const BridgedPlatform&>(context.platform());
}

}  // namespace usvm::bridge
