// Memory with properties that only the operating system can give.
#pragma once

#include <cstddef>
#include <cstdint>

namespace usvm::os {

size_t page_size();
size_t available_memory();

// Zeroed pages, followed by one that cannot be touched.
class Pages {
 public:
  // With a `descriptor`, they are that file's, and other processes may share them.
  explicit Pages(size_t size, int descriptor = -1);
  Pages(const Pages&) = delete;
  ~Pages();

  std::uint8_t* begin() const { return begin_; }
  std::uint8_t* end() const { return begin_ + size_; }  // where the forbidden page starts
  void make_read_only();

 private:
  std::uint8_t* begin_;
  size_t size_;
};

// A hint that changes nothing but how many page faults it takes to touch the memory.
void prefer_huge_pages(void* begin, size_t size);

// Has the heap keep large blocks once they are freed. Fresh pages cost more than the copies that tests make in them.
void keep_freed_memory();

}  // namespace usvm::os
