// The CPU time that the bridge adds to a call, with 100,000 allocations alive and each call on a random one.
// The driver is a stub: a real one's own time, and its noise, are many times what is being measured.
#include <CL/cl_layer.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <random>
#include <string_view>
#include <vector>

#include "layers/base/layer.hpp"

namespace {

using usvm::layer::InfoReply;

constexpr size_t kAlive = 100'000;
constexpr size_t kAllocationSize = 256;
constexpr int kRounds = 15;

template <class Handle>
const Handle kThe = reinterpret_cast<Handle>(0x100);

// Addresses that are never touched. The last one freed is the next one given out.
std::vector<void*> unused_addresses;

void* stub_allocate() {
  void* address = unused_addresses.back();
  unused_addresses.pop_back();
  return address;
}

cl_int stub_device_info(cl_device_id, cl_device_info name, size_t capacity, void* value, size_t* size_out) {
  const InfoReply reply{capacity, value, size_out};
  if (name == CL_DEVICE_EXTENSIONS) return reply.all("cl_intel_unified_shared_memory");
  if (name == CL_DEVICE_PLATFORM) return reply.one(kThe<cl_platform_id>);
  const bool has_first_bit = name == CL_DEVICE_SVM_CAPABILITIES || name == CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL;
  return reply.one(cl_bitfield{has_first_bit ? 1U : 0U});
}

void* stub_function(cl_platform_id, const char* name_text) {
  const std::string_view name = name_text;
  auto succeed = [](auto...) { return CL_SUCCESS; };
  auto allocate = [](auto...) { return stub_allocate(); };
  auto free = [](cl_context, void* address) { return unused_addresses.push_back(address), CL_SUCCESS; };
  if (name == "clDeviceMemAllocINTEL") return reinterpret_cast<void*>(clDeviceMemAllocINTEL_fn{allocate});
  if (name == "clMemFreeINTEL") return reinterpret_cast<void*>(clMemFreeINTEL_fn{free});
  if (name == "clEnqueueMemcpyINTEL") return reinterpret_cast<void*>(clEnqueueMemcpyINTEL_fn{succeed});
  if (name == "clEnqueueMemFillINTEL") return reinterpret_cast<void*>(clEnqueueMemFillINTEL_fn{succeed});
  if (name == "clSetKernelArgMemPointerINTEL")
    return reinterpret_cast<void*>(clSetKernelArgMemPointerINTEL_fn{succeed});
  return nullptr;
}

cl_icd_dispatch stub_driver() {
  auto succeed = [](auto...) { return CL_SUCCESS; };
  auto yield_context = [](auto, cl_uint, size_t capacity, void* value, size_t* size_out) {
    return InfoReply{capacity, value, size_out}.one(kThe<cl_context>);
  };
  cl_icd_dispatch stub{};
  stub.clGetPlatformInfo = [](auto, cl_uint, size_t capacity, void* value, size_t* size_out) {
    return InfoReply{capacity, value, size_out}.all("OpenCL 3.0");
  };
  stub.clGetDeviceIDs = [](auto, cl_device_type, cl_uint, cl_device_id* devices, cl_uint* count) {
    if (devices != nullptr) *devices = kThe<cl_device_id>;
    if (count != nullptr) *count = 1;
    return CL_SUCCESS;
  };
  stub.clGetDeviceInfo = stub_device_info;
  stub.clGetExtensionFunctionAddressForPlatform = stub_function;
  stub.clCreateContext = [](auto...) { return kThe<cl_context>; };
  stub.clGetCommandQueueInfo = yield_context;
  stub.clGetKernelInfo = yield_context;
  stub.clSVMAlloc = [](auto...) { return stub_allocate(); };
  stub.clSVMFree = [](cl_context, void* address) { unused_addresses.push_back(address); };
  stub.clEnqueueSVMMemcpy = succeed;
  stub.clEnqueueSVMMemFill = succeed;
  stub.clSetKernelArgSVMPointer = succeed;
  stub.clSetKernelExecInfo = succeed;
  return stub;
}

// The least of several rounds, in nanoseconds. `call` gets one of the allocations, and may replace it.
template <class Call>
double time_per_call(std::vector<void*>& alive, Call call) {
  double least = 1e9;
  std::minstd_rand random;
  for (int round = 0; round < kRounds; ++round) {
    std::shuffle(alive.begin(), alive.end(), random);
    const std::clock_t start = std::clock();
    for (void*& one : alive) call(one);
    least = std::min(least, 1e9 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / kAlive);
  }
  return least;
}

void measure(const cl_icd_dispatch& bridge, const char* label, cl_uint type) {
  const auto functions = usvm::ExtensionFunctions::found_by(
      [&](const char* name) { return bridge.clGetExtensionFunctionAddressForPlatform(kThe<cl_platform_id>, name); });
  cl_context context = bridge.clCreateContext(nullptr, 1, &kThe<cl_device_id>, nullptr, nullptr, nullptr);
  cl_command_queue queue = kThe<cl_command_queue>;
  const cl_properties properties[] = {CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR,
                                      reinterpret_cast<cl_properties>(kThe<cl_device_id>), 0};
  auto allocate = [&] {
    return functions.clSVMAllocWithPropertiesKHR(context, properties, type, kAllocationSize, nullptr);
  };
  std::vector<void*> alive(kAlive);
  std::generate(alive.begin(), alive.end(), allocate);

  size_t host = 0;
  auto print = [&](const char* name, int calls, auto call) {
    std::printf("%-12s %-28s %5.0f ns\n", label, name, time_per_call(alive, call) / calls);
  };
  print("clSetKernelArgSVMPointer", 1, [&](void* one) { bridge.clSetKernelArgSVMPointer(kThe<cl_kernel>, 0, one); });
  print("clSetKernelExecInfo", 1, [&](void* one) {
    bridge.clSetKernelExecInfo(kThe<cl_kernel>, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof one, &one);
  });
  print("clEnqueueSVMMemcpy", 1,
        [&](void* one) { bridge.clEnqueueSVMMemcpy(queue, CL_FALSE, &host, one, sizeof host, 0, nullptr, nullptr); });
  print("clEnqueueSVMMemFill", 1,
        [&](void* one) { bridge.clEnqueueSVMMemFill(queue, one, &host, 1, 8, 0, nullptr, nullptr); });
  print("clGetSVMPointerInfoKHR", 1, [&](void* one) {
    functions.clGetSVMPointerInfoKHR(context, nullptr, one, CL_SVM_INFO_SIZE_KHR, sizeof host, &host, nullptr);
  });
  print("free and allocate, each", 2, [&](void*& one) {
    functions.clSVMFreeWithPropertiesKHR(context, nullptr, 0, one);
    one = allocate();
  });
  for (void* one : alive) bridge.clSVMFree(context, one);
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) return std::fputs("usage: bridge_overhead PATH/libusvm_bridge.so\n", stderr), 2;
  void* library = dlopen(words[1], RTLD_NOW);
  const auto initialize =
      library == nullptr ? nullptr : reinterpret_cast<pfn_clInitLayer>(dlsym(library, "clInitLayer"));
  if (initialize == nullptr) return std::fprintf(stderr, "%s\n", dlerror()), 2;

  for (size_t index = 1; index <= kAlive; ++index) unused_addresses.push_back(reinterpret_cast<void*>(index << 12));
  const cl_icd_dispatch stub = stub_driver();
  const cl_icd_dispatch* bridge = nullptr;
  cl_uint entries = 0;
  initialize(sizeof stub / sizeof(void*), &stub, &entries, &bridge);
  measure(*bridge, "core SVM", 0);
  measure(*bridge, "Intel USM", 1);
}
