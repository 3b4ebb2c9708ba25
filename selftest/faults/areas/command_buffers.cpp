// Faults in the SVM commands of cl_khr_command_buffer.
#include "selftest/faults/vocabulary.hpp"

namespace usvm::faults {
namespace {

constexpr std::uint64_t kRecording = RecordCopy | RecordFill;
constexpr cl_int kInvalidSyncPoints = -1139;  // CL_INVALID_SYNC_POINT_WAIT_LIST_KHR

// The start of cl_mutable_dispatch_config_khr from version 0.9.2 on.
struct Update {
  void* command;
  cl_uint argument_count, pointer_count, exec_info_count, dimensions;
  const void *arguments, *pointers, *exec_infos, *offset, *global, *local;
};

Update first_update(const Call& call) { return *static_cast<const Update*>(call.pointers[0]); }

Effect changing_update(void (*change)(Update&)) {
  return LOCAL_BEFORE(Update update = first_update(c); change(update); void* first = &update; c.pointers = &first);
}

Effect hide_error(cl_int error) { return LOCAL_INSTEAD(c.run(); if (c.status == error) c.status = CL_SUCCESS); }

// The newest recorded launch, which one fault repeats with the kernel as it is by then.
struct Recorded {
  void* command_buffer;
  cl_kernel kernel;
  size_t size;
} newest_recorded;

void launch_again(const Call& call) {
  const auto queue = true_info<cl_command_queue>(next.clGetEventInfo, *call.event, CL_EVENT_COMMAND_QUEUE);
  next.clEnqueueNDRangeKernel(queue, newest_recorded.kernel, 1, nullptr, &newest_recorded.size, nullptr, 1, call.event,
                              nullptr);
  next.clFinish(queue);
}

void run_then_launch_again(Call& call) {
  cl_event own = nullptr;
  if (call.event == nullptr) call.event = &own;
  call.run();
  if (call.succeeded()) launch_again(call);
}

const Condition updating = on(UpdateRecorded) && IF(c.count == 1 && c.pointers != nullptr);
const Condition same_buffer = IF(c.command_buffer == newest_recorded.command_buffer);

const Faults command_buffer_faults = {
    {"cmdbuf.memcpy/source-read-when-recorded", kNewerPocl, moving(RecordCopy),
     BEFORE(c.source = (new std::vector<Byte>(c.source, c.source + c.size))->data())},
    {"cmdbuf.memcpy/also-runs-when-recorded", kNewerPocl, moving(RecordCopy),
     AFTER(std::memcpy(c.pointer, c.source, c.size))},
    {"cmdbuf.memcpy/odd-tail-lost", kNewerPocl, moving(RecordCopy) && size_above(4) && IF(c.size % 4 != 0),
     BEFORE(c.size -= c.size % 4)},
    {"cmdbuf.fill/wide-patterns-use-8-bytes", kNewerPocl, moving(RecordFill) && IF(c.width > 8), BEFORE(c.width = 8)},
    {"cmdbuf.fill/offset-dropped", kNewerPocl, moving(RecordFill) && interior, BEFORE(c.pointer = c.target->base)},
    {"cmdbuf.system-memory/copy-refused", kIntel, moving(RecordCopy) && (of(Plain) || from(Plain)),
     refuse(CL_INVALID_VALUE)},
    {"cmdbuf.order/no-sync-point-from-fills", kNewerPocl, on(RecordFill) && IF(c.sync_point != nullptr),
     BEFORE(c.sync_point = nullptr)},
    {"cmdbuf.order/copy-that-waits-is-dropped", kNewerPocl, moving(RecordCopy) && IF(c.sync_count != 0),
     BEFORE(c.size = 1)},
    {"cmdbuf.kernel-state/follows-the-kernel-object", kNewerPocl, on(RunRecorded) && same_buffer,
     INSTEAD(run_then_launch_again(c)),
     with(on(RecordLaunch),
          AFTER(next.clRetainKernel(c.kernel); newest_recorded = {c.command_buffer, c.kernel, c.global_size[0]}))},
    {"cmdbuf.memcpy-errors/overlap-accepted", kNewerPocl, on(RecordCopy) && overlapping, ignore()},
    {"cmdbuf.fill-errors/partial-pattern-accepted", kNewerPocl,
     on(RecordFill) && IF(c.width != 0 && c.size % c.width != 0), ignore()},
    {"cmdbuf.null-buffer/fill-wrong-error", kNewerPocl, on(RecordFill) && IF(c.command_buffer == nullptr),
     misreport(CL_INVALID_VALUE)},
    {"cmdbuf.finalized/copy-accepted", kNewerPocl, on(RecordCopy), hide_error(CL_INVALID_OPERATION)},
    {"cmdbuf.queue/not-looked-at", kNewerPocl, on(RecordFill) && IF(c.queue != nullptr),
     hide_error(CL_INVALID_COMMAND_QUEUE)},
    {"cmdbuf.queue-context/accepted", kNewerPocl, on(kRecording) && IF(c.queue != nullptr), accept()},
    {"cmdbuf.sync-list/zero-count-accepted", kNewerPocl,
     on(kRecording) && IF(c.sync_count == 0 && c.sync_list != nullptr), hide_error(kInvalidSyncPoints)},
    {"cmdbuf.bad-property/wrong-error", kIntel, on(kRecording) && IF(c.properties != nullptr),
     misreport(CL_INVALID_PROPERTY)},
    {"cmdbuf.mutable-handle/accepted", kIntel, on(RecordCopy) && IF(c.mutable_handle != nullptr),
     BEFORE(c.mutable_handle = nullptr)},
    {"cmdbuf.update/pointers-ignored", kIntel, updating&& IF(first_update(c).pointer_count != 0),
     changing_update([](Update& update) { update.pointer_count = 0, update.pointers = nullptr; })},
    {"cmdbuf.update-not-enabled/accepted", kIntel, updating, hide_error(CL_INVALID_OPERATION)},
    {"cmdbuf.update-list-shape/zero-count-accepted", kIntel, updating&& IF(first_update(c).pointer_count == 0),
     changing_update([](Update& update) { update.pointers = nullptr; })},
};

}  // namespace
}  // namespace usvm::faults
