#include "layers/model/model.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "base/layer_interface.hpp"
#include "base/text.hpp"
#include "layers/model/allocation.hpp"
#include "layers/model/budget.hpp"
#include "layers/model/frees.hpp"

namespace usvm::model {
namespace {

// Kernels must run in this process, on the very memory that the model hands out.
void choose_real_device(ModelPlatform& platform) {
  cl_uint count = 0;
  next.clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> handles(count);
  if (count != 0) next.clGetPlatformIDs(count, handles.data(), nullptr);
  for (cl_platform_id handle : handles) {
    cl_device_id device = nullptr;
    if (next.clGetDeviceIDs(handle, CL_DEVICE_TYPE_CPU, 1, &device, nullptr) != CL_SUCCESS) continue;
    const auto core = info<cl_device_svm_capabilities>(next.clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES);
    const auto features = info_list<cl_name_version>(next.clGetDeviceInfo, device, CL_DEVICE_OPENCL_C_FEATURES);
    if (!has_any(core, CL_DEVICE_SVM_FINE_GRAIN_BUFFER) || features.empty()) continue;
    platform.handle = handle;
    platform.real_device = device;
    platform.crashes_on_buffer_images =
        info_text(next.clGetPlatformInfo, handle, CL_PLATFORM_VERSION).find(" PoCL 3.") != std::string::npos;
    platform.compiler_hides_all_devices_scope =
        std::none_of(features.begin(), features.end(),
                     [](const cl_name_version& feature) { return feature.name == kAllDevicesScope; });
    return;
  }
  refuse("it needs an OpenCL 3.0 CPU driver with fine-grain SVM, such as PoCL, and found none");
}

// Where this fails there is no platform, so that no program takes the bare driver for the model.
const ModelPlatform* make_platform() {
  auto* platform = new ModelPlatform;
  try {
    const char* path = std::getenv(kModelVariable);
    if (path == nullptr) refuse("set {} to the path of a model file", kModelVariable);
    const ModelFile file = read_model_file(path);
    choose_real_device(*platform);
    platform->types = file.platform_types;
    platform->has_copy_function = file.has_copy_function;
    platform->is_embedded = file.is_embedded();
    for (const DeviceDescription& device : file.devices) {
      const size_t largest_type = device.awkward.no_int64 ? sizeof(cl_int16) : sizeof(cl_long16);
      platform->devices.push_back(
          {{platform, device.types, device.core, device.atom_sizes, device.has_extension(), largest_type},
           device.version,
           device.awkward});
    }
  } catch (const std::runtime_error& error) {
    std::fprintf(stderr, "usvm model: %s\n", error.what());
  }
  return platform;
}

class Model final : public Provider {
 public:
  const char* name() const override { return "model"; }
  const Platform* platform(cl_platform_id handle) override {
    return handle == nullptr || handle == the_platform().handle ? &the_platform() : nullptr;
  }
  const Device* device(cl_device_id handle) override { return find_device(handle); }
  CopyFunction checked_copy() const override { return below.clEnqueueSVMMemcpy; }
  Allocation allocate(Request request, size_t size) override {
    return ModelAllocation::make(std::move(request), size, {});
  }
  cl_int allocation_error(const Context& context, cl_device_id associated, size_t size) const override {
    const ModelDevice& device = deciding_device(context, associated);
    return device.awkward.other_errors && size > max_allocation(device) ? CL_INVALID_BUFFER_SIZE
                                                                        : shortage_error(device);
  }
  void free_on_host(const Allocation& allocation) override { free_by_call(allocation); }
  Allocation find_freed(const void* pointer, const Context& context) const override {
    return find_late_free(pointer, context);
  }
  bool suggests_for(const Request& request) const override {
    return request.access == 0 || !deciding_device(*request.context, request.device).awkward.no_suggestion_with_access;
  }
};

}  // namespace

const ModelPlatform& the_platform() {
  static const ModelPlatform* const platform = make_platform();
  return *platform;
}

const ModelDevice* find_device(cl_device_id handle) {
  for (const ModelDevice& device : the_platform().devices) {
    if (device.handle() == handle) return &device;
  }
  return nullptr;
}

const ModelDevice& deciding_device(const Context& context, cl_device_id given) {
  return static_cast<const ModelDevice&>(given != nullptr ? *context.device(given) : *context.members.front().device);
}

bool every_device_has(const Context& context, bool Awkward::*way) {
  return every_device(context, [&](const ModelDevice& device) { return device.awkward.*way; });
}

bool every_device_predates(const Context& context, std::string_view first) {
  return every_device(context, [&](const ModelDevice& device) { return device.predates(first); });
}

void sleep_microseconds(std::uint64_t count) { std::this_thread::sleep_for(std::chrono::microseconds(count)); }

void report_illegal(const std::string& what) {
  std::fflush(stdout);
  std::fprintf(stderr, "usvm model: illegal access by this program: %s\n", what.c_str());
  std::_Exit(kIllegalAccessStatus);
}

}  // namespace usvm::model

namespace usvm::layer {

const char* const kName = "usvm model: a strict device with cl_khr_unified_svm";

void install(cl_icd_dispatch& table) {
  using namespace model;
  static Model provider;
  for (auto install_part :
       {install_devices, install_model_contexts, install_programs, install_queues, install_events, install_svm,
        install_kernels, install_buffers, install_buffer_commands, install_buffer_maps}) {
    install_part(table);
  }
  extension::install(table, provider);
  install_release_checks(table);
  install_call_trouble(table);
}

}  // namespace usvm::layer
