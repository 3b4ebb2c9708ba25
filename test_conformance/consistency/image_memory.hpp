// SVM on which an image may be made, through a buffer.
#pragma once

#include "test_conformance/support/sizes.hpp"

namespace usvm {

// Whether the start of the memory is aligned well enough, for pixels of four bytes.
inline bool can_back_image(const Allocation& memory) {
  size_t alignment =
      4 * size_t{query_value<cl_uint>(clGetDeviceInfo, device().id, CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT)};
  // That extension has an alignment of its own, which the suite does not ask for. A page is taken to be enough.
  if (lists_extension(query_text(clGetDeviceInfo, device().id, CL_DEVICE_EXTENSIONS), "cl_ext_image_requirements_info"))
    alignment = std::max(alignment, kPage);
  return alignment == 0 || reinterpret_cast<std::uintptr_t>(memory.begin()) % alignment == 0;
}

// clSVMAlloc need not take so large an alignment, so this tries a few allocations. The last may still not do.
inline Allocation allocate_for_image(size_t size) {
  constexpr size_t kMostTries = 32;
  std::vector<Allocation> tried;
  do tried.emplace_back(type(), size);
  while (!can_back_image(tried.back()) && tried.size() < kMostTries);
  return std::move(tried.back());
}

}  // namespace usvm
