// What the bridge and the model tell the suite.
#pragma once

#include <cstdint>

namespace usvm {

// clGetExtensionFunctionAddressForPlatform yields a `const LayerInterface*` for this name, on each platform where one
// of our layers provides the extension.
inline constexpr const char* kLayerInterfaceName = "usvmLayerInterface";

struct LayerInterface {
  const char* provider;  // "bridge" or "model"
  // How many of this thread's calls the layer has answered by itself, the driver having no say in the answer.
  std::uint64_t (*calls_answered_alone)();
};

// Names the model file.
inline constexpr const char* kModelVariable = "USVM_MODEL";

// The model ends a program that breaks a rule with this status, after saying on standard error which rule it was.
inline constexpr int kIllegalAccessStatus = 97;

}  // namespace usvm
