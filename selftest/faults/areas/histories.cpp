// Faults in caches, pools and shortcuts. Each needs three or more particular calls, and is there for random programs.
#include "selftest/faults/vocabulary.hpp"

namespace usvm::faults {
namespace {

// What a cache of one entry would know of a copy or a fill.
struct LastTransfer {
  const Allocation* target = nullptr;
  const Byte* pointer = nullptr;
  const Byte* source = nullptr;
  size_t size = 0;
  std::vector<Byte> pattern;

  bool operator==(const LastTransfer&) const = default;
};

LastTransfer transfer_of(const Call& call) {
  if (call.is(Copy)) return {call.target, call.pointer, call.source, call.size};
  return {call.target, call.pointer, nullptr, call.size, {call.source, call.source + call.width}};
}

// `Slot` gives each fault a cache of its own.
template <int Slot>
LastTransfer exchange_last_transfer(const Call& call) {
  static thread_local LastTransfer last;
  return std::exchange(last, transfer_of(call));
}

bool extends_last_pattern(const Call& call) {
  const std::vector<Byte> last = exchange_last_transfer<2>(call).pattern;
  return !last.empty() && last.size() < call.width && std::equal(last.begin(), last.end(), call.source);
}

thread_local const Allocation* last_looked_up = nullptr;
thread_local const Allocation* last_sent_to_host = nullptr;
thread_local bool has_discarded = false;

struct FreedBlock {
  std::uint64_t serial = 0;
  size_t size = 0;
};
thread_local FreedBlock last_freed;

// As a pool would, whatever addresses the real heap hands out.
bool is_recycled(const Allocation& allocation) {
  return allocation.serial == last_freed.serial + 1 && allocation.size < last_freed.size;
}

bool hits_freed_lookup(const Call& call) {
  if (call.target->kind != Plain) last_looked_up = call.target;
  return call.target->kind == Plain && freed_allocation_at(call.pointer) == last_looked_up;
}

bool returns_from_host(const Call& call) {
  const Allocation* moved = call.uses.front().allocation;
  const bool to_host = call.flags == CL_MIGRATE_MEM_OBJECT_HOST;
  return std::exchange(last_sent_to_host, to_host ? moved : nullptr) == moved && call.flags == 0;
}

// The stale pointer stays inside the allocation, with at least as much room.
bool returns_to_earlier_pointer(const Call& call) {
  if (call.index >= call.state->arguments.size()) return false;
  const Argument& argument = call.state->arguments[call.index];
  return argument.is_pointer && argument.earlier == call.pointer && argument.now.allocation == call.target &&
         argument.now.pointer < call.pointer;
}

bool has_pointer_turned_buffer(const Call& call) {
  return std::ranges::any_of(call.state->arguments,
                             [](const Argument& one) { return !one.is_pointer && one.earlier != nullptr; });
}

void clone_without_offsets(const Call& call) {
  for (const Argument& one : call.state->arguments) {
    if (!one.is_pointer || one.now.allocation->kind == Plain) continue;
    next.clSetKernelArgSVMPointer(reinterpret_cast<cl_kernel>(call.result), one.now.position, one.now.allocation->base);
  }
}

const Faults history_faults = {
    {"fill.pattern/same-fill-skipped-after-a-write", kAnywhere,
     moving(Fill) && of(kSvm) && IF(exchange_last_transfer<0>(c) == transfer_of(c)), ignore()},
    {"fill.pattern/longer-pattern-taken-for-the-last", kAnywhere, moving(Fill) && IF(extends_last_pattern(c)),
     BEFORE(c.width /= 2)},
    {"memcpy.svm/same-copy-skipped-after-a-write", kAnywhere,
     moving(Copy) && of(kSvm) && from(kSvm) && IF(exchange_last_transfer<1>(c) == transfer_of(c)), ignore()},
    {"migrate.keeps-contents/lost-on-the-way-back-from-the-host", kAnywhere,
     on(Migrate) && using_memory(of(kSvm)) && IF(returns_from_host(c)), wipe()},
    {"migrate.keeps-contents/crash-after-a-fill-and-a-map", kAnywhere,
     on(Migrate) && IF(c.flags == 0) && using_memory(IF(c.target->maps != 0 && (c.target->touched_by & Fill) != 0)),
     crash()},
    {"migrate.content-undefined/wide-fills-spoilt-afterwards", kAnywhere,
     moving(Fill) && IF(has_discarded&& c.width >= 32), BEFORE(c.width = 16),
     with(on(Migrate) && flagged(CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED), AFTER(has_discarded = true))},
    {"fill.pattern/hang-after-two-maps-and-a-copy", kAnywhere,
     moving(Fill) && of(kSvm) && IF(c.target->maps == 2 && (c.target->touched_by & Copy) != 0), hang()},
    {"info.size/that-of-the-recycled-block", kAnywhere,
     on(PointerInfo, CL_SVM_INFO_SIZE_KHR) && of(kSvm) && IF(is_recycled(*c.target)),
     AFTER(c.answer<size_t>() = last_freed.size),
     with(on(Free | CoreFree) && of(kSvm), BEFORE(last_freed = {c.target->serial, c.target->size}))},
    {"info.freed-pointer/last-lookup-outlives-the-free", kAnywhere,
     on(PointerInfo) && IF(hits_freed_lookup(c) && c.name == CL_SVM_INFO_SIZE_KHR),
     AFTER(c.answer<size_t>() = last_looked_up->size)},
    {"arg.persists/going-back-to-the-earlier-pointer-ignored", kAnywhere,
     on(SetPointer) && of(kSvm) && IF(returns_to_earlier_pointer(c)), ignore()},
    {"arg.switch-kind/second-launch-refused", kAnywhere,
     on(Launch) && IF(c.state->launches != 0 && has_pointer_turned_buffer(c)), refuse(CL_INVALID_KERNEL_ARGS)},
    {"clone.arguments/offsets-lost-once-launched", kAnywhere, on(Clone) && IF(c.state->launches != 0),
     AFTER(clone_without_offsets(c))},
};

}  // namespace
}  // namespace usvm::faults
