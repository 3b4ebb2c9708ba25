// The command line and environment of test_unified_svm.
#pragma once

#include <optional>
#include <string>

#include "test_common/check/settings.hpp"
#include "test_common/registry/plan.hpp"
#include "test_common/svm/device.hpp"

namespace usvm {

struct DeviceChoice {
  unsigned platform = 0;
  unsigned device = 0;
  std::string kind = "all";
  cl_device_type type = CL_DEVICE_TYPE_ALL;
};

struct Options {
  std::vector<std::string> words;  // the command line, which starts with the program
  Selection selection;
  DeviceChoice device;
  Settings settings;

  bool list = false;
  bool list_requirements = false;
  bool list_cases = false;
  bool list_devices = false;

  bool bridge = false;
  bool core = false;
  std::string model;
  bool assume_extension = false;
  bool require_extension = false;

  unsigned jobs = 1;
  bool in_process = false;
  std::string results;
  std::string khronos_results;
  std::string skip_list;

  ExtensionUse extension_use() const;
  // The path of the bridge or the model; empty for neither.
  std::string own_layer() const;
  // The variables that a program needs to meet the same driver and layers, as a shell takes them.
  std::string environment(bool with_own_layer) const;
  // A command with everything that affects the result of the case named after it.
  std::string rerun_command() const;
};

// Nothing if the command line only asked for help or the version. Throws if it is wrong.
std::optional<Options> parse_options(int count, char** arguments);

}  // namespace usvm
