// Addresses as numbers, and ordinary memory in each of its places.
#pragma once

#include "test_common/registry/test.hpp"

namespace usvm {

inline std::uint64_t as_number(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

// For the pointer that the latest call returned.
inline void expect_aligned(RequirementId id, const void* pointer, size_t alignment) {
  expect(id, returned(pointer) % alignment == 0, "{} is no multiple of {}: the rest is {}", shown(pointer), alignment,
         as_number(pointer) % alignment);
}

inline Axis<HostPlace> host_places(Direction device_access) {
  std::vector places{HostPlace::Heap, HostPlace::Stack, HostPlace::Static, HostPlace::BeforeGuardPage};
  if (device_access == Direction::Read) places.insert(places.end(), {HostPlace::Constant, HostPlace::ReadOnlyPages});
  return axis("host", places);
}

// A page of noise, which outlasts the commands that use it.
struct HostPage : HostMemory {
  explicit HostPage(HostPlace place) : HostMemory(noise(kFixedSize), place) {}
  ~HostPage() { settle(); }
};

}  // namespace usvm
