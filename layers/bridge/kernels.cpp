// Kernel arguments and execution information.
#include "layers/bridge/bridge.hpp"
#include "layers/bridge/stand_in.hpp"
#include "layers/extension/checks.hpp"
#include "layers/extension/handle_table.hpp"

namespace usvm::bridge {
namespace {

// What the application has set that the driver knows in another form.
struct KernelState {
  bool indirect = false;
  bool system_off = false;
  std::vector<void*> listed_usm;
  bool has_stale_usm_list = false;  // in the driver, which refused to empty it

  // Intel's CPU runtime refuses to launch a kernel that has a USM list but not the indirect-access flags.
  bool needs_usm_flags() const { return indirect || !listed_usm.empty() || has_stale_usm_list; }
};
auto& kernel_states = *new HandleTable<cl_kernel, KernelState>;

cl_int set_flag(cl_kernel kernel, cl_kernel_exec_info name, bool on) {
  const cl_bool value = on ? CL_TRUE : CL_FALSE;
  return next.clSetKernelExecInfo(kernel, name, sizeof value, &value);
}

cl_int set_list(cl_kernel kernel, cl_kernel_exec_info name, const std::vector<void*>& pointers) {
  return next.clSetKernelExecInfo(kernel, name, pointers.size() * sizeof(void*),
                                  pointers.empty() ? nullptr : pointers.data());
}

bool must_take_empty_list(const Context& context) {
  return std::ranges::all_of(context.members, [](const Context::Member& each) {
    return info_text(next.clGetDeviceInfo, each.handle, CL_DEVICE_VERSION) >= "OpenCL 3.1";
  });
}

// The null buffer is for drivers that refuse a NULL SVM pointer. It does not stay, because PoCL cannot clone one.
cl_int set_null_argument(cl_kernel kernel, const Context& context, cl_uint index) {
  if (index >= info<cl_uint>(next.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS)) {
    return answered_alone(CL_INVALID_ARG_INDEX);
  }
  cl_mem none = nullptr;
  const cl_int status = next.clSetKernelArg(kernel, index, sizeof none, &none);
  next.clSetKernelArgSVMPointer(kernel, index, nullptr);
  if (status == CL_SUCCESS && platform_of(context).needs_stand_ins) note_pointer_argument(kernel, index, nullptr);
  return status;
}

cl_int set_core_argument(cl_kernel kernel, cl_uint index, const void* pointer) {
  const cl_int status = next.clSetKernelArgSVMPointer(kernel, index, pointer);
  if (status == CL_SUCCESS && pointer != nullptr) note_pointer_argument(kernel, index, pointer);
  return status;
}

std::shared_ptr<const Context> bridged_context(cl_kernel kernel) {
  auto context = context_of(kernel);
  return context != nullptr && context->has_extension() ? std::move(context) : nullptr;
}

cl_int CL_API_CALL set_svm_argument(cl_kernel kernel, cl_uint index, const void* pointer) {
  const Allocation allocation = find_allocation(pointer);
  const bool is_core = allocation && !allocation.needs_translation();
  const auto context = is_core ? nullptr : bridged_context(kernel);
  if (context == nullptr) return set_core_argument(kernel, index, pointer);
  if (pointer == nullptr) return set_null_argument(kernel, *context, index);
  if (allocation.is_translated_in(*context)) return platform_of(*context).usm.set_argument(kernel, index, pointer);
  const cl_int status = set_core_argument(kernel, index, pointer);
  if (status != CL_INVALID_ARG_VALUE) return status;
  // Any value is valid now. The kernel cannot follow one that the driver does not know, so NULL serves as well.
  return answered_alone(set_null_argument(kernel, *context, index));
}

cl_int apply_indirect_access(cl_kernel kernel, const Context& context, const KernelState& state) {
  const BridgedPlatform& platform = platform_of(context);
  cl_int status = CL_SUCCESS;
  bool asked_driver = false;
  auto set_for = [&](Source source, cl_kernel_exec_info name, bool on) {
    const cl_uint index = platform.index_of(source);
    if (index == CL_UINT_MAX || context.capabilities(index) == 0) return;
    asked_driver = true;
    status = first_error({status, set_flag(kernel, name, on)});
  };
  set_for(Source::kUsmDevice, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, state.needs_usm_flags());
  set_for(Source::kUsmHost, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, state.needs_usm_flags());
  set_for(Source::kUsmShared, CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL, state.needs_usm_flags());
  if (state.system_off) set_for(Source::kSystem, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, state.indirect);
  return asked_driver ? status : answered_alone(status);
}

cl_int set_pointer_list(cl_kernel kernel, const Context& context, std::span<void* const> pointers) {
  std::vector<void*> core;
  std::vector<void*> usm;
  for (void* pointer : pointers) {
    const Allocation allocation = find_allocation(pointer);
    if (allocation.belongs_to(context)) (allocation.needs_translation() ? usm : core).push_back(pointer);
  }
  KernelState state = kernel_states.find(kernel);
  const bool usm_changes = !usm.empty() || !state.listed_usm.empty();
  const bool had_flags = state.needs_usm_flags();
  // Some drivers keep one list for both kinds, so an empty one goes first.
  if (usm_changes)
    state.has_stale_usm_list = usm.empty() && set_list(kernel, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, usm) != CL_SUCCESS;
  const bool is_unchanged = core.size() == pointers.size();
  cl_int status = is_unchanged ? next.clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, pointers.size_bytes(),
                                                          pointers.data())
                               : set_list(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, core);
  // A driver that refuses an empty list keeps the old one, which only allows more. From OpenCL 3.1 that is its fault.
  if (status != CL_SUCCESS && core.empty() && !(is_unchanged && must_take_empty_list(context))) {
    note_stale_list(kernel);
    status = answered_alone(CL_SUCCESS);
  }
  if (status == CL_SUCCESS) note_pointer_list(kernel, core);
  const bool all_ignored = !pointers.empty() && core.empty() && usm.empty();
  if (status == CL_SUCCESS && !usm.empty()) status = set_list(kernel, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, usm);
  if (usm_changes) {
    state.listed_usm = std::move(usm);
    if (state.needs_usm_flags() != had_flags)
      status = first_error({status, apply_indirect_access(kernel, context, state)});
    kernel_states.set(kernel, std::move(state));
  }
  return all_ignored ? answered_alone(status) : status;
}

cl_int CL_API_CALL set_exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void* value) {
  const bool is_indirect_flag = name == CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR;
  const auto context = is_svm_exec_info(name) ? context_of(kernel) : nullptr;
  const cl_int verdict = context == nullptr ? CL_SUCCESS : check_exec_info(*context, name, size, value);
  if (is_indirect_flag && verdict != CL_SUCCESS) return answered_alone(verdict);
  if (context == nullptr || !context->has_extension() || verdict != CL_SUCCESS) {
    return next.clSetKernelExecInfo(kernel, name, size, value);
  }
  if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS) {
    return set_pointer_list(kernel, *context, {static_cast<void* const*>(value), size / sizeof(void*)});
  }

  const bool on = *static_cast<const cl_bool*>(value) != CL_FALSE;
  KernelState state = kernel_states.find(kernel);
  if (is_indirect_flag) {
    state.indirect = on;
  } else if (const cl_int status = next.clSetKernelExecInfo(kernel, name, size, value)) {
    return status;
  } else {
    state.system_off = !on;
  }
  kernel_states.set(kernel, state);
  return is_indirect_flag || state.indirect ? apply_indirect_access(kernel, *context, state) : CL_SUCCESS;
}

