// Each awkward way of the model takes effect. A suite writes its own model file, so it needs a process of its own.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "selftest/layers/device_fixture.hpp"

namespace usvm {
namespace {

using namespace std::chrono_literals;

constexpr size_t kOneMebibyte = 1 << 20;
constexpr cl_uint kOnlyType = 0;
constexpr const char* kFineType = R"("types": [[0, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13]])";
constexpr const char* kCoreOnly = R"("types": [], "core": ["COARSE_GRAIN_BUFFER", "FINE_GRAIN_BUFFER"])";

// Comes before OnDevice, whose first call makes the model read its file.
class WrittenModel {
 protected:
  WrittenModel(const char* memory, const char* version, const char* ways) {
    const std::string text =
        formatted(R"({{"devices": [{{{}, "version": "{}", "awkward": {{{}}}}}]}})", memory, version, ways);
    static const std::string first_text = text;
    is_in_force = text == first_text;
    os::replace_file(path_, text);
    setenv(kModelVariable, path_.c_str(), 1);
  }
  ~WrittenModel() { std::remove(path_.c_str()); }

  bool is_in_force = false;

 private:
  const std::string path_ = formatted("{}usvm_awkward_{}.json", testing::TempDir(), getpid());
};

class OnAwkwardDevice : protected WrittenModel, public OnDevice {
 protected:
  using WrittenModel::WrittenModel;
  void SetUp() override {
    ASSERT_TRUE(is_in_force) << "run each of these suites in a process of its own";
    ASSERT_NE(queue, nullptr);
  }

  template <class Value>
  Value device_value(cl_device_info name) {
    Value value{};
    EXPECT_EQ(clGetDeviceInfo(devices[0], name, sizeof value, &value, nullptr), CL_SUCCESS);
    return value;
  }
  std::string device_text(cl_device_info name) { return device_value<std::array<char, 2048>>(name).data(); }

  cl_uint* core_memory(size_t size = kSize) {
    return static_cast<cl_uint*>(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, size, 0));
  }
  cl_int allocation_status(size_t size) {
    cl_int status = 1;
    clSVMFree(context, clSVMAllocWithPropertiesKHR(context, nullptr, kOnlyType, size, &status));
    return status;
  }
  cl_int buffer_status(size_t size, void* memory = nullptr) {
    cl_int status = 1;
    cl_mem buffer = clCreateBuffer(context, memory != nullptr ? CL_MEM_USE_HOST_PTR : 0, size, memory, &status);
    if (buffer != nullptr) clReleaseMemObject(buffer);
    return status;
  }
  cl_int image_status(size_t width, cl_mem buffer = nullptr) {
    const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc description{
        cl_mem_object_type(buffer != nullptr ? CL_MEM_OBJECT_IMAGE1D_BUFFER : CL_MEM_OBJECT_IMAGE1D), width};
    description.buffer = buffer;
    cl_int status = 1;
    clCreateImage(context, 0, &format, &description, nullptr, &status);
    return status;
  }
  cl_int migrate(const void* pointer, cl_mem_migration_flags flags, cl_event* event = nullptr) {
    return clEnqueueSVMMigrateMem(queue, 1, &pointer, nullptr, flags, 0, nullptr, event);
  }

  cl_int build(const char* source, const char* options = "") {
    program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    return clBuildProgram(program, 0, nullptr, options, nullptr, nullptr);
  }
  // The kernel `k`, whose first argument is that pointer.
  cl_kernel kernel_from(const char* source, const void* pointer) {
    EXPECT_EQ(build(source), CL_SUCCESS);
    cl_kernel made = clCreateKernel(program, "k", nullptr);
    clSetKernelArgSVMPointer(made, 0, pointer);
    return made;
  }
  cl_int launch(cl_kernel launched, size_t items, size_t group) {
    const cl_int status =
        clEnqueueNDRangeKernel(queue, launched, 1, nullptr, &items, group != 0 ? &group : nullptr, 0, nullptr, nullptr);
    return status != CL_SUCCESS ? status : clFinish(queue);
  }

