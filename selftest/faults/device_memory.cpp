#include "selftest/faults/device_memory.hpp"

#include <algorithm>
#include <set>

#include "layers/extension/handle_table.hpp"
#include "selftest/faults/effects.hpp"
#include "selftest/faults/sequence.hpp"

namespace usvm::faults {
namespace {

using Allocations = std::set<Allocation*>;

// The allocations whose writes are being held, for a wait to find them all.
struct HeldWrites {
  std::mutex mutex;
  Allocations allocations;
};
HeldWrites& held_writes = *new HeldWrites;

auto& doomed_ranges = *new extension::HandleTable<const void*, std::span<Byte>>;

// `own_maps`: how many of the open maps the call is about to end.
bool is_open_to_transfers(const Allocation& allocation, const Call& call, int own_maps = 0) {
  constexpr cl_bitfield kDeviceLimits = CL_SVM_ALLOC_ACCESS_DEVICE_NOREAD_KHR | CL_SVM_ALLOC_ACCESS_DEVICE_NOWRITE_KHR;
  return has_all(allocation.capabilities, common_type::kKernelAccess) && !has_any(allocation.access, kDeviceLimits) &&
         allocation.context == call.context &&
         (allocation.open_maps <= own_maps || has_all(allocation.capabilities, can::Concurrent));
}

Allocations transferable(const std::vector<Use>& uses, const Call& call) {
  Allocations all;
  for (const Use& use : uses) {
    if (is_open_to_transfers(*use.allocation, call)) all.insert(use.allocation);
  }
  return all;
}

void save(Sequence& steps, const Allocation& allocation, std::vector<Byte>& bytes) {
  bytes.resize(allocation.size);
  steps.copy(bytes.data(), allocation.base, allocation.size);
}

void restore(Sequence& steps, const Allocation& allocation, const std::vector<Byte>& bytes, size_t from_offset = 0) {
  if (from_offset >= allocation.size) return;
  steps.copy(allocation.base + from_offset, bytes.data() + from_offset, allocation.size - from_offset);
}

// Runs the call between two steps for each of the allocations.
template <class Before, class After>
void surround(Call& call, const Allocations& allocations, Before before, After after) {
  if (allocations.empty()) return call.run();
  Sequence steps(call);
  for (Allocation* allocation : allocations) before(steps, *allocation);
  steps.run();
  for (Allocation* allocation : allocations) after(steps, *allocation);
}

template <class Before, class After>
Effect around_picked(Before before, After after) {
  return LOCAL_INSTEAD(surround(c, transferable(c.picked, c), before, after));
}

void no_step(Sequence& /*steps*/, Allocation& /*allocation*/) {}
void back_up(Sequence& steps, Allocation& allocation) { save(steps, allocation, allocation.backup); }
void put_back(Sequence& steps, Allocation& allocation) { restore(steps, allocation, allocation.backup); }

void blank_out(Sequence& steps, Allocation& allocation) {
  back_up(steps, allocation);
  steps.zero(allocation.base, allocation.size);
}

void fill_cache(Sequence& steps, Allocation& allocation) {
  save(steps, allocation, allocation.copy);
  allocation.has_copy = true;
}

void drain_cache(Sequence& steps, Allocation& allocation) {
  if (std::exchange(allocation.has_copy, false)) restore(steps, allocation, allocation.copy);
}

// Only for memory that the host can write.
void write_back_after_wait(Call& call) {
  call.run();
  const std::lock_guard lock(held_writes.mutex);
  for (Allocation* allocation : std::exchange(held_writes.allocations, {})) {
    if (allocation->freed_by != 0 || !std::exchange(allocation->has_copy, false)) continue;
    std::ranges::copy(allocation->copy, allocation->base);
  }
}

void merge_blocks(const Allocation& allocation, const Byte* worked_on, size_t block) {
  for (size_t start = 0; start < allocation.size; start += block) {
    const size_t size = std::min(block, allocation.size - start);
    if (std::memcmp(worked_on + start, &allocation.backup[start], size) == 0) continue;
    std::memcpy(allocation.base + start, worked_on + start, size);
  }
}

// Only the largest of the picked arguments is staged.
void launch_on_copy(Call& call, size_t block) {
  Allocation& allocation =
      *std::ranges::max(call.picked, {}, [](const Use& use) { return use.allocation->size; }).allocation;
  auto* staged = static_cast<Byte*>(next.clSVMAlloc(call.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, allocation.size, 0));
  if (staged == nullptr) return call.run();
  allocation.backup.assign(allocation.base, allocation.base + allocation.size);
  std::ranges::copy(allocation.backup, staged);
  auto point_at = [&](const Byte* base) {
    for (const Use& use : call.picked) {
      if (use.allocation != &allocation) continue;
      next.clSetKernelArgSVMPointer(call.kernel, use.position, base + allocation.offset_of(use.pointer));
    }
  };
  Sequence steps(call);
  point_at(staged);
  steps.run();
  point_at(allocation.base);
  steps.on_host([&allocation, staged, block] {
    merge_blocks(allocation, staged, block);
    free_as_driver(allocation.context, staged);
  });
}

}  // namespace

Effect unreachable() { return around_picked(blank_out, put_back); }

Effect lose_writes(size_t from_offset) {
  return around_picked(back_up,
                       [=](Sequence& steps, Allocation& one) { restore(steps, one, one.backup, from_offset); });
}

Effect wipe(size_t from_offset) {
  return around_picked(no_step, [=](Sequence& steps, Allocation& one) {
    if (from_offset < one.size) steps.zero(one.base + from_offset, one.size - from_offset);
  });
}

Effect hold_writes() {
  return around_picked(back_up, [](Sequence& steps, Allocation& one) {
    fill_cache(steps, one);
    put_back(steps, one);
    const std::lock_guard lock(held_writes.mutex);
    held_writes.allocations.insert(&one);
  });
}

Effect write_back() {
  return Effect([](Call& call) {
    if (call.is(Wait | Finish)) return write_back_after_wait(call);
    Allocations cached = transferable(call.uses, call);
    std::erase_if(cached, [](const Allocation* one) { return !one->has_copy; });
    surround(call, cached, drain_cache, no_step);
  });
}

Effect read_cached() { return around_picked(drain_cache, fill_cache); }

Effect invalidate() { return BEFORE(for (const Use& use : c.uses) use.allocation->has_copy = false); }

Effect read_at_enqueue() {
  auto stage = [](Sequence& steps, Allocation& one) {
    one.copy.assign(one.base, one.base + one.size);
    restore(steps, one, one.copy);
  };
  return around_picked(stage, no_step);
}

Effect work_on_copy(size_t block) { return LOCAL_INSTEAD(launch_on_copy(c, block)); }

Effect lose_mapped(size_t from_offset) {
  return Effect([=](Call& call) {
    Allocation& allocation = *call.target;
    if (!is_open_to_transfers(allocation, call) || from_offset >= call.size) return call.run();
    surround(call, {&allocation}, back_up, no_step);
    Byte* mapped = call.is(Map) ? call.pointer : call.result;
    if (call.succeeded()) doomed_ranges.set(mapped, {mapped + from_offset, call.size - from_offset});
  });
}

Effect undo_mapped() {
  return Effect([](Call& call) {
    const std::span<Byte> range = doomed_ranges.find(call.pointer);
    doomed_ranges.erase(call.pointer);
    if (range.empty() || !is_open_to_transfers(*call.target, call, 1)) return call.run();
    surround(call, {call.target}, no_step, [&](Sequence& steps, Allocation& one) {
      steps.copy(range.data(), &one.backup[one.offset_of(range.data())], range.size());
    });
  });
}

Effect miss_what_was_forgotten() {
  return Effect([](Call& call) {
    const KernelState& state = *call.state;
    if (state.kept.listed == state.told.listed && state.kept.is_indirect == state.told.is_indirect) return call.run();
    Allocations missed = transferable(call.uses, call);
    for (const Use& use : uses_of(state.kept, call.context)) missed.erase(use.allocation);
    for (const Argument& argument : state.arguments) missed.erase(argument.now.allocation);
    std::erase_if(missed, [](const Allocation* one) { return one->kind == System; });
    surround(call, missed, blank_out, put_back);
  });
}

}  // namespace usvm::faults
