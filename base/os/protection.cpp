#include "base/os/protection.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include "base/os/memory.hpp"

namespace usvm::os {
namespace {

constexpr size_t kHugePageSize = size_t{2} << 20;

std::atomic<bool (*)(const Fault&)> fault_handler = nullptr;
struct sigaction displaced_action;

void* map_untouchable(void* where, size_t size, int flags) {
  void* pages = mmap(where, size, PROT_NONE, MAP_ANONYMOUS | flags, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

const void* faulting_instruction([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  return reinterpret_cast<const void*>(context.uc_mcontext.gregs[REG_RIP]);
#elif defined(__aarch64__)
  return reinterpret_cast<const void*>(context.uc_mcontext.pc);
#else
  return nullptr;
#endif
}

const char* function_holding(const void* instruction) {
  Dl_info library;
  if (dladdr(instruction, &library) == 0) return nullptr;
  return library.dli_sname != nullptr ? library.dli_sname : "";
}

void on_segmentation_fault(int number, siginfo_t* signal, void* context) {
  const int saved_errno = errno;
  const bool is_access = signal->si_code > 0;
  const void* instruction = faulting_instruction(*static_cast<ucontext_t*>(context));
  if (!is_access || !fault_handler.load()({signal->si_addr, function_holding(instruction)})) {
    // Only once: the displaced handler may hand the fault back to us in the same way.
    sigaction(number, &displaced_action, nullptr);
    displaced_action = {};
    if (!is_access) raise(number);
  }
  errno = saved_errno;
}

}  // namespace

std::unique_ptr<ProtectedPages> ProtectedPages::make(size_t size, bool allow_alias) {
  void* begin = map_untouchable(nullptr, size + page_size(), allow_alias ? MAP_SHARED : MAP_PRIVATE);
  if (begin == nullptr) return nullptr;
  std::unique_ptr<ProtectedPages> pages(new ProtectedPages(begin, size));
  // The system commits private memory when it first becomes writable, and may refuse.
  if (mprotect(begin, size, PROT_READ | PROT_WRITE) != 0) return nullptr;
  if (size >= kHugePageSize) madvise(begin, size, MADV_HUGEPAGE);
  return pages;
}

ProtectedPages::~ProtectedPages() { munmap(begin_, size_ + page_size()); }

std::unique_ptr<ProtectedPages> ProtectedPages::make_alias() const {
  void* begin = map_untouchable(nullptr, size_ + page_size(), MAP_PRIVATE);
  if (begin == nullptr) return nullptr;
  std::unique_ptr<ProtectedPages> alias(new ProtectedPages(begin, size_));
  if (mremap(begin_, 0, size_, MREMAP_MAYMOVE | MREMAP_FIXED, begin) == MAP_FAILED) return nullptr;
  return alias;
}

void ProtectedPages::protect(size_t offset, size_t size, Protection protection) {
  constexpr int kFlags[] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};
  mprotect(begin_ + offset, size, kFlags[static_cast<size_t>(protection)]);
}

void ProtectedPages::discard() { map_untouchable(begin_, size_, MAP_PRIVATE | MAP_FIXED); }

bool is_mapped(const void* address) {
  unsigned char resident = 0;
  const auto page = reinterpret_cast<std::uintptr_t>(address) / page_size() * page_size();
  return mincore(reinterpret_cast<void*>(page), 1, &resident) == 0;
}

void catch_faults(bool (*handle)(const Fault&)) {
  fault_handler = handle;
  struct sigaction action {};
  sigaction(SIGSEGV, nullptr, &action);
  if (action.sa_sigaction == on_segmentation_fault) return;
  displaced_action = action;
  action = {};
  action.sa_sigaction = on_segmentation_fault;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
}

}  // namespace usvm::os
