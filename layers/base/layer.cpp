#include "layers/base/layer.hpp"

#include <CL/cl_layer.h>

#include <algorithm>

namespace usvm::layer {
cl_icd_dispatch next{};
}

extern "C" {

__attribute__((visibility("default"))) cl_int CL_API_CALL clGetLayerInfo(cl_layer_info name, size_t capacity,
                                                                         void* value, size_t* size_out) {
  using namespace usvm::layer;
  const InfoReply reply{capacity, value, size_out};
  if (name == CL_LAYER_API_VERSION) return reply.one(cl_layer_api_version{CL_LAYER_API_VERSION_100});
  if (name == CL_LAYER_NAME) return reply.bytes(kName, std::strlen(kName) + 1);
  return CL_INVALID_VALUE;
}

// The loader's table may be shorter or longer than that of our headers; we hand back one of the loader's length.
__attribute__((visibility("default"))) cl_int CL_API_CALL clInitLayer(cl_uint entry_count,
                                                                      const cl_icd_dispatch* target,
                                                                      cl_uint* entry_count_out,
                                                                      const cl_icd_dispatch** table_out) {
  using namespace usvm::layer;
  static void** entries = nullptr;  // never freed: drivers call through it while the process exits
  // A layer named twice would become its own `next`.
  if (target == nullptr || entry_count_out == nullptr || table_out == nullptr || entries != nullptr) {
    return CL_INVALID_VALUE;
  }
  const size_t loader_bytes = entry_count * sizeof(void*);
  std::memcpy(&next, target, std::min(loader_bytes, sizeof next));
  cl_icd_dispatch table = next;
  install(table);

  entries = new void*[std::max(loader_bytes, sizeof table) / sizeof(void*)]();
  std::memcpy(entries, target, loader_bytes);
  std::memcpy(entries, &table, sizeof table);
  *entry_count_out = entry_count;
  *table_out = reinterpret_cast<const cl_icd_dispatch*>(entries);
  return CL_SUCCESS;
}
}
