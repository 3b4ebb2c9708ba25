// The model's strictness, on strictness.json: what it catches, and the legal neighbours that it must not.
#include <atomic>
#include <functional>
#include <thread>

#include "selftest/layers/device_fixture.hpp"

namespace usvm {
namespace {

enum : cl_uint { kCoarse, kFine, kDeviceOwned, kDeviceReadOnly, kSeparateAddresses, kTakesTurns, kFirstDeviceOnly };

using Model = OnDevice;

#define EXPECT_ILLEGAL(statement, rule) EXPECT_EXIT(statement, testing::ExitedWithCode(kIllegalAccessStatus), rule)

cl_uint load(const cl_uint* pointer) { return *static_cast<const volatile cl_uint*>(pointer); }
void store(cl_uint* pointer, cl_uint value) { *static_cast<volatile cl_uint*>(pointer) = value; }

TEST_F(Model, CatchesTheHost) {
  cl_uint* coarse = allocate(kCoarse, 0, 3 * kSize);
  EXPECT_ILLEGAL(load(coarse + 1), "the host touched byte 4 of the 24576-byte allocation.*type 0.*not mapped");
  EXPECT_ILLEGAL((map(coarse, CL_MAP_READ), load(coarse + 5000)), "not mapped");
  EXPECT_ILLEGAL((map(coarse, CL_MAP_READ), unmap(coarse), clFinish(queue), load(coarse)), "not mapped");
  EXPECT_ILLEGAL(store(allocate(kFine, CL_SVM_ALLOC_ACCESS_HOST_NOWRITE_KHR), 1), "the host wrote .* HOST_NOWRITE");
  EXPECT_ILLEGAL(store(allocate(kSeparateAddresses), 1), "lacks HOST_WRITE");
  cl_uint* fine = allocate(kFine);
  EXPECT_ILLEGAL(load(fine + (kSize + 256) / 4), "outside it");
  EXPECT_ILLEGAL((store(fine + kSize / 4, 1), clSVMFree(context, fine)), "wrote past the end");
  EXPECT_ILLEGAL((clSVMFree(context, fine), load(fine)), "has been freed");
  EXPECT_ILLEGAL(clSVMFree(context, fine + 1), "no live allocation");
}

TEST_F(Model, CatchesKernels) {
  EXPECT_ILLEGAL(run(kernel_storing_through(allocate(kDeviceOwned))), "a kernel touched .* not an argument");
  EXPECT_ILLEGAL(run(kernel_storing_through(allocate(kFine))), "a kernel touched .* not an argument");
  EXPECT_ILLEGAL(run(kernel_storing_to(allocate(kDeviceReadOnly))), "a kernel wrote .* lacks DEVICE_WRITE");
  EXPECT_ILLEGAL(run(kernel_storing_to(clSVMAlloc(context, CL_MEM_READ_ONLY, 4, 0))), "CL_MEM_READ_ONLY");
  EXPECT_ILLEGAL(run(kernel_storing_to(allocate(kDeviceOwned)), make_queue(0, 1)), "lacks CONTEXT_ACCESS");
  EXPECT_ILLEGAL(run(kernel_storing_to(allocate(kFirstDeviceOnly)), make_queue(0, 1)), "does not support its type");
  cl_uint* coarse = allocate(kCoarse);
  EXPECT_ILLEGAL((map(coarse, CL_MAP_WRITE), run(kernel_storing_to(coarse))), "mapped for writing");
}

TEST_F(Model, CatchesCopiesAndFills) {
  cl_uint* coarse = allocate(kCoarse);
  cl_uint word = 0;
  EXPECT_ILLEGAL((fill(allocate(kDeviceReadOnly), 1), clFinish(queue)), "a fill writes 4 bytes .* lacks DEVICE_WRITE");
  EXPECT_ILLEGAL(fill(&word, 1), "lacks system SVM");
  EXPECT_ILLEGAL(first_word(allocate(kFine, CL_SVM_ALLOC_ACCESS_DEVICE_NOREAD_KHR)), "a copy reads .* DEVICE_NOREAD");
  EXPECT_ILLEGAL(first_word(allocate(kFine, 0, 3)), "runs past its end");
  EXPECT_ILLEGAL(first_word(allocate(kSeparateAddresses)), "lacks SINGLE_ADDRESS_SPACE");
  EXPECT_ILLEGAL((map(coarse, CL_MAP_READ), fill(coarse, 1), clFinish(queue)), "mapped for reading");
}

TEST_F(Model, CatchesAWaitOnAQueueThatWasNeverFlushed) {
  cl_event event = nullptr;
  fill(allocate(kFine), 1, make_queue(), nullptr, &event);
  EXPECT_ILLEGAL((fill(allocate(kFine), 1, queue, event), clFinish(queue)), "never flushed");
}

// Two allocations that the host may use, but not at the same time as the device.
class ModelWithPendingCommands : public OnDevice {
 protected:
  static constexpr size_t kLarge = 256 << 10;  // several pages on any system
  static constexpr size_t kMiddle = kLarge / 2 / sizeof(cl_uint);

