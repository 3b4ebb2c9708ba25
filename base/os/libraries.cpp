#include "base/os/libraries.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace usvm::os {

void* load_library(const std::string& name) {
  void* library = dlopen(name.c_str(), RTLD_LAZY);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return library;
}

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

bool library_is_loaded(const std::string& name) { return dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr; }

bool library_can_be_loaded(const std::string& name) { return dlopen(name.c_str(), RTLD_LAZY) != nullptr; }

}  // namespace usvm::os
