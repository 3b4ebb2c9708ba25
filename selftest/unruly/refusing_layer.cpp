// A layer whose clInitLayer fails.
#include <CL/cl_layer.h>

cl_int CL_API_CALL clGetLayerInfo(cl_layer_info, size_t, void* value, size_t*) {
  *static_cast<cl_layer_api_version*>(value) = CL_LAYER_API_VERSION_100;
  return CL_SUCCESS;
}

cl_int CL_API_CALL clInitLayer(cl_uint, const cl_icd_dispatch*, cl_uint*, const cl_icd_dispatch**) {
  return CL_INVALID_VALUE;
}
