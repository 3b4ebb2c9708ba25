// What a kernel is told, and launches that reach no more than that.
#include "layers/model/driver_work.hpp"
#include "layers/model/limits.hpp"
#include "layers/model/traps.hpp"

namespace usvm::model {
namespace {

struct Argument {
  enum class Kind { kUnset, kValue, kSvmPointer } kind = Kind::kUnset;
  const void* value = nullptr;  // an SVM pointer, or a value that may be the handle of a buffer, image or sampler
  size_t size = 0;
  bool is_null_value = false;  // local memory, or a null buffer
};

// The specification forbids changing one kernel from two threads, so this needs no lock.
struct KernelState {
  std::vector<Argument> arguments;
  std::vector<const void*> listed;
  bool is_indirect = false;
};
auto& kernel_states = *new HandleTable<cl_kernel, std::shared_ptr<KernelState>>;
auto& live_samplers = *new HandleTable<cl_sampler, bool>;

cl_kernel remember_kernel(cl_kernel kernel) {
  if (kernel == nullptr) return nullptr;
  const auto count = info<cl_uint>(next.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  kernel_states.set(kernel, std::make_shared<KernelState>(KernelState{.arguments = std::vector<Argument>(count)}));
  return kernel;
}

cl_int CL_API_CALL create_kernels(cl_program program, cl_uint capacity, cl_kernel* kernels, cl_uint* count_out) {
  return for_kernels_in_program(program, capacity, kernels, count_out, remember_kernel);
}

cl_kernel CL_API_CALL clone_kernel(cl_kernel source, cl_int* status) {
  const auto state = kernel_states.find(source);
  if (state == nullptr) return with_status(status, CL_INVALID_KERNEL);
  if (every_device_predates(*context_of(source), "2.1")) return with_status(status, CL_INVALID_OPERATION);
  cl_kernel clone = next.clCloneKernel(source, status);
  if (clone != nullptr) kernel_states.set(clone, std::make_shared<KernelState>(*state));
  return clone;
}

cl_int CL_API_CALL release_kernel(cl_kernel kernel) {
  if (info<cl_uint>(next.clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT) == 1) kernel_states.erase(kernel);
  return next.clReleaseKernel(kernel);
}

cl_sampler remember_sampler(cl_sampler sampler) {
  if (sampler != nullptr) live_samplers.set(sampler, true);
  return sampler;
}

cl_int CL_API_CALL release_sampler(cl_sampler sampler) {
  if (info<cl_uint>(next.clGetSamplerInfo, sampler, CL_SAMPLER_REFERENCE_COUNT) == 1) live_samplers.erase(sampler);
  return next.clReleaseSampler(sampler);
}

cl_int CL_API_CALL set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  const auto state = kernel_states.find(kernel);
  if (state == nullptr) return CL_INVALID_KERNEL;
  if (const cl_int status = next.clSetKernelArg(kernel, index, size, value)) return status;
  Argument& argument = state->arguments[index] = {Argument::Kind::kValue, nullptr, size, value == nullptr};
  if (value != nullptr && size == sizeof argument.value) std::memcpy(&argument.value, value, size);
  return CL_SUCCESS;
}

// A device without SINGLE_ADDRESS_SPACE gets another value at the launch.
cl_int CL_API_CALL set_svm_argument(cl_kernel kernel, cl_uint index, const void* pointer) {
  const auto state = kernel_states.find(kernel);
  if (state == nullptr) return CL_INVALID_KERNEL;
  if (!context_of(kernel)->has_svm()) return CL_INVALID_OPERATION;
  if (index >= state->arguments.size()) return CL_INVALID_ARG_INDEX;
  if (const cl_int status = next.clSetKernelArgSVMPointer(kernel, index, pointer)) return status;
  state->arguments[index] = {Argument::Kind::kSvmPointer, pointer};
  return CL_SUCCESS;
}

cl_int CL_API_CALL set_exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void* value) {
  const auto state = kernel_states.find(kernel);
  if (state == nullptr) return CL_INVALID_KERNEL;
  if (!is_svm_exec_info(name)) return CL_INVALID_VALUE;
  const auto context = context_of(kernel);
  if (const cl_int status = check_exec_info(*context, name, size, value)) return status;
  if (value == nullptr && !context->has_extension() && every_device_predates(*context, "3.1")) return CL_INVALID_VALUE;
  if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS) {
    const auto* first = static_cast<const void* const*>(value);
    state->listed.assign(first, first + size / sizeof(void*));
  } else if (name == CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR) {
    state->is_indirect = *static_cast<const cl_bool*>(value) != CL_FALSE;
  }
  return CL_SUCCESS;
}

// A kernel as it was when it was enqueued.
struct Launch {
  std::shared_ptr<_cl_kernel> kernel;
  std::vector<std::shared_ptr<void>> held;
  Reach reach;
};

