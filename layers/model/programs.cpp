// A program is built once, for the real device, and serves every device of its context.
#include <algorithm>

#include "base/text.hpp"
#include "layers/model/language.hpp"
#include "layers/model/limits.hpp"
#include "layers/model/model.hpp"
#include "layers/model/traps.hpp"

namespace usvm::model {
namespace {

using BuildCallback = void(CL_CALLBACK*)(cl_program, void*);

cl_context context_of_program(cl_program program) {
  return info<cl_context>(next.clGetProgramInfo, program, CL_PROGRAM_CONTEXT);
}

cl_int check_devices(cl_context handle, cl_int if_no_context, cl_uint count, const cl_device_id* devices) {
  const auto context = find_context(handle);
  if (context == nullptr) return if_no_context;
  if ((count == 0) != (devices == nullptr)) return CL_INVALID_VALUE;
  auto is_member = [&](cl_device_id device) { return context->device(device) != nullptr; };
  return std::all_of(devices, devices + count, is_member) ? CL_SUCCESS : CL_INVALID_DEVICE;
}

cl_program CL_API_CALL create_program_with_source(cl_context handle, cl_uint count, const char** strings,
                                                  const size_t* lengths, cl_int* status) {
  const auto context = find_context(handle);
  std::string source = context != nullptr ? source_prefix(*context) : "";
  if (source.empty() || count == 0 || strings == nullptr || std::count(strings, strings + count, nullptr) != 0) {
    return next.clCreateProgramWithSource(handle, count, strings, lengths, status);
  }
  for (cl_uint index = 0; index < count; ++index) {
    const bool has_length = lengths != nullptr && lengths[index] != 0;
    source += has_length ? std::string_view(strings[index], lengths[index]) : std::string_view(strings[index]);
  }
  const char* text = source.c_str();
  return next.clCreateProgramWithSource(handle, 1, &text, nullptr, status);
}

// As the application gave it. Empty for a program from a binary.
std::string source_of(cl_program program) {
  const std::string source = info_text(next.clGetProgramInfo, program, CL_PROGRAM_SOURCE);
  const std::string prefix = source_prefix(*find_context(context_of_program(program)));
  return source.starts_with(prefix) ? source.substr(prefix.size()) : source;
}

// The devices that a build is for. The list has been checked.
std::vector<const ModelDevice*> targets_of(cl_context context, cl_uint count, const cl_device_id* devices) {
  std::vector<const ModelDevice*> targets;
  for (const Context::Member member : find_context(context)->members) {
    if (count == 0 || std::count(devices, devices + count, member.handle) != 0)
      targets.push_back(find_device(member.handle));
  }
  return targets;
}

// Takes the time that the slowest of the devices needs.
cl_int begin_compiling(cl_program program, cl_uint count, const cl_device_id* devices, const char* given) {
  cl_context context = context_of_program(program);
  if (const cl_int status = check_devices(context, CL_INVALID_PROGRAM, count, devices)) return status;
  const std::string_view options = given != nullptr ? given : "";
  std::uint64_t delay_us = 0;
  for (const ModelDevice* device : targets_of(context, count, devices)) {
    if (device->awkward.no_compiler && !source_of(program).empty()) return CL_COMPILER_NOT_AVAILABLE;
    for (std::string_view language : {"2.0", "3.0"}) {
      const bool is_asked_for = options.find(formatted("-cl-std=CL{}", language)) != std::string_view::npos;
      if (is_asked_for && device->predates(language)) return CL_INVALID_BUILD_OPTIONS;
    }
    delay_us = std::max(delay_us, device->awkward.build_delay_us);
  }
  sleep_microseconds(delay_us);
  return CL_SUCCESS;
}

// OpenCL C 3.0 stands in for 2.0, which some drivers refuse. PoCL 3.1 has the all-devices scope, but only if asked.
std::string driver_options(const char* given) {
  constexpr std::string_view kOld = "-cl-std=CL2.0";
  constexpr std::string_view kNew = "-cl-std=CL3.0";
  std::string options = given != nullptr ? given : "";
  if (const size_t place = options.find(kOld); place != std::string::npos) options.replace(place, kOld.size(), kNew);
  if (the_platform().compiler_hides_all_devices_scope && options.find(kNew) != std::string::npos) {
    options += formatted(" -D{}=1", kAllDevicesScope);
  }
  // A launch on an embedded device has to know which arguments are constant.
  const auto& all = the_platform().devices;
  if (std::any_of(all.begin(), all.end(), [](const ModelDevice& device) { return device.awkward.embedded; })) {
    options += " -cl-kernel-arg-info";
  }
  return options;
}

// The compiler may have installed a fault handler of its own.
template <class Result>
Result after_compiling(Result result) {
  keep_traps_armed();
  return result;
}

cl_int CL_API_CALL build_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                                 BuildCallback callback, void* user_data) {
  if (const cl_int status = begin_compiling(program, count, devices, options)) return status;
  return after_compiling(
      next.clBuildProgram(program, 0, nullptr, driver_options(options).c_str(), callback, user_data));
}

cl_int CL_API_CALL compile_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                                   cl_uint header_count, const cl_program* headers, const char** header_names,
                                   BuildCallback callback, void* user_data) {
  if (const cl_int status = begin_compiling(program, count, devices, options)) {
    return status == CL_INVALID_BUILD_OPTIONS ? CL_INVALID_COMPILER_OPTIONS : status;
  }
  return after_compiling(next.clCompileProgram(program, 0, nullptr, driver_options(options).c_str(), header_count,
                                               headers, header_names, callback, user_data));
}

