// The first device, through whichever layers the environment names. test_layers.py chooses them.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "base/capabilities.hpp"
#include "base/layer_interface.hpp"
#include "base/unified_svm.h"

#define ASSERT_CL(call) ASSERT_EQ(call, CL_SUCCESS)

namespace usvm {

class OnDevice : public testing::Test, protected ExtensionFunctions {
 protected:
  static constexpr size_t kSize = 8192;

  OnDevice() {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    cl_uint count = 0;
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count);
    context = clCreateContext(nullptr, count, devices, nullptr, nullptr, nullptr);
    queue = make_queue();
    auto find = [&](const char* name) { return clGetExtensionFunctionAddressForPlatform(platform, name); };
    static_cast<ExtensionFunctions&>(*this) = found_by(find);
    layer = static_cast<const LayerInterface*>(find(kLayerInterfaceName));
    size_t size = 0;
    clGetDeviceInfo(devices[0], CL_DEVICE_SVM_TYPE_CAPABILITIES_KHR, 0, nullptr, &size);
    types.resize(size / sizeof(Capabilities));
    clGetDeviceInfo(devices[0], CL_DEVICE_SVM_TYPE_CAPABILITIES_KHR, size, types.data(), nullptr);
  }
  void SetUp() override { ASSERT_FALSE(types.empty()) << "no layer provides the extension"; }
  ~OnDevice() override { clFinish(queue); }

  cl_command_queue make_queue(cl_command_queue_properties properties = 0, size_t device = 0) {
    return clCreateCommandQueue(context, devices[device], properties, nullptr);
  }

  cl_uint* allocate(cl_uint type, cl_svm_alloc_access_flags_khr access = 0, size_t size = kSize) {
    const cl_properties properties[] = {CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR,
                                        reinterpret_cast<cl_properties>(devices[0]), CL_SVM_ALLOC_ACCESS_FLAGS_KHR,
                                        access, 0};
    return static_cast<cl_uint*>(clSVMAllocWithPropertiesKHR(context, properties, type, size, nullptr));
  }

  cl_mem buffer_holding(cl_ulong value) {
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, nullptr);
  }

  cl_kernel kernel(const char* name) {
    const char* source = R"(
      kernel void store(global uint* to) { *to = 7; }
      kernel void store_through(global ulong* address) { *(global uint*)*address = 7; }
      kernel void show_address(global uint* pointer, global ulong* seen) { *seen = (ulong)pointer; }
      kernel void answer(volatile global uint* flag) { atomic_xchg(flag, 1); while (atomic_or(flag, 0) != 2) {} })";
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr);
    return clCreateKernel(program, name, nullptr);
  }

  cl_kernel kernel_storing_through(const void* pointer) {
    cl_kernel made = kernel("store_through");
    cl_mem address = buffer_holding(reinterpret_cast<cl_ulong>(pointer));
    clSetKernelArg(made, 0, sizeof address, &address);
    return made;
  }

  cl_kernel kernel_storing_to(const void* pointer) {
    cl_kernel made = kernel("store");
    clSetKernelArgSVMPointer(made, 0, pointer);
    return made;
  }

  cl_int run(cl_kernel launched, cl_command_queue on = nullptr) {
    const cl_int status = clEnqueueTask(on != nullptr ? on : queue, launched, 0, nullptr, nullptr);
    return status != CL_SUCCESS ? status : clFinish(on != nullptr ? on : queue);
  }

  // What a kernel sees after its argument was set to each of the pointers in turn.
  cl_ulong address_seen(std::initializer_list<const void*> pointers) {
    cl_kernel show = kernel("show_address");
    cl_ulong seen = 1;
    cl_mem result = buffer_holding(seen);
    clSetKernelArg(show, 1, sizeof result, &result);
    for (const void* pointer : pointers) {
      EXPECT_EQ(clSetKernelArgSVMPointer(show, 0, pointer), CL_SUCCESS);
      EXPECT_EQ(run(show), CL_SUCCESS);
    }
    clEnqueueReadBuffer(queue, result, CL_TRUE, 0, sizeof seen, &seen, 0, nullptr, nullptr);
    return seen;
  }

  cl_int fill(void* pointer, cl_uint value, cl_command_queue on = nullptr, cl_event after = nullptr,
              cl_event* event = nullptr) {
    return clEnqueueSVMMemFill(on != nullptr ? on : queue, pointer, &value, sizeof value, sizeof value,
                               after != nullptr, after != nullptr ? &after : nullptr, event);
  }
  cl_int map(void* pointer, cl_map_flags flags, size_t size = kSize) {
    return clEnqueueSVMMap(queue, CL_TRUE, flags, pointer, size, 0, nullptr, nullptr);
  }
  cl_int unmap(void* pointer) { return clEnqueueSVMUnmap(queue, pointer, 0, nullptr, nullptr); }

  cl_uint first_word(const void* pointer) {
    cl_uint word = 0;
    EXPECT_EQ(clEnqueueSVMMemcpy(queue, CL_TRUE, &word, pointer, sizeof word, 0, nullptr, nullptr), CL_SUCCESS);
    return word;
  }

  size_t reported_size(const void* pointer) {
    size_t size = 1;
    clGetSVMPointerInfoKHR(context, nullptr, pointer, CL_SVM_INFO_SIZE_KHR, sizeof size, &size, nullptr);
    return size;
  }

  static cl_int event_info(cl_event event, cl_event_info name) {
    cl_int value = -1000;
    clGetEventInfo(event, name, sizeof value, &value, nullptr);
    return value;
  }

  cl_platform_id platform = nullptr;
  cl_device_id devices[2] = {};
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  const LayerInterface* layer = nullptr;
  std::vector<Capabilities> types;
};

}  // namespace usvm
