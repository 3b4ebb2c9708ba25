#include "test_conformance/support/command_checks.hpp"

#include "test_conformance/support/pointers.hpp"
#include "test_conformance/support/timing.hpp"

namespace usvm {
namespace {

// A gate, and the wait list that leads to it.
class HeldList {
 public:
  HeldList(Hold hold, cl_command_queue where) {
    constexpr size_t kLongList = 20;
    SETUP(passed_.open());
    if (hold == Hold::EarlierCommand) {
      hold_queue(where, gate);
    } else if (hold == Hold::OtherQueue) {
      other_queue_ = make_queue(context(), device().id, 0);
      marker_ = marker_on(other_queue_(), {gate.list(), 1});
      SETUP(clFlush(other_queue_()));
      events_ = {marker_()};
    } else {
      events_.assign(hold == Hold::WaitList ? 1 : kLongList, passed_.event());
      (hold == Hold::FirstInWaitList ? events_.front() : events_.back()) = gate.event();
    }
  }
  ~HeldList() { gate.open(); }  // before the other queue goes, since releasing it may wait

  Enqueue parameters(cl_command_queue where, cl_event* event, bool blocking) {
    return {where, static_cast<cl_uint>(events_.size()), events_.empty() ? nullptr : events_.data(), event, blocking};
  }
  // The list is the caller's again once the call has returned.
  void overwrite() { std::ranges::fill(events_, passed_.event()); }

  Gate gate;

