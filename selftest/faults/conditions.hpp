// When a fault strikes. A condition sees the call before it is made. Write `on(...)` first: the rest rely on it.
#pragma once

#include "selftest/faults/call.hpp"

// Any test of the call `c`. Inside a function, LOCAL_IF may use that function's variables too.
#define IF(...) Condition([]([[maybe_unused]] Call& c) -> bool { return __VA_ARGS__; })
#define LOCAL_IF(...) Condition([=]([[maybe_unused]] Call& c) -> bool { return __VA_ARGS__; })

namespace usvm::faults {

inline constexpr size_t KiB = 1024;
inline constexpr size_t MiB = KiB * KiB;

Condition operator&&(Condition first, Condition second);
Condition operator||(Condition first, Condition second);
Condition operator!(Condition condition);

Condition on(std::uint64_t apis);
Condition on(std::uint64_t apis, cl_uint name);
// The kind of the memory that the call is about, or that it asks for.
Condition of(unsigned kinds);
// The kind of a copy's source.
Condition from(unsigned kinds);
Condition size_above(size_t bytes);
Condition flagged(cl_bitfield all);
Condition has_property(cl_properties name);
// These two count the calls that met the conditions before them.
Condition every(unsigned period);
Condition after(unsigned calls);

// Picks the allocations of a launch, a list or a transfer that meet `pick`, for the effects of device_memory.hpp.
// In `pick`, the call's target and pointer are those of the allocation in question.
Condition using_memory(Condition pick);
Condition via(unsigned routes);

// Memory from clSVMAlloc counts as having the capabilities that core promises.
Capabilities requested_capabilities(const Call& call);
Kind requested_kind(const Call& call);
std::vector<Capabilities> types_of(cl_device_id device);
std::vector<cl_device_id> devices_of(cl_context context);
bool is_turned_on(const Call& call);
bool is_out_of_order(const Call& call);
bool is_on_later_device(const Call& call);
bool lacks_svm(const Call& call);
bool waits_for(const Call& call, bool (*is_meant)(const Call&, cl_event));
bool is_contended();
cl_command_type type_of(cl_event event);
cl_int status_of(cl_event event);

inline const Condition with_event = IF(c.event != nullptr);
inline const Condition blocking = IF(c.blocking != CL_FALSE);
inline const Condition interior = IF(c.offset() != 0);
inline const Condition null_pointer = IF(c.pointer == nullptr);
inline const Condition null_source = IF(c.source == nullptr);
inline const Condition null_context = IF(c.context == nullptr);
inline const Condition zero_size = IF(c.size == 0);
inline const Condition turned_on = IF(is_turned_on(c));
inline const Condition out_of_order = IF(is_out_of_order(c));
inline const Condition second_device = IF(is_on_later_device(c));
inline const Condition without_svm = IF(lacks_svm(c));
inline const Condition busy_queue = IF(is_busy(c.queue));
inline const Condition reused_address = IF(c.target->predecessor != nullptr);
// Another thread is in the same place; this lingers there for a moment to find out.
inline const Condition contended = IF(is_contended());
// The wait list holds an event that is not complete yet, or one that has failed.
inline const Condition held_back =
    IF(waits_for(c, [](const Call&, cl_event event) { return status_of(event) > CL_COMPLETE; }));
inline const Condition doomed = IF(waits_for(c, [](const Call&, cl_event event) { return status_of(event) < 0; }));
inline const Condition waits_across_queues = IF(waits_for(c, [](const Call& call, cl_event event) {
  const auto queue = true_info<cl_command_queue>(next.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
  return queue != nullptr && queue != call.queue;
}));
inline const Condition waits_across_contexts = IF(waits_for(c, [](const Call& call, cl_event event) {
  return true_info<cl_context>(next.clGetEventInfo, event, CL_EVENT_CONTEXT) != call.context;
}));
// A copy's ranges share a byte.
inline const Condition overlapping =
    IF(c.pointer != nullptr && c.source != nullptr && c.pointer < c.source + c.size && c.source < c.pointer + c.size);

// A copy or a fill that has something to do, and no obvious error.
inline Condition moving(std::uint64_t apis) {
  return on(apis) && !null_pointer && !null_source && !zero_size &&
         IF(c.is(Fill | RecordFill) ? c.width != 0 && c.size % c.width == 0 : !overlapping(c));
}

}  // namespace usvm::faults
