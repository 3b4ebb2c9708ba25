// The kernel language of a device that has less of it than the real compiler.
#pragma once

#include <optional>

#include "layers/model/model.hpp"

namespace usvm::model {

// Whether the device goes without that extension, or that feature of OpenCL C 3.0.
bool lacks_language_part(const ModelDevice& device, std::string_view name);

// Answers clGetDeviceInfo, or yields nothing if the device's ways do not change that answer.
std::optional<cl_int> reply_language(const ModelDevice& device, cl_device_info name, const InfoReply& reply);

// OpenCL C that goes before a program's source and takes away what its devices lack. Often empty.
std::string source_prefix(const Context& context);

}  // namespace usvm::model
