// The shared libraries in this process.
#pragma once

#include <string>

namespace usvm::os {

// It stays loaded. Throws std::runtime_error with the system's own words.
void* load_library(const std::string& name);
// Null if the library lacks it.
void* find_symbol(void* library, const char* name);
bool library_is_loaded(const std::string& name);
bool library_can_be_loaded(const std::string& name);

}  // namespace usvm::os
