// A kernel object of a case's own, since state left by another case would blame the wrong requirement.
#pragma once

#include <algorithm>
#include <span>
#include <type_traits>

#include "test_common/svm/commands.hpp"

namespace usvm {

struct LocalMemory {
  size_t size;
};

// Its functions return the first error, for the caller to pass to SETUP or to a check.
class Kernel {
 public:
  // Ordinary launches all have one size of group, since some drivers compile anew for each.
  static constexpr size_t kUsualGroup = 16;

  explicit Kernel(KernelId id);
  // Takes over the handle.
  Kernel(cl_kernel clone, const Kernel& source);

  cl_kernel handle() const { return kernel_(); }
  // A power of two: `wanted`, or as much as this kernel and its device allow.
  size_t group_size(size_t wanted = kUsualGroup) const { return std::min(wanted, max_group_size_); }

  // A pointer is an SVM argument, and a cl_mem a buffer or image.
  template <class T>
  cl_int set(cl_uint index, const T& value) const {
    if constexpr (std::is_base_of_v<cl::Memory, T>) {
      return set(index, value());
    } else if constexpr (std::is_same_v<T, LocalMemory>) {
      return clSetKernelArg(handle(), index, value.size, nullptr);
    } else if constexpr (std::is_convertible_v<T, const void*> && !std::is_same_v<T, cl_mem>) {
      return clSetKernelArgSVMPointer(handle(), index, value);
    } else {
      return clSetKernelArg(handle(), index, sizeof(T), &value);
    }
  }

  template <class... T>
  cl_int set_all(const T&... values) const {
    cl_int error = CL_SUCCESS;
    cl_uint index = 0;
    ((error = error == CL_SUCCESS ? set(index++, values) : error), ...);
    return error;
  }

  cl_int list_pointers(std::span<const void* const> pointers) const;
  cl_int set_flag(cl_kernel_exec_info flag, bool value) const;

  // The items are rounded up to whole groups; kernels ignore the excess.
  cl_int enqueue(const Enqueue& how = {}, size_t items = 1, size_t group = kUsualGroup) const;
  // Enqueues on the session's queue, and waits.
  cl_int run(size_t items = 1) const;

 private:
  Session* session_;
  cl::Kernel kernel_;
  size_t max_group_size_ = 1;
};

// kernel::copy_bytes, between any two of SVM pointers and buffers.
class CopyKernel : public Kernel {
 public:
  CopyKernel() : Kernel(kernel::copy_bytes) {}
  using Kernel::Kernel;

  static constexpr cl_uint kSource = 0;
  static constexpr cl_uint kDestination = 1;
  // Any count works. This one is quick, and has a cap because some drivers compile anew for a large launch.
  static size_t items_for(size_t size);

  cl_int set_range(size_t source_offset, size_t destination_offset, size_t size) const;

  template <class Destination, class Source>
  cl_int prepare(const Destination& destination, const Source& source, size_t size) const {
    const cl_int error = set_all(source, destination);
    return error == CL_SUCCESS ? set_range(0, 0, size) : error;
  }

  // Prepares, launches and waits.
  template <class Destination, class Source>
  cl_int copy(const Destination& destination, const Source& source, size_t size) const {
    const cl_int error = prepare(destination, source, size);
    return error == CL_SUCCESS ? run(items_for(size)) : error;
  }
};

// Ordinary buffers, for set-up.
cl::Buffer make_buffer(const Data& contents);
cl::Buffer make_buffer_on(void* pointer, size_t size, cl_mem_flags flags = CL_MEM_USE_HOST_PTR);
void write_buffer(cl_mem buffer, const Data& data);
Bytes read_buffer(cl_mem buffer, size_t size);
std::optional<Difference> compare_buffer(cl_mem buffer, const Data& expected);
// The buffer starts with these bytes. Reading it is set-up.
bool expect_buffer_holds(RequirementId id, cl_mem buffer, const Data& expected);

}  // namespace usvm
