// Finding devices. Both functions start the drivers, and throw with a cause and a cure.
#pragma once

#include "test_common/runner/options.hpp"

namespace usvm {

// Makes the chosen device the one under test.
void open_chosen_device(const Options& options);

// A line for each: pid<N>, id<N>, one of extension, svm and none, and the name, with tabs between.
std::string list_devices(const Options& options);
// Advice on drivers that are installed but that the loader does not know of; usually empty.
std::string unregistered_drivers();

}  // namespace usvm
