#include "layers/extension/allocations.hpp"

#include <mutex>

#include "layers/extension/range_map.hpp"

namespace usvm::extension {
namespace {

// `memory` repeats what the allocation says, to spare `classify` a cache miss.
struct Record {
  std::shared_ptr<Allocation> allocation;
  Memory memory;
};

// Records are destroyed outside the lock, since that may call the driver.
std::mutex records_mutex;
auto& records = *new RangeMap<Record>;

}  // namespace

void add_allocation(std::shared_ptr<Allocation> allocation) {
  const std::uintptr_t begin = address_of(allocation->base);
  const std::uintptr_t end = begin + allocation->size;
  const Memory memory = allocation->needs_translation ? Memory::kTranslated : Memory::kCore;
  std::vector<Record> stale;
  const std::lock_guard lock(records_mutex);
  while (const auto* entry = records.overlapping(begin, end)) stale.push_back(records.take(entry->end - 1));
  records.insert(begin, end, {std::move(allocation), memory});
}

bool forget_allocation(const Allocation& allocation) {
  Record dropped;
  const std::lock_guard lock(records_mutex);
  const auto* entry = records.holding(address_of(allocation.base));
  if (entry == nullptr || entry->value.allocation.get() != &allocation) return false;
  dropped = records.take(address_of(allocation.base));
  return true;
}

// In this order, because another thread may get the same address as soon as the memory is free.
void free_allocation(Allocation& allocation) {
  if (forget_allocation(allocation)) allocation.release_memory();
}

std::shared_ptr<Allocation> find_allocation(const void* pointer) {
  std::shared_ptr<Allocation> found;
  {
    const std::lock_guard lock(records_mutex);
    if (const auto* entry = records.holding(address_of(pointer))) found = entry->value.allocation;
  }
  if (found != nullptr && found->is_gone()) found = nullptr;
  return found;
}

std::shared_ptr<Allocation> find_allocation(const void* pointer, const Context& context) {
  std::shared_ptr<Allocation> found = find_allocation(pointer);
  if (found != nullptr && found->context.get() != &context) found = nullptr;
  return found;
}

Memory classify(const void* pointer) {
  const std::lock_guard lock(records_mutex);
  const auto* entry = records.holding(address_of(pointer));
  return entry == nullptr ? Memory::kUnknown : entry->value.memory;
}

}  // namespace usvm::extension
