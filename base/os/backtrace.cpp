#include "base/os/backtrace.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>

namespace usvm::os {
namespace {

constexpr int kMostFrames = 40;
std::span<char> report;
std::atomic<bool>* shortage_flag;
std::atomic_flag has_crashed;
struct sigaction displaced[NSIG];

// Frames count from the one that the signal interrupted. Nothing here allocates, since the heap may be what broke.
_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* counter) {
  int& number = *static_cast<int*>(counter);
  int is_interrupted = 0;
  const auto* address = reinterpret_cast<const char*>(_Unwind_GetIPInfo(context, &is_interrupted));
  if (number == 0 && is_interrupted == 0) return _URC_NO_REASON;
  Dl_info library{};
  if (dladdr(address, &library) == 0) library.dli_fname = "(no library)";
  const size_t used = std::strlen(report.data());
  std::snprintf(report.data() + used, report.size() - used, "#%d %s + %#tx %s\n", number, library.dli_fname,
                address - static_cast<const char*>(library.dli_fbase),
                library.dli_sname != nullptr ? library.dli_sname : "");
  // Our own frames would tell a driver engineer nothing, so the first of them ends the list.
  Dl_info own{};
  dladdr(&report, &own);
  return ++number < kMostFrames && library.dli_fbase != own.dli_fbase ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// Drivers often abort when the system refuses them a thread, a process or memory.
bool is_system_exhausted() {
  constexpr size_t kLittleMemory = size_t{64} << 20;
  if (mmap(nullptr, kLittleMemory, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | MAP_PRIVATE, -1, 0) == MAP_FAILED)
    return true;
  const pid_t child = vfork();  // NOLINT(clang-analyzer-security.insecureAPI.vfork): fork would take the heap's locks
  if (child == 0) _exit(0);
  return child < 0;
}

void on_crash(int number, siginfo_t* signal, void*) {
  sigaction(number, &displaced[number], nullptr);
  int frames = 0;
  if (!has_crashed.test_and_set()) {
    *shortage_flag = is_system_exhausted();
    _Unwind_Backtrace(add_frame, &frames);
  }
  if (signal->si_code <= 0) raise(number);  // a faulting instruction runs again by itself
}

void install_handler(int number) {
  struct sigaction action {};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  struct sigaction before {};
  sigaction(number, &action, &before);
  if (before.sa_sigaction != on_crash) displaced[number] = before;
}

}  // namespace

void write_backtrace_on_crash(std::span<char> text, std::atomic<bool>& was_exhausted) {
  report = text;
  shortage_flag = &was_exhausted;
  static char spare_stack[1 << 16];  // for a stack that has overflowed
  const stack_t stack{spare_stack, 0, sizeof spare_stack};
  sigaltstack(&stack, nullptr);
  for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) install_handler(number);
}

void keep_backtrace_on_abort() {
  if (!report.empty()) install_handler(SIGABRT);
}

}  // namespace usvm::os
