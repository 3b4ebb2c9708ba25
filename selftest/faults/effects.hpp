// What a fault does to a call.
#pragma once

#include <string>

#include "selftest/faults/call.hpp"

// Statements on the call `c`: in place of it, before it, and after it if it succeeds.
#define INSTEAD(...) Effect([]([[maybe_unused]] Call& c) { __VA_ARGS__; })
#define BEFORE(...) INSTEAD(__VA_ARGS__; c.run())
#define AFTER(...) INSTEAD(c.run(); if (c.succeeded()) { __VA_ARGS__; })
// The same inside a function, whose variables they may use.
#define LOCAL_INSTEAD(...) Effect([=]([[maybe_unused]] Call& c) { __VA_ARGS__; })
#define LOCAL_BEFORE(...) LOCAL_INSTEAD(__VA_ARGS__; c.run())
#define LOCAL_AFTER(...) LOCAL_INSTEAD(c.run(); if (c.succeeded()) { __VA_ARGS__; })
// Statements that change a kernel's `kept` reach, once the history has noted the call.
#define FORGET(...) changing_state(INSTEAD(__VA_ARGS__))
// Statements on `list`, the 64-bit values that a query yields.
#define EDIT(...) edit_list([]([[maybe_unused]] Call& c, std::vector<cl_ulong>& list) { __VA_ARGS__; })

namespace usvm::faults {

// Fails without doing anything.
Effect refuse(cl_int error);
// Succeeds without doing anything. A command still waits, and gives an event.
Effect ignore();
// If the call fails, it succeeds instead, or fails with another error.
Effect accept();
Effect misreport(cl_int error);
Effect crash();
Effect hang();

Effect changing_state(Effect change);
Effect edit_list(void (*edit)(Call&, std::vector<cl_ulong>&));
// Makes the call with these properties left out, or with one changed.
Effect without_property(cl_properties name);
Effect with_property(cl_properties name, cl_properties (*change)(cl_properties));

Effect report_type(cl_command_type type);
Effect drop_waits();
// Keeps so many events from the start of the wait list.
Effect keep_waits(cl_uint count);
Effect return_early();
// These two take some milliseconds first, which is longer than a fast device is given.
Effect return_early_but_slowly();
Effect drop_waits_but_slowly();
// Takes effect at once, on another queue. Its event still waits as it should.
Effect jump_the_queue();

// Hands out an address so many bytes into a larger allocation.
Effect displace(size_t bytes);
// The rule that keeps such addresses from the driver's free functions.
Condition frees_displaced();

// Puts text before a program's source.
Effect prepend(std::string text);
std::string source_of(const Call& call);
void run_with_source(Call& call, const std::string& source);

// The layer applies this to every query of an event.
Effect report_labels();

}  // namespace usvm::faults
