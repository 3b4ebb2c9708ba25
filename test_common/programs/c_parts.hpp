// The fixed text of a C reproducer.
#pragma once

#include <string_view>

namespace usvm::programs {

inline constexpr std::string_view kCUsage = R"(
Build and run: cc repro.c -lOpenCL && ./a.out [PLATFORM_INDEX [DEVICE_INDEX]]
It exits with 0 if the driver is right. The fault makes it exit with 1, or die of a signal.
If it cannot get as far as trying, it says why and exits with 77.)";

inline constexpr std::string_view kCIncludes = R"(#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
)";

// A part goes into the file if its sign of use appears in main.
struct CPart {
  std::string_view sign_of_use;
  std::string_view code;
};

inline constexpr CPart kCParts[] = {
    {"", R"(
cl_platform_id platform;
cl_device_id device, second_device;
cl_context context;
cl_int error;
_Alignas(4096) unsigned char host0[STAGING_SIZE], host1[STAGING_SIZE];
unsigned char noise[NOISE_LENGTH];
unsigned char lent[128];  // holds a pattern until the call returns

// Skips the driver's exit handlers, which could wait for commands that will never run.
#define QUIT(status, ...) (fprintf(stderr, __VA_ARGS__), _exit(status))
#define NEED(condition) ((condition) ? (void)0 : QUIT(77, "Cannot run: %s is false.\n", #condition))
#define EXPECT(condition) ((condition) ? (void)0 : QUIT(1, "FAULT at line %d: %s is false.\n", __LINE__, #condition))
#define CHECK(...) check(__VA_ARGS__, __LINE__)

void check(cl_int result, int line) {
  if (result != CL_SUCCESS) QUIT(1, "FAULT at line %d: error %d.\n", line, result);
  memset(lent, 0x5A, sizeof lent);
}

cl_device_id nth_device(cl_device_type type, cl_uint index) {
  cl_device_id all[64];
  cl_uint count;
  NEED(clGetDeviceIDs(platform, type, 64, all, &count) == CL_SUCCESS && index < count && index < 64);
  return all[index];
}

void choose_device(cl_uint platform_index, cl_uint index, cl_device_type type) {
  cl_platform_id all[64];
  cl_uint count;
  NEED(clGetPlatformIDs(64, all, &count) == CL_SUCCESS && platform_index < count && platform_index < 64);
  platform = all[platform_index];
  device = nth_device(type, index);
}

void make_context(void) {
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
  const cl_device_id devices[] = {device, second_device};
  context = clCreateContext(properties, second_device ? 2 : 1, devices, NULL, NULL, &error);
  NEED(context != NULL);
  uint32_t state = 1;
  for (size_t at = LEADING_ZEROS; at < NOISE_LENGTH; ++at) noise[at] = (state = state * 1664525 + 1013904223) >> 24;
}

cl_command_queue make_queue(cl_device_id on, cl_command_queue_properties properties) {
  cl_command_queue queue = clCreateCommandQueue(context, on, properties, &error);
  NEED(queue != NULL);
  return queue;
}
)"},
    {"split_device(", R"(
void split_device(void) {
  cl_uint units = 0;
  cl_device_id halves[3];
  clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
  const cl_device_partition_property how[] = {CL_DEVICE_PARTITION_EQUALLY, units / 2, 0};
  NEED(clCreateSubDevices(device, how, 3, halves, NULL) == CL_SUCCESS);
  device = halves[0];
  second_device = halves[1];
}
)"},
    {"build(", R"(
cl_program build(const char* source) {
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
  NEED(clBuildProgram(program, 0, NULL, "", NULL, NULL) == CL_SUCCESS);
  return program;
}
)"},
    {"load_extension(", R"(
// cl_khr_unified_svm, which <CL/cl.h> does not declare.
enum {
  CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR = 0x11BB,
  CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR = 0x2078,
  CL_SVM_ALLOC_ACCESS_FLAGS_KHR = 0x2079,
  CL_SVM_INFO_TYPE_INDEX_KHR = 0x2088,
  CL_SVM_INFO_CAPABILITIES_KHR = 0x2089,
  CL_SVM_INFO_ACCESS_FLAGS_KHR = 0x208B,
  CL_SVM_INFO_BASE_PTR_KHR = 0x419B,
  CL_SVM_INFO_SIZE_KHR = 0x419C,
  CL_SVM_INFO_ASSOCIATED_DEVICE_HANDLE_KHR = 0x419D,
};
static void* (*clSVMAllocWithPropertiesKHR)(cl_context, const cl_ulong*, cl_uint, size_t, cl_int*);
static cl_int (*clSVMFreeWithPropertiesKHR)(cl_context, const cl_ulong*, cl_bitfield, void*);
static cl_int (*clGetSVMPointerInfoKHR)(cl_context, cl_device_id, const void*, cl_uint, size_t, void*, size_t*);
static cl_int (*clEnqueueSVMMemcpyWithPropertiesKHR)(cl_command_queue, const cl_ulong*, cl_bool, void*, const void*,
                                                     size_t, cl_uint, const cl_event*, cl_event*);

#define LOAD(function) (*(void**)&function = clGetExtensionFunctionAddressForPlatform(platform, #function))
void load_extension(void) {
  NEED(LOAD(clSVMAllocWithPropertiesKHR));
  LOAD(clSVMFreeWithPropertiesKHR);
  LOAD(clGetSVMPointerInfoKHR);
  LOAD(clEnqueueSVMMemcpyWithPropertiesKHR);
}
)"},
    {"blank_answer(", R"(
union {
  void* pointer;
  size_t size;
  cl_uint index;
  cl_bitfield bits;
} answer;

void* blank_answer(void) { return memset(&answer, 0x5A, sizeof answer); }
)"},
    {"", R"(
// Bytes that repeat after `period`, starting at `phase`: those of the noise table from `start`, or of an address.
typedef struct {
  size_t start, period, phase;
  int is_address;
  const void* address;
} Data;

Data noise_from(size_t phase) { return (Data){0, NOISE_LENGTH, phase, 0, NULL}; }
Data pattern(size_t start, size_t width, size_t phase) { return (Data){start, width, phase, 0, NULL}; }
Data address(const void* pointer, size_t phase) { return (Data){0, sizeof pointer, phase, 1, pointer}; }

unsigned char byte_of(Data data, size_t at) {
  const unsigned char* cycle = data.is_address ? (const unsigned char*)&data.address : noise + data.start;
  return cycle[(data.phase + at) % data.period];
}

void store(unsigned char* to, size_t size, Data data) {
  for (size_t at = 0; at < size; ++at) to[at] = byte_of(data, at);
}

#define EXPECT_BYTES(...) expect_bytes(__VA_ARGS__, __LINE__)
void expect_bytes(const unsigned char* actual, size_t size, Data data, int line) {
  for (size_t at = 0; at < size; ++at) {
    if (actual[at] == byte_of(data, at)) continue;
    QUIT(1, "FAULT at line %d: byte %zu is %02x, not %02x.\n", line, at, actual[at], byte_of(data, at));
  }
}
)"},
    {"lend(", R"(
const void* lend(const void* bytes, size_t size) { return memcpy(lent, bytes, size); }
)"},
    {"apart(", R"(
int apart(const void* one, size_t size, const void* other, size_t other_size) {
  return (uintptr_t)one + size <= (uintptr_t)other || (uintptr_t)other + other_size <= (uintptr_t)one;
}
)"},
    {"note_free", R"(
void* _Atomic handed_to_callback;

void CL_CALLBACK note_free(cl_command_queue queue, cl_uint count, void* pointers[], void* user_data) {
  (void)queue, (void)count, (void)user_data;
  handed_to_callback = pointers[0];
}

void await_callback(const void* pointer) {
  while (handed_to_callback == NULL) continue;
  EXPECT(handed_to_callback == pointer);
  handed_to_callback = NULL;
}
)"},
};

}  // namespace usvm::programs
