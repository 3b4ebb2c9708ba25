// The SVM allocations that are alive, found by any address inside them.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "layers/extension/devices.hpp"

namespace usvm::extension {

inline std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

// All that was asked of an allocation, but for its size.
struct Request {
  std::shared_ptr<const Context> context;
  cl_uint type_index = CL_UINT_MAX;
  cl_uint alignment = 0;
  cl_device_id device = nullptr;
  cl_svm_alloc_access_flags_khr access = 0;
  cl_uint property_words = 0;                               // with the terminator
  std::array<cl_svm_alloc_properties_khr, 7> properties{};  // as given: there are three, and none may repeat

  bool operator==(const Request&) const = default;
};

// How an allocation was made and how it ends. Like allocations may share one, which then stays in the cache.
struct Origin : Request {
  explicit Origin(Request request) : Request(std::move(request)) {}
  virtual ~Origin() = default;

  virtual void release_memory(void* base) = 0;
  // Whether the driver has already freed it, in a command whose end we hear of late.
  virtual bool is_gone() const { return false; }

  // Core functions do not take it, so the provider has to translate their calls.
  bool needs_translation = false;
};

struct Allocation {
  void* base = nullptr;
  size_t size = 0;
  std::shared_ptr<Origin> origin;  // null if there is no allocation

  explicit operator bool() const { return origin != nullptr; }
  bool belongs_to(const Context& context) const { return origin != nullptr && origin->context.get() == &context; }
  bool needs_translation() const { return origin != nullptr && origin->needs_translation; }
  bool is_translated_in(const Context& context) const { return belongs_to(context) && origin->needs_translation; }
  // The bytes from `pointer`, which is inside, to the end.
  size_t room_from(const void* pointer) const { return size - (address_of(pointer) - address_of(base)); }
};

// Drops any record that it overlaps: the driver has reused that memory. Returns the base.
void* add_allocation(Allocation allocation);
// Returns whether the record was still there, which is true for only one caller.
bool forget_allocation(const Allocation& allocation);
// Forgets the allocation and frees its memory.
void free_allocation(const Allocation& allocation);

// The allocation that holds the address, in any context or in the given one.
Allocation find_allocation(const void* pointer);
Allocation find_allocation(const void* pointer, const Context& context);

}  // namespace usvm::extension
