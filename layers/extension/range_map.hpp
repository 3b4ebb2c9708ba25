// Values that belong to disjoint address ranges.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace usvm::extension {

// Sorted blocks under one sorted index. The index stays in the cache and a block is fetched whole, so that a search
// among 100,000 ranges waits for memory once, where a binary tree would wait a dozen times.
template <class Value>
class RangeMap {
 public:
  struct Entry {
    std::uintptr_t begin;
    std::uintptr_t end;
    Value value;
  };

  // The last range that shares a byte with [begin, end), or null. Valid until the next change.
  Entry* overlapping(std::uintptr_t begin, std::uintptr_t end) {
    if (index_.empty() || end <= index_.front().begin) return nullptr;
    Entry* entry = floor_entry(*floor_slot(end - 1), end - 1);
    return entry->end > begin ? entry : nullptr;
  }
  Entry* holding(std::uintptr_t address) { return overlapping(address, address + 1); }

  // The range must overlap no other.
  void insert(std::uintptr_t begin, std::uintptr_t end, Value value) {
    if (index_.empty()) index_.push_back({begin, 0, std::make_unique<Block>()});
    Slot& slot = *floor_slot(begin);
    Entry* first = slot.block->data();
    Entry* place = begin <= slot.begin ? first : floor_entry(slot, begin) + 1;
    std::move_backward(place, first + slot.count, first + slot.count + 1);
    *place = {begin, end, std::move(value)};
    slot.begin = first->begin;
    if (++slot.count == kBlockSize) split(slot);
  }

  // Removes the range that holds the address; there must be one.
  Value take(std::uintptr_t address) {
    Slot& slot = *floor_slot(address);
    Entry* entry = floor_entry(slot, address);
    Value value = std::move(entry->value);
    std::move(entry + 1, slot.block->data() + slot.count, entry);
    slot.begin = slot.block->front().begin;
    if (--slot.count == 0) index_.erase(index_.begin() + (&slot - index_.data()));
    return value;
  }

 private:
  static constexpr size_t kBlockSize = 32;

  using Block = std::array<Entry, kBlockSize>;
  struct Slot {
    std::uintptr_t begin;  // of its first range
    size_t count;
    std::unique_ptr<Block> block;
  };

  // The last item that does not begin above `address`, or else the first. It has no branch to mispredict.
  template <class Item>
  static Item* floor_item(Item* items, size_t count, std::uintptr_t address) {
    for (; count > 1; count -= count / 2) items = items[count / 2].begin <= address ? items + count / 2 : items;
    return items;
  }

  // Searches come in runs on one address, so the latest slot is tried first.
  Slot* floor_slot(std::uintptr_t address) {
    if (latest_ + 1 < index_.size() && index_[latest_].begin <= address && address < index_[latest_ + 1].begin) {
      return &index_[latest_];
    }
    Slot* slot = floor_item(index_.data(), index_.size(), address);
    latest_ = slot - index_.data();
    constexpr size_t kCacheLine = 64;
    const char* bytes = reinterpret_cast<const char*>(slot->block.get());
    for (size_t offset = 0; offset < slot->count * sizeof(Entry); offset += kCacheLine)
      __builtin_prefetch(bytes + offset);
    return slot;
  }

  static Entry* floor_entry(const Slot& slot, std::uintptr_t address) {
    return floor_item(slot.block->data(), slot.count, address);
  }

  void split(Slot& slot) {
    slot.count = kBlockSize / 2;
    auto upper = std::make_unique<Block>();
    std::move(slot.block->begin() + slot.count, slot.block->end(), upper->begin());
    const std::uintptr_t begin = upper->front().begin;
    index_.insert(index_.begin() + (&slot - index_.data()) + 1, {begin, kBlockSize / 2, std::move(upper)});
  }

  std::vector<Slot> index_;
  size_t latest_ = 0;
};

}  // namespace usvm::extension
