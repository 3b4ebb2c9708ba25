#include "test_common/runner/devices.hpp"

#include <algorithm>

#include "base/os/libraries.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"
#include "test_common/calls/layers.hpp"
#include "test_common/svm/session.hpp"

namespace usvm {
namespace {

std::vector<cl_platform_id> required_platforms(const Options& options) {
  const std::string layer = options.own_layer();
  if (!layer.empty() && !os::file_exists(layer))
    refuse("{} is missing; install lib/usvm beside the bin folder of this program", layer);
  if (!options.model.empty()) os::set_environment_variable(kModelVariable, options.model);
  start_opencl(layer);
  const auto chosen = os::environment_variable("OCL_ICD_VENDORS");
  std::vector<cl_platform_id> platforms = platform_ids();
  if (platforms.empty()) {
    refuse(
        "no OpenCL platform was found; install a driver (pocl-opencl-icd runs on any CPU), or check that an "
        ".icd file in {} names yours{}",
        chosen ? formatted("OCL_ICD_VENDORS ({}; some loaders need a / at its end)", *chosen) : "/etc/OpenCL/vendors",
        indented(unregistered_drivers(), "\n"));
  }

  return platforms;
}

// One device that fails a query must not hide the others.
std::string offer_and_name(cl_platform_id platform, cl_device_id id) try {
  const Device device = describe_device(platform, id, ExtensionUse::AsReported);
  const char* offer = device.has(feature::ext) ? "extension" : device.has(feature::svm) ? "svm" : "none";
  return formatted("{}\t{}", offer, trimmed(one_line(query_text(clGetDeviceInfo, id, CL_DEVICE_NAME))));
} catch (const std::runtime_error& error) {
  return formatted("unknown\t{}", error.what());
}

}  // namespace

void open_chosen_device(const Options& options) {
  const DeviceChoice& choice = options.device;
  const std::vector<cl_platform_id> platforms = required_platforms(options);
  if (choice.platform >= platforms.size()) {
    refuse("platform index {} is out of range: the last is pid{}; --list-devices shows them all", choice.platform,
           platforms.size() - 1);
  }
  cl_platform_id platform = platforms[choice.platform];
  const std::vector<cl_device_id> devices = device_ids(platform, choice.type);
  if (choice.device >= devices.size()) {
    refuse("device index {} is out of range: platform {} ({}) has {} {}device(s); --list-devices shows them all",
           choice.device, choice.platform, one_line(query_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME)),
           devices.size(), choice.type == CL_DEVICE_TYPE_ALL ? "" : choice.kind + " ");
  }
  open_platform(platform, devices[choice.device], options.extension_use());
  note_lasting_objects = [choice, platform, all = device_ids(platform, CL_DEVICE_TYPE_ALL),
                          chosen = devices[choice.device]] {
    note::chosen_platform(platform, choice.platform);
    note::chosen_device(chosen, platform, choice.device, choice.type);
    for (cl_uint index = 0; index < all.size(); ++index) {
      if (all[index] != chosen) note::nth_device(all[index], platform, index, CL_DEVICE_TYPE_ALL);
    }
    note_earlier_queues();
  };
  std::vector<std::string> labels = type_labels(usvm::platform().device.table);
  std::ranges::replace(labels, "", "-");
  progress().type_labels.set(joined(labels, " "));
}

std::string list_devices(const Options& options) {
  std::string lines;
  const std::vector<cl_platform_id> platforms = required_platforms(options);
  for (size_t platform = 0; platform < platforms.size(); ++platform) {
    const std::vector<cl_device_id> ids = device_ids(platforms[platform], CL_DEVICE_TYPE_ALL);
    for (size_t index = 0; index < ids.size(); ++index) {
      lines += formatted("pid{}\tid{}\t{}\n", platform, index, offer_and_name(platforms[platform], ids[index]));
    }
  }
  if (lines.empty()) refuse("no platform has a device; check that the driver sees its hardware, with clinfo");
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
