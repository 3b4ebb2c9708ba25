// A model file: the devices that the model layer acts as. docs/model.md describes the format.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/capabilities.hpp"

namespace usvm::model {

struct DeviceDescription {
  std::vector<Capabilities> types;
  std::uint64_t core = 0;          // CL_DEVICE_SVM_CAPABILITIES
  std::vector<size_t> atom_sizes;  // one for the device, or one for each type
  std::string version = "3.0";

  bool has_extension() const;
};

struct ModelFile {
  std::vector<DeviceDescription> devices;
  std::vector<Capabilities> platform_types;
  bool has_copy_function = true;
};

// Fills in the defaults. Throws std::runtime_error, naming the file and the cause, for a file that cannot be read
// and for devices that the specification forbids.
ModelFile read_model_file(const std::string& path);

}  // namespace usvm::model
