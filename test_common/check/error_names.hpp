#pragma once

#include <string>

#include "test_common/base/unified_svm.h"

namespace usvm {

// Outputs start with this value, to show a driver that never writes them.
inline constexpr cl_int kUnwrittenError = 0x5EED;

// "CL_INVALID_VALUE (-30)".
std::string error_name(cl_int code);

}  // namespace usvm
