#include "base/capabilities.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/text.hpp"

namespace usvm {
namespace {

constexpr unsigned kBitCount = 64;

std::string bit_name(unsigned bit) {
  return bit < kCapabilityNames.size() ? std::string(kCapabilityNames[bit]) : "BIT_" + std::to_string(bit);
}

std::string family_of(Capabilities type) {
  const bool host_access = has_any(type, common_type::kHostAccess);
  if (has_all(type, can::SystemAllocated)) return "system";
  if (has_all(type, can::DeviceOwned)) return "device";
  if (has_all(type, can::HostOwned)) return "host";
  if (has_all(type, can::HostMap)) return host_access ? "fine" : "coarse";
  return host_access ? "shared" : "other";
}

}  // namespace

std::vector<std::string> capability_names(Capabilities capabilities) {
  std::vector<std::string> names;
  for (unsigned bit = 0; bit < kBitCount; ++bit) {
    if ((capabilities >> bit & 1) != 0) names.push_back(bit_name(bit));
  }
  return names;
}

std::string describe_capabilities(Capabilities capabilities) {
  return capabilities == 0 ? "none" : joined(capability_names(capabilities), " ");
}

std::optional<Capabilities> capability_named(std::string_view name) {
  const std::string wanted = lower_case(name);
  for (unsigned bit = 0; bit < kBitCount; ++bit) {
    if (lower_case(bit_name(bit)) == wanted) return Capabilities{1} << bit;
  }
  return std::nullopt;
}

std::vector<std::string> type_labels(std::span<const Capabilities> table) {
  // These bits only break ties, so that a driver which gains one keeps its labels and its baseline.
  constexpr Capabilities kOftenGained = can::DeviceAtomic | can::Concurrent | can::ConcurrentAtomic | can::Indirect;
  std::map<std::string, std::vector<std::tuple<Capabilities, Capabilities, size_t>>> families;
  for (size_t index = 0; index < table.size(); ++index) {
    const Capabilities type = table[index];
    if (type != 0) families[family_of(type)].emplace_back(type & ~kOftenGained, type, index);
  }
  std::vector<std::string> labels(table.size());
  for (auto& [family, members] : families) {
    std::sort(members.begin(), members.end());
    for (size_t rank = 0; rank < members.size(); ++rank) {
      labels[std::get<2>(members[rank])] = rank == 0 ? family : family + std::to_string(rank + 1);
    }
  }
  return labels;
}

}  // namespace usvm
