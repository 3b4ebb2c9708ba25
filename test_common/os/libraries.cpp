#include "test_common/os/libraries.hpp"

#include <dlfcn.h>

namespace usvm::os {

std::string library_exporting(const char* symbol) {
  Dl_info library{};
  return dladdr(dlsym(RTLD_NEXT, symbol), &library) != 0 ? library.dli_fname : "";
}

bool library_of_address_exports(const void* address, const char* symbol) {
  Dl_info library{};
  void* handle = dladdr(address, &library) != 0 ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  return handle != nullptr && dlsym(handle, symbol) != nullptr;
}

bool library_is_loaded(const std::string& name) { return dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr; }

bool library_can_be_loaded(const std::string& name) { return dlopen(name.c_str(), RTLD_LAZY) != nullptr; }

}  // namespace usvm::os
