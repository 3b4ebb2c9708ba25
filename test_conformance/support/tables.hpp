// Types and devices beyond the case's own.
#pragma once

#include "test_common/registry/test.hpp"

namespace usvm {

inline std::vector<Capabilities> platform_table() {
  return query_array<Capabilities>(clGetPlatformInfo, device().platform, CL_PLATFORM_SVM_TYPE_CAPABILITIES_KHR);
}

inline bool table_offers(Capabilities wanted) {
  return std::ranges::any_of(device().table, [&](Capabilities entry) { return entry != 0 && has_all(entry, wanted); });
}

// The device's types that meet a condition. Of a long table it takes a sample, so that no case grows with the table.
inline std::vector<const SvmType*> some_types(const Condition& condition) {
  constexpr size_t kMost = 9;
  std::vector<const SvmType*> types;
  for (const SvmType& each : platform().device.types) {
    if (applies(condition, each)) types.push_back(&each);
  }
  while (types.size() > kMost) types.erase(types.begin() + static_cast<std::ptrdiff_t>(rng().below(types.size())));
  return types;
}

// The case's type as another device has it.
inline const SvmType& type_on(const Session& where) {
  const SvmType* counterpart = where.device().counterpart(type());
  if (counterpart == nullptr) skip_case("the second device lacks this type");
  return *counterpart;
}

// Makes current a context that holds one of two devices. A parent and its own sub-device would not be strangers.
class LoneDevice {
 public:
  LoneDevice() : use_(platform().peer() != nullptr ? session() : own_.emplace(sub_devices()[0])) {}
  cl_device_id outsider() const { return own_ ? sub_devices()[1].id : platform().peer()->id; }

 private:
  std::optional<Session> own_;
  UseSession use_;
};

}  // namespace usvm
