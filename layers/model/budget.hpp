// How much memory a device has left, and when it fails to find any.
#pragma once

#include "layers/model/model.hpp"

namespace usvm::model {

// Some of a device's memory, in use for as long as this lives.
class Charge {
 public:
  // Null if the device cannot spare it now.
  static std::unique_ptr<Charge> take(const ModelDevice& device, size_t size);
  Charge(const Charge&) = delete;
  ~Charge();

 private:
  Charge(const ModelDevice& device, std::uint64_t size) : device_(device), size_(size) {}

  const ModelDevice& device_;
  std::uint64_t size_;
};

// CL_DEVICE_MAX_MEM_ALLOC_SIZE.
cl_ulong max_allocation(const ModelDevice& device);
// One of the two errors for a lack of resources.
cl_int shortage_error(const ModelDevice& device);

// The size of the pages that `size` bytes from `address` lie on, or `size` if the device has no pages.
std::uint64_t in_whole_pages(const ModelDevice& device, size_t size, const void* address = nullptr);

}  // namespace usvm::model
