// Brings a baseline up to date with a run.
#pragma once

#include <string>

#include "base/formats/baseline.hpp"
#include "base/formats/reader.hpp"

namespace usvm {

// The new text. People's lines stay; a failure that no entry covers gets one, marked as unreviewed.
// Throws std::runtime_error for a run that is not complete.
std::string updated_baseline(const Baseline& old, const Results& results);

}  // namespace usvm