  // The status that the program sees while a command is at work.
  cl_int status_during_command() {
    struct Probe {
      cl_event event = nullptr;
      cl_int status = CL_QUEUED;
    } probe;
    auto look = [](cl_command_queue, cl_uint, void**, void* data) {
      auto& seen = *static_cast<Probe*>(data);
      seen.status = event_info(seen.event, CL_EVENT_COMMAND_EXECUTION_STATUS);
    };
    clEnqueueSVMFree(queue, 0, nullptr, look, &probe, 0, nullptr, &probe.event);
    clFinish(queue);
    return probe.status;
  }

  template <class Action>
  static std::chrono::nanoseconds time_of(Action action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    return std::chrono::steady_clock::now() - start;
  }

  cl_program program = nullptr;
};

#define AWKWARD_SUITE(Name, memory, version, ways)     \
  struct Name : OnAwkwardDevice {                      \
    Name() : OnAwkwardDevice(memory, version, ways) {} \
  }

AWKWARD_SUITE(AwkwardRate, kFineType, "3.0", R"("bytes_per_second": 1000000, "page_size": 16384)");

TEST_F(AwkwardRate, MovingBytesTakesTime) {
  constexpr size_t kBytes = 20'000;
  cl_uint* memory = allocate(kOnlyType, 0, kBytes);
  std::vector<char> host(kBytes);
  cl_mem buffer = clCreateBuffer(context, 0, kBytes, nullptr, nullptr);
  auto time_until_done = [&](cl_int status) {
    EXPECT_EQ(status, CL_SUCCESS);
    return time_of([&] { clFinish(queue); });
  };
  EXPECT_GE(time_until_done(clEnqueueSVMMemcpy(queue, CL_FALSE, memory, host.data(), kBytes, 0, nullptr, nullptr)),
            20ms);
  EXPECT_GE(time_until_done(clEnqueueSVMMemFill(queue, memory, host.data(), 1, kBytes, 0, nullptr, nullptr)), 20ms);
  EXPECT_GE(time_until_done(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, kBytes, host.data(), 0, nullptr, nullptr)),
            20ms);
  // These two move whole pages.
  EXPECT_GE(time_until_done(migrate(memory, 0)), 32ms);
  EXPECT_GE(time_of([&] { map(memory, CL_MAP_READ, 1); }), 16ms);
}

AWKWARD_SUITE(
    AwkwardDelays, kFineType, "3.0",
    R"("command_delay_us": 20000, "launch_delay_us": 40000, "call_delay_us": 2000, "build_delay_us": 300000)");

TEST_F(AwkwardDelays, EachStepTakesTime) {
  cl_uint* memory = allocate(kOnlyType);
  EXPECT_GE(time_of([&] { reported_size(memory); }), 2ms);
  EXPECT_GE(time_of([&] { clFlush(queue); }), 2ms);
  EXPECT_GE(time_of([&] { first_word(memory); }), 22ms);
  cl_kernel store = kernel_storing_to(memory);
  run(store);
  EXPECT_GE(time_of([&] { run(store); }), 60ms);
  EXPECT_GE(time_of([&] { kernel("store"); }), 300ms);
}

AWKWARD_SUITE(AwkwardWatchdog, kFineType, "3.0", R"("watchdog_us": 1000)");

TEST_F(AwkwardWatchdog, ALongKernelIsTerminated) {
  cl_kernel spin = kernel_from("kernel void k(volatile global uint* n) { for (int i = 0; i < 50000000; ++i) *n = i; }",
                               core_memory());
  cl_event event = nullptr;
  ASSERT_CL(clEnqueueTask(queue, spin, 0, nullptr, &event));
  clFinish(queue);
  EXPECT_EQ(event_info(event, CL_EVENT_COMMAND_EXECUTION_STATUS), CL_OUT_OF_RESOURCES);
}

