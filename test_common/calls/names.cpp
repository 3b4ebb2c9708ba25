#include "test_common/calls/names.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace usvm {

std::string MemoryName::expression_for(std::uint64_t address) const {
  if (address == begin) return name;
  return address > begin ? formatted("{} + {}", name, address - begin) : formatted("{} - {}", name, begin - address);
}

std::string Names::next(std::string_view stem) {
  return formatted("{}{}{}", stem, std::isdigit(stem.back()) != 0 ? "_" : "", counts_[std::string(stem)]++);
}

void Names::free_memory(std::uint64_t begin, bool is_mapping) {
  constexpr size_t kMostFreed = 256;
  const auto found = std::find_if(live_.rbegin(), live_.rend(), [&](const MemoryName& each) {
    return each.begin == begin && (each.kind == MemoryName::Mapping) == is_mapping;
  });
  if (found == live_.rend()) return;
  freed_.push_front(std::move(*found));
  live_.erase(found.base() - 1);
  if (freed_.size() > kMostFreed) freed_.pop_back();
}

const MemoryName* Names::live_memory(std::uint64_t address, size_t position) const {
  const auto found = std::find_if(live_.rbegin(), live_.rend(), [&](const MemoryName& each) {
    return each.contains(address) && each.position < position;
  });
  return found == live_.rend() ? nullptr : &*found;
}

const MemoryName* Names::any_memory(std::uint64_t address, size_t position) const {
  if (const MemoryName* live = live_memory(address, position)) return live;
  for (const MemoryName& each : freed_) {
    if (each.contains(address)) return &each;
  }
  const MemoryName* before = live_memory(address - 1, position);
  return before != nullptr ? before : live_memory(address + 1, position);
}

}  // namespace usvm
