#include "selftest/faults/effects.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "selftest/faults/conditions.hpp"
#include "selftest/faults/sequence.hpp"

namespace usvm::faults {
namespace {

void succeed(Call& call) {
  call.status = CL_SUCCESS;
  if (!call.is(kCommands)) return;
  Sequence(call).marker();
  if (call.succeeded()) return;
  // The queue or the wait list is invalid, or an event has failed.
  call.status = CL_SUCCESS;
  if (call.event == nullptr || call.queue == nullptr) return;
  *call.event = next.clCreateUserEvent(call.context, nullptr);
  next.clSetUserEventStatus(*call.event, CL_COMPLETE);
}

// `change` says whether the property stays.
template <class Change>
void run_with_properties(Call& call, Change change) {
  std::vector<cl_properties> list;
  for (const cl_properties* one = call.properties; *one != 0; one += 2) {
    cl_properties value = one[1];
    if (change(one[0], value)) list.insert(list.end(), {one[0], value});
  }
  list.push_back(0);
  call.properties = list.data();
  call.run();
}

}  // namespace

Effect refuse(cl_int error) { return LOCAL_INSTEAD(c.status = error); }
Effect ignore() { return INSTEAD(succeed(c)); }
Effect accept() { return INSTEAD(c.run(); if (!c.succeeded()) succeed(c)); }
Effect misreport(cl_int error) { return LOCAL_INSTEAD(c.run(); if (!c.succeeded()) c.status = error); }
Effect crash() { return INSTEAD(std::abort()); }
Effect hang() { return INSTEAD(std::this_thread::sleep_for(std::chrono::hours(1))); }

Effect changing_state(Effect change) {
  const Effect* kept = new Effect(change);
  return LOCAL_BEFORE(c.state_change = kept);
}

Effect edit_list(void (*edit)(Call&, std::vector<cl_ulong>&)) {
  return Effect([=](Call& call) {
    constexpr size_t kLongest = 1024;
    std::vector<cl_ulong> list(kLongest);
    size_t size = 0;
    Call whole = call;
    whole.capacity = kLongest * sizeof(cl_ulong);
    whole.value = list.data();
    whole.size_out = &size;
    whole.run();
    call.status = whole.status;
    if (!call.succeeded()) return;
    list.resize(size / sizeof(cl_ulong));
    edit(call, list);
    call.status = layer::InfoReply{call.capacity, call.value, call.size_out}.all(list);
  });
}

Effect without_property(cl_properties name) {
  return LOCAL_INSTEAD(run_with_properties(c, [&](cl_properties one, cl_properties&) { return one != name; }));
}

Effect with_property(cl_properties name, cl_properties (*change)(cl_properties)) {
  return LOCAL_INSTEAD(run_with_properties(c, [&](cl_properties one, cl_properties& value) {
    if (one == name) value = change(value);
    return true;
  }));
}

Effect report_type(cl_command_type type) { return LOCAL_AFTER(if (c.event != nullptr) label_event(*c.event, type)); }

Effect report_labels() {
  return AFTER(if (c.name == CL_EVENT_COMMAND_TYPE && label_of(c.subject) != 0) c.answer<cl_uint>() =
                   label_of(c.subject));
}

Effect drop_waits() { return keep_waits(0); }

// What nothing holds back any more runs at once, so that the fault shows on a loaded machine too.
Effect keep_waits(cl_uint count) {
  return Effect([=](Call& call) {
    call.wait_count = std::min(call.wait_count, count);
    if (call.wait_count == 0) call.wait_list = nullptr;
    const bool is_free_to_run = !held_back(call) && !is_busy(call.queue);
    call.run();
    if (call.succeeded() && is_free_to_run) next.clFinish(call.queue);
  });
}

Effect return_early() { return BEFORE(c.blocking = CL_FALSE); }

constexpr std::chrono::milliseconds kSlowness(4);

Effect return_early_but_slowly() {
  return INSTEAD(return_early()(c); next.clFlush(c.queue); std::this_thread::sleep_for(kSlowness));
}

Effect drop_waits_but_slowly() {
  return Effect([](Call& call) {
    cl_event delay = next.clCreateUserEvent(call.context, nullptr);
    call.wait_count = 1;
    call.wait_list = &delay;
    call.run();
    std::thread([delay] {
      std::this_thread::sleep_for(kSlowness);
      next.clSetUserEventStatus(delay, CL_COMPLETE);
      next.clReleaseEvent(delay);
    }).detach();
  });
}

Effect jump_the_queue() {
  return Effect([](Call& call) {
    Call early = call;
    // It is never released, since the model forbids that while a user event is pending.
    early.queue = next.clCreateCommandQueue(call.context, call.device, 0, nullptr);
    early.wait_count = 0;
    early.wait_list = nullptr;
    early.event = nullptr;
    early.run();
    next.clFinish(early.queue);
    call.status = early.status;
    if (call.succeeded() && (call.event != nullptr || call.wait_count != 0)) Sequence(call).marker();
  });
}

Effect displace(size_t bytes) {
  auto* mark = new Allocation{.is_displaced = true};
  return LOCAL_INSTEAD(c.size += bytes; c.run(); if (c.result != nullptr) c.result += bytes; c.target = mark);
}

Condition frees_displaced() {
  return (on(Free | CoreFree) && IF(c.target->is_displaced)) ||
         (on(EnqueueFree) && IF(c.callback == nullptr) && using_memory(IF(c.target->is_displaced)));
}

std::string source_of(const Call& call) {
  std::string source;
  for (cl_uint index = 0; index < call.count; ++index) {
    const auto* part = static_cast<const char*>(call.pointers[index]);
    source.append(part, call.sizes != nullptr && call.sizes[index] != 0 ? call.sizes[index] : std::strlen(part));
  }
  return source;
}

void run_with_source(Call& call, const std::string& source) {
  void* text = const_cast<char*>(source.c_str());
  call.count = 1;
  call.pointers = &text;
  call.sizes = nullptr;
  call.run();
}

Effect prepend(std::string text) { return LOCAL_INSTEAD(run_with_source(c, text + source_of(c))); }

}  // namespace usvm::faults
