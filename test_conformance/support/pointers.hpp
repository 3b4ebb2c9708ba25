// Pointers that no OpenCL call handed out.
#pragma once

#include <memory>

#include "test_common/os/memory.hpp"
#include "test_common/registry/test.hpp"

namespace usvm {

// Aligned, and in no allocation. Nothing may ever read or write through it.
void* wild_pointer();

inline std::uint64_t as_number(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
inline bool is_aligned(const void* pointer, size_t alignment) { return as_number(pointer) % alignment == 0; }

// The places where a program keeps data. The last two cannot be written.
enum class HostPlace : std::uint8_t { Heap, Stack, Static, BeforeGuardPage, Constant, ReadOnlyPages };

std::string_view name_of(HostPlace place);
Axis<HostPlace> host_places(Direction device_access);

// A page's worth of ordinary memory. For HostPlace::Stack the object itself must be on the stack.
class HostBytes {
 public:
  static constexpr size_t kSize = 4096;

  explicit HostBytes(HostPlace place);
  ~HostBytes() { settle(); }

  std::uint8_t* begin() const { return begin_; }
  const Data& first_contents() const { return contents_; }

 private:
  alignas(16) std::uint8_t on_stack_[kSize];
  Bytes on_heap_;
  std::unique_ptr<os::Pages> pages_;
  std::uint8_t* begin_ = nullptr;
  Data contents_;
};

}  // namespace usvm
