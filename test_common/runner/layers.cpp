#include "test_common/runner/layers.hpp"

#include <set>
#include <stdexcept>

#include "test_common/base/layer_interface.hpp"
#include "test_common/base/text.hpp"
#include "test_common/os/libraries.hpp"
#include "test_common/os/process.hpp"
#include "test_common/svm/platform.hpp"

namespace usvm {
namespace {

constexpr const char* kLayersVariable = "OPENCL_LAYERS";
constexpr const char* kDriversVariable = "OCL_ICD_FILENAMES";
constexpr const char* kVendorsVariable = "OCL_ICD_VENDORS";
constexpr const char* kVendorsFolder = "/etc/OpenCL/vendors";

std::string loader_in_use() { return os::library_exporting("clGetPlatformIDs"); }

// A library that never mentions a name cannot be using it. Looking costs far less than starting a driver.
bool mentions(const std::string& library, std::string_view name) {
  return os::file_exists(library) && os::read_file(library, size_t{1} << 30).find(name) != std::string::npos;
}

bool knows_of_layers(const std::string& loader) { return mentions(loader, kLayersVariable); }

}  // namespace

std::string layers_named() { return os::environment_variable(kLayersVariable).value_or(""); }

void insist_on_layer_support(const Options& options, char** arguments) {
  const std::string ignoring = loader_in_use();
  if (ignoring.empty() || knows_of_layers(ignoring)) return;
  // Loaders number platforms differently, so one is replaced in every run. A driver that is its own libOpenCL is not.
  const bool needs_layers = options.bridge || !options.model.empty() || !layers_named().empty();
  if (!needs_layers && !mentions(ignoring, kVendorsFolder)) return;
  const std::string preloaded = os::environment_variable("LD_PRELOAD").value_or("");
  for (const std::string& folder : split(USVM_LOADER_FOLDERS, ':')) {
    const std::string loader = folder + "/libOpenCL.so.1";
    if (preloaded.find(loader) != std::string::npos || !knows_of_layers(loader)) continue;
    os::set_environment_variable("LD_PRELOAD", preloaded.empty() ? loader : preloaded + ":" + loader);
    os::restart_self(arguments);
  }
}

void request_layers(const Options& options) {
  if (!options.bridge && options.model.empty()) return;
  const std::string layer =
      os::installed_path(options.bridge ? "lib/usvm/libusvm_bridge.so" : "lib/usvm/libusvm_model.so");
  if (!os::file_exists(layer)) {
    throw std::runtime_error(formatted("{} is missing; install lib/usvm beside the bin folder of this program", layer));
  }
  if (!options.model.empty()) os::set_environment_variable(kModelVariable, options.model);
  // The first in the list is the nearest to the driver.
  const std::string theirs = layers_named();
  os::set_environment_variable(kLayersVariable, theirs.empty() ? layer : layer + ":" + theirs);
}

std::vector<cl_platform_id> start_loader() {
  const std::vector<std::string> drivers = split(os::environment_variable(kDriversVariable).value_or(""), ':');
  if (drivers.empty() || os::environment_variable(kVendorsVariable) || mentions(loader_in_use(), kDriversVariable)) {
    return platform_ids();
  }
  const os::TemporaryFolder vendors;
  vendors.copy_from(kVendorsFolder);
  for (size_t index = 0; index < drivers.size(); ++index) {
    os::GrowingFile(formatted("{}/named-{}.icd", vendors.path(), index)).append(drivers[index] + "\n");
  }
  os::set_environment_variable(kVendorsVariable, vendors.path());
  std::vector<cl_platform_id> platforms = platform_ids();
  std::set<cl_platform_id> seen;  // a driver may be named in both places
  std::erase_if(platforms, [&](cl_platform_id each) { return !seen.insert(each).second; });
  return platforms;
}

void require_layers_loaded(const std::string& layers) {
  for (const std::string& layer : split(layers, ':')) {
    if (os::library_is_loaded(layer)) continue;
    const std::string loader = loader_in_use();
    throw std::runtime_error(
        knows_of_layers(loader)
            ? formatted("the OpenCL loader {} did not load the layer {}; check that it exists, that ldd finds its "
                        "libraries, and that it accepts this loader's dispatch table",
                        loader, layer)
            : formatted("the OpenCL loader {} ignores {}, so {} was not loaded; install one that supports layers "
                        "(ocl-icd-libopencl1 2.3 or later, or Khronos's) and put its folder first in LD_LIBRARY_PATH",
                        loader, kLayersVariable, layer));
  }
}

}  // namespace usvm
