// Getting the loader to load layers.
#pragma once

#include "test_common/runner/options.hpp"

namespace usvm {

// If the loader in this process would ignore layers, starts again with one that will not.
void insist_on_layer_support(const Options& options, char** arguments);
// Puts the bridge or the model between the user's layers and the driver. Call it before anything of OpenCL.
void request_layers(const Options& options);
// The loader's platforms. It also starts the drivers in OCL_ICD_FILENAMES, which the loader we replaced would have.
std::vector<cl_platform_id> start_loader();
// Throws if the loader has dropped a layer.
void require_layers_loaded(const std::string& layers);
// The value of OPENCL_LAYERS. Ask before the first OpenCL call: a loader may cut the variable up where it lies.
std::string layers_named();

}  // namespace usvm
