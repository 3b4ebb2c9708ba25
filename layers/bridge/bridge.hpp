// The parts of the bridge. Each passes a call to the driver as it is, unless the extension changes its meaning.
#pragma once

#include "layers/bridge/driver.hpp"

namespace usvm::bridge {

Allocation allocate_from_driver(Request request, size_t size);
CopyFunction checked_copy_function();

void install_memory(cl_icd_dispatch& table);
void install_commands(cl_icd_dispatch& table);
void install_kernels(cl_icd_dispatch& table);
void install_events(cl_icd_dispatch& table);

}  // namespace usvm::bridge
