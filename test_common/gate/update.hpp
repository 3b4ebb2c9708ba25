// Brings a baseline up to date with a run.
#pragma once

#include <string>

#include "test_common/gate/baseline.hpp"
#include "test_common/results/reader.hpp"

namespace usvm {

// The new text. People's lines stay; a failure that no entry covers gets one, marked as unreviewed.
// Throws std::runtime_error for a run that is not complete.
std::string updated_baseline(const Baseline& old, const Results& results);

}  // namespace usvm