  cl_int copy(cl_uint* to, const cl_uint* from, cl_event after = nullptr, size_t size = kLarge) {
    return clEnqueueSVMMemcpy(queue, CL_FALSE, to, from, size, after != nullptr, after != nullptr ? &after : nullptr,
                              nullptr);
  }
  cl_int fill_all(cl_uint* to, cl_event after = nullptr) {
    const cl_uint pattern = 9;
    return clEnqueueSVMMemFill(queue, to, &pattern, sizeof pattern, kLarge, after != nullptr,
                               after != nullptr ? &after : nullptr, nullptr);
  }

  cl_uint* source = allocate(kTakesTurns, 0, kLarge);
  cl_uint* target = allocate(kTakesTurns, 0, kLarge);
  cl_event gate = clCreateUserEvent(context, nullptr);
};

TEST_F(ModelWithPendingCommands, CatchesTheHost) {
  EXPECT_ILLEGAL((copy(target, source), load(target)), "touched byte 0 .* a copy to that byte is not complete");
  EXPECT_ILLEGAL((copy(target, source, gate), load(target + kMiddle)), "a copy to that byte is not complete");
  EXPECT_ILLEGAL((copy(target, source), store(source + kMiddle, 1)), "the host wrote .* a copy from that byte");
  EXPECT_ILLEGAL((fill_all(target), store(target + kMiddle, 1)), "a fill of that byte may be running");
  cl_uint* coarse = allocate(kCoarse, 0, kLarge);
  auto map_elsewhere = [&] {
    clEnqueueSVMMap(make_queue(), CL_TRUE, CL_MAP_READ, coarse, kLarge, 0, nullptr, nullptr);
  };
  EXPECT_ILLEGAL((copy(coarse, source, gate), map_elsewhere(), load(coarse)), "a copy to that byte is not complete");
}

TEST_F(ModelWithPendingCommands, AllowsWhatIsOrderedBeforeTheCommand) {
  cl_uint* filled = allocate(kTakesTurns, 0, kLarge);
  ASSERT_CL(fill_all(filled, gate));
  ASSERT_CL(copy(target, source));
  store(filled + kMiddle, 1);
  store(source + kMiddle, 2);
  clSetUserEventStatus(gate, CL_COMPLETE);
  ASSERT_CL(clFinish(queue));
  EXPECT_EQ(filled[kMiddle], 9U);
  EXPECT_EQ(target[kMiddle], 2U);
}

TEST_F(ModelWithPendingCommands, AllowsOtherBytesAndConcurrentTypes) {
  ASSERT_CL(copy(target + 1, source + 1, nullptr, kLarge - 2 * sizeof(cl_uint)));
  load(source + kMiddle);
  store(source, 1);
  store(target, 1);
  store(target + 2 * kMiddle - 1, 1);
  cl_uint* fine = allocate(kFine, 0, kLarge);
  ASSERT_CL(copy(fine, source, gate));
  store(fine + kMiddle, 1);
  clSetUserEventStatus(gate, -1);
}

TEST_F(ModelWithPendingCommands, AllowsWhatAnEarlierCommandNeeds) {
  cl_uint* coarse = allocate(kCoarse, 0, kLarge);
  cl_event mapped = nullptr;
  ASSERT_CL(clEnqueueWriteBuffer(queue, buffer_holding(0), CL_FALSE, 0, 4, target + kMiddle, 0, nullptr, nullptr));
  ASSERT_CL(clEnqueueSVMMap(queue, CL_FALSE, CL_MAP_WRITE, coarse, kLarge, 0, nullptr, &mapped));
  ASSERT_CL(clEnqueueSVMUnmap(queue, coarse, 1, &gate, nullptr));
  ASSERT_CL(copy(target, coarse));
  ASSERT_CL(copy(coarse, source));
  ASSERT_CL(clWaitForEvents(1, &mapped));
  store(coarse + kMiddle, 4);
  clSetUserEventStatus(gate, CL_COMPLETE);
  ASSERT_CL(clFinish(queue));
  EXPECT_EQ(target[kMiddle], 4U);
}

TEST_F(ModelWithPendingCommands, CatchesAReleaseBeforeTheUserEventIsSet) {
  cl_mem buffer = buffer_holding(0);
  ASSERT_CL(clReleaseMemObject(buffer_holding(0)));
  cl_event done = nullptr;
  fill(allocate(kFine), 1, queue, gate, &done);
  EXPECT_ILLEGAL(clReleaseMemObject(buffer), "clReleaseMemObject is called, .* user event that is not set");
  EXPECT_ILLEGAL(clReleaseKernel(kernel("store")), "clReleaseKernel is called");
  EXPECT_ILLEGAL(clReleaseCommandQueue(make_queue()), "clReleaseCommandQueue is called");
  EXPECT_ILLEGAL(clReleaseContext(context), "clReleaseContext is called");
  EXPECT_EQ(clReleaseEvent(done), CL_SUCCESS);
  EXPECT_EQ(clReleaseContext(clCreateContext(nullptr, 1, devices, nullptr, nullptr, nullptr)), CL_SUCCESS);
  clSetUserEventStatus(gate, CL_COMPLETE);
  EXPECT_EQ(clReleaseMemObject(buffer), CL_SUCCESS);
}

TEST_F(Model, CatchesAFreeInTheCallbackOfAFree) {
  static std::function<void(void*)> free_pointer;
  auto enqueue_free = [&](std::function<void(void*)> with) {
    free_pointer = std::move(with);
    void* pointer = allocate(kFine);
    clEnqueueSVMFree(
        queue, 1, &pointer, [](cl_command_queue, cl_uint, void** pointers, void*) { free_pointer(*pointers); }, nullptr,
        0, nullptr, nullptr);
    return clFinish(queue);
  };
  EXPECT_ILLEGAL(enqueue_free([&](void* pointer) { clSVMFree(context, pointer); }), "may block and deadlock");
  EXPECT_ILLEGAL(enqueue_free([&](void* pointer) { clSVMFreeWithPropertiesKHR(context, nullptr, 0, pointer); }),
                 "may block and deadlock");
  void* handed_over = nullptr;
  ASSERT_CL(enqueue_free([&](void* pointer) { handed_over = pointer; }));
  EXPECT_EQ(clSVMFreeWithPropertiesKHR(context, nullptr, 0, handed_over), CL_SUCCESS);
}

TEST_F(Model, LeavesOtherCrashesAlone) {
  allocate(kFine);
  EXPECT_DEATH(store(reinterpret_cast<cl_uint*>(0x1000), 1), "");
}

TEST_F(Model, IndirectAccessCoversOnlyTypesThatHaveIt) {
  auto run_indirect = [&](const void* pointer) {
    const cl_bool on = CL_TRUE;
    cl_kernel source = kernel_storing_through(pointer);
    clSetKernelExecInfo(source, CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR, sizeof on, &on);
    return run(clCloneKernel(source, nullptr));
  };
  EXPECT_ILLEGAL(run_indirect(allocate(kCoarse)), "not covered by indirect access");
  cl_uint* memory = allocate(kDeviceOwned);
  ASSERT_CL(run_indirect(memory));
  EXPECT_EQ(first_word(memory), 7U);
}

TEST_F(Model, ASeparateAddressSpaceHasOtherAddresses) {
  cl_uint* memory = allocate(kSeparateAddresses);
  cl_kernel through = kernel_storing_through(memory);
  clSetKernelExecInfo(through, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof memory, &memory);
  EXPECT_ILLEGAL(run(through), "lacks SINGLE_ADDRESS_SPACE");
  EXPECT_NE(address_seen({memory}), reinterpret_cast<cl_ulong>(memory));
  ASSERT_CL(run(kernel_storing_to(memory + 3)));
  EXPECT_EQ(memory[3], 7U);
}

TEST_F(Model, RunsOnlyWhatIsFlushedOrNeeded) {
  cl_uint* memory = allocate(kFine);
  memory[0] = memory[1] = 0;
  cl_command_queue other = make_queue();
  fill(memory, 1, other);
  fill(memory + 1, 2);
  ASSERT_CL(clFinish(queue));
  EXPECT_EQ(memory[0], 0U);
  EXPECT_EQ(memory[1], 2U);
  ASSERT_CL(clFinish(other));
  EXPECT_EQ(memory[0], 1U);
}

TEST_F(Model, RunsAnOutOfOrderQueueBackwardsUpToABarrier) {
  cl_uint* memory = allocate(kFine);
  cl_command_queue any_order = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
  fill(memory, 1, any_order);
  clEnqueueBarrierWithWaitList(any_order, 0, nullptr, nullptr);
  fill(memory, 2, any_order);
  ASSERT_CL(clFinish(any_order));
  EXPECT_EQ(memory[0], 2U);
  // Both become ready at once, and whichever thread comes to them takes the newer.
  cl_event older = nullptr;
  cl_event newer = nullptr;
  fill(memory, 3, any_order, nullptr, &older);
  fill(memory + 1, 4, any_order, nullptr, &newer);
  ASSERT_CL(clFinish(any_order));
  auto start_of = [](cl_event event) {
    cl_ulong time = 0;
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof time, &time, nullptr);
    return time;
  };
  EXPECT_LT(start_of(newer), start_of(older));
}

TEST_F(Model, UndefinedContentsAreGarbage) {
  cl_uint* memory = allocate(kCoarse);
  EXPECT_NE(first_word(memory), 0U);
  fill(memory, 5);
  const void* inside = memory + 9;
  ASSERT_CL(
      clEnqueueSVMMigrateMem(queue, 1, &inside, nullptr, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, nullptr, nullptr));
  EXPECT_NE(first_word(memory), 5U);
  fill(memory, 5);
  ASSERT_CL(map(memory, CL_MAP_WRITE_INVALIDATE_REGION));
  EXPECT_NE(memory[0], 5U);
}

TEST_F(Model, LosesWritesUnderAReadOnlyMapAlone) {
  cl_uint* memory = allocate(kCoarse);
  fill(memory, 5);
  ASSERT_CL(map(memory, CL_MAP_READ));
  memory[0] = 6;
  unmap(memory);
  EXPECT_EQ(first_word(memory), 5U);
  ASSERT_CL(map(memory, CL_MAP_READ));
  ASSERT_CL(map(memory + 1, CL_MAP_WRITE, 4));
  memory[1] = 8;
  unmap(memory + 1);
  unmap(memory);
  EXPECT_EQ(first_word(memory + 1), 8U);
}

TEST_F(Model, AFailedDependencyStopsOnlyWhatWaitsOnIt) {
  cl_uint* memory = allocate(kFine);
  memory[0] = 0;
  cl_event gate = clCreateUserEvent(context, nullptr);
  cl_event doomed = nullptr;
  fill(memory, 1, queue, gate, &doomed);
  fill(memory + 1, 2);
  clSetUserEventStatus(gate, -1);
  EXPECT_EQ(clWaitForEvents(1, &doomed), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(first_word(memory + 1), 2U);
  EXPECT_EQ(memory[0], 0U);
}

TEST_F(Model, AnotherThreadMayUseItsMemoryWhileAKernelRuns) {
  cl_uint* flag = allocate(kFine);
  cl_uint* undeclared = allocate(kFine);
  cl_uint* mapped = allocate(kCoarse);
  ASSERT_CL(map(mapped, CL_MAP_WRITE));
  *flag = 0;
  cl_kernel answer = kernel("answer");
  clSetKernelArgSVMPointer(answer, 0, flag);
  std::jthread partner([&] {
    while (std::atomic_ref(*flag) != 1) std::this_thread::yield();
    *undeclared = *mapped = 3;
    std::atomic_ref(*flag).store(2);
  });
  ASSERT_CL(run(answer));
  partner.join();
  EXPECT_EQ(*undeclared, 3U);
}

TEST_F(Model, ALaunchKeepsItsArgumentsAndBuffersAlive) {
  auto* memory = static_cast<cl_uint*>(clSVMAlloc(context, 0, kSize, 0));
  cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, kSize, memory, nullptr);
  const cl_buffer_region half{kSize / 2, kSize / 2};
  cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, nullptr);
  cl_kernel launched = kernel("store");
  clSetKernelArg(launched, 0, sizeof part, &part);
  ASSERT_CL(clEnqueueTask(queue, launched, 0, nullptr, nullptr));
  clSetKernelArgSVMPointer(launched, 0, nullptr);
  clReleaseKernel(launched);
  clReleaseMemObject(part);
  void* mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, half.origin, 4, 0, nullptr, nullptr, nullptr);
  ASSERT_EQ(mapped, memory + half.origin / 4);
  EXPECT_EQ(*static_cast<cl_uint*>(mapped), 7U);
}

