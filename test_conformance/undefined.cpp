// What drivers do where a program breaks the rules. Any answer is right, a crash included.
#include "test_conformance/support/probes.hpp"

namespace usvm {
namespace {

std::string fate_of_fill(RequirementId id, Region& memory) {
  const Bytes pattern = random_bytes(4);
  const cl_int error =
      UNDER(id, clEnqueueSVMMemFill(queue(), memory.begin(), pattern.data(), 4, memory.size(), 0, nullptr, nullptr));
  if (error != CL_SUCCESS) return acceptance(error);
  REQUIRE_OK(id, clFinish(queue()));
  memory.should_hold(0, repeated(pattern, memory.size()));
  return memory.difference() ? "the fill is accepted, and does not arrive" : "the fill works";
}

USVM_TEST(undefined_other_context, "Filling another context's allocation",
          each_type(feature::fillable& feature::checkable).in(Stage::Undefined).checks(req::enqueue_other_context)) {
  Region memory(type(), kPage);
  const UseSession elsewhere(other_context());
  observe(req::enqueue_other_context, fate_of_fill(req::enqueue_other_context, memory));
}

USVM_TEST(undefined_fill_host_memory, "Filling ordinary memory without system SVM",
          whole_device(req::fill_host_memory).in(Stage::Undefined)) {
  Region memory(host_memory(), kPage);
  observe(req::fill_host_memory, fate_of_fill(req::fill_host_memory, memory));
}

USVM_TEST(undefined_access_violation, "Filling memory that the device may not write",
          each_type(feature::fillable& feature::checkable).in(Stage::Undefined).checks(req::alloc_access_violation)) {
  if (!is_checkable(type().capabilities, CL_SVM_ALLOC_ACCESS_DEVICE_NOWRITE_KHR))
    skip_case("only the device can write this type");
  Region memory(Allocation(type(), kPage, {.access = CL_SVM_ALLOC_ACCESS_DEVICE_NOWRITE_KHR}));
  observe(req::alloc_access_violation, fate_of_fill(req::alloc_access_violation, memory));
}

USVM_TEST(undefined_missing_capability, "Reading on the host a type that only the device may use",
          each_type(feature::ext_type& feature::checkable & !Feature{"HOST_READ"})
              .in(Stage::Undefined)
              .checks(req::cap_missing)) {
  const Region memory(type(), kPage);
  const bool differs = UNDER(req::cap_missing, memory.expected().first_difference(memory.begin())).has_value();
  observe(req::cap_missing, differs ? "the host reads other data" : "the host reads the data");
}

USVM_TEST(undefined_use_while_mapped, "Filling memory that is mapped for writing",
          each_type(feature::fillable& feature::checkable& req::map_device_use_while_mapped).in(Stage::Undefined)) {
  constexpr RequirementId id = req::map_device_use_while_mapped;
  const Allocation memory(type(), kPage);
  const Bytes pattern = random_bytes(4);
  SETUP(clEnqueueSVMMap(queue(), CL_TRUE, CL_MAP_WRITE, memory.begin(), kPage, 0, nullptr, nullptr));

  REQUIRE_OK(id, clEnqueueSVMMemFill(queue(), memory.begin(), pattern.data(), 4, kPage, 0, nullptr, nullptr));
  REQUIRE_OK(id, clFinish(queue()));
  observe(id, repeated(pattern, kPage).first_difference(memory.begin()) ? "the mapping does not show the fill"
                                                                        : "the mapping shows the fill");
}

USVM_TEST(undefined_undeclared_access, "Following a pointer that was never declared",
          each_type(needs_of(req::execinfo_pointer_list) & can::DeviceRead)
              .in(Stage::Undefined)
              .checks(req::execinfo_undeclared_access)) {
  constexpr RequirementId id = req::execinfo_undeclared_access;
  const Region memory(type(), kPage);
  const void* table[] = {memory.begin()};
  const cl::Buffer pointers = make_buffer(Data(bytes_of(table)));
  const cl::Buffer word = make_buffer(noise(4));
  const Kernel follow(kernel::follow_pointers);
  SETUP(follow.set_all(pointers, word, cl_uint{1}, cl_uint{0}));

  REQUIRE_OK(id, follow.run());
  observe(id, memory.expected(0, 4).first_difference(read_buffer(word(), 4).data()) ? "the kernel reads other data"
                                                                                    : "the kernel reads the data");
}

USVM_TEST(undefined_argument_misuse, "Giving an SVM pointer to a parameter that is a number",
          whole_device().in(Stage::Undefined).checks(req::arg_misuse)) {
  const Allocation memory(device().types.empty() ? host_memory() : device().types.front(), kPage);
  const Kernel follow(kernel::follow_pointers);
  observe(req::arg_misuse, acceptance(UNDER(req::arg_misuse, follow.set(2, memory.begin()))));
}

}  // namespace
}  // namespace usvm
