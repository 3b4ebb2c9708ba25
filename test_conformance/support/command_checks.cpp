#include "test_conformance/support/command_checks.hpp"

#include "test_conformance/support/pointers.hpp"
#include "test_conformance/support/timing.hpp"

namespace usvm {
namespace {

// A user event, and the wait list that leads to it.
class HeldList {
 public:
  HeldList(Hold hold, cl_command_queue where, CommandFixture& fixture) {
    constexpr size_t kLongList = 20;
    std::vector<cl_event> events;
    SETUP(passed_.complete());
    if (hold == Hold::EarlierCommand) {
      hold_queue(where, blocker);
      fixture.enqueue_earlier_work(where);
    } else if (hold == Hold::OtherQueue) {
      other_queue_ = make_queue(context(), device().id, 0);
      hold_queue(other_queue_(), blocker);
      fixture.enqueue_earlier_work(other_queue_());
      marker_ = marker_on(other_queue_());
      SETUP(clFlush(other_queue_()));
      events = {marker_()};
    } else {
      events.assign(hold == Hold::WaitList ? 1 : kLongList, passed_.event());
      (hold == Hold::FirstInWaitList ? events.front() : events.back()) = blocker.event();
    }
    if (!events.empty()) list_.emplace(Data(bytes_of(events)));
  }
  ~HeldList() {
    blocker.complete();
    if (other_queue_() != nullptr) UNDER(kSetUp, clFinish(other_queue_()));
  }

  Enqueue parameters(cl_command_queue where, cl_event* event, bool blocking) {
    if (!list_) return {where, 0, nullptr, event, blocking};
    return {where, static_cast<cl_uint>(list_->size() / sizeof(cl_event)), list_->begin<cl_event>(), event, blocking};
  }
  // The list is the caller's again once the call has returned.
  void overwrite() {
    if (list_) list_->overwrite_with(repeated(bytes_of(std::span(passed_.list(), 1)), list_->size()));
  }

  UserEvent blocker;

