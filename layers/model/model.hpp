// The parts of the model. It shows one platform, whose devices are all played by one real CPU device. Queues, events
// and SVM are the model's own; contexts, programs, kernels and buffers are the driver's.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/formats/model_file.hpp"
#include "layers/extension/checks.hpp"
#include "layers/extension/extension.hpp"

namespace usvm::model {

using namespace extension;
using layer::InfoReply;
using layer::next;

inline constexpr std::string_view kAllDevicesScope = "__opencl_c_atomic_scope_all_devices";

struct ModelDevice : Device {
  std::string version;  // such as "3.0"
  Awkward awkward;

  // Whether it may leave out what that version was the first to require.
  bool predates(std::string_view first) const { return awkward.old_edition && version < first; }
  cl_device_id handle() const { return reinterpret_cast<cl_device_id>(const_cast<ModelDevice*>(this)); }
};

struct ModelPlatform : Platform {
  cl_platform_id handle = nullptr;  // null if the model could not be set up
  cl_device_id real_device = nullptr;
  std::vector<ModelDevice> devices;
  bool is_embedded = false;
  bool compiler_hides_all_devices_scope = false;
  bool crashes_on_buffer_images = false;
};

const ModelPlatform& the_platform();
// Null for a handle that is not one of the model's devices.
const ModelDevice* find_device(cl_device_id handle);
// Every device is a CPU, and the first is the default.
std::vector<cl_device_id> devices_of_type(cl_device_type type);

// Whose ways a call follows: the given device, or else the first of the context.
const ModelDevice& deciding_device(const Context& context, cl_device_id given = nullptr);

// `holds` is a function of a device.
template <class Predicate>
bool every_device(const Context& context, Predicate holds) {
  return std::all_of(context.members.begin(), context.members.end(),
                     [&](Context::Member member) { return holds(static_cast<const ModelDevice&>(*member.device)); });
}
// A context may lack only what all of its devices lack.
bool every_device_has(const Context& context, bool Awkward::*way);
bool every_device_predates(const Context& context, std::string_view first);

void sleep_microseconds(std::uint64_t count);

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
// These go on top of all the rest, so that they meet only the program's own calls.
void install_release_checks(cl_icd_dispatch& table);
void install_call_trouble(cl_icd_dispatch& table);

}  // namespace usvm::model
