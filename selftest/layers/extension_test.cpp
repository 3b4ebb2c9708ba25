// What the bridge and the model must both do, beyond the reach of the suite or too basic to leave to it.
#include <algorithm>
#include <future>
#include <thread>

#include "selftest/layers/device_fixture.hpp"

namespace usvm {
namespace {

using Extension = OnDevice;

const void* const kWild = reinterpret_cast<const void*>(0x1000);

TEST_F(Extension, IsReportedOnceWithItsVersion) {
  std::vector<cl_name_version> all(256);
  auto count_ours = [&] {
    return std::count_if(all.begin(), all.end(), [](const cl_name_version& one) {
      return one.name == std::string("cl_khr_unified_svm") && one.version == CL_MAKE_VERSION(0, 9, 1);
    });
  };
  ASSERT_CL(clGetPlatformInfo(platform, CL_PLATFORM_EXTENSIONS_WITH_VERSION, all.size() * sizeof all[0], all.data(),
                              nullptr));
  EXPECT_EQ(count_ours(), 1);
  all.assign(all.size(), {});
  ASSERT_CL(
      clGetDeviceInfo(devices[0], CL_DEVICE_EXTENSIONS_WITH_VERSION, all.size() * sizeof all[0], all.data(), nullptr));
  EXPECT_EQ(count_ours(), 1);
}

TEST_F(Extension, KernelsReachEveryTypeByListAndClonesInheritIt) {
  for (cl_uint type = 0; type < types.size(); ++type) {
    cl_uint* memory = allocate(type);
    const void* list[] = {nullptr, kWild, memory};
    cl_kernel source = kernel_storing_through(memory);
    ASSERT_CL(clSetKernelExecInfo(source, CL_KERNEL_EXEC_INFO_SVM_PTRS, 2 * sizeof(void*), list));
    ASSERT_CL(clSetKernelExecInfo(source, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof list, list));
    ASSERT_CL(run(clCloneKernel(source, nullptr)));
    EXPECT_EQ(first_word(memory), 7U) << "type " << type;
  }
}

TEST_F(Extension, NullReplacesAnArgumentAndAWildPointerIsAccepted) {
  for (cl_uint type = 0; type < types.size(); ++type) EXPECT_EQ(address_seen({allocate(type), nullptr}), 0U);
  EXPECT_EQ(clSetKernelArgSVMPointer(kernel("store"), 0, kWild), CL_SUCCESS);
  EXPECT_EQ(clSetKernelArgSVMPointer(kernel("store"), 1, nullptr), CL_INVALID_ARG_INDEX);
}

TEST_F(Extension, AKernelWithANullArgumentCanBeCloned) {
  cl_kernel show = kernel("show_address");
  ASSERT_CL(clSetKernelArgSVMPointer(show, 0, nullptr));
  ASSERT_CL(clSetKernelArgSVMPointer(show, 1, allocate(0)));
  EXPECT_EQ(run(clCloneKernel(show, nullptr)), CL_SUCCESS);
}

TEST_F(Extension, EmptyCommandsWaitAndHaveTheirOwnType) {
  cl_event gate = clCreateUserEvent(context, nullptr);
  cl_event events[4] = {};
  const void* nothing = nullptr;
  ASSERT_CL(clEnqueueSVMMemcpy(queue, CL_FALSE, nullptr, nullptr, 0, 1, &gate, &events[0]));
  ASSERT_CL(clEnqueueSVMMemFill(queue, nullptr, "x", 1, 0, 1, &gate, &events[1]));
  ASSERT_CL(clEnqueueSVMFree(queue, 0, nullptr, nullptr, nullptr, 1, &gate, &events[2]));
  ASSERT_CL(clEnqueueSVMMigrateMem(queue, 1, &nothing, nullptr, 0, 1, &gate, &events[3]));
  EXPECT_GT(event_info(events[0], CL_EVENT_COMMAND_EXECUTION_STATUS), CL_RUNNING);
  clSetUserEventStatus(gate, CL_COMPLETE);
  ASSERT_CL(clWaitForEvents(4, events));
  const cl_int expected[] = {CL_COMMAND_SVM_MEMCPY, CL_COMMAND_SVM_MEMFILL, CL_COMMAND_SVM_FREE,
                             CL_COMMAND_SVM_MIGRATE_MEM};
  for (int index = 0; index < 4; ++index) EXPECT_EQ(event_info(events[index], CL_EVENT_COMMAND_TYPE), expected[index]);
}

TEST_F(Extension, AReusedEventHandleHasItsNewType) {
  for (int round = 0; round < 50; ++round) {
    cl_event event = nullptr;
    ASSERT_CL(clEnqueueSVMMemcpy(queue, CL_TRUE, nullptr, nullptr, 0, 0, nullptr, &event));
    clRetainEvent(event);
    clReleaseEvent(event);
    EXPECT_EQ(event_info(event, CL_EVENT_COMMAND_TYPE), CL_COMMAND_SVM_MEMCPY);
    clReleaseEvent(event);
    ASSERT_CL(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event));
    EXPECT_EQ(event_info(event, CL_EVENT_COMMAND_TYPE), CL_COMMAND_MARKER);
    clReleaseEvent(event);
  }
}

TEST_F(Extension, ACallbackSeesTheTypeOfAReleasedEvent) {
  cl_event gate = clCreateUserEvent(context, nullptr);
  cl_event event = nullptr;
  static std::promise<cl_int> seen;
  ASSERT_CL(clEnqueueSVMMemcpy(queue, CL_FALSE, nullptr, nullptr, 0, 1, &gate, &event));
  auto note = [](cl_event done, cl_int, void*) { seen.set_value(event_info(done, CL_EVENT_COMMAND_TYPE)); };
  ASSERT_CL(clSetEventCallback(event, CL_COMPLETE, note, nullptr));
  clReleaseEvent(event);
  clSetUserEventStatus(gate, CL_COMPLETE);
  clFlush(queue);
  EXPECT_EQ(seen.get_future().get(), CL_COMMAND_SVM_MEMCPY);
}

TEST_F(Extension, AnEmptyBlockingCopyReportsAFailedDependency) {
  for (const bool fails_first : {true, false}) {
    cl_event gate = clCreateUserEvent(context, nullptr);
    std::jthread failing([&] { clSetUserEventStatus(gate, -1); });
    if (fails_first) failing.join();
    EXPECT_EQ(clEnqueueSVMMemcpy(queue, CL_TRUE, nullptr, nullptr, 0, 1, &gate, nullptr),
              CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  }
}

TEST_F(Extension, AnEnqueuedFreeEndsTheRecordWhenItRuns) {
  for (cl_uint type = 0; type < types.size(); ++type) {
    for (const cl_uint count : {1, 2}) {
      void* list[] = {allocate(type), nullptr};
      cl_event gate = clCreateUserEvent(context, nullptr);
      ASSERT_CL(clEnqueueSVMFree(queue, count, list, nullptr, nullptr, 1, &gate, nullptr));
      EXPECT_EQ(reported_size(list[0]), kSize);
      clSetUserEventStatus(gate, CL_COMPLETE);
      clFinish(queue);
      EXPECT_EQ(reported_size(list[0]), 0U) << "type " << type;
    }
  }
}

TEST_F(Extension, AFreeCallbackGetsTheWholeListAndOwnsIt) {
  for (cl_uint type = 0; type < types.size(); ++type) {
    std::vector<void*> list = {nullptr, allocate(type)};
    std::vector<void*> seen;
    auto note = [](cl_command_queue, cl_uint count, void** pointers, void* data) {
      static_cast<std::vector<void*>*>(data)->assign(pointers, pointers + count);
    };
    ASSERT_CL(clEnqueueSVMFree(queue, 2, list.data(), note, &seen, 0, nullptr, nullptr));
    clFinish(queue);
    EXPECT_EQ(seen, list);
    EXPECT_EQ(reported_size(list[1]), kSize);
    clSVMFree(context, list[1]);
    EXPECT_EQ(reported_size(list[1]), 0U);
  }
}

TEST_F(Extension, ANewContextKnowsNothingOfAnOldOnesMemory) {
  for (int round = 0; round < 20; ++round) {
    static void* earlier = nullptr;
    context = clCreateContext(nullptr, 1, devices, nullptr, nullptr, nullptr);
    EXPECT_EQ(reported_size(earlier), 0U);
    earlier = allocate(0);
    EXPECT_EQ(reported_size(earlier), kSize);
    clReleaseContext(context);
  }
}

TEST_F(Extension, ThreadsShareTheTables) {
  std::vector<std::jthread> threads;
  for (cl_uint number = 0; number < 4; ++number) {
    threads.emplace_back([&, number] {
      cl_command_queue own = make_queue();
      for (cl_uint round = 0; round < 200; ++round) {
        void* memory = allocate(round % types.size(), 0, 64 + number);
        cl_uint word = 0;
        fill(memory, round, own);
        clFlush(own);
        clEnqueueSVMMemcpy(own, CL_TRUE, &word, memory, sizeof word, 0, nullptr, nullptr);
        EXPECT_EQ(word, round);
        EXPECT_EQ(reported_size(memory), 64 + number);
        EXPECT_EQ(round % 2 == 0 ? clSVMFreeWithPropertiesKHR(context, nullptr, 0, memory)
                                 : clEnqueueSVMFree(own, 1, &memory, nullptr, nullptr, 0, nullptr, nullptr),
                  CL_SUCCESS);
      }
      clFinish(own);
    });
  }
}

using Bridge = OnDevice;

TEST_F(Bridge, CountsOnlyTheCallsThatItAnswersAlone) {
  ASSERT_STREQ(layer->provider, "bridge");
  auto alone_in = [&](auto call) {
    const auto before = layer->calls_answered_alone();
    call();
    return layer->calls_answered_alone() - before;
  };
  for (cl_uint type = 0; type < types.size(); ++type) {
    cl_uint* memory = nullptr;
    EXPECT_EQ(alone_in([&] { memory = allocate(type); }), 0U);
    EXPECT_EQ(alone_in([&] { fill(memory, 1); }), 0U);
    EXPECT_EQ(alone_in([&] { first_word(memory); }), 0U);
    EXPECT_EQ(alone_in([&] { reported_size(memory); }), 1U);
    EXPECT_EQ(alone_in([&] { allocate(type, 0, 0); }), 1U);
    EXPECT_EQ(alone_in([&] { clEnqueueSVMMemcpy(queue, CL_TRUE, memory, memory, 0, 0, nullptr, nullptr); }), 1U);
    EXPECT_EQ(alone_in([&] { std::jthread([&] { reported_size(memory); }); }), 0U);
  }
}

// The draft lets this deadlock, but programs written for core do it.
TEST_F(Bridge, AFreeCallbackMayFree) {
  for (cl_uint type = 0; type < types.size(); ++type) {
    void* pointer = allocate(type);
    auto free_it = [](cl_command_queue, cl_uint, void** pointers, void* owner) {
      clSVMFree(static_cast<cl_context>(owner), *pointers);
    };
    ASSERT_CL(clEnqueueSVMFree(queue, 1, &pointer, free_it, context, 0, nullptr, nullptr));
    clFinish(queue);
    EXPECT_EQ(reported_size(pointer), 0U);
  }
}

// Every real driver here accepts these flags, wrongly.
TEST_F(Bridge, LeavesTheDriversFaultsToShow) {
  EXPECT_EQ(map(allocate(0), CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION), CL_SUCCESS);
}

}  // namespace
}  // namespace usvm
