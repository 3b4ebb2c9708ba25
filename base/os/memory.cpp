#include "base/os/memory.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <new>

namespace usvm::os {

size_t page_size() { return sysconf(_SC_PAGESIZE); }

size_t available_memory() { return sysconf(_SC_AVPHYS_PAGES) * page_size(); }

Pages::Pages(size_t size, int descriptor) : size_((size + page_size() - 1) / page_size() * page_size()) {
  const int flags = descriptor < 0 ? MAP_ANONYMOUS | MAP_PRIVATE : MAP_SHARED;
  void* pages = mmap(nullptr, size_ + page_size(), PROT_READ | PROT_WRITE, flags, descriptor, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  begin_ = static_cast<std::uint8_t*>(pages);
  mprotect(end(), page_size(), PROT_NONE);
}

Pages::~Pages() { munmap(begin_, size_ + page_size()); }

void Pages::make_read_only() { mprotect(begin_, size_, PROT_READ); }

void prefer_huge_pages(void* begin, size_t size) {
  const size_t before_first_page = -reinterpret_cast<std::uintptr_t>(begin) % page_size();
  madvise(static_cast<char*>(begin) + before_first_page, (size - before_first_page) / page_size() * page_size(),
          MADV_HUGEPAGE);
}

void keep_freed_memory() {
  constexpr size_t kKept = size_t{256} << 20;
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 2 * kKept);
  // Growing the heap now costs nothing until it is touched, and lets it have huge pages.
  void* volatile block = std::malloc(kKept);
  if (block != nullptr) prefer_huge_pages(block, kKept);
  std::free(block);
}

}  // namespace usvm::os
