// Buffers and sub-buffers made from SVM. Core promises them only for what clSVMAlloc returned.
#include <cstring>

#include "test_conformance/consistency/image_memory.hpp"
#include "test_conformance/support/pointers.hpp"
#include "test_conformance/support/sizes.hpp"
#include "test_conformance/support/tables.hpp"

namespace usvm {
namespace {

cl::Buffer buffer_on(void* pointer, size_t size, cl_mem_flags flags, cl_int& error) {
  error = kUnwrittenError;
  return cl::Buffer(clCreateBuffer(context(), flags, size, pointer, &error));
}

cl::Buffer part_of(const cl::Buffer& parent, size_t origin, size_t size) {
  const cl_buffer_region range{origin, size};
  return cl::Buffer(create(kSetUp, clCreateSubBuffer, parent(), 0, CL_BUFFER_CREATE_TYPE_REGION, &range));
}

// Where a sub-buffer may start.
size_t origin_step(const Device& on = device()) {
  return std::max<size_t>(kPage, query_value<cl_uint>(clGetDeviceInfo, on.id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8);
}

template <class T>
void expect_mem_info(RequirementId id, std::string_view what, const cl::Memory& object, cl_mem_info name,
                     const Term& expected) {
  T actual;
  std::memset(&actual, 0xA5, sizeof actual);
  if (EXPECT_OK(id, clGetMemObjectInfo(object(), name, sizeof actual, &actual, nullptr)))
    expect_equal(id, what, written(actual), expected);
}

USVM_TEST(buffer_create, "A buffer of any size up to the allocation's starts with its contents",
          each_type(req::buffer_create)) {
  constexpr RequirementId id = req::buffer_create;
  const size_t step = origin_step();
  Region memory(type(), 3 * step + 5);
  const auto access = axis<cl_mem_flags>("access", {0, CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY});
  const auto sizes = axis<size_t>("size", {1, 100, 2 * step, memory.size() - 1, memory.size()});
  for (auto [size, writer, flags] :
       subcases(sizes, axis("written-by", memory.paths(Direction::Write)), spread(access))) {
    memory.write(0, noise(memory.size()), writer);
    cl_int error = kUnwrittenError;
    const cl::Buffer buffer = UNDER(id, buffer_on(memory.begin(), size, CL_MEM_USE_HOST_PTR | flags, error));
    if (!expect_success(id, error)) continue;
    expect_buffer_holds(id, buffer(), memory.expected(0, size));
    if (size <= step || flags == CL_MEM_WRITE_ONLY) continue;
    const cl::Buffer seen = make_buffer(noise(size - step));
    REQUIRE_OK(id, CopyKernel().copy(seen, part_of(buffer, step, size - step), size - step));
    expect_buffer_holds(id, seen(), memory.expected(step, size - step));
  }
}

USVM_TEST(buffer_too_large, "A buffer may not be larger than its allocation", each_type(req::buffer_too_large)) {
  const auto uses = axis<Named<cl_mem_flags>>("flags", {{"use", CL_MEM_USE_HOST_PTR}, {"copy", CL_MEM_COPY_HOST_PTR}});
  // Stops at the first that is taken, before a copy can run far past the allocation.
  for (auto [excess, size, use] :
       subcases(axis<size_t>("excess", {1, 128, kPage}), axis<size_t>("size", {100, kPage}), uses)) {
    const Allocation memory(type(), size);
    cl_int error = kUnwrittenError;
    const cl::Buffer buffer = UNDER(req::buffer_too_large, buffer_on(memory.begin(), size + excess, use.value, error));
    end_case_unless(expect_code(req::buffer_too_large, {CL_INVALID_BUFFER_SIZE}, error));
  }
}

USVM_TEST(buffer_queries, "A buffer and its sub-buffers know that they are SVM, and where",
          each_type(req::buffer_host_pointer).checks(req::buffer_uses_svm_true)) {
  const size_t step = origin_step();
  const Allocation memory(type(), 4 * step);
  for (auto [size, part] :
       subcases(axis<size_t>("size", {4 * step, 3 * step}), axis<int>("sub-buffer-at-step", {-1, 0, 2}))) {
    const cl::Buffer whole = make_buffer_on(memory.begin(), size);
    const size_t origin = std::max(part, 0) * step;
    const cl::Buffer buffer = part < 0 ? whole : part_of(whole, origin, step);
    expect_mem_info<cl_bool>(req::buffer_uses_svm_true, "CL_MEM_USES_SVM_POINTER", buffer, CL_MEM_USES_SVM_POINTER,
                             CL_TRUE);
    expect_mem_info<void*>(req::buffer_host_pointer, "CL_MEM_HOST_PTR", buffer, CL_MEM_HOST_PTR, memory.at(origin));
    for (auto [offset, flags] :
         subcases(axis<size_t>("map-offset", {0, 100}), axis<cl_map_flags>("map-flags", {CL_MAP_READ, CL_MAP_WRITE}))) {
      void* mapped = create(req::buffer_host_pointer, clEnqueueMapBuffer, queue(), buffer(), CL_TRUE, flags, offset, 64,
                            0, nullptr, nullptr);
      expect_equal(req::buffer_host_pointer, "the mapped address", returned(mapped), memory.at(origin + offset));
      SETUP(clEnqueueUnmapMemObject(queue(), buffer(), mapped, 0, nullptr, nullptr));
      SETUP(clFinish(queue()));
    }
  }
}

void expect_not_svm(const cl::Memory& object) {
  expect_mem_info<cl_bool>(req::buffer_uses_svm_false, "CL_MEM_USES_SVM_POINTER", object, CL_MEM_USES_SVM_POINTER,
                           CL_FALSE);
}

void expect_image_not_svm(const cl::Buffer& storage) {
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc shape{
      .image_type = storage() == nullptr ? cl_mem_object_type{CL_MEM_OBJECT_IMAGE2D} : CL_MEM_OBJECT_IMAGE1D_BUFFER,
      .image_width = 16,
      .image_height = 1};
  shape.buffer = storage();
  cl_int error = kUnwrittenError;
  const cl::Memory image(
      UNDER(req::buffer_uses_svm_false, clCreateImage(context(), CL_MEM_READ_ONLY, &format, &shape, nullptr, &error)),
      false);
  if (error == CL_SUCCESS) expect_not_svm(image);
}

USVM_TEST(buffer_not_svm, "Other memory objects do not claim to be SVM", whole_device(req::buffer_uses_svm_false)) {
  const Allocation host(host_memory(), 2 * origin_step());
  std::vector<Named<cl_mem_flags>> kinds{
      {"plain", 0}, {"allocated", CL_MEM_ALLOC_HOST_PTR}, {"copied", CL_MEM_COPY_HOST_PTR}};
  if (!device().has(feature::system_svm)) kinds.push_back({"on-host-memory", CL_MEM_USE_HOST_PTR});
  for (auto [name, flags] : subcases(axis("buffer", kinds))) {
    const cl::Buffer buffer = make_buffer_on(
        has_any(flags, CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR) ? host.begin() : nullptr, host.size(), flags);
    expect_not_svm(buffer);
    expect_not_svm(part_of(buffer, origin_step(), 64));
  }
  if (device().has(feature::images)) expect_image_not_svm({});
}

USVM_TEST(buffer_derived_not_svm, "Nor do a copy of SVM, or an image on it",
          each_type(needs_of(req::buffer_create)).checks(req::buffer_uses_svm_false)) {
  if (device().has(feature::images)) {
    const Allocation memory = allocate_for_image(kPage);
    if (can_back_image(memory)) expect_image_not_svm(make_buffer_on(memory.begin(), kPage));
  }
  if (type().has(can::HostRead))
    expect_not_svm(make_buffer_on(Region(type(), kPage).begin(), kPage, CL_MEM_COPY_HOST_PTR));
}

USVM_TEST(buffer_sub_buffers_across_devices, "Two devices each update their own sub-buffer",
          each_type(req::buffer_sub_buffers_across_devices)) {
  constexpr RequirementId id = req::buffer_sub_buffers_across_devices;
  Session* sessions[] = {two_devices().first.get(), two_devices().second.get()};
  const size_t step = std::max(origin_step(sessions[0]->device()), origin_step(sessions[1]->device()));
  const UseSession use(*sessions[0]);
  Region memory(type_on(session()), 3 * step);
  const cl::Buffer whole = make_buffer_on(memory.begin(), memory.size());
  for (size_t round : subcases(counting("round", 2))) {
    std::vector<cl::Buffer> in_use;
    for (size_t side = 0; side < 2; ++side) {
      const UseSession on(*sessions[side ^ round]);
      const Data data = noise(step);
      const CopyKernel kernel;
      in_use.insert(in_use.end(), {part_of(whole, 2 * side * step, step), make_buffer(data)});
      SETUP(kernel.prepare(in_use[2 * side], in_use[2 * side + 1], step));
      REQUIRE_OK(id, kernel.enqueue());
      REQUIRE_OK(id, clFlush(queue()));
      memory.should_hold(2 * side * step, data);
    }
    for (Session* each : sessions) REQUIRE_OK(id, clFinish(each->queue()));
    void* mapped =
        create(id, clEnqueueMapBuffer, queue(), whole(), CL_TRUE, CL_MAP_READ, 0, memory.size(), 0, nullptr, nullptr);
    expect_bytes(id, mapped, memory.expected());
    SETUP(clEnqueueUnmapMemObject(queue(), whole(), mapped, 0, nullptr, nullptr));
    SETUP(clFinish(queue()));
  }
}

USVM_TEST(buffer_device_address_ext, "A buffer's device address is its SVM pointer",
          each_type(req::buffer_device_address_ext)) {
  constexpr RequirementId id = req::buffer_device_address_ext;
  constexpr cl_mem_properties kPrivateAddress[] = {0x5000, CL_TRUE, 0};
  constexpr cl_mem_info kDeviceAddress = 0x5001;
  const Allocation memory(type(), 2 * kPage);
  for (size_t size : subcases(axis<size_t>("size", {2 * kPage, 100}))) {
    const cl::Buffer buffer(create(id, clCreateBufferWithProperties, context(), kPrivateAddress, CL_MEM_USE_HOST_PTR,
                                   size, memory.begin()));
    expect_mem_info<cl_ulong>(id, "CL_MEM_DEVICE_ADDRESS_EXT", buffer, kDeviceAddress, memory.begin());
  }
}

}  // namespace
}  // namespace usvm
