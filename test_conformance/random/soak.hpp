// The supervisor's part in random programs. A program can kill its worker, so this is where one that fails is shrunk,
// and where the search is taken up again with that fault avoided.
#pragma once

#include "test_common/runner/supervision.hpp"

namespace usvm {

Supervision& soak();

}  // namespace usvm
