#include "test_common/svm/access.hpp"

#include <memory>

#include "test_common/check/checks.hpp"
#include "test_common/svm/kernel.hpp"

namespace usvm {
namespace {

// Where a range lies, for a kernel that takes 32-bit offsets. Below 2 GiB the argument is the allocation's start.
struct KernelPlace {
  KernelPlace(const Allocation& memory, size_t at) : offset(at % (size_t{1} << 31)), pointer(memory.at(at - offset)) {}
  size_t offset;
  std::uint8_t* pointer;
};

void with_svm_map(cl_map_flags flags, void* pointer, size_t size, const std::function<void()>& use) {
  STEP(clEnqueueSVMMap(queue(), CL_TRUE, flags, pointer, size, 0, nullptr, nullptr));
  use();
  STEP(clEnqueueSVMUnmap(queue(), pointer, 0, nullptr, nullptr));
  STEP(clFinish(queue()));
}

void with_buffer_map(cl_mem buffer, cl_map_flags flags, size_t size, const std::function<void(std::uint8_t*)>& use) {
  const SetupScope setup;
  cl_int error = kUnwrittenError;
  begin_step("clEnqueueMapBuffer");
  void* mapped = clEnqueueMapBuffer(queue(), buffer, CL_TRUE, flags, 0, size, 0, nullptr, nullptr, &error);
  finish_step(error);
  use(static_cast<std::uint8_t*>(mapped));
  STEP(clEnqueueUnmapMemObject(queue(), buffer, mapped, 0, nullptr, nullptr));
}

}  // namespace

void write_by(Route route, const Allocation& memory, size_t offset, const Data& data) {
  const size_t size = data.size();
  std::uint8_t* target = memory.at(offset);
  switch (route) {
    case Route::Host:
      begin_step("a write by the host");
      return data.copy_to(target);
    case Route::Map:
      return with_svm_map(CL_MAP_WRITE_INVALIDATE_REGION, target, size, [&] { data.copy_to(target); });
    case Route::Copy: {
      const Bytes source = data.bytes();
      return STEP(clEnqueueSVMMemcpy(queue(), CL_TRUE, target, source.data(), size, 0, nullptr, nullptr)),
             STEP(clFinish(queue()));
    }
    case Route::Kernel: {
      const CopyKernel kernel;
      const KernelPlace place(memory, offset);
      cl_mem source = session().scratch_buffer(size);
      with_buffer_map(source, CL_MAP_WRITE_INVALIDATE_REGION, size,
                      [&](std::uint8_t* mapped) { data.copy_to(mapped); });
      STEP(kernel.set_all(source, place.pointer));
      SETUP(kernel.set_range(0, place.offset, size));
      return STEP(kernel.run(CopyKernel::items_for(size)));
    }
  }
}

void read_by(Route route, const Allocation& memory, size_t offset, size_t size,
             const std::function<void(const std::uint8_t*)>& look) {
  std::uint8_t* source = memory.at(offset);
  switch (route) {
    case Route::Host:
      begin_step("a read by the host");
      return look(source);
    case Route::Map:
      return with_svm_map(CL_MAP_READ, source, size, [&] { look(source); });
    case Route::Copy: {
      const std::unique_ptr<std::uint8_t[]> target(new std::uint8_t[size]);
      // Recycled heap could hold just what is expected.
      noise(std::min<size_t>(size, 1 << 16)).copy_to(target.get());
      STEP(clEnqueueSVMMemcpy(queue(), CL_TRUE, target.get(), source, size, 0, nullptr, nullptr));
      return look(target.get());
    }
    case Route::Kernel: {
      const CopyKernel kernel;
      const KernelPlace place(memory, offset);
      cl_mem target = session().scratch_buffer(size);
      STEP(kernel.set_all(place.pointer, target));
      SETUP(kernel.set_range(place.offset, 0, size));
      STEP(kernel.run(CopyKernel::items_for(size)));
      return with_buffer_map(target, CL_MAP_READ, size, look);
    }
  }
}

}  // namespace usvm
