#include "test_common/svm/kernel.hpp"

#include <algorithm>

#include "test_common/check/checks.hpp"

namespace usvm {

Kernel::Kernel(KernelId id) : session_(&session()) {
  const SetupScope setup;
  cl_int error = kUnwrittenError;
  kernel_() = clCreateKernel(session_->program(all_kernel_files()[id.file]), id.name, &error);
  if (error != CL_SUCCESS) fail_setup(formatted("clCreateKernel for {} gave {}", id.name, error_name(error)));
  expect_long_computation();
}

cl_int Kernel::list_pointers(std::span<const void* const> pointers) const {
  return clSetKernelExecInfo(handle(), CL_KERNEL_EXEC_INFO_SVM_PTRS, pointers.size_bytes(), pointers.data());
}

cl_int Kernel::set_flag(cl_kernel_exec_info flag, bool value) const {
  const cl_bool setting = value ? CL_TRUE : CL_FALSE;
  return clSetKernelExecInfo(handle(), flag, sizeof setting, &setting);
}

cl_int Kernel::enqueue(const Launch& launch) const {
  const size_t group = session_->device().group_size;
  const size_t items = (launch.items + group - 1) / group * group;
  return clEnqueueNDRangeKernel(launch.queue != nullptr ? launch.queue : session_->queue(), handle(), 1, nullptr,
                                &items, &group, static_cast<cl_uint>(launch.wait_list.size()),
                                launch.wait_list.empty() ? nullptr : launch.wait_list.data(), launch.event);
}

cl_int Kernel::run(size_t items) const {
  note_driver_involved();
  const cl_int error = enqueue({.items = items});
  return error == CL_SUCCESS ? clFinish(session_->queue()) : error;
}

size_t CopyKernel::items_for(size_t size) { return std::clamp<size_t>(size / 4096, 1, 16384); }

cl_int CopyKernel::set_range(size_t source_offset, size_t destination_offset, size_t size) const {
  const cl_uint4 range = {
      {static_cast<cl_uint>(source_offset), static_cast<cl_uint>(destination_offset), static_cast<cl_uint>(size)}};
  return set(2, range);
}

cl::Buffer make_buffer_on(void* pointer, size_t size, cl_mem_flags flags) {
  const SetupScope setup;
  cl_int error = kUnwrittenError;
  begin_step("clCreateBuffer");
  cl::Buffer buffer(clCreateBuffer(context(), flags, size, pointer, &error));
  finish_step(error);
  return buffer;
}

cl::Buffer make_buffer(const Data& contents) {
  return make_buffer_on(contents.bytes().data(), contents.size(), CL_MEM_COPY_HOST_PTR);
}

Bytes read_buffer(cl_mem buffer, size_t size) {
  Bytes bytes(size);
  SETUP(clEnqueueReadBuffer(queue(), buffer, CL_TRUE, 0, size, bytes.data(), 0, nullptr, nullptr));
  return bytes;
}

}  // namespace usvm
