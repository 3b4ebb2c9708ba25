#include "test_common/svm/kernel.hpp"

#include <algorithm>
#include <bit>

#include "test_common/check/checks.hpp"

namespace usvm {

Kernel::Kernel(KernelId id) : session_(&session()) {
  kernel_() = create(kSetUp, clCreateKernel, session_->program(all_kernel_files()[id.file]), id.name);
  expect_long_computation();
  size_t most = 0;
  SETUP(clGetKernelWorkGroupInfo(handle(), session_->device().id, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most,
                                 nullptr));
  max_group_size_ = std::bit_floor(std::max<size_t>(1, std::min(most, session_->device().max_group_size)));
}

Kernel::Kernel(cl_kernel clone, const Kernel& source)
    : session_(&session()), kernel_(clone), max_group_size_(source.max_group_size_) {}

cl_int Kernel::list_pointers(std::span<const void* const> pointers) const {
  return clSetKernelExecInfo(handle(), CL_KERNEL_EXEC_INFO_SVM_PTRS, pointers.size_bytes(), pointers.data());
}

cl_int Kernel::set_flag(cl_kernel_exec_info flag, bool value) const {
  const cl_bool setting = value ? CL_TRUE : CL_FALSE;
  return clSetKernelExecInfo(handle(), flag, sizeof setting, &setting);
}

cl_int Kernel::enqueue(const Enqueue& how, size_t items, size_t group) const {
  group = group_size(group);
  items = (items + group - 1) / group * group;
  return usvm::enqueue(how, clEnqueueNDRangeKernel, handle(), 1, nullptr, &items, &group);
}

cl_int Kernel::run(size_t items) const {
  const cl_int error = enqueue({session_->queue()}, items);
  return error == CL_SUCCESS ? clFinish(session_->queue()) : error;
}

size_t CopyKernel::items_for(size_t size) { return std::clamp<size_t>(size / 4096, 1, 16384); }

cl_int CopyKernel::set_range(size_t source_offset, size_t destination_offset, size_t size) const {
  const cl_uint4 range = {
      {static_cast<cl_uint>(source_offset), static_cast<cl_uint>(destination_offset), static_cast<cl_uint>(size)}};
  return set(2, range);
}

cl::Buffer make_buffer_on(void* pointer, size_t size, cl_mem_flags flags) {
  return cl::Buffer(create(kSetUp, clCreateBuffer, context(), flags, size, pointer));
}

cl::Buffer make_buffer(const Data& contents) {
  return make_buffer_on(HostMemory(contents).begin(), contents.size(), CL_MEM_COPY_HOST_PTR);
}

void write_buffer(cl_mem buffer, const Data& data) {
  SETUP(enqueue({}, clEnqueueWriteBuffer, buffer, CL_TRUE, 0, data.size(), HostMemory(data).begin()));
}

Bytes read_buffer(cl_mem buffer, size_t size) {
  Bytes bytes(size);
  SETUP(enqueue({}, clEnqueueReadBuffer, buffer, CL_TRUE, 0, size, bytes.data()));
  return bytes;
}

std::optional<Difference> compare_buffer(cl_mem buffer, const Data& expected) {
  const HostMemory seen(zeros(expected.size()));
  SETUP(enqueue({}, clEnqueueReadBuffer, buffer, CL_TRUE, 0, seen.size(), seen.begin()));
  return compare(seen.begin(), expected);
}

bool expect_buffer_holds(RequirementId id, cl_mem buffer, const Data& expected) {
  return expect_no_difference(id, compare_buffer(buffer, expected));
}

}  // namespace usvm
