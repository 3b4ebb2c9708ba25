// Writes a script as a C program that needs nothing but OpenCL.
#pragma once

#include <string>

#include "test_common/programs/script.hpp"

namespace usvm::programs {

struct CFileHeading {
  std::string story;  // any text, for the comment at the top
  unsigned platform = 0;
  unsigned device = 0;
  cl_device_type device_type = CL_DEVICE_TYPE_ALL;
  double timeout_scale = 1;
  int rounds = 1;  // since a fault may need a reused address, or luck
};

bool uses_extension(const Script& script, const Target& target);
// `failing` is the position of the call at which the fault showed.
std::string c_file(const Script& script, const Target& target, size_t failing, const CFileHeading& heading);

}  // namespace usvm::programs
