// Trouble that any call may meet: a delay, and now and then a lack of resources.
#include <atomic>
#include <chrono>
#include <tuple>
#include <utility>

#include "layers/model/budget.hpp"
#include "layers/model/model.hpp"

namespace usvm::model {
namespace {

// The first choice of "failing_calls" under which a call may fail.
enum class CallGroup { kAllocations, kCommands, kOthers, kNeverFailing };

// Many calls name no device, so the first device that has each way decides for the platform.
struct CallTrouble {
  std::uint64_t delay_us = 0;
  const ModelDevice* failing = nullptr;
};

const CallTrouble& call_trouble() {
  static const CallTrouble trouble = [] {
    CallTrouble found;
    for (const ModelDevice& device : the_platform().devices) {
      if (found.delay_us == 0) found.delay_us = device.awkward.call_delay_us;
      if (found.failing == nullptr && device.awkward.fails_every != 0) found.failing = &device;
    }
    return found;
  }();
  return trouble;
}

// No sleep is as short as the shortest delays.
void delay_call(std::uint64_t delay_us) {
  constexpr std::uint64_t kShortestSleepMicroseconds = 50;
  if (delay_us >= kShortestSleepMicroseconds) return sleep_microseconds(delay_us);
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(delay_us);
  while (std::chrono::steady_clock::now() < end) {
  }
}

// Yields the error that takes the call's place, if its turn has come.
cl_int begin_call(CallGroup group) {
  static std::atomic<std::uint64_t> count = 0;
  const auto [delay_us, failing] = call_trouble();
  if (delay_us != 0) delay_call(delay_us);
  if (failing == nullptr || static_cast<int>(group) > static_cast<int>(failing->awkward.failing_calls))
    return CL_SUCCESS;
  return ++count % failing->awkward.fails_every == 0 ? shortage_error(*failing) : CL_SUCCESS;
}

template <class Result, class... Arguments>
Result failed_call(cl_int error, Arguments... arguments) {
  const auto last = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...));
  if constexpr (std::is_same_v<Result, cl_int>) {
    return error;
  } else if constexpr (std::is_same_v<decltype(last), cl_int* const>) {
    return with_status(last, error);
  } else {
    return Result();
  }
}

// `Function` only tells one function from another.
template <auto Function, CallGroup Group, class Result, class... Arguments>
void add_trouble(Result(CL_API_CALL*& function)(Arguments...)) {
  static const auto untroubled = function;
  function = [](Arguments... arguments) -> Result {
    const cl_int error = begin_call(Group);
    return error == CL_SUCCESS ? untroubled(arguments...) : failed_call<Result>(error, arguments...);
  };
}

template <CallGroup Group, auto... Functions>
void trouble_core(cl_icd_dispatch& table) {
  (add_trouble<Functions, Group>(table.*Functions), ...);
}

template <auto Function, CallGroup Group>
void* troubled_extension(void* address) {
  auto function = reinterpret_cast<std::remove_reference_t<decltype(ExtensionFunctions{}.*Function)>>(address);
  add_trouble<Function, Group>(function);
  return reinterpret_cast<void*>(function);
}

decltype(cl_icd_dispatch::clGetExtensionFunctionAddressForPlatform) find_untroubled = nullptr;

void* CL_API_CALL find_troubled(cl_platform_id platform, const char* name) {
  using enum CallGroup;
  using New = ExtensionFunctions;
  constexpr std::pair<std::string_view, void* (*)(void*)> kFunctions[] = {
      {"clSVMAllocWithPropertiesKHR", troubled_extension<&New::clSVMAllocWithPropertiesKHR, kAllocations>},
      {"clEnqueueSVMMemcpyWithPropertiesKHR", troubled_extension<&New::clEnqueueSVMMemcpyWithPropertiesKHR, kCommands>},
      {"clSVMFreeWithPropertiesKHR", troubled_extension<&New::clSVMFreeWithPropertiesKHR, kOthers>},
      {"clGetSVMPointerInfoKHR", troubled_extension<&New::clGetSVMPointerInfoKHR, kOthers>},
      {"clGetSVMSuggestedTypeIndexKHR", troubled_extension<&New::clGetSVMSuggestedTypeIndexKHR, kOthers>},
  };
  void* address = find_untroubled(platform, name);
  for (const auto& [known, troubled] : kFunctions) {
    if (address != nullptr && name == known) return troubled(address);
  }
  return address;
}

}  // namespace

void install_call_trouble(cl_icd_dispatch& table) {
  using enum CallGroup;
  using T = cl_icd_dispatch;
  trouble_core<kAllocations, &T::clSVMAlloc, &T::clCreateBuffer, &T::clCreateBufferWithProperties,
               &T::clCreateSubBuffer, &T::clCreateImage, &T::clCreateImageWithProperties>(table);
  trouble_core<kCommands, &T::clEnqueueSVMFree, &T::clEnqueueSVMMemcpy, &T::clEnqueueSVMMemFill, &T::clEnqueueSVMMap,
               &T::clEnqueueSVMUnmap, &T::clEnqueueSVMMigrateMem, &T::clEnqueueNDRangeKernel, &T::clEnqueueTask,
               &T::clEnqueueReadBuffer, &T::clEnqueueWriteBuffer, &T::clEnqueueReadBufferRect,
               &T::clEnqueueWriteBufferRect, &T::clEnqueueCopyBuffer, &T::clEnqueueCopyBufferRect,
               &T::clEnqueueFillBuffer, &T::clEnqueueMapBuffer, &T::clEnqueueReadImage, &T::clEnqueueWriteImage,
               &T::clEnqueueCopyImage, &T::clEnqueueFillImage, &T::clEnqueueCopyImageToBuffer,
               &T::clEnqueueCopyBufferToImage, &T::clEnqueueMapImage, &T::clEnqueueUnmapMemObject,
               &T::clEnqueueMigrateMemObjects, &T::clEnqueueMarkerWithWaitList, &T::clEnqueueBarrierWithWaitList>(
      table);
  trouble_core<kOthers, &T::clCreateContext, &T::clCreateCommandQueue, &T::clCreateCommandQueueWithProperties,
               &T::clCreateProgramWithSource, &T::clBuildProgram, &T::clCreateKernel, &T::clCloneKernel,
               &T::clSetKernelArg, &T::clSetKernelArgSVMPointer, &T::clSetKernelExecInfo, &T::clCreateUserEvent,
               &T::clSetUserEventStatus, &T::clSetEventCallback, &T::clGetEventInfo, &T::clGetEventProfilingInfo,
               &T::clGetMemObjectInfo, &T::clFlush, &T::clFinish, &T::clWaitForEvents>(table);
  trouble_core<kNeverFailing, &T::clSVMFree, &T::clGetPlatformInfo, &T::clGetDeviceInfo, &T::clRetainEvent,
               &T::clReleaseEvent, &T::clRetainMemObject, &T::clReleaseMemObject, &T::clRetainKernel,
               &T::clReleaseKernel, &T::clRetainProgram, &T::clReleaseProgram, &T::clRetainCommandQueue,
               &T::clReleaseCommandQueue, &T::clRetainContext, &T::clReleaseContext>(table);
  find_untroubled = std::exchange(table.clGetExtensionFunctionAddressForPlatform, find_troubled);
}

}  // namespace usvm::model
