#include "test_common/svm/svm_type.hpp"

#include <algorithm>

namespace usvm {
namespace {

bool is_mappable(Capabilities type) { return has_all(type, can::HostMap) && !has_all(type, can::SystemAllocated); }

SvmType make_type(std::string label, int index, Capabilities capabilities, Origin origin, const FeatureSet& device) {
  SvmType type{{std::move(label), index, capabilities}, origin};
  for (std::string& name : capability_names(capabilities)) type.features.insert(std::move(name));
  auto add = [&](Feature feature, bool present) {
    if (present) type.features.emplace(feature.name);
  };
  add(origin == Origin::Table ? feature::ext_type : Feature{type.label}, true);
  add(feature::checkable, is_checkable(capabilities));
  add(feature::host_accessible, type.has(common_type::kHostAccess));
  add(feature::fine_grain, type.has(common_type::Fine));
  add(feature::fillable, is_fillable(type));
  add(feature::mappable, is_mappable(capabilities));
  add(feature::copyable,
      type.has(can::SingleAddressSpace) && has_any(capabilities, can::DeviceRead | can::DeviceWrite));
  add(feature::migratable, device.contains(feature::opencl_21.name) && type.has(can::DeviceRead | can::DeviceWrite) &&
                               !type.has(can::SystemAllocated));
  return type;
}

}  // namespace

std::string_view name_of(AccessPath path) {
  constexpr std::string_view kNames[] = {"host", "map", "copy", "kernel", "fill", "transfer"};
  return kNames[static_cast<size_t>(path)];
}

std::string_view name_of(Direction direction) { return direction == Direction::Read ? "read" : "write"; }

std::vector<AccessPath> legal_paths(Capabilities capabilities, cl_svm_alloc_access_flags_khr access,
                                    Direction direction) {
  const bool reads = direction == Direction::Read;
  const bool host_may =
      !has_any(access, reads ? CL_SVM_ALLOC_ACCESS_HOST_NOREAD_KHR : CL_SVM_ALLOC_ACCESS_HOST_NOWRITE_KHR);
  const bool device_may =
      has_all(capabilities, reads ? can::DeviceRead : can::DeviceWrite) &&
      !has_any(access, reads ? CL_SVM_ALLOC_ACCESS_DEVICE_NOREAD_KHR : CL_SVM_ALLOC_ACCESS_DEVICE_NOWRITE_KHR);
  std::vector<AccessPath> paths;
  if (host_may && has_all(capabilities, reads ? can::HostRead : can::HostWrite)) paths.push_back(AccessPath::Host);
  if (host_may && is_mappable(capabilities)) paths.push_back(AccessPath::Map);
  // The other end of this copy is host memory, so it may count as access by either side.
  if (host_may && device_may && has_all(capabilities, can::SingleAddressSpace)) paths.push_back(AccessPath::Copy);
  if (device_may) paths.push_back(AccessPath::Kernel);
  return paths;
}

bool is_fillable(const SvmType& type, cl_svm_alloc_access_flags_khr access) {
  return type.origin != Origin::Malloc && type.has(can::DeviceWrite) &&
         !has_any(access, CL_SVM_ALLOC_ACCESS_DEVICE_NOWRITE_KHR);
}

bool is_checkable(Capabilities capabilities, cl_svm_alloc_access_flags_khr access) {
  return !legal_paths(capabilities, access, Direction::Read).empty() &&
         !legal_paths(capabilities, access, Direction::Write).empty();
}

std::vector<SvmType> svm_types(std::span<const Capabilities> table, cl_device_svm_capabilities core,
                               const FeatureSet& device_features) {
  std::vector<SvmType> types;
  const std::vector<std::string> labels = type_labels(table);
  for (size_t index = 0; index < table.size(); ++index) {
    if (table[index] == 0) continue;
    types.push_back(make_type(labels[index], static_cast<int>(index), table[index], Origin::Table, device_features));
  }
  std::ranges::sort(types, {}, &SvmType::label);  // so that reordering the table changes no case's name or place
  const auto first_system = std::ranges::find(types, "system", &SvmType::label);
  Capabilities system = first_system == types.end() ? 0 : first_system->capabilities;

  const bool atomics = has_any(core, CL_DEVICE_SVM_ATOMICS);
  const Capabilities fine = common_type::Fine | (atomics ? Capabilities{can::ConcurrentAtomic} : 0);
  if (has_any(core, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)) {
    types.push_back(make_type("core_coarse", -1, common_type::Coarse, Origin::CoreAlloc, device_features));
  }
  if (has_any(core, CL_DEVICE_SVM_FINE_GRAIN_BUFFER)) {
    types.push_back(make_type("core_fine", -1, fine, Origin::CoreAlloc, device_features));
    types.back().core_flags = CL_MEM_SVM_FINE_GRAIN_BUFFER | (atomics ? CL_MEM_SVM_ATOMICS : 0);
  }
  if (has_any(core, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM)) system = fine | can::SystemAllocated | can::Indirect;
  // Whatever the type says, the host can use what malloc gave it.
  if (system != 0)
    types.push_back(make_type("malloc", -1, system | common_type::kHostAccess, Origin::Malloc, device_features));
  return types;
}

const SvmType& host_memory() {
  static const SvmType type{{"host memory", -1, can::SingleAddressSpace | common_type::kHostAccess}, Origin::Malloc};
  return type;
}

}  // namespace usvm
