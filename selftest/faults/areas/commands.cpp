// Faults in what all SVM commands share: wait lists, events and blocking.
#include "selftest/faults/vocabulary.hpp"

namespace usvm::faults {
namespace {

Condition profiling_of(cl_command_type type) { return on(ProfilingInfo) && LOCAL_IF(type_of(c.subject) == type); }

const Condition null_event_listed =
    IF(c.wait_list != nullptr && std::count(c.wait_list, c.wait_list + c.wait_count, nullptr) > 0);

void give_event_on_failure(Call& call) {
  call.run();
  if (!call.succeeded() && call.queue != nullptr) next.clEnqueueMarkerWithWaitList(call.queue, 0, nullptr, call.event);
}

const Faults command_faults = {
    {"enqueue.null-queue/unmap-wrong-error", kAnywhere, on(Unmap) && IF(c.queue == nullptr),
     misreport(CL_INVALID_VALUE)},
    {"enqueue.null-queue/migration-crashes", kAnywhere, on(Migrate) && IF(c.queue == nullptr), crash()},
    {"enqueue.wait-list-shape/fill-accepts-zero-count", kAnywhere,
     on(Fill) && IF(c.wait_list != nullptr && c.wait_count == 0), drop_waits()},
    {"enqueue.wait-list-shape/free-accepts-null-list", kAnywhere,
     on(EnqueueFree) && IF(c.wait_list == nullptr && c.wait_count != 0), accept()},
    {"enqueue.wait-list-entry/map-wrong-error", kAnywhere, on(Map) && null_event_listed, misreport(CL_INVALID_EVENT)},
    {"enqueue.wait-list-entry/only-the-first-checked", kAnywhere,
     on(kSvmCommands) && null_event_listed&& IF(c.wait_list[0] != nullptr), accept()},
    {"enqueue.wait-list-context/migration-accepts", kAnywhere, on(Migrate) && waits_across_contexts, drop_waits()},
    {"enqueue.waits/copy-to-device-type-does-not", kAnywhere, moving(Copy) && held_back && !blocking && of(Device),
     jump_the_queue()},
    {"enqueue.waits/fill-does-not", kAnywhere, moving(Fill) && held_back, jump_the_queue()},
    {"enqueue.waits/slow-migration-does-not", kAnywhere, on(Migrate) && held_back, drop_waits_but_slowly()},
    {"enqueue.waits/free-does-not", kAnywhere, on(EnqueueFree) && held_back, jump_the_queue()},
    {"enqueue.waits/unmap-completes-early", kAnywhere, on(Unmap) && held_back, drop_waits()},
    {"enqueue.waits/map-of-fine-memory-completes-early", kAnywhere, on(Map) && held_back&& of(kAnyFine), drop_waits()},
    {"enqueue.waits/migration-completes-early", kAnywhere, on(Migrate) && held_back, drop_waits()},
    {"enqueue.waits/only-for-the-first-event", kAnywhere, on(kSvmCommands) && IF(c.wait_count > 1), keep_waits(1)},
    {"enqueue.waits/for-at-most-8-events", kAnywhere, on(kSvmCommands) && IF(c.wait_count > 8), keep_waits(8)},
    {"enqueue.waits/not-on-out-of-order-queues", kAnywhere, on(Copy | Fill) && held_back&& out_of_order, drop_waits()},
    {"enqueue.waits/not-for-another-queue", kStrict, on(Copy | Fill) && waits_across_queues, drop_waits()},
    {"enqueue.eventless/fill-jumps-the-queue", kStrict, moving(Fill) && !with_event && busy_queue, jump_the_queue()},
    {"enqueue.eventless/copy-ignores-its-wait-list", kAnywhere, on(Copy) && !with_event && held_back, drop_waits()},
    {"enqueue.eventless/launch-ignores-its-wait-list", kAnywhere, on(Launch) && !with_event && held_back, drop_waits()},
    {"enqueue.eventless/svm-to-svm-copy-dropped", kAnywhere,
     moving(Copy) && !with_event && !blocking && of(Shared) && from(kSvm), ignore()},
    {"enqueue.eventless/fill-with-event-is-short", kAnywhere, moving(Fill) && with_event, BEFORE(c.size -= c.width)},
    {"enqueue.failed-dependency/map-succeeds", kStrict, on(Map) && blocking&& doomed, drop_waits()},
    {"enqueue.failed-dependency/copy-gives-the-events-status", kStrict, on(Copy) && blocking&& doomed, misreport(-1)},
    {"enqueue.failed-dependency/copy-hangs", kStrict, on(Copy) && blocking&& doomed&& using_memory(of(Device)), hang()},
    {"enqueue.failed-dependency/late-failure-unreported", kStrict, on(Copy) && blocking&& held_back, accept()},
    {"enqueue.no-event-on-error/fill-gives-one", kAnywhere, on(Fill) && with_event, INSTEAD(give_event_on_failure(c))},
    {"enqueue.no-event-on-error/overlapping-copy-gives-one", kAnywhere, on(Copy) && with_event&& overlapping,
     INSTEAD(give_event_on_failure(c))},
    {"enqueue.command-type/device-fill-is-a-buffer-fill", kAnywhere, on(Fill) && with_event&& of(Device),
     report_type(CL_COMMAND_FILL_BUFFER)},
    {"enqueue.command-type/copy-to-host-is-a-read", kAnywhere, on(Copy) && with_event&& of(Plain) && from(kSvm),
     report_type(CL_COMMAND_READ_BUFFER)},
    {"enqueue.command-type/fine-unmap-is-a-marker", kAnywhere, on(Unmap) && with_event&& of(kAnyFine),
     report_type(CL_COMMAND_MARKER)},
    {"enqueue.command-type/blocking-map-is-a-buffer-map", kAnywhere, on(Map) && with_event&& blocking,
     report_type(CL_COMMAND_MAP_BUFFER)},
    {"enqueue.command-type/free-with-callback-is-a-native-kernel", kAnywhere,
     on(EnqueueFree) && with_event&& IF(c.callback != nullptr), report_type(CL_COMMAND_NATIVE_KERNEL)},
    {"enqueue.migrate-command-type/to-host-is-a-buffer-migration", kAnywhere,
     on(Migrate) && with_event&& flagged(CL_MIGRATE_MEM_OBJECT_HOST), report_type(CL_COMMAND_MIGRATE_MEM_OBJECTS)},
    {"enqueue.profiling/none-for-unmap", kAnywhere, profiling_of(CL_COMMAND_SVM_UNMAP),
     refuse(CL_PROFILING_INFO_NOT_AVAILABLE)},
    {"enqueue.profiling/fill-ends-at-zero", kAnywhere,
     profiling_of(CL_COMMAND_SVM_MEMFILL) && IF(c.name == CL_PROFILING_COMMAND_END), AFTER(c.answer<cl_ulong>() = 0)},
    {"enqueue.implicit-flush/map-waits-without-flushing", kStrict, on(Map) && blocking&& busy_queue, hang()},
    {"enqueue.implicit-flush/copy-bypasses-the-queue", kStrict,
     moving(Copy) && blocking&& busy_queue&& IF(c.wait_count == 0), jump_the_queue()},
};

const Faults no_svm_faults = {
    {"nosvm.memory/allocates", kNoSvm, on(CoreAlloc) && without_svm,
     INSTEAD(alignas(128) static Byte block[64 * KiB]; c.result = block)},
    {"nosvm.commands/copy-accepted", kNoSvm, on(Copy) && without_svm, ignore()},
    {"nosvm.commands/unmap-wrong-error", kNoSvm, on(Unmap) && without_svm, misreport(CL_INVALID_VALUE)},
    {"nosvm.kernel/pointer-list-accepted", kNoSvm, on(ExecInfo, CL_KERNEL_EXEC_INFO_SVM_PTRS) && without_svm, ignore()},
    {"nosvm.launch/accepted", kNoSvm, on(Launch) && without_svm, accept()},
    {"nosvm.indirect/accepted", kNoSvm, on(ExecInfo, CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR) && without_svm,
     ignore()},
};

}  // namespace
}  // namespace usvm::faults