 private:
  UserEvent passed_;
  cl::CommandQueue other_queue_;
  cl::Event marker_;
  std::optional<HostMemory> list_;
};

cl_event untouched_event() { return static_cast<cl_event>(wild_pointer()); }

// A call that fails may leave the caller's variable alone, or clear it.
void expect_no_event(const cl_event& event) {
  expect(req::enqueue_no_event_on_error, written(event) == untouched_event() || written(event) == nullptr,
         "the call failed, and still gave an event");
}

void expect_refusal(RequirementId id, cl_int code, CommandFixture& fixture, Command command, Enqueue how) {
  fixture.choose(command);
  for (bool with_event : {false, true}) {
    cl_event event = untouched_event();
    how.event = with_event ? &event : nullptr;
    if (!EXPECT_CODE(id, code, fixture.enqueue(how))) return;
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

void check_held(RequirementId id, CommandFixture& fixture, Command command, cl_command_queue where, Hold hold,
                bool with_event) {
  fixture.hold_timer(command).repeat([&](Duration wait) -> std::optional<HoldTimes> {
    fixture.prepare(command);
    cl::Event done;
    HeldList held(hold, where, fixture);
    if (!EXPECT_OK(id, fixture.enqueue(held.parameters(where, with_event ? &done() : nullptr, false)))) return {};
    held.overwrite();
    if (!with_event) done = marker_on(where);
    end_case_unless(expect(id, written(done()) != nullptr, "the call gave no event"));
    auto is_held = [&] {
      return expect(id, has_completed(done()) == false, "the command completed while it was held back");
    };
    const Clock::time_point enqueued = Clock::now();
    give_a_chance(where, wait);
    if (!is_held()) return {};
    fixture.expect_no_effect(id);
    if (!is_held()) return {};
    const Clock::time_point released = Clock::now();
    SETUP(held.blocker.complete());
    REQUIRE_OK(id, with_event ? clWaitForEvents(1, &done()) : clFinish(where));
    const HoldTimes times{enqueued, released};
    fixture.expect_effect(id);
    return times;
  });
}

void check_blocks(RequirementId id, CommandFixture& fixture, Command command, cl_command_queue where, Hold hold,
                  bool with_event) {
  fixture.hold_timer(command).repeat([&](Duration wait) -> std::optional<HoldTimes> {
    fixture.prepare(command);
    cl::Event done;
    HeldList held(hold, where, fixture);
    const DelayedCompletion completion(held.blocker, CL_COMPLETE, wait);
    const Clock::time_point enqueued = Clock::now();
    if (!EXPECT_OK(id, fixture.enqueue(held.parameters(where, with_event ? &done() : nullptr, true)))) return {};
    if (!expect(id, completion.has_begun(), "the blocking call returned while its command was held back")) return {};
    const HoldTimes times{enqueued, completion.moment()};
    fixture.expect_effect(id);
    return times;
  });
}

void check_event_type(RequirementId id, CommandFixture& fixture, Command command, bool blocking) {
  fixture.choose(command);
  cl::Event done;
  if (!EXPECT_OK(id, fixture.enqueue({.event = &done(), .blocking = blocking}))) return;
  if (!expect(id, written(done()) != nullptr, "the call gave no event")) return;
  for (const char* when : {"CL_EVENT_COMMAND_TYPE", "CL_EVENT_COMMAND_TYPE once complete"}) {
    cl_command_type actual = 0;
    SETUP(clGetEventInfo(done(), CL_EVENT_COMMAND_TYPE, sizeof actual, &actual, nullptr));
    expect(id, written(actual) == event_type_of(command), "{}: expected {}, actual {}", when,
           constant_name("command_type", event_type_of(command)), constant_name("command_type", actual));
    SETUP(clWaitForEvents(1, &done()));
  }
}

void check_null_queue(RequirementId id, CommandFixture& fixture, Command command) {
  expect_refusal(id, CL_INVALID_COMMAND_QUEUE, fixture, command, {.queue = nullptr});
}

void check_wait_list_shape(RequirementId id, CommandFixture& fixture, Command command) {
  UserEvent passed;
  SETUP(passed.complete());
  for (bool has_list : subcases(yes_no("list"))) {
    expect_refusal(id, CL_INVALID_EVENT_WAIT_LIST, fixture, command,
                   has_list ? Enqueue{queue(), 0, passed.list()} : Enqueue{queue(), 1, nullptr});
  }
}

void check_wait_list_entry(RequirementId id, CommandFixture& fixture, Command command) {
  UserEvent passed;
  SETUP(passed.complete());
  const cl_event list[] = {passed.event(), passed.event(), nullptr, passed.event()};
  for (cl_uint before : subcases(axis<cl_uint>("good-events-before", {0, 2}))) {
    expect_refusal(id, CL_INVALID_EVENT_WAIT_LIST, fixture, command,
                   {queue(), before == 0 ? 2U : 3U, list + 2 - before});
  }
}

void check_wait_list_context(RequirementId id, CommandFixture& fixture, Command command) {
  UserEvent own;
  std::optional<UserEvent> foreign;
  {
    const UseSession elsewhere(other_context());
    foreign.emplace();
  }
  SETUP(own.complete());
  SETUP(foreign->complete());
  const cl_event list[] = {own.event(), foreign->event()};
  for (cl_uint before : subcases(axis<cl_uint>("good-events-before", {0, 1}))) {
    expect_refusal(id, CL_INVALID_CONTEXT, fixture, command, {queue(), before + 1, list + 1 - before});
  }
}

void check_malformed_makes_no_event(CommandFixture& fixture, Command command) {
  fixture.choose(command);
  cl_event event = untouched_event();
  const cl_int error = UNDER(req::enqueue_no_event_on_error, fixture.enqueue_malformed({.event = &event}));
  if (error != CL_SUCCESS) expect_no_event(event);
}

void check_failed_dependency(RequirementId id, CopyFunction copy, Command command, bool fails_later, bool with_event) {
  constexpr cl_int kFailure = -1;
  Session fresh(device());
  const UseSession use(fresh);
  CommandFixture fixture(copy);
  fixture.choose(command);
  UserEvent blocker;
  cl_event event = nullptr;  // never released, since a call that fails need not have made one
  std::optional<DelayedCompletion> later;
  if (fails_later) later.emplace(blocker, kFailure, std::chrono::milliseconds(1));
  if (!fails_later) SETUP(blocker.complete(kFailure));
  end_case_unless(EXPECT_CODE(id, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                              fixture.enqueue({queue(), 1, blocker.list(), with_event ? &event : nullptr, true})));
  fresh.abandon();
}

}  // namespace usvm
