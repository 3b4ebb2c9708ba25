// What a device says of itself.
#pragma once

#include <string>
#include <vector>

#include "test_common/svm/svm_type.hpp"

namespace usvm {

// How to treat the extension: as the device reports it, as absent, or as present.
enum class ExtensionUse : std::uint8_t { AsReported, Ignore, Assume };

struct Device {
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  ExtensionUse extension_use = ExtensionUse::AsReported;
  cl_version version = 0;
  cl_version extension_version = 0;  // 0 if the device does not say
  cl_version command_buffer_version = 0;
  cl_device_svm_capabilities core_svm = 0;
  std::vector<Capabilities> table;  // empty unless the extension is under test
  std::vector<size_t> atom_sizes;   // none, one, or one for each entry of the table
  std::vector<SvmType> types;
  FeatureSet features;
  bool is_cpu = false;
  bool has_compiler = false;
  size_t max_allocation = 0;
  size_t global_memory = 0;
  size_t largest_data_type = 0;  // in bytes
  size_t max_group_size = 0;     // in the first dimension

  bool has(Feature wanted) const { return features.contains(wanted.name); }
  void add(Feature feature, bool present);
  // This device's view of another's type; null if it lacks it.
  const SvmType* counterpart(const SvmType& type) const;
};

Device describe_device(cl_platform_id platform, cl_device_id id, ExtensionUse use);

// The number in "OpenCL 3.0 ..." or "OpenCL C 1.2 ..."; 0 if there is none.
cl_version version_in(const std::string& text);
bool lists_extension(const std::string& extensions, std::string_view name);

}  // namespace usvm
