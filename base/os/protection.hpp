// Pages whose protection changes, and the faults that follow.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace usvm::os {

// Pages that can be written can always be read.
enum class Protection : std::uint8_t { None, Read, ReadWrite };

// Pages that start writable, followed by one that can never be touched.
class ProtectedPages {
 public:
  // Null if there is no memory. `size` is a multiple of the page size.
  static std::unique_ptr<ProtectedPages> make(size_t size, bool allow_alias);
  ProtectedPages(const ProtectedPages&) = delete;
  ~ProtectedPages();

  // The same memory at another address, with a protection of its own. Null if there is no room.
  std::unique_ptr<ProtectedPages> make_alias() const;
  void protect(size_t offset, size_t size, Protection protection);
  // Gives the memory back, but keeps its addresses untouchable.
  void discard();

  std::uint8_t* begin() const { return begin_; }
  size_t size() const { return size_; }

 private:
  ProtectedPages(void* begin, size_t size) : begin_(static_cast<std::uint8_t*>(begin)), size_(size) {}

  std::uint8_t* begin_;
  size_t size_;
};

bool is_mapped(const void* address);

struct Fault {
  const void* address;
  // The exported function that holds the faulting instruction: empty in a library's private code, and null in code
  // that belongs to no library.
  const char* function;
};

// `handle` returns true to retry the access, and false to leave the fault to whoever had it before.
// Call again after anything that may have installed a handler of its own, as LLVM does. Not thread-safe.
void catch_faults(bool (*handle)(const Fault&));

}  // namespace usvm::os
