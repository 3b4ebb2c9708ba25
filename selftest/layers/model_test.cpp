// The model's strictness, on strictness.json: what it catches, and the legal neighbours that it must not.
#include <atomic>
#include <thread>

#include "selftest/layers/device_fixture.hpp"

namespace usvm {
namespace {

enum : cl_uint { kCoarse, kFine, kDeviceOwned, kDeviceReadOnly, kSeparateAddresses, kFirstDeviceOnly };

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
