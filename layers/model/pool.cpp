#include "layers/model/pool.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <new>
#include <vector>

#include "layers/extension/devices.hpp"

namespace usvm::model {
namespace {

constexpr size_t kPoolBlockSize = 16 << 10;

std::mutex pool_mutex;
// By size. The next to be used is the last. A block is never given back to the system.
auto& free_slots = *new std::map<size_t, std::vector<std::uint8_t*>>;

}  // namespace

PoolSlot::PoolSlot(size_t size, size_t alignment) : size_((size + alignment - 1) / alignment * alignment) {
  const std::lock_guard lock(pool_mutex);
  std::vector<std::uint8_t*>& slots = free_slots[size_];
  if (slots.empty()) {
    const size_t count = std::max<size_t>(kPoolBlockSize / size_, 2);
    void* block = operator new (count* size_, std::align_val_t{extension::kLargestTypeSize}, std::nothrow);
    if (block == nullptr) return;
    for (size_t index = count; index-- != 0;) slots.push_back(static_cast<std::uint8_t*>(block) + index * size_);
  }
  begin_ = slots.back();
  slots.pop_back();
}

PoolSlot::~PoolSlot() {
  const std::lock_guard lock(pool_mutex);
  if (begin_ != nullptr) free_slots[size_].push_back(begin_);
}

}  // namespace usvm::model
