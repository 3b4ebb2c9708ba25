// A program is built once, for the real device, and serves every device of its context.
#include <algorithm>

#include "base/text.hpp"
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

// OpenCL C 3.0 stands in for 2.0, which some drivers refuse. PoCL 3.1 has the all-devices scope, but only if asked.
std::string driver_options(const char* given) {
  constexpr std::string_view kOld = "-cl-std=CL2.0";
  constexpr std::string_view kNew = "-cl-std=CL3.0";
  std::string options = given != nullptr ? given : "";
  if (const size_t place = options.find(kOld); place != std::string::npos) options.replace(place, kOld.size(), kNew);
  if (the_platform().compiler_hides_all_devices_scope && options.find(kNew) != std::string::npos) {
    options += formatted(" -D{}=1", kAllDevicesScope);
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
  if (const cl_int status = check_devices(context_of_program(program), CL_INVALID_PROGRAM, count, devices))
    return status;
  return after_compiling(
      next.clBuildProgram(program, 0, nullptr, driver_options(options).c_str(), callback, user_data));
}

cl_int CL_API_CALL compile_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                                   cl_uint header_count, const cl_program* headers, const char** header_names,
                                   BuildCallback callback, void* user_data) {
  if (const cl_int status = check_devices(context_of_program(program), CL_INVALID_PROGRAM, count, devices))
    return status;
  return after_compiling(next.clCompileProgram(program, 0, nullptr, driver_options(options).c_str(), header_count,
                                               headers, header_names, callback, user_data));
}

cl_program CL_API_CALL link_program(cl_context context, cl_uint count, const cl_device_id* devices, const char* options,
                                    cl_uint input_count, const cl_program* inputs, BuildCallback callback,
                                    void* user_data, cl_int* status) {
  if (const cl_int error = check_devices(context, CL_INVALID_CONTEXT, count, devices))
    return with_status(status, error);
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

}  // namespace

void install_programs(cl_icd_dispatch& table) {
  table.clBuildProgram = build_program;
  table.clCompileProgram = compile_program;
  table.clLinkProgram = link_program;
  table.clCreateProgramWithBinary = create_program_with_binary;
  table.clCreateProgramWithBuiltInKernels = create_built_in_program;
  table.clGetProgramInfo = get_program_info;
  table.clGetProgramBuildInfo = ask_real_device<&cl_icd_dispatch::clGetProgramBuildInfo>;
  table.clGetKernelWorkGroupInfo = ask_real_device<&cl_icd_dispatch::clGetKernelWorkGroupInfo>;
  table.clGetKernelSubGroupInfo = ask_real_device<&cl_icd_dispatch::clGetKernelSubGroupInfo>;
}

}  // namespace usvm::model
