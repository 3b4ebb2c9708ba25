#include "layers/extension/allocations.hpp"

#include <mutex>

#include "layers/extension/range_map.hpp"

namespace usvm::extension {
namespace {

// No origin is destroyed under the lock, since that may call the driver.
std::mutex records_mutex;
auto& records = *new RangeMap<std::shared_ptr<Origin>>;

}  // namespace

void* add_allocation(Allocation allocation) {
  const std::uintptr_t begin = address_of(allocation.base);
  const std::uintptr_t end = begin + allocation.size;
  std::vector<std::shared_ptr<Origin>> stale;
  const std::lock_guard lock(records_mutex);
  while (const auto* entry = records.overlapping(begin, end)) stale.push_back(records.take(entry->begin));
  records.insert(begin, end, std::move(allocation.origin));
  return allocation.base;
}

bool forget_allocation(const Allocation& allocation) {
  const std::lock_guard lock(records_mutex);
  const auto* entry = records.holding(address_of(allocation.base));
  if (entry == nullptr || entry->value != allocation.origin) return false;
  records.take(entry->begin);
  return true;
}

// In this order, because another thread may get the same address as soon as the memory is free.
void free_allocation(const Allocation& allocation) {
  if (forget_allocation(allocation)) allocation.origin->release_memory(allocation.base);
}

Allocation find_allocation(const void* pointer) {
  Allocation found;
  if (const std::lock_guard lock(records_mutex); const auto* entry = records.holding(address_of(pointer))) {
    found = {reinterpret_cast<void*>(entry->begin), entry->end - entry->begin, entry->value};
  }
  if (found && found.origin->is_gone()) found = {};
  return found;
}

Allocation find_allocation(const void* pointer, const Context& context) {
  Allocation found = find_allocation(pointer);
  if (!found.belongs_to(context)) found = {};
  return found;
}

}  // namespace usvm::extension
