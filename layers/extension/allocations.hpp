// The SVM allocations that are alive, found by any address inside them.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "layers/extension/devices.hpp"

namespace usvm::extension {

inline std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

struct Request {
  std::shared_ptr<const Context> context;
  size_t size = 0;
  cl_uint type_index = CL_UINT_MAX;
  cl_uint alignment = 0;
  cl_device_id device = nullptr;
  cl_svm_alloc_access_flags_khr access = 0;
  std::vector<cl_svm_alloc_properties_khr> properties;  // as given, with the terminator
};

// A provider derives from this to say how the memory is freed.
struct Allocation : Request {
  explicit Allocation(Request request) : Request(std::move(request)) {}
  virtual ~Allocation() = default;

  virtual void release_memory() = 0;
  // Whether the driver has already freed it, in a command that it does not tell us about at once.
  virtual bool is_gone() const { return false; }

  // The bytes from `pointer`, which is inside, to the end.
  size_t room_from(const void* pointer) const { return size - (address_of(pointer) - address_of(base)); }

  void* base = nullptr;
  // Core functions do not take it, so the provider has to translate their calls.
  bool needs_translation = false;
};

// Drops any record that it overlaps: the driver has reused that memory.
void add_allocation(std::shared_ptr<Allocation> allocation);
// Returns whether the record was still there, which is true for only one caller.
bool forget_allocation(const Allocation& allocation);
// Forgets the allocation and frees its memory.
void free_allocation(Allocation& allocation);

// The allocation that holds the address, in any context or in the given one. Null if there is none.
std::shared_ptr<Allocation> find_allocation(const void* pointer);
std::shared_ptr<Allocation> find_allocation(const void* pointer, const Context& context);

// The quick look that sorts the calls that pass through from those that need more.
enum class Memory { kUnknown, kCore, kTranslated };
Memory classify(const void* pointer);

}  // namespace usvm::extension
