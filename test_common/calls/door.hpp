// The suite defines each OpenCL function itself, so every call passes through here and is recorded. The C++ bindings'
// calls do too. functions.ini lists the functions.
#pragma once

#include <CL/cl_icd.h>

#include "test_common/calls/progress.hpp"

namespace usvm {

// Where calls go next.
void open_door(const cl_icd_dispatch& table);
// Finds the ext:: functions. Calling one that the platform lacks fails the case.
void find_extension_functions(cl_platform_id platform);

// Empties the log, and starts the names of objects afresh. `note_lasting_objects` then names those that remain.
void restart_log();
inline std::function<void()> note_lasting_objects = [] {};

// Releasing anything but an event is undefined while a command waits for a user event. So from the first of these
// until the second, which any thread may call, the main thread's releases are put off until it calls the third.
void hold_releases();
void allow_releases();
void make_held_releases();

// Calls are set-up, except between these two. They nest; tests use them through the macros of checks.hpp.
void begin_blame(Blame blame);
void end_blame();
void end_all_blame();

// The calls of the latest such stretch to have ended.
size_t start_of_checked_calls();
// The position of this thread's latest call.
size_t latest_call();
// Whether the bridge decided the latest call under a requirement by itself. Waits do not count.
bool bridge_answered_alone();
inline std::uint64_t (*calls_answered_alone)() = [] { return std::uint64_t{0}; };

}  // namespace usvm
