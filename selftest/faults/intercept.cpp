// Turns each function's parameters into a Call, and back.
#include <string_view>
#include <type_traits>
#include <utility>

#include "selftest/faults/fault.hpp"

namespace usvm::faults {
namespace {

// Replaces `entry`. Each parameter goes to one of `Fields`, in order.
template <Api Which, auto... Fields, class Result, class... Parameters>
void intercept(Result(CL_API_CALL*& entry)(Parameters...)) {
  static std::atomic<Result(CL_API_CALL*)(Parameters...)> below;
  if (entry == nullptr) return;
  below = entry;
  entry = [](Parameters... arguments) -> Result {
    Call call{.api = Which};
    ((call.*Fields = (std::remove_reference_t<decltype(call.*Fields)>)arguments), ...);
    call.down = [](Call& c) {
      c.status = CL_SUCCESS;
      cl_int* const given = std::exchange(c.status_out, &c.status);
      if constexpr (std::is_void_v<Result>) {
        below.load()((Parameters)(c.*Fields)...);
      } else if constexpr (std::is_pointer_v<Result>) {
        c.result = reinterpret_cast<Byte*>(below.load()((Parameters)(c.*Fields)...));
      } else {
        c.status = below.load()((Parameters)(c.*Fields)...);
      }
      c.status_out = given;
    };
    carry_out(call);
    if (call.status_out != nullptr) *call.status_out = call.status;
    if constexpr (std::is_pointer_v<Result>) return reinterpret_cast<Result>(call.result);
    if constexpr (std::is_integral_v<Result>) return call.status;
  };
}

using C = Call;

template <Api Which, auto... Fields>
void intercept_query(auto& entry) {
  intercept<Which, Fields..., &C::name, &C::capacity, &C::value, &C::size_out>(entry);
}

template <Api Which, auto... Fields>
void intercept_command(auto& entry) {
  intercept<Which, &C::queue, Fields..., &C::wait_count, &C::wait_list, &C::event>(entry);
}

template <Api Which, auto... Fields>
void* intercepted(void* address) {
  auto entry = reinterpret_cast<cl_int(CL_API_CALL*)(std::remove_reference_t<decltype(Call{}.*Fields)>...)>(address);
  intercept<Which, Fields...>(entry);
  return reinterpret_cast<void*>(entry);
}

template <Api Which, auto... Fields>
void* intercepted_recorder(void* address) {
  return intercepted<Which, &C::command_buffer, &C::queue, &C::properties, Fields..., &C::sync_count, &C::sync_list,
                     &C::sync_point, &C::mutable_handle>(address);
}

// Each function has one way down, so the layer serves one platform at a time.
void* intercepted_by_name(std::string_view name, void* address) {
  if (name == "clSVMAllocWithPropertiesKHR") {
    auto entry = reinterpret_cast<decltype(ExtensionFunctions::clSVMAllocWithPropertiesKHR)>(address);
    intercept<Alloc, &C::context, &C::properties, &C::index, &C::size, &C::status_out>(entry);
    return reinterpret_cast<void*>(entry);
  }
  if (name == "clSVMFreeWithPropertiesKHR") {
    return intercepted<Free, &C::context, &C::properties, &C::flags, &C::pointer>(address);
  }
  if (name == "clGetSVMPointerInfoKHR") {
    return intercepted<PointerInfo, &C::context, &C::device, &C::pointer, &C::name, &C::capacity, &C::value,
                       &C::size_out>(address);
  }
  if (name == "clGetSVMSuggestedTypeIndexKHR") {
    return intercepted<Suggest, &C::context, &C::flags, &C::desired, &C::properties, &C::size, &C::index_out>(address);
  }
  if (name == "clEnqueueSVMMemcpyWithPropertiesKHR") {
    return intercepted<CopyWithProperties, &C::queue, &C::properties, &C::blocking, &C::pointer, &C::source, &C::size,
                       &C::wait_count, &C::wait_list, &C::event>(address);
  }
  if (name == "clCommandSVMMemcpyKHR")
    return intercepted_recorder<RecordCopy, &C::pointer, &C::source, &C::size>(address);
  if (name == "clCommandSVMMemFillKHR") {
    return intercepted_recorder<RecordFill, &C::pointer, &C::source, &C::width, &C::size>(address);
  }
  if (name == "clCommandNDRangeKernelKHR") {
    return intercepted_recorder<RecordLaunch, &C::kernel, &C::dimensions, &C::global_offset, &C::global_size,
                                &C::local_size>(address);
  }
  if (name == "clUpdateMutableCommandsKHR") {
    return intercepted<UpdateRecorded, &C::command_buffer, &C::count, &C::details, &C::pointers>(address);
  }
  if (name == "clEnqueueCommandBufferKHR") {
    return intercepted<RunRecorded, &C::count, &C::pointers, &C::command_buffer, &C::wait_count, &C::wait_list,
                       &C::event>(address);
  }
  return address;
}

void intercept_svm(cl_icd_dispatch& table) {
  intercept<CoreAlloc, &C::context, &C::flags, &C::size, &C::alignment>(table.clSVMAlloc);
  intercept<CoreFree, &C::context, &C::pointer>(table.clSVMFree);
  intercept_command<EnqueueFree, &C::count, &C::pointers, &C::callback, &C::user_data>(table.clEnqueueSVMFree);
  intercept_command<Copy, &C::blocking, &C::pointer, &C::source, &C::size>(table.clEnqueueSVMMemcpy);
  intercept_command<Fill, &C::pointer, &C::source, &C::width, &C::size>(table.clEnqueueSVMMemFill);
  intercept_command<Map, &C::blocking, &C::flags, &C::pointer, &C::size>(table.clEnqueueSVMMap);
  intercept_command<Unmap, &C::pointer>(table.clEnqueueSVMUnmap);
  intercept_command<Migrate, &C::count, &C::pointers, &C::sizes, &C::flags>(table.clEnqueueSVMMigrateMem);
}

void intercept_kernels(cl_icd_dispatch& table) {
  intercept<CreateProgram, &C::context, &C::count, &C::pointers, &C::sizes, &C::status_out>(
      table.clCreateProgramWithSource);
  intercept<CreateKernel, &C::program, &C::text, &C::status_out>(table.clCreateKernel);
  intercept<Clone, &C::kernel, &C::status_out>(table.clCloneKernel);
  intercept<SetPointer, &C::kernel, &C::index, &C::pointer>(table.clSetKernelArgSVMPointer);
  intercept<SetValue, &C::kernel, &C::index, &C::size, &C::source>(table.clSetKernelArg);
  intercept<ExecInfo, &C::kernel, &C::name, &C::size, &C::source>(table.clSetKernelExecInfo);
  intercept_command<Launch, &C::kernel, &C::dimensions, &C::global_offset, &C::global_size, &C::local_size>(
      table.clEnqueueNDRangeKernel);
  table.clCreateKernelsInProgram = [](cl_program program, cl_uint capacity, cl_kernel* kernels, cl_uint* count_out) {
    cl_uint count = 0;
    const cl_int status = next.clCreateKernelsInProgram(program, capacity, kernels, &count);
    for (cl_uint index = 0; status == CL_SUCCESS && kernels != nullptr && index < count; ++index) {
      remember({.api = CreateKernel, .result = reinterpret_cast<Byte*>(kernels[index])});
    }
    if (count_out != nullptr) *count_out = count;
    return status;
  };
}

void intercept_buffers(cl_icd_dispatch& table) {
  intercept<CreateBuffer, &C::context, &C::flags, &C::size, &C::pointer, &C::status_out>(table.clCreateBuffer);
  intercept<CreateBuffer, &C::context, &C::properties, &C::flags, &C::size, &C::pointer, &C::status_out>(
      table.clCreateBufferWithProperties);
  intercept<CreateSubBuffer, &C::memory, &C::flags, &C::name, &C::source, &C::status_out>(table.clCreateSubBuffer);
  intercept<CreateImage, &C::context, &C::flags, &C::source, &C::details, &C::pointer, &C::status_out>(
      table.clCreateImage);
  intercept_query<MemoryInfo, &C::memory>(table.clGetMemObjectInfo);
  intercept<MapBuffer, &C::queue, &C::memory, &C::blocking, &C::flags, &C::start, &C::size, &C::wait_count,
            &C::wait_list, &C::event, &C::status_out>(table.clEnqueueMapBuffer);
  intercept_command<UnmapBuffer, &C::memory, &C::pointer>(table.clEnqueueUnmapMemObject);
}

void intercept_events(cl_icd_dispatch& table) {
  intercept_command<Marker>(table.clEnqueueMarkerWithWaitList);
  intercept_command<Barrier>(table.clEnqueueBarrierWithWaitList);
  intercept<Finish, &C::queue>(table.clFinish);
  intercept<Wait, &C::wait_count, &C::wait_list>(table.clWaitForEvents);
  intercept_query<EventInfo, &C::subject>(table.clGetEventInfo);
  intercept_query<ProfilingInfo, &C::subject>(table.clGetEventProfilingInfo);
  intercept<SetCallback, &C::subject, &C::name, &C::callback, &C::user_data>(table.clSetEventCallback);
}

}  // namespace
}  // namespace usvm::faults

namespace usvm::layer {

const char* const kName = "usvm faults: breaks the one thing that USVM_FAULT names";

void install(cl_icd_dispatch& table) {
  using namespace faults;
  choose_fault();
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
    void* address = next.clGetExtensionFunctionAddressForPlatform(platform, name);
    return address != nullptr ? intercepted_by_name(name, address) : nullptr;
  };
  intercept<FunctionAddress, &Call::platform, &Call::text>(table.clGetExtensionFunctionAddressForPlatform);
  intercept_query<PlatformInfo, &Call::platform>(table.clGetPlatformInfo);
  intercept_query<DeviceInfo, &Call::device>(table.clGetDeviceInfo);
  intercept_svm(table);
  intercept_kernels(table);
  intercept_buffers(table);
  intercept_events(table);
}

}  // namespace usvm::layer
