#include "test_common/calls/layers.hpp"

#include <CL/cl_layer.h>

#include <array>
#include <cstring>
#include <set>

#include "base/os/libraries.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"
#include "test_common/calls/door.hpp"

namespace usvm {
namespace {

// Longer than our headers' table, since a layer built with newer ones may refuse a table shorter than its own.
using Entries = std::array<void*, 256>;
static_assert(sizeof(Entries) >= sizeof(cl_icd_dispatch));

cl_icd_dispatch bottom;

void* library_for(const std::string& name, std::string_view role, std::string_view advice) {
  try {
    return os::load_library(name);
  } catch (const std::runtime_error& error) {
    refuse("cannot load {} {}: {}; {}", role, name, error.what(), advice);
  }
}

// `below` must last, since the layer may keep its address. Yields the table above the layer.
const Entries* start_layer(const std::string& name, void* library, const Entries* below) {
  auto* get_info = reinterpret_cast<decltype(&clGetLayerInfo)>(os::find_symbol(library, "clGetLayerInfo"));
  auto* start = reinterpret_cast<decltype(&clInitLayer)>(os::find_symbol(library, "clInitLayer"));
  if (get_info == nullptr || start == nullptr)
    refuse("the layer {} does not export clGetLayerInfo and clInitLayer", name);
  cl_layer_api_version version = 0;
  if (get_info(CL_LAYER_API_VERSION, sizeof version, &version, nullptr) != CL_SUCCESS ||
      version != CL_LAYER_API_VERSION_100)
    refuse("the layer {} does not report version {} of the layer interface", name, CL_LAYER_API_VERSION_100);

  cl_uint count = 0;
  const cl_icd_dispatch* own = nullptr;
  const cl_int error = start(below->size(), reinterpret_cast<const cl_icd_dispatch*>(below->data()), &count, &own);
  if (error != CL_SUCCESS) refuse("the layer {} refused to start: its clInitLayer gave {}", name, error_name(error));
  if (own == nullptr) refuse("the layer {} gave no dispatch table", name);
  auto* above = new Entries(*below);
  for (size_t index = 0; index < std::min<size_t>(count, above->size()); ++index) {
    if (void* entry = reinterpret_cast<void* const*>(own)[index]) (*above)[index] = entry;
  }
  return above;
}

}  // namespace

void start_opencl(const std::string& own_layer) {
  // Taken away, or a loader that knows of layers would load them a second time.
  std::vector<std::string> names = split(os::take_environment_variable("OPENCL_LAYERS").value_or(""), ':');
  if (!own_layer.empty()) names.insert(names.begin(), own_layer);
  void* loader = library_for("libOpenCL.so.1", "the OpenCL loader", "install one, such as ocl-icd-libopencl1");
  auto load = [&]<class Entry>(Entry& entry, const char* name) {
    entry = reinterpret_cast<Entry>(os::find_symbol(loader, name));
  };
  cl_icd_dispatch& table = bottom;
#include "generated/loader_entries.inc"

  static Entries lowest;
  std::memcpy(lowest.data(), &bottom, sizeof bottom);
  const Entries* top = &lowest;
  std::set<void*> started;  // a layer that is named twice keeps its first place
  for (const std::string& name : names) {
    void* library = library_for(name, "the layer", "check its path, and its libraries with ldd");
    if (started.insert(library).second) top = start_layer(name, library, top);
  }
  open_door(*reinterpret_cast<const cl_icd_dispatch*>(top->data()));
}

const cl_icd_dispatch& loader_table() { return bottom; }

}  // namespace usvm