 private:
  Gate passed_;
  cl::CommandQueue other_queue_;
  cl::Event marker_;
  std::vector<cl_event> events_;
};

cl_event untouched_event() { return static_cast<cl_event>(wild_pointer()); }

// A call that fails may leave the caller's variable alone, or clear it.
void expect_no_event(cl_event event) {
  expect(req::enqueue_no_event_on_error, event == untouched_event() || event == nullptr,
         "the call failed, and still gave an event");
}

void expect_refusal(RequirementId id, cl_int code, CommandBench& bench, Command command, Enqueue how) {
  bench.choose(command);
  for (bool with_event : {false, true}) {
    cl_event event = untouched_event();
    how.event = with_event ? &event : nullptr;
    if (!EXPECT_ERROR(id, code, bench.enqueue(how))) return;
    if (with_event && applies(req::enqueue_no_event_on_error)) expect_no_event(event);
  }
}

}  // namespace

std::string_view name_of(Hold hold) {
  constexpr std::string_view kNames[] = {"wait-list", "last-in-wait-list", "first-in-wait-list", "other-queue",
                                         "earlier-command"};
  return kNames[static_cast<size_t>(hold)];
}

Axis<Hold> wait_list_holds() {
  return axis<Hold>("held-by", {Hold::WaitList, Hold::LastInWaitList, Hold::FirstInWaitList, Hold::OtherQueue});
}

Axis<NamedQueue> side_queues() {
  std::vector<NamedQueue> queues{{"in-order", session().second_queue()}};
  if (device().has(feature::out_of_order)) queues.push_back({"out-of-order", session().out_of_order_queue()});
  return axis("queue", queues);
}

void check_held(RequirementId id, CommandBench& bench, Command command, cl_command_queue where, Hold hold,
                bool with_event) {
  bench.prepare(command);
  cl::Event done;
  HeldList held(hold, where);
  if (!EXPECT_OK(id, bench.enqueue(held.parameters(where, with_event ? &done() : nullptr, false)))) return;
  held.overwrite();
  if (!with_event) done = marker_on(where);
  end_case_unless(expect(id, done() != nullptr, "the call gave no event"));
  give_a_chance(where);
  if (!expect(id, !has_completed(done()), "the command completed while it was held back")) return;
  bench.expect_no_effect(id);
  if (!expect(id, !has_completed(done()), "the command completed while it was held back")) return;
  bench.change_source();
  SETUP(held.gate.open());
  checking(id);
  STEP(with_event ? clWaitForEvents(1, &done()) : clFinish(where));
  bench.expect_effect(id);
}

void check_blocks(RequirementId id, CommandBench& bench, Command command, cl_command_queue where, Hold hold,
                  bool with_event) {
  bench.prepare(command);
  cl::Event done;
  HeldList held(hold, where);
  const DelayedOpening opening(held.gate);
  if (!EXPECT_OK(id, bench.enqueue(held.parameters(where, with_event ? &done() : nullptr, true)))) return;
  if (expect(id, opening.has_begun(), "the blocking call returned while its command was held back"))
    bench.expect_effect(id);
}

void check_event_type(RequirementId id, CommandBench& bench, Command command, bool blocking) {
  bench.choose(command);
  cl::Event done;
  if (!EXPECT_OK(id, bench.enqueue({.queue = queue(), .event = &done(), .blocking = blocking}))) return;
  if (!expect(id, done() != nullptr, "the call gave no event")) return;
  for (const char* when : {"CL_EVENT_COMMAND_TYPE", "CL_EVENT_COMMAND_TYPE once complete"}) {
    cl_command_type actual = 0;
    STEP(clGetEventInfo(done(), CL_EVENT_COMMAND_TYPE, sizeof actual, &actual, nullptr));
    expect_equal(id, when, actual, event_type_of(command));
    SETUP(clWaitForEvents(1, &done()));
  }
}

void check_null_queue(RequirementId id, CommandBench& bench, Command command) {
  expect_refusal(id, CL_INVALID_COMMAND_QUEUE, bench, command, {});
}

void check_wait_list_shape(RequirementId id, CommandBench& bench, Command command) {
  Gate passed;
  SETUP(passed.open());
  for (bool has_list : subcases(yes_no("list"))) {
    expect_refusal(id, CL_INVALID_EVENT_WAIT_LIST, bench, command,
                   has_list ? Enqueue{queue(), 0, passed.list()} : Enqueue{queue(), 1, nullptr});
  }
}

void check_wait_list_entry(RequirementId id, CommandBench& bench, Command command) {
  Gate passed;
  SETUP(passed.open());
  const cl_event list[] = {passed.event(), passed.event(), nullptr, passed.event()};
  for (cl_uint before : subcases(axis<cl_uint>("good-events-before", {0, 2}))) {
    expect_refusal(id, CL_INVALID_EVENT_WAIT_LIST, bench, command, {queue(), before == 0 ? 2U : 3U, list + 2 - before});
  }
}

void check_wait_list_context(RequirementId id, CommandBench& bench, Command command) {
  Gate own;
  std::optional<Gate> foreign;
  {
    const UseSession elsewhere(other_context());
    foreign.emplace();
  }
  SETUP(own.open());
  SETUP(foreign->open());
  const cl_event list[] = {own.event(), foreign->event()};
  for (cl_uint before : subcases(axis<cl_uint>("good-events-before", {0, 1}))) {
    expect_refusal(id, CL_INVALID_CONTEXT, bench, command, {queue(), before + 1, list + 1 - before});
  }
}

void check_malformed_makes_no_event(CommandBench& bench, Command command) {
  bench.choose(command);
  cl_event event = untouched_event();
  const cl_int error =
      UNDER(req::enqueue_no_event_on_error, bench.enqueue_malformed({.queue = queue(), .event = &event}));
  if (error != CL_SUCCESS) expect_no_event(event);
}

void check_failed_dependency(RequirementId id, CopyFunction copy, Command command, bool fails_later, bool with_event) {
  constexpr cl_int kFailure = -1;
  Session fresh(device());
  const UseSession use(fresh);
  CommandBench bench(copy);
  bench.choose(command);
  Gate gate;
  cl_event event = nullptr;  // never released, since a call that fails need not have made one
  std::optional<DelayedOpening> later;
  checking(id);
  if (fails_later) later.emplace(gate, kFailure, std::chrono::milliseconds(1));
  if (!fails_later) SETUP(gate.open(kFailure));
  const cl_int error = UNDER(id, bench.enqueue({queue(), 1, gate.list(), with_event ? &event : nullptr, true}));
  later.reset();
  end_case_unless(expect_code(id, {CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST}, error));
}

}  // namespace usvm
