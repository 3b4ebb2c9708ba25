// Values that belong to disjoint address ranges.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

namespace usvm::extension {

// Sorted blocks under one sorted index. With 100,000 ranges a search touches a few cache lines, where a binary tree
// touches seventeen.
template <class Value>
class RangeMap {
 public:
  struct Entry {
    std::uintptr_t end;
    Value value;
  };

  // The last range that shares a byte with [begin, end), or null. Valid until the next change.
  Entry* overlapping(std::uintptr_t begin, std::uintptr_t end) {
    if (firsts_.empty() || end <= firsts_.front()) return nullptr;
    Block& block = blocks_[floor_index(firsts_, end - 1)];
    Entry& entry = block.entries[floor_index(block.begins, end - 1)];
    return entry.end > begin ? &entry : nullptr;
  }
  Entry* holding(std::uintptr_t address) { return overlapping(address, address + 1); }

  // The range must overlap no other.
  void insert(std::uintptr_t begin, std::uintptr_t end, Value value) {
    if (blocks_.empty()) {
      blocks_.emplace_back();
      firsts_.push_back(begin);
    }
    const size_t index = floor_index(firsts_, begin);
    Block& block = blocks_[index];
    const size_t place = block.begins.empty() || begin < firsts_[index] ? 0 : floor_index(block.begins, begin) + 1;
    block.begins.insert(block.begins.begin() + place, begin);
    block.entries.insert(block.entries.begin() + place, Entry{end, std::move(value)});
    firsts_[index] = block.begins.front();
    if (block.begins.size() == kBlockSize) split(index);
  }

  // Removes the range that holds the address; there must be one.
  Value take(std::uintptr_t address) {
    const size_t index = floor_index(firsts_, address);
    Block& block = blocks_[index];
    const size_t place = floor_index(block.begins, address);
    Value value = std::move(block.entries[place].value);
    block.begins.erase(block.begins.begin() + place);
    block.entries.erase(block.entries.begin() + place);
    if (block.begins.empty()) {
      blocks_.erase(blocks_.begin() + index);
      firsts_.erase(firsts_.begin() + index);
    } else {
      firsts_[index] = block.begins.front();
    }
    return value;
  }

 private:
  static constexpr size_t kBlockSize = 64;

  struct Block {
    std::vector<std::uintptr_t> begins;
    std::vector<Entry> entries;
  };

  // The index of the last key that is not above `key`, or 0. It has no branch on the keys to mispredict.
  static size_t floor_index(const std::vector<std::uintptr_t>& keys, std::uintptr_t key) {
    size_t low = 0;
    for (size_t count = keys.size(); count > 1; count -= count / 2) {
      low += keys[low + count / 2] <= key ? count / 2 : 0;
    }
    return low;
  }

  template <class T>
  static std::vector<T> take_upper_half(std::vector<T>& all) {
    const auto middle = all.begin() + kBlockSize / 2;
    std::vector<T> upper(std::make_move_iterator(middle), std::make_move_iterator(all.end()));
    all.erase(middle, all.end());
    return upper;
  }

  void split(size_t index) {
    Block upper{take_upper_half(blocks_[index].begins), take_upper_half(blocks_[index].entries)};
    firsts_.insert(firsts_.begin() + index + 1, upper.begins.front());
    blocks_.insert(blocks_.begin() + index + 1, std::move(upper));
  }

  std::vector<std::uintptr_t> firsts_;  // the lowest address of each block
  std::vector<Block> blocks_;
};

}  // namespace usvm::extension
