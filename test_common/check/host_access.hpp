// The host's own reads and writes of memory that the driver sees. They are recorded with the calls.
#pragma once

#include <memory>

#include "base/os/memory.hpp"
#include "test_common/check/data.hpp"

namespace usvm {

struct Difference {
  std::string text;
  size_t position;     // in the log
  std::uint64_t mark;  // of the expected bytes
};

void store(void* destination, const Data& data);
std::optional<Difference> compare(const void* actual, const Data& expected);

// The places where a program keeps data. The last two cannot be written.
enum class HostPlace : std::uint8_t { Heap, Stack, Static, BeforeGuardPage, Constant, ReadOnlyPages };

std::string_view name_of(HostPlace place);

// Ordinary memory that a reproducer makes too. Whatever a call reads or writes later than it returns belongs in one.
class HostMemory {
 public:
  // The most that fits on the stack or in static memory, and what HostPlace::Constant holds whatever it is given.
  static constexpr size_t kFixedSize = 4096;

  // For HostPlace::Stack the object itself must be on the stack.
  explicit HostMemory(const Data& contents, HostPlace place = HostPlace::Heap);
  HostMemory(const HostMemory&) = delete;
  ~HostMemory();

  template <class T = std::uint8_t>
  T* begin() const {
    return reinterpret_cast<T*>(begin_);
  }
  size_t size() const { return contents_.size(); }
  const Data& first_contents() const { return contents_; }
  // As a caller may, once the call that took it has returned.
  void overwrite_with(const Data& data) const { store(begin_, data); }
  void invert() const;

 private:
  alignas(128) std::uint8_t on_stack_[kFixedSize];
  std::unique_ptr<std::uint8_t[]> on_heap_;
  std::unique_ptr<os::Pages> pages_;
  std::uint8_t* begin_ = nullptr;
  Data contents_;
};

// Aligned, and in no allocation. Nothing may ever read or write through it.
void* wild_pointer();

}  // namespace usvm
