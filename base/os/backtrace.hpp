// Where a process was when it crashed.
#pragma once

#include <atomic>
#include <span>

namespace usvm::os {

// From now on a crash first writes a line for each frame into `text`, which it leaves terminated by a NUL.
// `was_exhausted` gets whether the system had no process or memory left to give at that moment.
void write_backtrace_on_crash(std::span<char> text, std::atomic<bool>& was_exhausted);
// A driver's compiler may have installed a handler that hides an abort from that. Other faults reach it in the end.
void keep_backtrace_on_abort();

}  // namespace usvm::os
