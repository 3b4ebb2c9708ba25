// The shared libraries in this process.
#pragma once

#include <string>

namespace usvm::os {

// The file of the loaded library that exports `symbol`; empty if none does.
std::string library_exporting(const char* symbol);
// Whether the library that holds `address` exports `symbol`.
bool library_of_address_exports(const void* address, const char* symbol);
bool library_is_loaded(const std::string& name);
bool library_can_be_loaded(const std::string& name);

}  // namespace usvm::os
