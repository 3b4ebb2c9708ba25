#include "test_common/svm/access.hpp"

#include "test_common/svm/kernel.hpp"

namespace usvm {
namespace {

// Where a range lies, for a kernel that takes 32-bit offsets. Below 2 GiB the argument is the allocation's start.
struct KernelPlace {
  KernelPlace(const Allocation& memory, size_t at) : offset(at % (size_t{1} << 31)), pointer(memory.at(at - offset)) {}
  size_t offset;
  std::uint8_t* pointer;
};

void with_svm_map(Blame blame, cl_map_flags flags, void* pointer, size_t size, const std::function<void()>& use) {
  REQUIRE_OK(blame, svm_map({.blocking = true}, flags, pointer, size));
  UNDER(blame, use());
  REQUIRE_OK(blame, svm_unmap({}, pointer));
  REQUIRE_OK(blame, clFinish(queue()));
}

void with_buffer_map(cl_mem buffer, cl_map_flags flags, size_t size, const std::function<void(std::uint8_t*)>& use) {
  void* mapped = create(kSetUp, clEnqueueMapBuffer, queue(), buffer, CL_TRUE, flags, 0, size, 0, nullptr, nullptr);
  use(static_cast<std::uint8_t*>(mapped));
  SETUP(enqueue({}, clEnqueueUnmapMemObject, buffer, mapped));
}

}  // namespace

void write_by(Blame blame, AccessPath path, const Allocation& memory, size_t offset, const Data& data) {
  const size_t size = data.size();
  std::uint8_t* target = memory.at(offset);
  switch (path) {
    case AccessPath::Host:
      return void(UNDER(blame, store(target, data)));
    case AccessPath::Map:
      return with_svm_map(blame, CL_MAP_WRITE_INVALIDATE_REGION, target, size, [&] { store(target, data); });
    case AccessPath::Copy:
    case AccessPath::Transfer: {
      const HostMemory source(data);
      REQUIRE_OK(blame, svm_copy({.blocking = true}, target, source.begin(), size));
      return REQUIRE_OK(blame, clFinish(queue()));
    }
    case AccessPath::Fill:
      REQUIRE_OK(blame, svm_fill({}, target, data.slice(0, data.pieces()[0].cycle->period).bytes(), size));
      return REQUIRE_OK(blame, clFinish(queue()));
    case AccessPath::Kernel: {
      const CopyKernel kernel;
      const KernelPlace place(memory, offset);
      cl_mem source = session().scratch_buffer(size);
      with_buffer_map(source, CL_MAP_WRITE_INVALIDATE_REGION, size, [&](std::uint8_t* mapped) { store(mapped, data); });
      REQUIRE_OK(blame, kernel.set_all(source, place.pointer));
      SETUP(kernel.set_range(0, place.offset, size));
      return REQUIRE_OK(blame, kernel.run(CopyKernel::items_for(size)));
    }
  }
}

void read_by(Blame blame, AccessPath path, const Allocation& memory, size_t offset, size_t size,
             const std::function<void(const std::uint8_t*)>& look) {
  std::uint8_t* source = memory.at(offset);
  if (path == AccessPath::Host) return void(UNDER(blame, look(source)));
  if (path == AccessPath::Map) return with_svm_map(blame, CL_MAP_READ, source, size, [&] { look(source); });
  if (path == AccessPath::Kernel) {
    const CopyKernel kernel;
    const KernelPlace place(memory, offset);
    cl_mem target = session().scratch_buffer(size);
    REQUIRE_OK(blame, kernel.set_all(place.pointer, target));
    SETUP(kernel.set_range(place.offset, 0, size));
    REQUIRE_OK(blame, kernel.run(CopyKernel::items_for(size)));
    return with_buffer_map(target, CL_MAP_READ, size, look);
  }
  Data start = noise(std::min<size_t>(size, 1 << 16));  // recycled heap could hold just what is expected
  start.append(Data::undefined(size - start.size()));
  const HostMemory target(start);
  REQUIRE_OK(blame, svm_copy({.blocking = true}, target.begin(), source, size));
  look(target.begin());
}

std::optional<Difference> compare_by(Blame blame, AccessPath path, const Allocation& memory, size_t offset,
                                     const Data& expected) {
  std::optional<Difference> difference;
  read_by(blame, path, memory, offset, expected.size(),
          [&](const std::uint8_t* bytes) { difference = compare(bytes, expected); });
  return difference;
}

}  // namespace usvm