TEST_F(Model, ReportsTheErrorsOfOtherCommandsAtTheEnqueue) {
  cl_uint word = 0;
  EXPECT_EQ(clEnqueueReadBuffer(queue, buffer_holding(0), CL_FALSE, 8, 4, &word, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  EXPECT_EQ(run(kernel("store")), CL_INVALID_KERNEL_ARGS);
  EXPECT_EQ(run(kernel_storing_to(&word)), CL_INVALID_OPERATION);
  const size_t global = 3;
  const size_t local = 2;
  EXPECT_EQ(clEnqueueNDRangeKernel(queue, kernel_storing_to(nullptr), 1, nullptr, &global, &local, 0, nullptr, nullptr),
            CL_INVALID_WORK_GROUP_SIZE);
}

TEST_F(Model, BufferAndImageCommandsRunLater) {
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, 2, 1};
  cl_mem image = clCreateImage(context, 0, &format, &description, nullptr, nullptr);
  cl_mem from = buffer_holding(0);
  cl_mem to = buffer_holding(0);
  const size_t origin[] = {0, 0, 0};
  const size_t pixel[] = {1, 1, 1};
  const size_t word[] = {4, 1, 1};
  const cl_uint colour[] = {1, 2, 3, 4};
  cl_uint seen[3] = {};
  ASSERT_CL(clEnqueueFillBuffer(queue, from, colour, 4, 0, 8, 0, nullptr, nullptr));
  ASSERT_CL(clEnqueueWriteBuffer(queue, from, CL_FALSE, 0, 4, colour, 0, nullptr, nullptr));
  ASSERT_CL(clEnqueueWriteBufferRect(queue, from, CL_FALSE, origin, origin, word, 0, 0, 0, 0, colour + 1, 0, nullptr,
                                     nullptr));
  ASSERT_CL(clEnqueueMigrateMemObjects(queue, 1, &from, 0, 0, nullptr, nullptr));
  ASSERT_CL(clEnqueueCopyBuffer(queue, from, to, 0, 0, 8, 0, nullptr, nullptr));
  ASSERT_CL(clEnqueueCopyBufferRect(queue, from, to, origin, origin, word, 0, 0, 0, 0, 0, nullptr, nullptr));
  ASSERT_CL(clEnqueueWriteImage(queue, image, CL_FALSE, origin, pixel, 0, 0, colour, 0, nullptr, nullptr));
  ASSERT_CL(clEnqueueCopyBufferToImage(queue, to, image, 0, origin, pixel, 0, nullptr, nullptr));
  ASSERT_CL(clEnqueueReadImage(queue, image, CL_FALSE, origin, pixel, 0, 0, &seen[0], 0, nullptr, nullptr));
  ASSERT_CL(clEnqueueFillImage(queue, image, colour, origin, pixel, 0, nullptr, nullptr));
  cl_mem second = clCreateImage(context, 0, &format, &description, nullptr, nullptr);
  ASSERT_CL(clEnqueueCopyImage(queue, image, second, origin, origin, pixel, 0, nullptr, nullptr));
  ASSERT_CL(clEnqueueCopyImageToBuffer(queue, second, to, origin, pixel, 0, 0, nullptr, nullptr));
  ASSERT_CL(
      clEnqueueReadBufferRect(queue, to, CL_FALSE, origin, origin, word, 0, 0, 0, 0, &seen[1], 0, nullptr, nullptr));
  EXPECT_EQ(seen[0], 0U);
  size_t pitch = 0;
  void* mapped = clEnqueueMapImage(queue, second, CL_TRUE, CL_MAP_READ, origin, pixel, &pitch, nullptr, 0, nullptr,
                                   nullptr, nullptr);
  ASSERT_NE(mapped, nullptr);
  EXPECT_EQ(*static_cast<cl_uint*>(mapped), 0x04030201U);
  EXPECT_EQ(seen[0], 2U);
  EXPECT_EQ(seen[1], 0x04030201U);
  ASSERT_CL(clEnqueueUnmapMemObject(queue, second, mapped, 0, nullptr, nullptr));
}

TEST_F(Model, HoldsMoreAllocationsThanItCanProtect) {
  std::vector<cl_uint*> all(40'000);
  for (cl_uint*& one : all) {
    one = allocate(kFine, 0, 4);
    ASSERT_NE(one, nullptr);
    fill(one, 9);
  }
  ASSERT_CL(clFinish(queue));
  for (cl_uint* one : all) {
    ASSERT_EQ(*one, 9U);
    clSVMFree(context, one);
  }
}

}  // namespace
}  // namespace usvm
