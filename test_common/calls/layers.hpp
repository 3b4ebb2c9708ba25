// Loads the OpenCL loader, and chains layers above it by the loader's own protocol. The loader only finds drivers, so
// any loader will do, and the suite knows whether each layer started.
#pragma once

#include <CL/cl_icd.h>

#include <string>

namespace usvm {

// From the driver upwards: `own_layer` unless it is empty, those in OPENCL_LAYERS, and the door. Throws with the cause.
void start_opencl(const std::string& own_layer);
// The loader's functions, beneath all layers.
const cl_icd_dispatch& loader_table();

}  // namespace usvm