// Nothing says that a driver's clone inherits the USM settings.
cl_kernel CL_API_CALL clone_kernel(cl_kernel source, cl_int* status) {
  cl_kernel clone = next.clCloneKernel(source, status);
  if (clone == nullptr) return nullptr;
  const KernelState state = kernel_states.find(source);
  kernel_states.set(clone, state);
  copy_notes(source, clone);
  if (state.needs_usm_flags()) apply_indirect_access(clone, *context_of(clone), state);
  if (!state.listed_usm.empty()) set_list(clone, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, state.listed_usm);
  return clone;
}

void forget_kernel(cl_kernel kernel) {
  kernel_states.erase(kernel);
  forget_notes(kernel);
}

// A command may hold a kernel's last reference, so a state can outlive its kernel. A new kernel drops it.
cl_kernel CL_API_CALL create_kernel(cl_program program, const char* name, cl_int* status) {
  cl_kernel kernel = next.clCreateKernel(program, name, status);
  forget_kernel(kernel);
  return kernel;
}

cl_int CL_API_CALL create_kernels(cl_program program, cl_uint capacity, cl_kernel* kernels, cl_uint* count_out) {
  return for_kernels_in_program(program, capacity, kernels, count_out, forget_kernel);
}

cl_int CL_API_CALL release_kernel(cl_kernel kernel) {
  if (info<cl_uint>(next.clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT) == 1) forget_kernel(kernel);
  return next.clReleaseKernel(kernel);
}

}  // namespace

void install_kernels(cl_icd_dispatch& table) {
  table.clSetKernelArgSVMPointer = set_svm_argument;
  table.clSetKernelExecInfo = set_exec_info;
  table.clCloneKernel = clone_kernel;
  table.clCreateKernel = create_kernel;
  table.clCreateKernelsInProgram = create_kernels;
  table.clReleaseKernel = release_kernel;
  install_stand_ins(table);
}

}  // namespace usvm::bridge
