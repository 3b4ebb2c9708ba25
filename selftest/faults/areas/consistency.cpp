// Faults in what the capabilities promise, in memory consistency, and with threads.
#include "selftest/faults/vocabulary.hpp"

namespace usvm::faults {
namespace {

Condition launch_on(unsigned kinds) { return on(Launch) && using_memory(of(kinds)); }

const Rule* const until_a_command = with(on(kSvmCommands | Launch), write_back());
const Rule* const unless_a_command_wrote = with(on(Copy | Fill | Unmap), invalidate());
const Condition idle = !busy_queue && IF(c.wait_count == 0);
const Condition after_a_launch = IF(c.target->launches > 0);

Condition staging(unsigned kinds) {
  return on(Launch) && idle && using_memory(via(ByPointer) && of(kinds) && LOCAL_IF(c.target->access == 0));
}

// The kernel sees a copy at another address, which is written back afterwards.
const Effect at_another_address = work_on_copy(1);

const Faults capability_faults = {
    {"cap.same-address/host-type-is-staged", kAnywhere, staging(Host), at_another_address},
    {"cap.system-memory/large-addresses-refused", kAnywhere,
     on(SetPointer) && of(Plain) && IF(c.address() > 0x7ff0'0000'0000), refuse(CL_INVALID_ARG_VALUE)},
    {"cap.system-memory/launch-dropped", kAnywhere,
     on(Launch) && IF(std::ranges::any_of(c.state->arguments,
                                          [](const Argument& one) {
                                            return one.is_pointer && one.now.pointer != nullptr &&
                                                   one.now.allocation->kind == Plain;
                                          })),
     ignore()},
    {"cap.context-access/second-device-cannot-reach", kTwoDevices, launch_on(Shared) && second_device, unreachable()},
    {"cap.context-access/second-devices-writes-not-passed-on", kTwoDevices, launch_on(Coarse) && second_device,
     hold_writes(), with(on(kSvmCommands | Launch) && second_device, write_back())},
    {"cap.host-read/shared-needs-a-command", kAnywhere, launch_on(Shared), hold_writes(), until_a_command},
    {"cap.host-read/stale-after-the-first-launch", kAnywhere, on(Launch) && using_memory(of(Host) && after_a_launch),
     hold_writes(), until_a_command},
    {"cap.host-read/fills-not-seen", kAnywhere, moving(Fill) && using_memory(of(Shared)), hold_writes(),
     until_a_command},
    {"cap.host-write/lost-between-launches", kAnywhere, launch_on(Shared), read_cached(), unless_a_command_wrote},
    {"cap.host-write/lost-from-the-third-launch", kAnywhere, on(Launch) && using_memory(of(Host) && after_a_launch),
     read_cached(), unless_a_command_wrote},
    {"cap.host-write/lost-between-copies", kAnywhere,
     moving(Copy) && using_memory(of(Host) && IF(c.use->position == 1)), read_cached(),
     with(on(Launch | Fill) || (on(Copy) && of(Host)), invalidate())},
    {"cap.host-map/writes-lost", kAnywhere, on(Map) && of(Coarse) && IF(c.flags != CL_MAP_READ), lose_mapped(),
     with(on(Unmap), undo_mapped())},
    {"cap.host-map/refused-for-fine-type", kAnywhere, on(Map) && of(Fine), refuse(CL_INVALID_VALUE)},
    {"cap.device-read/copies-not-seen-after-a-launch", kAnywhere, launch_on(Device), read_cached(),
     with(on(Fill), invalidate())},
    {"cap.device-read/large-allocations-unreachable", kAnywhere,
     on(Launch) && using_memory(of(Host) && IF(c.target->size > 4 * MiB)), unreachable()},
    {"cap.device-write/lost-on-host-type", kAnywhere, launch_on(Host), lose_writes()},
    {"cap.device-write/lost-past-2-MiB", kAnywhere,
     on(Launch) && using_memory(of(Device) && IF(c.target->size > 2 * MiB)), lose_writes(2 * MiB)},
    {"cap.device-write/last-partial-word-lost", kAnywhere, on(Launch) && using_memory(IF(c.target->size % 4 != 0)),
     INSTEAD(lose_writes(c.picked[0].allocation->size / 4 * 4)(c))},
    {"cap.concurrent/cache-lines-written-back", kAnywhere, staging(Shared), work_on_copy(64)},
    {"cap.concurrent/pages-written-back", kAnywhere, staging(Host), work_on_copy(4 * KiB)},
    {"cap.concurrent-atomic/device-works-on-a-copy", kAnywhere, staging(Shared), work_on_copy(4)},
};

const Condition waits_on_nothing = IF(c.wait_count == 0);
const Rule* const until_a_wait = with(on(kSvmCommands | Launch | Wait | Finish), write_back());

void call_back_at_once(const Call& call) {
  reinterpret_cast<EventCallback>(call.callback)(call.subject, CL_COMPLETE, call.user_data);
}

const Faults sync_faults = {
    {"sync.shared-pointers/only-arguments-are-resident", kAnywhere,
     on(Launch) && using_memory(via(ByList) && of(CoreCoarse)), unreachable()},
    {"sync.shared-pointers/kernel-sees-other-addresses", kAnywhere, staging(CoreFine), at_another_address},
    {"sync.host-to-command/kernel-reads-at-the-enqueue", kAnywhere, launch_on(CoreFine) && held_back,
     read_at_enqueue()},
    {"sync.host-to-command/copy-reads-at-the-enqueue", kAnywhere,
     moving(Copy) && held_back&& using_memory(of(CoreFine) && IF(c.use->position == 1)), read_at_enqueue()},
    {"sync.host-to-command/lost-between-launches", kAnywhere, launch_on(CoreFine), read_cached(),
     unless_a_command_wrote},
    {"sync.command-to-command/kernel-misses-a-fill", kAnywhere, moving(Fill) && using_memory(of(Device)), hold_writes(),
     with(on(kSvmCommands), write_back())},
    {"sync.command-to-command/copy-misses-a-kernel", kAnywhere, launch_on(CoreCoarse), hold_writes(),
     with(on(Launch | Map | Fill), write_back())},
    {"sync.command-to-command/other-queues-miss-a-kernel", kAnywhere, launch_on(Device | CoreCoarse), hold_writes(),
     with(on(kSvmCommands | Launch) && using_memory(IF(c.target->last_queue == c.queue)), write_back())},
    {"sync.command-to-command/launch-ignores-other-queues", kStrict, on(Launch) && waits_across_queues, drop_waits()},
    {"sync.command-to-command/barrier-does-not-order", kStrict, on(Barrier) && out_of_order,
     INSTEAD(Sequence(c).marker())},
    {"sync.command-to-command/marker-does-not-wait", kStrict, on(Marker) && with_event&& waits_on_nothing,
     INSTEAD(*c.event = next.clCreateUserEvent(c.context, nullptr); next.clSetUserEventStatus(*c.event, CL_COMPLETE))},
    {"sync.command-to-command/copy-overtakes-a-kernel", kStrict,
     moving(Copy) && !blocking && busy_queue && from(Shared) && IF(c.origin->launches > 0), jump_the_queue()},
    {"sync.command-to-host/event-wait-does-not-flush", kAnywhere, launch_on(CoreFine) && with_event, hold_writes(),
     with(on(kSvmCommands | Launch | Finish), write_back())},
    {"sync.command-to-host/finish-does-not-flush", kAnywhere, launch_on(CoreFine), hold_writes(),
     with(on(kSvmCommands | Launch | Wait), write_back())},
    {"sync.command-to-host/blocking-command-does-not-flush", kAnywhere, launch_on(CoreFine), hold_writes(),
     until_a_wait},
    {"sync.callback/runs-before-the-command", kStrict, on(SetCallback, CL_COMPLETE) && IF(c.callback != nullptr),
     INSTEAD(call_back_at_once(c))},
    {"sync.callback/runs-before-the-flush", kAnywhere, launch_on(CoreFine) && with_event, hold_writes(), until_a_wait},
    {"sync.byte-granularity/words-written-back", kAnywhere, staging(CoreFine), work_on_copy(4)},
    {"sync.atomics/device-works-on-a-copy", kAnywhere,
     staging(CoreFine) && IF(has_any(c.picked[0].allocation->core_flags, CL_MEM_SVM_ATOMICS)), work_on_copy(4)},
    {"sync.kernels-one-device/second-queues-writes-lost", kAnywhere,
     on(Launch) && using_memory(of(CoreCoarse) && after_a_launch &&
                                IF(c.target->last_queue != c.queue && is_busy(c.target->last_queue))),
     lose_writes()},
};

const Condition made_by_another_thread = of(kSvm) && IF(c.target->thread != std::this_thread::get_id());

const Faults thread_faults = {
    {"thread.safe/allocation-table-unlocked", kAnywhere, on(Alloc | CoreAlloc) && contended, crash()},
    {"thread.safe/query-misses-during-a-change", kAnywhere,
     on(PointerInfo | Free | Alloc) && contended&& on(PointerInfo), BEFORE(c.pointer = nullptr)},
    {"thread.safe/fill-patterns-share-a-buffer", kAnywhere, moving(Fill) && contended,
     BEFORE(static const Byte other[128] = {}; c.source = other)},
    {"thread.safe/arguments-share-a-lock-badly", kAnywhere, on(SetPointer) && contended, refuse(CL_OUT_OF_RESOURCES)},
    {"thread.safe/one-table-for-each-thread", kAnywhere, on(Free | PointerInfo) && made_by_another_thread,
     refuse(CL_INVALID_VALUE)},
};

}  // namespace
}  // namespace usvm::faults