AWKWARD_SUITE(AwkwardMemory, kFineType, "3.0",
              R"("memory_budget": 1048576, "fails_above": 600000, "page_size": 16384)");

TEST_F(AwkwardMemory, ALargeAllocationFailsBelowTheLimit) {
  EXPECT_GT(device_value<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE), kOneMebibyte);
  EXPECT_EQ(core_memory(600'001), nullptr);
  EXPECT_EQ(allocation_status(600'001), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(buffer_status(600'001), CL_MEM_OBJECT_ALLOCATION_FAILURE);
  EXPECT_EQ(allocation_status(600'000), CL_SUCCESS);
}

TEST_F(AwkwardMemory, TheBudgetIsSpentInPages) {
  std::vector<cl_uint*> all;
  while (cl_uint* memory = all.size() < 100 ? core_memory(4) : nullptr) {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(memory) % 16384, 0U);
    all.push_back(memory);
  }
  EXPECT_EQ(all.size(), 64U);
  EXPECT_EQ(buffer_status(4), CL_MEM_OBJECT_ALLOCATION_FAILURE);
  for (cl_uint* memory : all) clSVMFree(context, memory);
  EXPECT_EQ(buffer_status(600'000), CL_SUCCESS);
  // The driver may destroy that buffer on another thread.
  for (int round = 0; round < 5000 && allocation_status(600'000) != CL_SUCCESS; ++round)
    std::this_thread::sleep_for(1ms);
  EXPECT_EQ(allocation_status(600'000), CL_SUCCESS);
}

AWKWARD_SUITE(AwkwardThreads, kFineType, "3.0", R"("one_allocation_at_a_time": true)");

TEST_F(AwkwardThreads, OnlyThreadsThatMeetFail) {
  for (int round = 0; round < 100; ++round) ASSERT_CL(allocation_status(4));
  std::atomic<bool> has_failed = false;
  auto allocate_until_failure = [&] {
    for (int round = 0; round < 1'000'000 && !has_failed; ++round) {
      if (allocation_status(4) == CL_OUT_OF_RESOURCES) has_failed = true;
    }
  };
  std::thread other(allocate_until_failure);
  allocate_until_failure();
  other.join();
  EXPECT_TRUE(has_failed);
}

AWKWARD_SUITE(AwkwardFailures, kFineType, "3.0",
              R"("fails_every": 3, "failing_calls": "commands", "other_errors": true)");

TEST_F(AwkwardFailures, EveryThirdCallFailsAndDoesNothing) {
  cl_uint* memory = allocate(kOnlyType);
  memory[0] = memory[1] = 0;
  EXPECT_EQ(fill(memory, 1), CL_SUCCESS);
  EXPECT_EQ(fill(memory + 1, 1), CL_OUT_OF_HOST_MEMORY);
  ASSERT_CL(clFinish(queue));
  EXPECT_EQ(memory[0], 1U);
  EXPECT_EQ(memory[1], 0U);
  for (cl_int expected : {CL_SUCCESS, CL_SUCCESS, CL_OUT_OF_HOST_MEMORY}) EXPECT_EQ(allocation_status(4), expected);
  for (bool succeeds : {true, true, false}) EXPECT_EQ(core_memory() != nullptr, succeeds);
}

AWKWARD_SUITE(AwkwardPool, kFineType, "3.0", R"("pools_up_to": 4096)");

TEST_F(AwkwardPool, AllocationsTouchAndAddressesReturnAtOnce) {
  cl_uint* first = core_memory(128);
  EXPECT_EQ(core_memory(128), first + 32);
  clSVMFree(context, first);
  EXPECT_EQ(core_memory(100), first);
}

AWKWARD_SUITE(AwkwardLateFrees, kFineType, "3.0", R"("frees": "late", "memory_budget": 8192, "pools_up_to": 8192)");

TEST_F(AwkwardLateFrees, MemoryComesBackAtTheNextFinish) {
  cl_uint* memory = core_memory();
  ASSERT_CL(clSVMFreeWithPropertiesKHR(context, nullptr, 0, memory));
  EXPECT_EQ(reported_size(memory + 1), kSize);
  EXPECT_EQ(core_memory(), nullptr);
  EXPECT_EQ(clSVMFreeWithPropertiesKHR(context, nullptr, 0, memory), CL_INVALID_VALUE);
  ASSERT_CL(clFinish(queue));
  EXPECT_EQ(reported_size(memory), 0U);
  EXPECT_EQ(core_memory(), memory);
}

AWKWARD_SUITE(AwkwardBlockingFrees, kFineType, "3.0", R"("frees": "blocking")");

TEST_F(AwkwardBlockingFrees, AFreeWaitsForEveryQueue) {
  cl_uint* memory = core_memory();
  fill(memory, 5, make_queue());
  clSVMFree(context, core_memory());
  EXPECT_EQ(*memory, 5U);
}

AWKWARD_SUITE(
    AwkwardEmbedded, kFineType, "3.0",
    R"("embedded": true, "max_allocation": 1048576, "max_work_group_size": 1, "no_out_of_order": true, "other_errors": true)");

TEST_F(AwkwardEmbedded, MemoryIsSmall) {
  EXPECT_EQ(device_text(CL_DEVICE_PROFILE), "EMBEDDED_PROFILE");
  EXPECT_NE(device_text(CL_DEVICE_EXTENSIONS).find("cles_khr_int64"), std::string::npos);
  EXPECT_EQ(device_value<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE), kOneMebibyte);
  EXPECT_EQ(device_value<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE), 4 * kOneMebibyte);
  EXPECT_EQ(allocation_status(kOneMebibyte + 1), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(buffer_status(kOneMebibyte + 1), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(image_status(2049), CL_INVALID_IMAGE_SIZE);
  EXPECT_EQ(make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), nullptr);
  void* all[5];
  for (void*& one : all) one = core_memory(kOneMebibyte);
  EXPECT_NE(all[3], nullptr);
  EXPECT_EQ(all[4], nullptr);
  for (void* one : all) clSVMFree(context, one);
}

TEST_F(AwkwardEmbedded, AWorkGroupHasOneItem) {
  EXPECT_EQ(device_value<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), 1U);
  cl_uint* memory = core_memory();
  cl_kernel measure = kernel_from("kernel void k(global uint* n) { n[get_global_id(0)] = get_local_size(0); }", memory);
  EXPECT_EQ(launch(measure, 64, 2), CL_INVALID_WORK_GROUP_SIZE);
  ASSERT_CL(launch(measure, 64, 0));
  EXPECT_EQ(memory[63], 1U);
}

TEST_F(AwkwardEmbedded, ALaunchMustFitTheLimits) {
  cl_uint* memory = core_memory();
  cl_kernel uses =
      kernel_from("kernel void k(global uint* n, local uint* l, constant uint* c) { *l = *c; *n = *l; }", memory);
  auto launch_with = [&](size_t local_bytes, size_t constant_bytes) {
    cl_mem buffer = clCreateBuffer(context, 0, constant_bytes, nullptr, nullptr);
    clSetKernelArg(uses, 1, local_bytes, nullptr);
    clSetKernelArg(uses, 2, sizeof buffer, &buffer);
    return run(uses);
  };
  EXPECT_EQ(launch_with(1024, 1024), CL_SUCCESS);
  EXPECT_EQ(launch_with(1028, 1024), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(launch_with(1024, 1028), CL_OUT_OF_RESOURCES);
  cl_kernel wide = kernel_from("kernel void k(global uint* n, long16 a, long16 b) {}", memory);
  const cl_long16 value{};
  for (cl_uint index : {1, 2}) clSetKernelArg(wide, index, sizeof value, &value);
  EXPECT_EQ(run(wide), CL_OUT_OF_RESOURCES);
  cl_kernel many = kernel_from("#define C constant int*\nkernel void k(C a, C b, C c, C d, C e) {}", memory);
  for (cl_uint index : {1, 2, 3, 4}) clSetKernelArgSVMPointer(many, index, memory);
  EXPECT_EQ(run(many), CL_OUT_OF_RESOURCES);
}

AWKWARD_SUITE(AwkwardNoInt64, kFineType, "2.0", R"("embedded": true, "no_int64": true, "no_images": true)");

TEST_F(AwkwardNoInt64, TheLargestTypeHas64Bytes) {
  EXPECT_EQ(device_text(CL_DEVICE_EXTENSIONS).find("64"), std::string::npos);
  EXPECT_EQ(clSVMAlloc(context, 0, 4, 128), nullptr);
  EXPECT_NE(clSVMAlloc(context, 0, 4, 64), nullptr);
  const cl_long16 pattern{};
  EXPECT_EQ(clEnqueueSVMMemFill(queue, core_memory(), &pattern, 128, 128, 0, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(build("kernel void k(global ulong* n) {}"), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(build("kernel void k(global uint* n) { *n = (uintptr_t)n + get_global_id(0); }"), CL_SUCCESS);
}

TEST_F(AwkwardNoInt64, ThereAreNoImages) {
  EXPECT_FALSE(device_value<cl_bool>(CL_DEVICE_IMAGE_SUPPORT));
  EXPECT_EQ(image_status(4), CL_INVALID_OPERATION);
}

AWKWARD_SUITE(AwkwardNoCompiler, kFineType, "3.0", R"("embedded": true, "no_compiler": true)");

TEST_F(AwkwardNoCompiler, NothingBuilds) {
  EXPECT_FALSE(device_value<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE));
  EXPECT_EQ(build("kernel void k() {}"), CL_COMPILER_NOT_AVAILABLE);
}

AWKWARD_SUITE(AwkwardLanguage, kFineType, "3.0", R"("minimal_language": true)");

TEST_F(AwkwardLanguage, HasNoOptionalAtomics) {
  EXPECT_EQ(device_value<cl_bitfield>(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES),
            cl_bitfield{CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP});
  EXPECT_EQ(device_value<size_t>(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE), 0U);
  const std::string source =
      "kernel void k(global atomic_int* n) { atomic_store_explicit(n, 1, memory_order_relaxed, S); }";
  EXPECT_EQ(build(source.c_str(), "-cl-std=CL3.0 -DS=memory_scope_device"), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(build(source.c_str(), "-cl-std=CL3.0 -DS=memory_scope_work_group"), CL_SUCCESS);
  std::array<char, 256> reported{};
  ASSERT_CL(clGetProgramInfo(program, CL_PROGRAM_SOURCE, reported.size(), reported.data(), nullptr));
  EXPECT_EQ(reported.data(), source);
}

AWKWARD_SUITE(AwkwardAtomics, kFineType, "3.0", R"("work_group_atomics": true)");

TEST_F(AwkwardAtomics, AreAtomicWithinAWorkGroup) {
  cl_uint* counters = core_memory();
  std::fill_n(counters, 64, 0);
  ASSERT_CL(launch(
      kernel_from(
          "kernel void k(global uint* n) { atomic_add(n + get_group_id(0), 2); atomic_dec(n + get_group_id(0)); }",
          counters),
      4096, 64));
  EXPECT_EQ(std::count(counters, counters + 64, 64U), 64);
}

// The host stands for another work-group, since it can be made to run at the same time as the kernel.
TEST_F(AwkwardAtomics, LoseTheUpdatesOfOthers) {
  constexpr cl_uint kRounds = 500'000;
  cl_uint* counter = core_memory();
  cl_kernel count = kernel_from(
      formatted("kernel void k(global uint* n) {{ for (int i = 0; i < {}; ++i) atomic_inc(n); }}", kRounds).c_str(),
      counter);
  bool has_lost = false;
  for (int attempt = 0; attempt < 50 && !has_lost; ++attempt) {
    cl_uint added = *counter = 0;
    std::jthread other([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++added) ++std::atomic_ref(*counter);
    });
    ASSERT_CL(run(count));
    other = {};
    has_lost = *counter != kRounds + added;
  }
  EXPECT_TRUE(has_lost);
}

AWKWARD_SUITE(AwkwardOneUnit, kFineType, "3.0", R"("one_compute_unit": true, "launch_delay_us": 50000)");
AWKWARD_SUITE(AwkwardOneKernel, kFineType, "3.0", R"("one_kernel_at_a_time": true, "launch_delay_us": 50000)");

TEST_F(AwkwardOneUnit, IsReported) { EXPECT_EQ(device_value<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS), 1U); }

TEST_F(AwkwardOneKernel, TwoQueuesTakeTurns) {
  cl_kernel store = kernel_storing_to(core_memory());
  cl_command_queue other = make_queue();
  run(store);
  EXPECT_GE(time_of([&] {
              clEnqueueTask(other, store, 0, nullptr, nullptr);
              clFlush(other);
              run(store);
              clFinish(other);
            }),
            100ms);
}

AWKWARD_SUITE(AwkwardInWait, kFineType, "3.0", R"("runs": "in_wait", "never_running": true)");

TEST_F(AwkwardInWait, WorkThatNobodyWaitsForComesLate) {
  cl_event event = nullptr;
  fill(core_memory(), 1, queue, nullptr, &event);
  EXPECT_GE(time_of([&] {
              clFlush(queue);
              while (event_info(event, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE)
                std::this_thread::sleep_for(1ms);
            }),
            100ms);
}

TEST_F(AwkwardInWait, NoCommandIsSeenRunning) { EXPECT_EQ(status_during_command(), CL_SUBMITTED); }

AWKWARD_SUITE(AwkwardInFlush, kFineType, "3.0", R"("runs": "in_flush", "callbacks_in_call": true)");

TEST_F(AwkwardInFlush, WorkAndCallbacksRunInTheFlush) {
  cl_uint* memory = core_memory();
  *memory = 0;
  cl_event event = nullptr;
  std::thread::id caller;
  fill(memory, 1, queue, nullptr, &event);
  clSetEventCallback(
      event, CL_COMPLETE,
      [](cl_event, cl_int, void* id) { *static_cast<std::thread::id*>(id) = std::this_thread::get_id(); }, &caller);
  EXPECT_EQ(*memory, 0U);
  clFlush(queue);
  EXPECT_EQ(*memory, 1U);
  EXPECT_EQ(caller, std::this_thread::get_id());
  EXPECT_EQ(status_during_command(), CL_RUNNING);
}

AWKWARD_SUITE(AwkwardInEnqueue, kFineType, "3.0", R"("runs": "in_enqueue")");

TEST_F(AwkwardInEnqueue, WorkRunsAsSoonAsItMay) {
  cl_uint* memory = core_memory();
  cl_event gate = clCreateUserEvent(context, nullptr);
  fill(memory, 1);
  fill(memory, 2, queue, gate);
  EXPECT_EQ(*memory, 1U);
  clSetUserEventStatus(gate, CL_COMPLETE);
  EXPECT_EQ(*memory, 2U);
}

AWKWARD_SUITE(
    AwkwardRefusals, kFineType, "3.0",
    R"("failure_ends_queue": true, "other_errors": true, "no_images_on_svm": true, "no_suggestion_with_access": true)");

TEST_F(AwkwardRefusals, ATerminatedCommandEndsItsQueue) {
  cl_event gate = clCreateUserEvent(context, nullptr);
  cl_event doomed = nullptr;
  fill(core_memory(), 1, queue, gate, &doomed);
  clSetUserEventStatus(gate, -1);
  EXPECT_EQ(clWaitForEvents(1, &doomed), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_LT(event_info(doomed, CL_EVENT_COMMAND_EXECUTION_STATUS), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(fill(core_memory(), 1), CL_OUT_OF_HOST_MEMORY);
}

TEST_F(AwkwardRefusals, NoImageIsMadeFromSvm) {
  EXPECT_EQ(image_status(4, clCreateBuffer(context, CL_MEM_USE_HOST_PTR, kSize, core_memory(), nullptr)),
            CL_INVALID_OPERATION);
  EXPECT_EQ(image_status(4, clCreateBuffer(context, 0, kSize, nullptr, nullptr)), CL_SUCCESS);
}

TEST_F(AwkwardRefusals, AccessFlagsMatchNoType) {
  for (cl_properties access : {0, CL_SVM_ALLOC_ACCESS_HOST_NOREAD_KHR}) {
    const cl_properties properties[] = {CL_SVM_ALLOC_ACCESS_FLAGS_KHR, access, 0};
    cl_uint index = 1;
    ASSERT_CL(clGetSVMSuggestedTypeIndexKHR(context, 0, 0, properties, 0, &index));
    EXPECT_EQ(index, access == 0 ? kOnlyType : CL_UINT_MAX);
  }
}

AWKWARD_SUITE(AwkwardEdition20, kCoreOnly, "2.0", R"("old_edition": true)");
AWKWARD_SUITE(AwkwardEdition21, kCoreOnly, "2.1", R"("old_edition": true)");
AWKWARD_SUITE(AwkwardEdition30, kCoreOnly, "3.0", R"("old_edition": true)");
AWKWARD_SUITE(AwkwardEdition31, kCoreOnly, "3.1", R"("old_edition": true)");

constexpr cl_mem_migration_flags kUnknownMigrationFlag = 1 << 8;

TEST_F(AwkwardEdition20, LacksNewerFunctions) {
  EXPECT_EQ(migrate(core_memory(), 0), CL_INVALID_OPERATION);
  EXPECT_EQ(clCloneKernel(kernel("store"), nullptr), nullptr);
  EXPECT_EQ(clCreateBufferWithProperties(context, nullptr, 0, 4, nullptr, nullptr), nullptr);
  EXPECT_EQ(build("kernel void k() {}", "-cl-std=CL3.0"), CL_INVALID_BUILD_OPTIONS);
}

TEST_F(AwkwardEdition21, LacksTheRulesOf30) {
  EXPECT_EQ(buffer_status(2 * kSize, core_memory()), CL_SUCCESS);
  cl_event event = nullptr;
  ASSERT_CL(migrate(core_memory(), 0, &event));
  EXPECT_EQ(event_info(event, CL_EVENT_COMMAND_TYPE), CL_COMMAND_MIGRATE_MEM_OBJECTS);
  ASSERT_CL(clEnqueueSVMFree(make_queue(CL_QUEUE_PROFILING_ENABLE), 0, nullptr, nullptr, nullptr, 0, nullptr, &event));
  ASSERT_CL(clWaitForEvents(1, &event));
  EXPECT_EQ(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 0, nullptr, nullptr),
            CL_PROFILING_INFO_NOT_AVAILABLE);
}

TEST_F(AwkwardEdition30, LacksOnlyTheRulesOf31) {
  EXPECT_EQ(buffer_status(2 * kSize, core_memory()), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(migrate(core_memory(), kUnknownMigrationFlag), CL_SUCCESS);
  EXPECT_EQ(clSetKernelExecInfo(kernel("store"), CL_KERNEL_EXEC_INFO_SVM_PTRS, 0, nullptr), CL_INVALID_VALUE);
}

TEST_F(AwkwardEdition31, LacksNothing) {
  EXPECT_EQ(migrate(core_memory(), kUnknownMigrationFlag), CL_INVALID_VALUE);
  EXPECT_EQ(clSetKernelExecInfo(kernel("store"), CL_KERNEL_EXEC_INFO_SVM_PTRS, 0, nullptr), CL_SUCCESS);
}

}  // namespace
}  // namespace usvm
