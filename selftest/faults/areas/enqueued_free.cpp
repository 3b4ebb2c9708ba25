// Faults in clEnqueueSVMFree.
#include "selftest/faults/vocabulary.hpp"

namespace usvm::faults {
namespace {

const Condition has_list = IF(c.count != 0 && c.pointers != nullptr);
const Condition freeing = on(EnqueueFree) && has_list && IF(c.callback == nullptr);
const Condition calling_back = on(EnqueueFree) && has_list && IF(c.callback != nullptr);
const Condition has_null_entry = IF(std::count(c.pointers, c.pointers + c.count, nullptr) > 0);

// What the application's callback is about to be given.
struct Handover {
  cl_context context;
  cl_command_queue queue;
  cl_uint count;
  void** pointers;
  void* user_data;
  void** callers_array;
  FreeCallback callback;
};

// Puts `tamper` between the command and the application's callback. Without one, the pointers are then freed.
Effect tampering(void (*tamper)(Handover&)) {
  using Kept = std::pair<Handover, void (*)(Handover&)>;
  const FreeCallback go_between = [](cl_command_queue, cl_uint, void** pointers, void* data) {
    auto [handover, change] = *std::unique_ptr<Kept>(static_cast<Kept*>(data));
    handover.pointers = pointers;
    change(handover);
    if (handover.callback != nullptr)
      return handover.callback(handover.queue, handover.count, handover.pointers, handover.user_data);
    for (void* pointer : std::span(handover.pointers, handover.count)) free_as_driver(handover.context, pointer);
  };
  return LOCAL_BEFORE(c.user_data = new Kept({c.context, c.queue, c.count, nullptr, c.user_data, c.pointers,
                                              reinterpret_cast<FreeCallback>(c.callback)},
                                             tamper);
                      c.callback = reinterpret_cast<void (*)()>(go_between));
}

void free_without_picked(Call& call) {
  std::vector<void*> list(call.pointers, call.pointers + call.count);
  for (const Use& use : call.picked) list[use.position] = nullptr;
  call.pointers = list.data();
  call.run();
}

// Leaves out what is no allocation, or the application's overwritten array would end the run in the model.
void reread_array(Handover& handover) {
  for (cl_uint index = 0; index < handover.count; ++index) {
    if (handover.callers_array[index] != handover.pointers[index]) handover.pointers[index] = nullptr;
  }
}

const Faults enqueued_free_faults = {
    {"enqfree.default/only-the-first", kAnywhere, freeing&& IF(c.count > 1), BEFORE(c.count = 1)},
    {"enqfree.default/at-most-16", kAnywhere, freeing&& IF(c.count > 16), BEFORE(c.count = 16)},
    {"enqfree.default/long-list-refused", kAnywhere, freeing&& IF(c.count > 16), refuse(CL_INVALID_VALUE)},
    {"enqfree.default/leaks-host-type", kAnywhere, freeing&& using_memory(of(Host)), INSTEAD(free_without_picked(c))},
    {"enqfree.default/leaks-unlike-the-first", kAnywhere,
     freeing&& using_memory(IF(c.target->kind != c.uses[0].allocation->kind)), INSTEAD(free_without_picked(c))},
    {"enqfree.default/leaks-without-an-event", kAnywhere, freeing && !with_event, ignore()},
    {"enqfree.callback/null-queue", kAnywhere, calling_back, tampering([](Handover& given) { given.queue = nullptr; })},
    {"enqfree.callback/pointers-reversed", kAnywhere, calling_back&& IF(c.count > 1),
     tampering([](Handover& given) { std::reverse(given.pointers, given.pointers + given.count); })},
    {"enqfree.callback/skipped-without-user-data", kAnywhere, calling_back&& IF(c.user_data == nullptr), ignore()},
    {"enqfree.callback/called-twice", kAnywhere, calling_back,
     tampering([](Handover& given) { given.callback(given.queue, 0, given.pointers, given.user_data); })},
    {"enqfree.callback-owns/freed-first", kAnywhere, calling_back&& using_memory(of(Shared)),
     tampering([](Handover& given) { free_as_driver(given.context, given.pointers[0]); })},
    {"enqfree.list-copied/callback-gets-callers-array", kStrict, calling_back,
     tampering([](Handover& given) { given.pointers = given.callers_array; })},
    {"enqfree.list-copied/array-read-late", kStrict, freeing&& held_back, tampering(reread_array)},
    {"enqfree.system-pointer/refused", kAnywhere, calling_back&& IF(c.uses.size() < c.count) && !has_null_entry,
     refuse(CL_INVALID_VALUE)},
    {"enqfree.null-entry/refused", kAnywhere, freeing&& has_null_entry, refuse(CL_INVALID_VALUE)},
    {"enqfree.null-entry/ends-the-list", kAnywhere, freeing&& has_null_entry&& IF(c.pointers[0] != nullptr),
     BEFORE(c.count = std::find(c.pointers, c.pointers + c.count, nullptr) - c.pointers)},
    {"enqfree.empty/refused", kAnywhere, on(EnqueueFree) && IF(c.count == 0 && c.pointers == nullptr),
     refuse(CL_INVALID_VALUE)},
    {"enqfree.empty/is-a-marker", kAnywhere, on(EnqueueFree) && IF(c.count == 0), report_type(CL_COMMAND_MARKER)},
    {"enqfree.count-mismatch/zero-count-accepted", kAnywhere,
     on(EnqueueFree) && IF(c.count == 0 && c.pointers != nullptr), ignore()},
    {"enqfree.count-mismatch/null-array-accepted", kAnywhere,
     on(EnqueueFree) && IF(c.count != 0 && c.pointers == nullptr), ignore()},
};

}  // namespace
}  // namespace usvm::faults
