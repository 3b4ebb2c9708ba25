// Capability bits, their names, and the labels that types get from them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace usvm {

using Capabilities = std::uint64_t;

namespace can {
// A type of its own, so that a test can join two of them into a Condition, and no plain number can become one.
enum Capability : Capabilities {
  SingleAddressSpace = 1U << 0,
  SystemAllocated = 1U << 1,
  DeviceOwned = 1U << 2,
  DeviceUnassociated = 1U << 3,
  ContextAccess = 1U << 4,
  HostOwned = 1U << 5,
  HostRead = 1U << 6,
  HostWrite = 1U << 7,
  HostMap = 1U << 8,
  DeviceRead = 1U << 9,
  DeviceWrite = 1U << 10,
  DeviceAtomic = 1U << 11,
  Concurrent = 1U << 12,
  ConcurrentAtomic = 1U << 13,
  Indirect = 1U << 14,
};
}  // namespace can

// The least that each of the draft's six common types offers.
namespace common_type {
inline constexpr Capabilities kKernelAccess = can::SingleAddressSpace | can::DeviceRead | can::DeviceWrite;
inline constexpr Capabilities kAnyDevice = can::DeviceUnassociated | can::ContextAccess;
inline constexpr Capabilities kHostAccess = can::HostRead | can::HostWrite;

inline constexpr Capabilities Coarse = kKernelAccess | kAnyDevice | can::HostMap | can::DeviceAtomic;
inline constexpr Capabilities Fine = Coarse | kHostAccess | can::Concurrent;
inline constexpr Capabilities Device = kKernelAccess | can::DeviceOwned | can::DeviceAtomic | can::Indirect;
inline constexpr Capabilities Host = kKernelAccess | kAnyDevice | can::HostOwned | kHostAccess | can::Indirect;
inline constexpr Capabilities Shared = kKernelAccess | kHostAccess | can::Indirect;
inline constexpr Capabilities System = Fine | can::SystemAllocated | can::ConcurrentAtomic | can::Indirect;
}  // namespace common_type

// Indexed by bit number.
inline constexpr std::array<std::string_view, 15> kCapabilityNames = {"SINGLE_ADDRESS_SPACE",
                                                                      "SYSTEM_ALLOCATED",
                                                                      "DEVICE_OWNED",
                                                                      "DEVICE_UNASSOCIATED",
                                                                      "CONTEXT_ACCESS",
                                                                      "HOST_OWNED",
                                                                      "HOST_READ",
                                                                      "HOST_WRITE",
                                                                      "HOST_MAP",
                                                                      "DEVICE_READ",
                                                                      "DEVICE_WRITE",
                                                                      "DEVICE_ATOMIC_ACCESS",
                                                                      "CONCURRENT_ACCESS",
                                                                      "CONCURRENT_ATOMIC_ACCESS",
                                                                      "INDIRECT_ACCESS"};

constexpr bool has_all(Capabilities offered, Capabilities wanted) { return (offered & wanted) == wanted; }
constexpr bool has_any(Capabilities offered, Capabilities wanted) { return (offered & wanted) != 0; }

// One name for each set bit. A bit that the draft does not define is called "BIT_40".
std::vector<std::string> capability_names(Capabilities capabilities);
// The same, separated by spaces.
std::string describe_capabilities(Capabilities capabilities);
// The inverse, for one name in any letter case.
std::optional<Capabilities> capability_named(std::string_view name);

// A label for each entry of a device's type table; empty for an entry of 0.
std::vector<std::string> type_labels(std::span<const Capabilities> table);

}  // namespace usvm
