// Faults in kernel arguments, execution information and clones.
#include "selftest/faults/vocabulary.hpp"

namespace usvm::faults {
namespace {

const Argument& argument_of(const Call& call) { return call.state->arguments[call.index]; }

const Condition known_index = IF(c.index < c.state->arguments.size());
const Condition setting = on(SetPointer) && known_index;
const Condition was_pointer = IF(argument_of(c).is_pointer);
const Condition was_buffer = IF(!argument_of(c).is_pointer && argument_of(c).now.allocation != nullptr);
const Condition wild = !null_pointer && of(Plain);
const Condition has_local_memory =
    IF(true_info<cl_ulong>(
           [&](cl_kernel kernel, auto... rest) { return next.clGetKernelWorkGroupInfo(kernel, c.device, rest...); },
           c.kernel, CL_KERNEL_LOCAL_MEM_SIZE) != 0);

// A parameter's address space is known only to programs built for that, so the source is searched instead.
bool may_take_constant(const Call& call) {
  const auto program = true_info<cl_program>(next.clGetKernelInfo, call.kernel, CL_KERNEL_PROGRAM);
  const std::vector<char> name = true_list<char>(next.clGetKernelInfo, call.kernel, CL_KERNEL_FUNCTION_NAME);
  const std::vector<char> text = true_list<char>(next.clGetProgramInfo, program, CL_PROGRAM_SOURCE);
  const std::string_view source(text.data(), text.size());
  const size_t start = name.empty() ? source.npos : source.find(std::string(" ") + name.data() + "(");
  return start != source.npos && source.find("constant ", start) < source.find('{', start);
}

// Sets each SVM argument of `kernel`, which has the call's arguments, to what `choose` makes of it.
void reset_pointers(const Call& call, cl_kernel kernel, const Byte* (*choose)(const Argument&)) {
  for (const Argument& argument : call.state->arguments) {
    if (argument.is_pointer) next.clSetKernelArgSVMPointer(kernel, argument.now.position, choose(argument));
  }
}
const Byte* its_base(const Argument& one) { return one.now.pointer - one.now.allocation->offset_of(one.now.pointer); }
const Byte* its_earlier(const Argument& one) {
  return allocation_at(one.earlier)->kind != Plain ? one.earlier : one.now.pointer;
}
cl_kernel clone_of(const Call& call) { return reinterpret_cast<cl_kernel>(call.result); }

const Faults argument_faults = {
    {"arg.pointer/offset-dropped-on-shared-type", kAnywhere, setting&& interior&& of(Shared),
     BEFORE(c.pointer = c.target->base)},
    {"arg.pointer/offset-cut-to-16-bits", kAnywhere, setting&& IF(c.offset() >= 64 * KiB),
     BEFORE(c.pointer = c.target->base + c.offset() % (64 * KiB))},
    {"arg.pointer/rounded-down-to-words", kAnywhere, setting&& of(kSvm) && IF(c.address() % 4 != 0),
     BEFORE(c.pointer -= c.address() % 4)},
    {"arg.persists/same-allocation-not-updated", kAnywhere,
     setting&& of(kSvm) && was_pointer&& IF(argument_of(c).now.allocation == c.target), ignore()},
    {"arg.null-launch/null-outlasts-the-next-pointer", kAnywhere,
     setting&& of(kSvm) &&
         was_pointer&& IF(argument_of(c).now.pointer == nullptr && argument_of(c).earlier == c.pointer),
     ignore()},
    {"arg.persists/not-updated-before-a-launch", kAnywhere,
     setting&& of(kSvm) &&
         was_pointer&& IF(argument_of(c).now.allocation->kind != Plain && argument_of(c).now.allocation->launches == 0),
     ignore()},
    {"arg.pointer/constant-parameter-unreadable", kAnywhere,
     on(Launch) && using_memory(via(ByPointer) && of(Device)) && IF(may_take_constant(c)), unreachable()},
    {"arg.pointer/unreachable-at-a-reused-address", kRealHeap,
     on(Launch) && using_memory(via(ByPointer) && reused_address && IF(c.target->predecessor->launches > 0)),
     unreachable()},
    {"arg.persists/offset-lost-after-a-launch", kAnywhere, on(Launch) && using_memory(via(ByPointer) && interior),
     AFTER(reset_pointers(c, c.kernel, its_base))},
    {"arg.persists/not-resident-on-relaunch", kAnywhere,
     on(Launch) && IF(c.state->unchanged_launches > 0) && using_memory(via(ByPointer) && of(Device)), unreachable()},
    {"arg.persists/not-resident-on-the-third-launch", kAnywhere,
     on(Launch) && IF(c.state->unchanged_launches > 1) && using_memory(via(ByPointer)), unreachable()},
    {"arg.persists/not-resident-on-another-queue", kAnywhere,
     on(Launch) && IF(c.state->unchanged_launches > 0) &&
         using_memory(via(ByPointer) && IF(c.target->last_queue != c.queue)),
     unreachable()},
    {"arg.switch-kind/buffer-after-pointer-ignored", kAnywhere, on(SetValue) && known_index&& was_pointer, ignore()},
    {"arg.switch-kind/pointer-after-buffer-ignored", kAnywhere, setting&& was_buffer, ignore()},
    {"arg.constant-updated/cached-between-launches", kAnywhere,
     on(Launch) && using_memory(via(ByPointer) && of(Host | Shared)) && IF(may_take_constant(c)), read_cached(),
     with(on(Copy | Fill), invalidate())},
    {"arg.constant-updated/read-only-memory-cached", kAnywhere,
     on(Launch) && using_memory(IF(has_any(c.target->core_flags, CL_MEM_READ_ONLY))), read_cached(),
     with(on(Copy | Fill), invalidate())},
    {"arg.with-local-memory/writes-lost", kAnywhere, on(Launch) && using_memory(of(Host)) && has_local_memory,
     lose_writes()},
    {"arg.with-local-memory/third-dimension-loses-writes", kAnywhere,
     on(Launch) && IF(c.dimensions == 3) && using_memory(of(kSvm)), lose_writes()},
    {"arg.system-pointer/refused", kAnywhere, setting&& wild, refuse(CL_INVALID_ARG_VALUE)},
    {"arg.system-pointer/rounded-down-to-16", kAnywhere, setting&& wild&& IF(c.address() % 16 != 0),
     BEFORE(c.pointer -= c.address() % 16)},
    {"arg.any-value/null-refused", kAnywhere, setting&& null_pointer, refuse(CL_INVALID_ARG_VALUE)},
    {"arg.any-value/unknown-refused", kDiscrete, setting&& wild, refuse(CL_INVALID_ARG_VALUE)},
    {"arg.any-value/freed-refused", kAnywhere, setting&& wild&& IF(freed_allocation_at(c.pointer)->kind != Plain),
     refuse(CL_INVALID_ARG_VALUE)},
    {"arg.null-launch/keeps-the-earlier-pointer", kAnywhere, setting&& null_pointer&& was_pointer, ignore()},
    {"arg.null-launch/counts-as-unset", kAnywhere,
     setting&& null_pointer&& IF(argument_of(c).now.allocation == nullptr), ignore()},
    {"arg.system-launch-refused/accepted", kNoExtension, on(Launch), accept()},
    {"arg.null-kernel/wrong-error", kAnywhere, on(SetPointer) && IF(c.kernel == nullptr), misreport(CL_INVALID_VALUE)},
    {"arg.bad-index/one-past-accepted", kAnywhere,
     on(SetPointer) && IF(c.kernel != nullptr && c.index == c.state->arguments.size()), ignore()},
};

const Condition listing = on(ExecInfo, CL_KERNEL_EXEC_INFO_SVM_PTRS) && IF(c.kernel != nullptr);
const Condition flagging = on(ExecInfo, CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR) && IF(c.kernel != nullptr);
const Condition system_flag = on(ExecInfo, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM);

Condition longer_than(size_t entries) { return size_above(entries * sizeof(void*)); }
std::vector<const Byte*>& kept_list(const Call& call) { return call.state->kept.listed; }

bool lists(const Call& call, bool (*is_meant)(const Byte*)) {
  const auto* first = reinterpret_cast<const Byte* const*>(call.source);
  return first != nullptr && std::any_of(first, first + call.size / sizeof(void*), is_meant);
}
bool is_null(const Byte* pointer) { return pointer == nullptr; }
bool is_unknown(const Byte* pointer) { return pointer != nullptr && allocation_at(pointer)->kind == Plain; }
bool is_inside(const Byte* pointer) { return allocation_at(pointer)->offset_of(pointer) != 0; }

// Reads eight times as many entries as there are.
void read_size_as_count(const Call& call) {
  for (size_t offset = 0; offset < call.size * sizeof(void*); offset += sizeof(void*)) {
    [[maybe_unused]] const volatile Byte entry = call.source[offset];
  }
}

// The launch's allocations that it reaches only in that way.
Condition only_via(unsigned routes) {
  return via(routes) && LOCAL_IF(std::ranges::none_of(c.uses, [&](const Use& use) {
           return use.allocation == c.target && !has_any(routes, use.route);
         }));
}

const Faults exec_info_faults = {
    {"execinfo.pointer-list/only-the-first", kAnywhere, listing&& longer_than(1), FORGET(kept_list(c).resize(1))},
    {"execinfo.pointer-list/at-most-32", kAnywhere, listing&& longer_than(32), FORGET(kept_list(c).resize(32))},
    {"execinfo.pointer-list/at-most-256", kAnywhere, listing&& longer_than(256), FORGET(kept_list(c).resize(256))},
    {"execinfo.pointer-list/size-taken-for-count", kAnywhere, listing && !null_source, BEFORE(read_size_as_count(c))},
    {"execinfo.pointer-list/interior-entries-dropped", kAnywhere, listing&& IF(lists(c, is_inside)),
     FORGET(std::erase_if(kept_list(c), is_inside))},
    {"execinfo.pointer-list/only-the-first-entrys-type", kAnywhere,
     on(Launch) && using_memory(only_via(ByList) && IF(c.target->kind != c.uses[0].allocation->kind)), unreachable()},
    {"execinfo.pointer-list/host-type-writes-lost", kAnywhere, on(Launch) && using_memory(only_via(ByList) && of(Host)),
     lose_writes()},
    {"execinfo.pointer-list/writes-past-64-KiB-lost", kAnywhere,
     on(Launch) && using_memory(only_via(ByList) && IF(c.target->size > 64 * KiB)), lose_writes(64 * KiB)},
    {"execinfo.pointer-list/lasts-one-launch", kAnywhere, on(Launch) && using_memory(via(ByList)),
     FORGET(kept_list(c).clear())},
    {"execinfo.pointer-list/erased-by-setting-an-argument", kAnywhere,
     on(SetPointer | SetValue) && IF(!kept_list(c).empty()), FORGET(kept_list(c).clear())},
    {"execinfo.pointer-list/array-not-copied", kAnywhere,
     on(Launch) && using_memory(only_via(ByList)) &&
         IF(!std::ranges::equal(std::span(c.state->callers_list, c.state->told.listed.size()), c.state->told.listed)),
     unreachable()},
    {"execinfo.pointer-list/not-on-the-second-device", kTwoDevices,
     on(Launch) && second_device&& using_memory(only_via(ByList)), unreachable()},
    {"execinfo.program-scope-pointer/list-ignored-without-svm-arguments", kNewerPocl,
     on(Launch) && IF(std::ranges::none_of(c.uses, [](const Use& use) { return use.route == ByPointer; })) &&
         using_memory(only_via(ByList)),
     unreachable()},
    {"execinfo.list-replaced/second-list-ignored", kAnywhere, listing&& IF(c.state->lists > 0),
     FORGET(kept_list(c) = c.state->earlier_list)},
    {"execinfo.list-replaced/same-length-ignored", kAnywhere,
     listing&& IF(c.size == c.state->told.listed.size() * sizeof(void*)), FORGET(kept_list(c) = c.state->earlier_list)},
    {"execinfo.list-replaced/never-grows", kAnywhere,
     listing&& IF(!c.state->told.listed.empty() && c.size > c.state->told.listed.size() * sizeof(void*)),
     FORGET(kept_list(c).resize(c.state->earlier_list.size()))},
    {"execinfo.empty-list/refused", kAnywhere, listing&& zero_size, refuse(CL_INVALID_VALUE)},
    {"execinfo.ignored-entries/null-ends-the-list", kAnywhere, listing&& IF(lists(c, is_null)),
     FORGET(kept_list(c).erase(std::ranges::find(kept_list(c), nullptr), kept_list(c).end()))},
    {"execinfo.ignored-entries/unknown-refused", kAnywhere, listing&& IF(lists(c, is_unknown)),
     refuse(CL_INVALID_VALUE)},
    {"execinfo.indirect-on/not-for-shared-type", kAnywhere, on(Launch) && using_memory(only_via(ByFlag) && of(Shared)),
     unreachable()},
    {"execinfo.indirect-on/not-for-later-allocations", kAnywhere,
     on(Launch) &&
         using_memory(only_via(ByFlag) && !of(System) && IF(c.target->serial >= c.state->allocations_at_flag)),
     unreachable()},
    {"execinfo.indirect-on/writes-lost-on-device-type", kAnywhere,
     on(Launch) && using_memory(only_via(ByFlag) && of(Device)), lose_writes()},
    {"execinfo.indirect-on/erased-by-a-list", kAnywhere, listing&& IF(c.state->told.is_indirect),
     FORGET(c.state->kept.is_indirect = false)},
    {"execinfo.indirect-on/lasts-one-launch", kAnywhere, on(Launch) && IF(c.state->told.is_indirect),
     FORGET(c.state->kept.is_indirect = false)},
    {"execinfo.indirect-on/not-after-a-launch", kAnywhere, flagging&& turned_on&& IF(c.state->launches > 0),
     FORGET(c.state->kept.is_indirect = false)},
    {"execinfo.indirect-accepted/false-refused", kAnywhere,
     flagging && !turned_on && IF(c.size == sizeof(cl_bool) && c.source != nullptr), refuse(CL_INVALID_VALUE)},
    {"execinfo.indirect-accepted/refused-without-such-types", kCoarseOnly, flagging&& turned_on,
     refuse(CL_INVALID_OPERATION)},
    {"execinfo.indirect-accepted/erases-the-list", kDiscrete, flagging&& IF(!kept_list(c).empty()),
     FORGET(kept_list(c).clear())},
    {"execinfo.system-indirect/flag-refused", kAnywhere, system_flag&& turned_on, refuse(CL_INVALID_OPERATION)},
    {"execinfo.system-indirect/launch-dropped-with-the-flag", kAnywhere, on(Launch) && IF(c.state->has_system_flag),
     ignore()},
    {"execinfo.system-unsupported/accepted", kDiscrete, system_flag&& turned_on, ignore()},
    {"execinfo.null-kernel/crash", kAnywhere, on(ExecInfo) && IF(c.kernel == nullptr), crash()},
    {"execinfo.bad-name/accepted", kAnywhere,
     on(ExecInfo) && IF(c.kernel != nullptr) && !listing && !flagging && !system_flag, ignore()},
    {"execinfo.null-value/flag-accepted", kAnywhere, flagging&& null_source, ignore()},
    {"execinfo.null-value/list-accepted", kAnywhere, listing&& null_source && !zero_size, ignore()},
    {"execinfo.bad-size/list-rounded-down", kAnywhere, listing&& longer_than(1) && IF(c.size % sizeof(void*) != 0),
     BEFORE(c.size -= c.size % sizeof(void*))},
    {"execinfo.bad-size/one-byte-flag-accepted", kAnywhere, flagging && !null_source && IF(c.size < sizeof(cl_bool)),
     ignore()},
};

const Condition cloning = on(Clone) && IF(c.kernel != nullptr);

const Faults clone_faults = {
    {"clone.arguments/offsets-lost", kAnywhere, cloning, AFTER(reset_pointers(c, clone_of(c), its_base))},
    {"clone.arguments/earlier-values-copied", kAnywhere, cloning, AFTER(reset_pointers(c, clone_of(c), its_earlier))},
    {"clone.arguments/device-type-not-resident", kAnywhere,
     on(Launch) && IF(c.state->parent != nullptr) && using_memory(via(ByPointer) && of(Device)), unreachable()},
    {"clone.exec-info/list-lost", kAnywhere, cloning&& IF(!kept_list(c).empty()),
     FORGET(state_of(clone_of(c))->kept.listed.clear())},
    {"clone.exec-info/flag-lost", kAnywhere, cloning&& IF(c.state->told.is_indirect),
     FORGET(state_of(clone_of(c))->kept.is_indirect = false)},
    {"clone.exec-info/earlier-list-copied", kAnywhere, cloning&& IF(c.state->lists > 1),
     FORGET(state_of(clone_of(c))->kept.listed = c.state->earlier_list)},
    {"clone.independent/arguments-shared", kAnywhere, setting&& IF(c.state->parent != nullptr),
     AFTER(next.clSetKernelArgSVMPointer(c.state->parent, c.index, c.pointer)),
     with(cloning, BEFORE(next.clRetainKernel(c.kernel)))},
};

}  // namespace
}  // namespace usvm::faults
