// Writes the calls of a log as a C program that needs nothing but OpenCL.
#pragma once

#include <string>

#include "test_common/calls/progress.hpp"

namespace usvm {

struct CFile {
  std::string text;     // empty if there can be none...
  std::string why_not;  // ...for this reason
  bool uses_extension = false;
};

// The log must start with a new process. `story` is any text, for the comment at the top.
CFile c_file(const Progress& last, const FailedCheck& check, const std::string& story, double timeout_scale, int tries);

}  // namespace usvm
