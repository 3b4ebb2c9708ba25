// The functions that the extension adds.
#pragma once

#include <string_view>

#include "layers/extension/devices.hpp"

namespace usvm::extension {

// Null if the platform has no such function.
void* find_function(const Platform& platform, std::string_view name);

}  // namespace usvm::extension
