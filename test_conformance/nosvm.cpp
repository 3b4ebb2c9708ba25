// Devices without SVM refuse all of it.
#include "test_conformance/support/probes.hpp"
#include "test_conformance/support/tables.hpp"

namespace usvm {
namespace {

USVM_TEST(nosvm_memory, "Nothing can be allocated, and freeing does nothing", whole_device(req::nosvm_memory)) {
  const Session without(*platform().device_without_svm());
  for (cl_svm_mem_flags flags :
       {0, CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER}) {
    expect_equal(req::nosvm_memory, "the pointer",
                 returned(UNDER(req::nosvm_memory, clSVMAlloc(without.context(), flags, 1024, 0))), nullptr);
  }
  const HostMemory host(noise(128));
  UNDER(req::nosvm_memory, clSVMFree(without.context(), nullptr));
  UNDER(req::nosvm_memory, clSVMFree(without.context(), host.begin()));
  expect_bytes(req::nosvm_memory, host.begin(), host.first_contents());
}

USVM_TEST(nosvm_commands, "Each of the six commands is refused", whole_device(req::nosvm_commands)) {
  constexpr RequirementId id = req::nosvm_commands;
  constexpr cl_int kRefusal = CL_INVALID_OPERATION;
  Session without(*platform().device_without_svm());
  const UseSession use(without);
  const Allocation host(host_memory(), 256);
  void* pointer = host.begin();
  const void* constant = pointer;
  const cl_uint pattern = 0;
  auto keep = [](cl_command_queue, cl_uint, void*[], void*) {};
  EXPECT_CODE(id, kRefusal, clEnqueueSVMFree(queue(), 1, &pointer, keep, nullptr, 0, nullptr, nullptr));
  EXPECT_CODE(id, kRefusal, clEnqueueSVMMemcpy(queue(), CL_TRUE, host.at(128), pointer, 128, 0, nullptr, nullptr));
  EXPECT_CODE(id, kRefusal, clEnqueueSVMMemFill(queue(), pointer, &pattern, sizeof pattern, 128, 0, nullptr, nullptr));
  EXPECT_CODE(id, kRefusal, clEnqueueSVMMap(queue(), CL_TRUE, CL_MAP_READ, pointer, 128, 0, nullptr, nullptr));
  EXPECT_CODE(id, kRefusal, clEnqueueSVMUnmap(queue(), pointer, 0, nullptr, nullptr));
  EXPECT_CODE(id, kRefusal, clEnqueueSVMMigrateMem(queue(), 1, &constant, nullptr, 0, 0, nullptr, nullptr));
}

USVM_TEST(nosvm_kernel, "A kernel takes no SVM argument, list or flag",
          whole_device(req::nosvm_kernel).checks(req::nosvm_indirect)) {
  Session without(*platform().device_without_svm());
  const UseSession use(without);
  const CopyKernel kernel;
  const Allocation host(host_memory(), 128);
  const void* list[] = {host.begin()};
  // This pointer is no valid value either.
  expect_code(req::nosvm_kernel, {CL_INVALID_OPERATION, CL_INVALID_ARG_VALUE},
              UNDER(req::nosvm_kernel, kernel.set(0, host.begin())));
  EXPECT_CODE(req::nosvm_kernel, CL_INVALID_OPERATION, kernel.set(0, nullptr));
  EXPECT_CODE(req::nosvm_kernel, CL_INVALID_OPERATION, kernel.list_pointers(list));
  if (!applies(req::nosvm_indirect)) return;
  // The device may not even know the name.
  for (bool value : subcases(yes_no("flag"))) {
    expect_code(req::nosvm_indirect, {CL_INVALID_OPERATION, CL_INVALID_VALUE},
                UNDER(req::nosvm_indirect, kernel.set_flag(CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR, value)));
  }
}

USVM_TEST(nosvm_launch, "A kernel with an SVM argument does not run on such a device",
          whole_device(req::nosvm_launch)) {
  const std::vector<const SvmType*> types = some_types(!feature::malloc);
  if (types.empty()) skip_case("needs a type to allocate");
  const DevicePair mixed(device(), *platform().device_without_svm());
  const UseSession with(*mixed.first);
  const Allocation memory(*types.front(), 128, {.associated = true});
  const UseSession without(*mixed.second);
  const AddressReport report;
  for (cl_uint index : {1, 2}) SETUP(report.kernel().set(index, memory.begin()));
  EXPECT_CODE(req::nosvm_launch, CL_INVALID_OPERATION, report.kernel().enqueue());
}

}  // namespace
}  // namespace usvm
