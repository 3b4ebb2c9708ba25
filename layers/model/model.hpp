// The parts of the model. It shows one platform, whose devices are all played by one real CPU device. Queues, events
// and SVM are the model's own; contexts, programs, kernels and buffers are the driver's.
#pragma once

#include <string>
#include <vector>

#include "layers/extension/checks.hpp"
#include "layers/extension/extension.hpp"

namespace usvm::model {

using namespace extension;
using layer::InfoReply;
using layer::next;

inline constexpr std::string_view kAllDevicesScope = "__opencl_c_atomic_scope_all_devices";

struct ModelDevice : Device {
  std::string version;  // such as "3.0"

  cl_device_id handle() const { return reinterpret_cast<cl_device_id>(const_cast<ModelDevice*>(this)); }
};

struct ModelPlatform : Platform {
  cl_platform_id handle = nullptr;  // null if the model could not be set up
  cl_device_id real_device = nullptr;
  std::vector<ModelDevice> devices;
  bool compiler_hides_all_devices_scope = false;
  bool crashes_on_buffer_images = false;
};

const ModelPlatform& the_platform();
// Null for a handle that is not one of the model's devices.
const ModelDevice* find_device(cl_device_id handle);
// Every device is a CPU, and the first is the default.
std::vector<cl_device_id> devices_of_type(cl_device_type type);

// Says on standard error which rule the program broke, and ends it.
[[noreturn]] void report_illegal(const std::string& what);

void install_devices(cl_icd_dispatch& table);
void install_model_contexts(cl_icd_dispatch& table);
void install_programs(cl_icd_dispatch& table);
void install_queues(cl_icd_dispatch& table);
void install_events(cl_icd_dispatch& table);
void install_svm(cl_icd_dispatch& table);
void install_kernels(cl_icd_dispatch& table);
void install_buffers(cl_icd_dispatch& table);
void install_buffer_commands(cl_icd_dispatch& table);
void install_buffer_maps(cl_icd_dispatch& table);

}  // namespace usvm::model
