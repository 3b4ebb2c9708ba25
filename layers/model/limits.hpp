// The limits of a device that is smaller than the real one: what it reports, and what it refuses.
#pragma once

#include <optional>

#include "layers/model/model.hpp"

namespace usvm::model {

// Answers clGetDeviceInfo, or yields nothing if the device's ways do not change that answer.
std::optional<cl_int> reply_limit(const ModelDevice& device, cl_device_info name, const InfoReply& reply);

// CL_KERNEL_WORK_GROUP_SIZE.
size_t max_group_size(const ModelDevice& device, cl_kernel kernel);

// What a launch takes of the scarce kinds of memory.
struct LaunchNeeds {
  size_t parameter_bytes = 0;
  size_t local_bytes = 0;
  size_t constant_arguments = 0;
  size_t largest_constant_buffer = 0;
};
bool fits_embedded_device(const LaunchNeeds& needs);

cl_int check_image_limits(const Context& context, const cl_image_desc& description);

}  // namespace usvm::model