void add_value(Launch& launch, const void* value) {
  if (HeldMemory memory = hold_memory(static_cast<cl_mem>(const_cast<void*>(value))); memory.object != nullptr) {
    launch.held.push_back(std::move(memory.object));
    if (memory.region.allocation != nullptr) launch.reach.declared.push_back(std::move(memory.region.allocation));
  } else if (auto sampler = static_cast<cl_sampler>(const_cast<void*>(value)); live_samplers.find(sampler)) {
    launch.held.push_back(hold(sampler, next.clRetainSampler, next.clReleaseSampler));
  }
}

// With the extension a wild pointer may be passed, but core's error for system memory still stands.
cl_int add_pointer(Launch& launch, const Device& device, cl_uint index, const void* pointer) {
  if (!device.has_svm()) return CL_INVALID_OPERATION;
  auto allocation = ModelAllocation::holding(pointer);
  if (allocation == nullptr && pointer != nullptr) {  // it may point just past the end
    allocation = ModelAllocation::holding(static_cast<const std::uint8_t*>(pointer) - 1);
  }
  if (allocation != nullptr) {
    launch.reach.declared.push_back(allocation);
    const void* on_device = allocation->address_on(device, pointer);
    return next.clSetKernelArgSVMPointer(launch.kernel.get(), index, on_device);
  }
  if (pointer == nullptr || device.has_system_svm()) return CL_SUCCESS;
  return device.has_extension && (is_trapped(pointer) || !os::is_mapped(pointer)) ? CL_SUCCESS : CL_INVALID_OPERATION;
}

cl_int prepare_launch(Launch& launch, const Submission& call, cl_kernel kernel) {
  const auto state = kernel_states.find(kernel);
  if (state == nullptr) return CL_INVALID_KERNEL;
  if (context_of(kernel).get() != &call.context()) return CL_INVALID_CONTEXT;
  cl_int status = CL_SUCCESS;
  cl_kernel clone = next.clCloneKernel(kernel, &status);
  if (clone == nullptr) return status;
  launch.kernel = adopt(clone, next.clReleaseKernel);
  for (cl_uint index = 0; index < state->arguments.size() && status == CL_SUCCESS; ++index) {
    const auto [kind, value, size, is_null_value] = state->arguments[index];
    // PoCL 3.1 gives a clone's null buffers a stale value.
    if (kind == Argument::Kind::kValue && (is_null_value || (size == sizeof value && value == nullptr))) {
      status = next.clSetKernelArg(clone, index, size, is_null_value ? nullptr : &value);
    }
    if (kind == Argument::Kind::kUnset) status = CL_INVALID_KERNEL_ARGS;
    if (kind == Argument::Kind::kValue) add_value(launch, value);
    if (kind == Argument::Kind::kSvmPointer) status = add_pointer(launch, call.device(), index, value);
  }
  for (const void* pointer : state->listed) {
    if (auto allocation = ModelAllocation::holding(pointer)) launch.reach.declared.push_back(std::move(allocation));
  }
  launch.reach.is_indirect = state->is_indirect;
  return status;
}

LaunchNeeds needs_of(cl_kernel kernel) {
  cl_ulong local_bytes = 0;
  next.clGetKernelWorkGroupInfo(kernel, the_platform().real_device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes,
                                &local_bytes, nullptr);
  LaunchNeeds needs;
  const auto state = kernel_states.find(kernel);
  for (cl_uint index = 0; index < state->arguments.size(); ++index) {
    const Argument& argument = state->arguments[index];
    cl_kernel_arg_address_qualifier space = 0;
    next.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, nullptr);
    const bool is_pointer = argument.kind == Argument::Kind::kSvmPointer || argument.is_null_value;
    needs.parameter_bytes += is_pointer ? sizeof(void*) : argument.size;
    if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) needs.local_bytes += argument.size;
    if (space != CL_KERNEL_ARG_ADDRESS_CONSTANT) continue;
    ++needs.constant_arguments;
    const HeldMemory buffer = hold_memory(static_cast<cl_mem>(const_cast<void*>(argument.value)));
    if (buffer.object == nullptr) continue;
    needs.largest_constant_buffer = std::max(needs.largest_constant_buffer,
                                             info<size_t>(next.clGetMemObjectInfo, buffer.object.get(), CL_MEM_SIZE));
  }
  // Not every driver counts the arguments.
  needs.local_bytes = std::max<size_t>(needs.local_bytes, local_bytes);
  return needs;
}

