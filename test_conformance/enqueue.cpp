// What all six SVM commands have in common.
#include "test_conformance/support/command_checks.hpp"
#include "test_conformance/support/timing.hpp"

namespace usvm {
namespace {

using enum Command;

// A short cut for an empty command must not skip the checks of its other parameters.
Axis<Command> with_empty_forms() {
  return svm_commands({EmptyCopy, NullCopy, EmptyFill, NullFill, EmptyFree, NullFree, NullMigrate});
}

USVM_TEST(enqueue_null_queue, "Every command refuses a NULL queue",
          each_type(req::enqueue_null_queue).checks(req::enqueue_no_event_on_error)) {
  CommandFixture fixture;
  for (Command command : subcases(with_empty_forms())) check_null_queue(req::enqueue_null_queue, fixture, command);
}

USVM_TEST(enqueue_wait_list_shape, "A wait list and its count must agree",
          each_type(req::enqueue_wait_list_shape).checks(req::enqueue_no_event_on_error)) {
  CommandFixture fixture;
  for (Command command : subcases(with_empty_forms()))
    check_wait_list_shape(req::enqueue_wait_list_shape, fixture, command);
}

USVM_TEST(enqueue_wait_list_entry, "A wait list may not hold NULL",
          each_type(req::enqueue_wait_list_entry).checks(req::enqueue_no_event_on_error)) {
  CommandFixture fixture;
  for (Command command : subcases(with_empty_forms()))
    check_wait_list_entry(req::enqueue_wait_list_entry, fixture, command);
}

USVM_TEST(enqueue_wait_list_context, "A wait list may not hold another context's event",
          each_type(req::enqueue_wait_list_context).checks(req::enqueue_no_event_on_error)) {
  CommandFixture fixture;
  for (Command command : subcases(with_empty_forms())) {
    if (event_type_of(command) != CL_COMMAND_SVM_FREE)
      check_wait_list_context(req::enqueue_wait_list_context, fixture, command);
  }
}

USVM_TEST(enqueue_no_event_on_error, "A refused command makes no event", each_type(req::enqueue_no_event_on_error)) {
  CommandFixture fixture;
  for (Command command : subcases(svm_commands())) check_malformed_makes_no_event(fixture, command);
}

USVM_TEST(enqueue_waits, "No command runs before its wait list is complete",
          each_type(req::enqueue_waits).checks(req::info_freed_pointer)) {
  CommandFixture fixture;
  for (auto [command, where, with_event, hold] :
       subcases(svm_commands({CopyOnHost}), side_queues(), yes_no("event"), spread(wait_list_holds()))) {
    check_held(req::enqueue_waits, fixture, command, where.value, hold, with_event);
  }
  for (auto [command, where, with_event, hold] :
       subcases(blocking_commands(), side_queues(), spread(yes_no("event")), spread(wait_list_holds()))) {
    check_blocks(req::enqueue_waits, fixture, command, where.value, hold, with_event);
  }
}

USVM_TEST(enqueue_eventless, "Asking for no event changes neither effect nor order",
          each_type(req::enqueue_eventless).checks(req::info_freed_pointer)) {
  CommandFixture fixture;
  for (auto [command, with_event] : subcases(svm_commands({RunKernel}), yes_no("event"))) {
    check_held(req::enqueue_eventless, fixture, command, session().second_queue(), Hold::EarlierCommand, with_event);
  }
  for (auto [command, where] : subcases(svm_commands({RunKernel}), spread(side_queues()))) {
    check_held(req::enqueue_eventless, fixture, command, where.value, Hold::WaitList, false);
  }
}

USVM_TEST(enqueue_eventless_chain, "A chain of commands without events runs in order, as a SYCL queue would submit it",
          each_type(can::SingleAddressSpace& can::DeviceRead& can::DeviceWrite).checks(req::enqueue_eventless)) {
  constexpr RequirementId id = req::enqueue_eventless;
  Region memory(type(), 4 * kPage);
  Region host(host_memory(), 2 * kPage);
  const CopyKernel kernel;
  auto prefetch = [&](cl_mem_migration_flags flags) {
    const void* start = memory.begin();
    if (type().has(feature::migratable))
      REQUIRE_OK(id, clEnqueueSVMMigrateMem(queue(), 1, &start, nullptr, flags, 0, nullptr, nullptr));
  };
  for (bool is_held : subcases(yes_no("held"))) {
    host.scramble();
    const Bytes pattern = random_bytes(4);
    Data moved = host.expected(0, kPage);
    SETUP(kernel.set_all(memory.begin(), memory.begin()));
    SETUP(kernel.set_range(0, kPage, kPage));
    UserEvent blocker;
    if (is_held) hold_queue(queue(), blocker);
    REQUIRE_OK(id, svm_copy({}, memory.begin(), host.begin(), kPage));
    if (is_fillable(type())) {
      REQUIRE_OK(id, clEnqueueSVMMemFill(queue(), memory.at(64), pattern.data(), 4, 256, 0, nullptr, nullptr));
      moved.overwrite(64, repeated(pattern, 256));
    }
    prefetch(0);
    REQUIRE_OK(id, kernel.enqueue());
    prefetch(CL_MIGRATE_MEM_OBJECT_HOST);
    REQUIRE_OK(id, svm_copy({}, memory.at(2 * kPage), memory.at(kPage), kPage));
    REQUIRE_OK(id, svm_copy({}, host.at(kPage), memory.at(2 * kPage), kPage));
    SETUP(blocker.complete());
    for (size_t step = 0; step < 3; ++step) memory.should_hold(step * kPage, moved);
    host.should_hold(kPage, moved);
    expect_contents(id, host);
    expect_contents(id, memory);
  }
}

USVM_TEST(enqueue_command_type, "Each command's event names that command",
          each_type(req::enqueue_command_type).checks(req::enqueue_migrate_command_type)) {
  for (size_t size : subcases(axis<size_t>("size", {8, 128 * KiB}))) {
    CommandFixture fixture(svm_copy, size);
    for (Command command : subcases(svm_commands({CopyOnHost}))) {
      if (event_type_of(command) != CL_COMMAND_SVM_MIGRATE_MEM) {
        check_event_type(req::enqueue_command_type, fixture, command);
      } else if (applies(req::enqueue_migrate_command_type)) {
        check_event_type(req::enqueue_migrate_command_type, fixture, command);
      }
    }
    for (auto [command, blocking] : subcases(blocking_commands(), axis<bool>("blocking", {true}))) {
      check_event_type(req::enqueue_command_type, fixture, command, blocking);
    }
  }
}

USVM_TEST(enqueue_profiling, "Each command can be profiled", each_type(req::enqueue_profiling)) {
  constexpr RequirementId id = req::enqueue_profiling;
  constexpr cl_ulong kUnwritten = 0x5EED5EED5EED5EED;
  CommandFixture fixture;
  for (Command command : subcases(with_empty_forms())) {
    fixture.choose(command);
    cl::Event done;
    // Whether the command itself is accepted is another requirement's business.
    if (UNDER(id, fixture.enqueue({.queue = session().second_queue(), .event = &done()})) != CL_SUCCESS) continue;
    SETUP(clWaitForEvents(1, &done()));
    const bool may_lack = event_type_of(command) == CL_COMMAND_SVM_FREE && !device().has(feature::opencl_30);
    Term start = 0;
    for (cl_profiling_info name : {CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_SUBMIT, CL_PROFILING_COMMAND_START,
                                   CL_PROFILING_COMMAND_END}) {
      cl_ulong time = kUnwritten;
      const cl_int error = UNDER(id, clGetEventProfilingInfo(done(), name, sizeof time, &time, nullptr));
      if (expect_code(id, {CL_SUCCESS, may_lack ? CL_PROFILING_INFO_NOT_AVAILABLE : CL_SUCCESS}, error) &&
          error == CL_SUCCESS) {
        expect(id, written(time) != kUnwritten, "no time was written");
        if (name == CL_PROFILING_COMMAND_START) start = written(time);
        if (name == CL_PROFILING_COMMAND_END)
          expect(id, start <= written(time), "it starts at {} and ends at {}", start.value, time);
      }
    }
  }
}

USVM_TEST(enqueue_implicit_flush, "A blocking command submits those before it",
          each_type(req::enqueue_implicit_flush)) {
  const Allocation host(host_memory(), 128);
  CommandFixture fixture;
  for (auto [command, where] : subcases(blocking_commands(), side_queues())) {
    fixture.choose(command);
    cl::Event earlier;
    SETUP(svm_copy({.queue = where.value, .event = &earlier()}, host.at(64), host.begin(), 64));
    REQUIRE_OK(req::enqueue_implicit_flush, fixture.enqueue({.queue = where.value, .blocking = true}));
    // Polling does not flush, as waiting would. A flush only submits, but in order the later command has completed.
    const cl_int wanted = where.value == session().second_queue() ? CL_COMPLETE : CL_SUBMITTED;
    note::poll_until(earlier(), wanted);
    UNDER(req::enqueue_implicit_flush, wait_until([&] { return status_of(earlier()) <= wanted; }));
    record_holds(req::enqueue_implicit_flush);
  }
}

USVM_TEST(enqueue_failed_dependency, "A blocking command reports a wait-list event that failed",
          each_type(req::enqueue_failed_dependency)) {
  // Each round costs a context, so one direction stands for all copies.
  const Axis<Command> copies = commands({CopyIn, CopyOut});
  Axis<Command> tried =
      copies.values.empty() ? commands({Map}) : commands({copies.values[rng().below(copies.values.size())], Map});
  if (settings().thorough) tried = blocking_commands();
  for (auto [command, fails_later, with_event] : subcases(tried, yes_no("fails-later"), spread(yes_no("event")))) {
    check_failed_dependency(req::enqueue_failed_dependency, svm_copy, command, fails_later, with_event);
  }
}

}  // namespace
}  // namespace usvm
