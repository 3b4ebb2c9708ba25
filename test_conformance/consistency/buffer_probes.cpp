// The open questions on buffers that are not hand-overs.
#include "test_conformance/consistency/aliases.hpp"

namespace usvm::scenario {
namespace {

void observe_address(RequirementId id, Name name) {
  Aliases aliases(id, Size::Small);
  if (!aliases.offers(name)) return;
  const Kernel kernel(kernel::report_addresses);
  const cl::Buffer report = make_buffer(noise(2 * sizeof(void*)));

  try {
    cl_mem object = aliases.object(name);
    ATTEMPT(id, kernel.set_all(report, aliases.start_of(name), object));
    ATTEMPT(id, kernel.enqueue());
    ATTEMPT(id, clFinish(queue()));
  } catch (const Refusal& refusal) {
    return observe(id, formatted("{}: {}", name_of(name), refusal.in_words()));
  }
  const Bytes seen = read_buffer(report(), 2 * sizeof(void*));
  const bool is_same = std::equal(seen.begin(), seen.begin() + sizeof(void*), seen.begin() + sizeof(void*));
  const bool uses_svm = query_value<cl_bool>(clGetMemObjectInfo, aliases.object(name), CL_MEM_USES_SVM_POINTER) != 0;
  observe(id,
          formatted("{}: a kernel sees it at {}{}", name_of(name), is_same ? "the SVM address" : "another address",
                    name == Name::InteriorBuffer ? formatted(", and CL_MEM_USES_SVM_POINTER is {}", uses_svm) : ""));
}

USVM_TEST(buffer_device_address_seen, "Whether a kernel sees a buffer at the address of its allocation",
          each_type(req::buffer_device_address)) {
  for (Name name : {Name::Buffer, Name::SubBuffer}) observe_address(req::buffer_device_address, name);
}

USVM_TEST(buffer_offset_pointer_address, "Whether a buffer made past an allocation's start counts as SVM",
          each_type(req::buffer_offset_pointer)) {
  observe_address(req::buffer_offset_pointer, Name::InteriorBuffer);
}

// `works` is asked only if the call was accepted.
void observe_use(RequirementId id, std::string_view call, cl_int code, const std::function<bool()>& works) {
  const char* outcome = code != CL_SUCCESS ? "" : works() ? ", with the right bytes" : ", with wrong bytes";
  observe(id, formatted("{} {}{}", call, acceptance(code), outcome));
}

void try_as_initial_contents() {
  const RequirementId id = req::buffer_new_type_copy_host_ptr;
  const Region memory(type(), kPage);
  cl_int error = kUnwrittenError;
  const cl::Buffer buffer(UNDER(id, clCreateBuffer(context(), CL_MEM_COPY_HOST_PTR, kPage, memory.begin(), &error)));
  observe_use(id, "clCreateBuffer", error, [&] { return !compare_buffer(buffer(), memory.expected()); });
}

cl::Image2D make_image(Bytes& pixels) {
  const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
  const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, kRowSize / kPixelSize, kPage / kRowSize};
  return cl::Image2D(create(kSetUp, clCreateImage, context(), CL_MEM_COPY_HOST_PTR, &format, &shape, pixels.data()));
}

void try_as_side_of_image_transfers(Region& memory, const cl::Image2D& image, Bytes& pixels) {
  const RequirementId id = req::buffer_new_type_read_write;
  const Pixels all(Name::Image2d, {0, kPage});
  auto read_into = [&](void* bytes) {
    return clEnqueueReadImage(queue(), image(), CL_TRUE, all.origin, all.region, 0, 0, bytes, 0, nullptr, nullptr);
  };
  memory.should_hold(0, Data(pixels));
  observe_use(id, "clEnqueueReadImage", UNDER(id, read_into(memory.begin())), [&] { return !memory.difference(); });
  memory.scramble();
  const cl_int error = UNDER(id, clEnqueueWriteImage(queue(), image(), CL_TRUE, all.origin, all.region, 0, 0,
                                                     memory.begin(), 0, nullptr, nullptr));
  observe_use(id, "clEnqueueWriteImage", error, [&] {
    SETUP(read_into(pixels.data()));
    return !memory.expected().first_difference(pixels.data());
  });
}

void try_as_side_of_transfers() {
  const RequirementId id = req::buffer_new_type_read_write;
  Region memory(type(), kPage);
  memory.should_hold(0, noise(kPage));
  const cl::Buffer buffer = make_buffer(memory.expected());
  // Made now, since whatever goes wrong after a call under an open row counts as the answer to it.
  Bytes pixels = random_bytes(kPage);
  const cl::Image2D image = device().has(feature::images) ? make_image(pixels) : cl::Image2D();
  cl_int error =
      UNDER(id, clEnqueueReadBuffer(queue(), buffer(), CL_TRUE, 0, kPage, memory.begin(), 0, nullptr, nullptr));
  observe_use(id, "clEnqueueReadBuffer", error, [&] { return !memory.difference(); });
  memory.scramble();
  error = UNDER(id, clEnqueueWriteBuffer(queue(), buffer(), CL_TRUE, 0, kPage, memory.begin(), 0, nullptr, nullptr));
  observe_use(id, "clEnqueueWriteBuffer", error, [&] { return !compare_buffer(buffer(), memory.expected()); });
  if (image() != nullptr) try_as_side_of_image_transfers(memory, image, pixels);
}

void try_as_pattern() {
  const RequirementId id = req::buffer_new_type_pattern;
  constexpr size_t kWidth = 16;
  const Region pattern(type(), kWidth);
  const Data filled = repeated(pattern.expected().bytes(), kPage);
  const cl::Buffer buffer = make_buffer(noise(kPage));
  cl_int error =
      UNDER(id, clEnqueueFillBuffer(queue(), buffer(), pattern.begin(), kWidth, 0, kPage, 0, nullptr, nullptr));
  observe_use(id, "clEnqueueFillBuffer", error, [&] { return !compare_buffer(buffer(), filled); });
  if (!is_fillable(type())) return;
  Region target(type(), kPage);
  target.should_hold(0, filled);
  error = UNDER(id, clEnqueueSVMMemFill(queue(), target.begin(), pattern.begin(), kWidth, kPage, 0, nullptr, nullptr));
  observe_use(id, "clEnqueueSVMMemFill", error, [&] { return !target.difference(); });
}

// A driver may take the memory for the host's own, and crash if it is not.
Scope if_host_accessible(RequirementId id) { return each_type(id & feature::host_accessible); }
Scope unless_host_accessible(RequirementId id) {
  return each_type(id & feature::checkable & !feature::host_accessible).in(Stage::Undefined);
}

USVM_TEST(buffer_new_type_copy_host_ptr, "Whether the extension's types can give a buffer its first contents",
          if_host_accessible(req::buffer_new_type_copy_host_ptr)) {
  try_as_initial_contents();
}

USVM_TEST(buffer_new_type_copy_host_ptr_risky, "The same for memory that the host cannot use",
          unless_host_accessible(req::buffer_new_type_copy_host_ptr)) {
  try_as_initial_contents();
}

USVM_TEST(buffer_new_type_read_write, "Whether the extension's types can be the host's side of reads and writes",
          if_host_accessible(req::buffer_new_type_read_write)) {
  try_as_side_of_transfers();
}

USVM_TEST(buffer_new_type_read_write_risky, "The same for memory that the host cannot use",
          unless_host_accessible(req::buffer_new_type_read_write)) {
  try_as_side_of_transfers();
}

USVM_TEST(buffer_new_type_pattern, "Whether the extension's types can hold a fill's pattern",
          if_host_accessible(req::buffer_new_type_pattern)) {
  try_as_pattern();
}

USVM_TEST(buffer_new_type_pattern_risky, "The same for memory that the host cannot use",
          unless_host_accessible(req::buffer_new_type_pattern)) {
  try_as_pattern();
}

}  // namespace
}  // namespace usvm::scenario