// The driver would choose by its own limit.
Triple chosen_group(const ModelDevice& device, cl_kernel kernel, const size_t* global) {
  std::array<size_t, 3> group{};
  next.clGetKernelWorkGroupInfo(kernel, the_platform().real_device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof group,
                                group.data(), nullptr);
  if (group[0] != 0 || global == nullptr) return nullptr;
  group = {std::max<size_t>(max_group_size(device, kernel), 1), 1, 1};
  while (global[0] % group[0] != 0) --group[0];
  return group.data();
}

// A launch cannot be rehearsed: PoCL follows a broken wait list there.
cl_int check_work_size(const ModelDevice& device, cl_kernel kernel, cl_uint dimensions, const size_t* global,
                       const size_t* local) {
  if (global == nullptr || local == nullptr) return CL_SUCCESS;
  cl_device_id real = the_platform().real_device;
  const bool may_be_uneven =
      info<cl_bool>(next.clGetDeviceInfo, real, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) != CL_FALSE;
  size_t room = max_group_size(device, kernel);
  for (cl_uint axis = 0; axis < dimensions; ++axis) {
    if (local[axis] == 0 || local[axis] > room || (!may_be_uneven && global[axis] % local[axis] != 0)) {
      return CL_INVALID_WORK_GROUP_SIZE;
    }
    room /= local[axis];
  }
  return CL_SUCCESS;
}

cl_int run_launch(Queue& queue, const Issue& issue, const Reach& reach, bool is_awaited) {
  static std::mutex& turn = *new std::mutex;
  const Awkward& awkward = queue.device->awkward;
  std::unique_lock lock(turn, std::defer_lock);
  if (awkward.one_kernel_at_a_time || awkward.one_compute_unit) lock.lock();
  sleep_microseconds(awkward.launch_delay_us);
  DeviceAccess access(*queue.context, *queue.device);
  // A system call on hidden memory would fail, so it is hidden only if the thread that wants the result is waiting.
  access.open_for_kernel(reach, is_awaited);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(awkward.watchdog_us);
  const cl_int status = perform(queue, issue);
  return awkward.watchdog_us != 0 && std::chrono::steady_clock::now() > deadline ? CL_OUT_OF_RESOURCES : status;
}

cl_int enqueue_launch(const Submission& call, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                      const size_t* global, const size_t* local) {
  if (const cl_int status = call.check()) return status;
  if (dimensions < 1 || dimensions > 3) return CL_INVALID_WORK_DIMENSION;
  Launch launch;
  if (const cl_int status = prepare_launch(launch, call, kernel)) return status;
  if (const cl_int status = check_work_size(call.device(), kernel, dimensions, global, local)) return status;
  const Awkward& awkward = call.device().awkward;
  if (awkward.embedded && !fits_embedded_device(needs_of(kernel))) return CL_OUT_OF_RESOURCES;
  const bool chooses = local == nullptr && awkward.max_work_group_size != 0;
  const Triple group = chooses ? chosen_group(call.device(), kernel, global) : Triple(local, dimensions);
  const Issue issue = [dimensions, clone = launch.kernel.get(), offset = Triple(offset, dimensions),
                       global = Triple(global, dimensions), group](cl_command_queue real, WaitList wait_list) {
    return next.clEnqueueNDRangeKernel(real, clone, dimensions, offset, global, group, wait_list.count,
                                       wait_list.events, nullptr);
  };
  return call.submit([issue, launch = std::move(launch), &queue = *call.queue()](bool is_awaited) {
    return run_launch(queue, issue, launch.reach, is_awaited);
  });
}

}  // namespace

void install_kernels(cl_icd_dispatch& table) {
  table.clCreateKernel = [](auto... all) { return remember_kernel(next.clCreateKernel(all...)); };
  table.clCreateKernelsInProgram = create_kernels;
  table.clCloneKernel = clone_kernel;
  table.clReleaseKernel = release_kernel;
  table.clCreateSampler = [](auto... all) { return remember_sampler(next.clCreateSampler(all...)); };
  table.clCreateSamplerWithProperties = [](auto... all) {
    return remember_sampler(next.clCreateSamplerWithProperties(all...));
  };
  table.clReleaseSampler = release_sampler;
  table.clSetKernelArg = set_argument;
  table.clSetKernelArgSVMPointer = set_svm_argument;
  table.clSetKernelExecInfo = set_exec_info;
  table.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                                    const size_t* global, const size_t* local, cl_uint count, const cl_event* events,
                                    cl_event* event) {
    return enqueue_launch({queue, CL_COMMAND_NDRANGE_KERNEL, CL_FALSE, {count, events}, event}, kernel, dimensions,
                          offset, global, local);
  };
  table.clEnqueueTask = [](cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* events,
                           cl_event* event) {
    const size_t one = 1;
    return enqueue_launch({queue, CL_COMMAND_TASK, CL_FALSE, {count, events}, event}, kernel, 1, nullptr, &one, &one);
  };
}

}  // namespace usvm::model