cl_program CL_API_CALL link_program(cl_context context, cl_uint count, const cl_device_id* devices, const char* options,
                                    cl_uint input_count, const cl_program* inputs, BuildCallback callback,
                                    void* user_data, cl_int* status) {
  if (const cl_int error = check_devices(context, CL_INVALID_CONTEXT, count, devices))
    return with_status(status, error);
  for (const ModelDevice* device : targets_of(context, count, devices)) {
    if (device->awkward.no_compiler) return with_status(status, CL_LINKER_NOT_AVAILABLE);
  }
  return after_compiling(
      next.clLinkProgram(context, 0, nullptr, options, input_count, inputs, callback, user_data, status));
}

cl_program CL_API_CALL create_program_with_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                                                  const size_t* sizes, const unsigned char** binaries,
                                                  cl_int* binary_statuses, cl_int* status) {
  if (const cl_int error = check_devices(context, CL_INVALID_CONTEXT, count, devices))
    return with_status(status, error);
  if (count == 0) return with_status(status, CL_INVALID_VALUE);
  cl_int binary_status = CL_SUCCESS;
  cl_program program =
      next.clCreateProgramWithBinary(context, 1, &the_platform().real_device, sizes, binaries, &binary_status, status);
  if (binary_statuses != nullptr) std::fill_n(binary_statuses, count, binary_status);
  return program;
}

cl_program CL_API_CALL create_built_in_program(cl_context context, cl_uint count, const cl_device_id* devices,
                                               const char* names, cl_int* status) {
  if (const cl_int error = check_devices(context, CL_INVALID_CONTEXT, count, devices))
    return with_status(status, error);
  return next.clCreateProgramWithBuiltInKernels(context, std::min(count, 1U), &the_platform().real_device, names,
                                                status);
}

cl_int reply_binaries(cl_program program, size_t device_count, const InfoReply& reply) {
  const size_t size = device_count * sizeof(unsigned char*);
  if (reply.value != nullptr && reply.capacity < size) return CL_INVALID_VALUE;
  if (reply.size_out != nullptr) *reply.size_out = size;
  for (unsigned char* binary : std::span(static_cast<unsigned char**>(reply.value), reply.value ? device_count : 0)) {
    if (binary == nullptr) continue;
    if (const cl_int status = next.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, nullptr)) {
      return status;
    }
  }
  return CL_SUCCESS;
}

cl_int CL_API_CALL get_program_info(cl_program program, cl_program_info name, size_t capacity, void* value,
                                    size_t* size_out) {
  const auto devices = info_list<cl_device_id>(below.clGetContextInfo, context_of_program(program), CL_CONTEXT_DEVICES);
  if (devices.empty()) return CL_INVALID_PROGRAM;
  const InfoReply reply{capacity, value, size_out};
  switch (name) {
    case CL_PROGRAM_NUM_DEVICES:
      return reply.one(static_cast<cl_uint>(devices.size()));
    case CL_PROGRAM_DEVICES:
      return reply.all(devices);
    case CL_PROGRAM_SOURCE:
      return reply_text(reply, source_of(program));
    case CL_PROGRAM_BINARY_SIZES:
      return reply.all(std::vector<size_t>(devices.size(), info<size_t>(next.clGetProgramInfo, program, name)));
    case CL_PROGRAM_BINARIES:
      return reply_binaries(program, devices.size(), reply);
    default:
      return next.clGetProgramInfo(program, name, capacity, value, size_out);
  }
}

// A query about one device, which some of them let the caller leave out.
template <auto Query, class Object, class... Rest>
cl_int CL_API_CALL ask_real_device(Object object, cl_device_id device, Rest... rest) {
  if (device != nullptr && find_device(device) == nullptr) return CL_INVALID_DEVICE;
  return (next.*Query)(object, device != nullptr ? the_platform().real_device : nullptr, rest...);
}

cl_int CL_API_CALL get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                                  size_t capacity, void* value, size_t* size_out) {
  const cl_int status =
      ask_real_device<&cl_icd_dispatch::clGetKernelWorkGroupInfo>(kernel, device, name, capacity, value, size_out);
  const bool is_group_size = name == CL_KERNEL_WORK_GROUP_SIZE || name == CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE;
  if (status != CL_SUCCESS || !is_group_size || value == nullptr) return status;
  const ModelDevice& asked = device != nullptr ? *find_device(device) : deciding_device(*context_of(kernel));
  size_t& size = *static_cast<size_t*>(value);
  size = std::min(size, max_group_size(asked, kernel));
  return CL_SUCCESS;
}

}  // namespace

void install_programs(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = create_program_with_source;
  table.clBuildProgram = build_program;
  table.clCompileProgram = compile_program;
  table.clLinkProgram = link_program;
  table.clCreateProgramWithBinary = create_program_with_binary;
  table.clCreateProgramWithBuiltInKernels = create_built_in_program;
  table.clGetProgramInfo = get_program_info;
  table.clGetProgramBuildInfo = ask_real_device<&cl_icd_dispatch::clGetProgramBuildInfo>;
  table.clGetKernelWorkGroupInfo = get_group_info;
  table.clGetKernelSubGroupInfo = ask_real_device<&cl_icd_dispatch::clGetKernelSubGroupInfo>;
}

}  // namespace usvm::model
