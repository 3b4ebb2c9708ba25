#include "test_common/runner/devices.hpp"

#include <algorithm>
#include <stdexcept>

#include "test_common/base/text.hpp"
#include "test_common/os/libraries.hpp"
#include "test_common/os/process.hpp"
#include "test_common/runner/layers.hpp"
#include "test_common/svm/opencl.hpp"
#include "test_common/svm/platform.hpp"

namespace usvm {
namespace {

std::vector<cl_platform_id> required_platforms() {
  const std::string layers = layers_named();
  const auto chosen = os::environment_variable("OCL_ICD_VENDORS");
  std::vector<cl_platform_id> platforms = start_loader();
  if (platforms.empty()) {
    throw std::runtime_error(
        formatted("no OpenCL platform was found; install a driver (pocl-opencl-icd runs on any CPU), or check that an "
                  ".icd file in {} names yours{}",
                  chosen ? formatted("OCL_ICD_VENDORS ({})", *chosen) : "/etc/OpenCL/vendors",
                  indented(unregistered_drivers(), "\n")));
  }
  require_layers_loaded(layers);
  return platforms;
}

}  // namespace

void open_chosen_device(const Options& options) {
  const DeviceChoice& choice = options.device;
  const std::vector<cl_platform_id> platforms = required_platforms();
  if (choice.platform >= platforms.size()) {
    throw std::runtime_error(
        formatted("platform index {} is out of range: the last is pid{}; --list-devices shows them all",
                  choice.platform, platforms.size() - 1));
  }
  cl_platform_id platform = platforms[choice.platform];
  const std::vector<cl_device_id> devices = device_ids(platform, choice.type);
  if (choice.device >= devices.size()) {
    throw std::runtime_error(
        formatted("device index {} is out of range: platform {} ({}) has {} {}device(s); --list-devices shows them all",
                  choice.device, choice.platform, one_line(query_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME)),
                  devices.size(), choice.type == CL_DEVICE_TYPE_ALL ? "" : choice.kind + " "));
  }
  open_platform(platform, devices[choice.device], options.extension_use());
}

std::string list_devices() {
  std::string lines;
  const std::vector<cl_platform_id> platforms = required_platforms();
  for (size_t platform = 0; platform < platforms.size(); ++platform) {
    const std::vector<cl_device_id> ids = device_ids(platforms[platform], CL_DEVICE_TYPE_ALL);
    for (size_t index = 0; index < ids.size(); ++index) {
      const Device device = describe_device(platforms[platform], ids[index], ExtensionUse::AsReported);
      const char* offer = device.has(feature::ext) ? "extension" : device.has(feature::svm) ? "svm" : "none";
      lines += formatted("pid{}\tid{}\t{}\t{}\n", platform, index, offer,
                         trimmed(one_line(query_text(clGetDeviceInfo, device.id, CL_DEVICE_NAME))));
    }
  }
  if (lines.empty())
    throw std::runtime_error("no platform has a device; check that the driver sees its hardware, with clinfo");
  return lines;
}

std::string unregistered_drivers() {
  // Container runtimes often mount this driver without its .icd file.
  const std::string library = "libnvidia-opencl.so.1";
  if (os::environment_variable("OCL_ICD_VENDORS") || os::library_is_loaded(library) ||
      !os::library_can_be_loaded(library))
    return "";
  return formatted(
      "{0} is installed, but no .icd file names it. To test it too: echo {0} > /etc/OpenCL/vendors/nvidia.icd",
      library);
}

}  // namespace usvm
