#include "selftest/faults/history.hpp"

#include <map>
#include <mutex>
#include <set>

#include "selftest/faults/call.hpp"
#include "selftest/faults/conditions.hpp"

namespace usvm::faults {
namespace {

using ByAddress = std::map<const Byte*, Allocation*>;

struct History {
  std::recursive_mutex mutex;  // never held across a call down
  std::vector<Allocation*> allocations;
  ByAddress live;
  ByAddress freed;
  Allocation plain;
  std::map<cl_kernel, KernelState> kernels;
  std::map<cl_mem, Use> memory;
  std::set<cl_command_queue> busy;
};
History& past = *new History;

Allocation* holder(const ByAddress& all, const void* pointer) {
  const std::lock_guard lock(past.mutex);
  auto after = all.upper_bound(static_cast<const Byte*>(pointer));
  if (after == all.begin()) return &past.plain;
  Allocation* found = (--after)->second;
  return found->offset_of(pointer) < found->size ? found : &past.plain;
}

Use use_of(const void* pointer, Route route, size_t position) {
  return {allocation_at(pointer), route, static_cast<const Byte*>(pointer), position};
}

Use use_of(cl_mem handle) {
  const std::lock_guard lock(past.mutex);
  const auto found = past.memory.find(handle);
  return found == past.memory.end() ? Use{&past.plain, ByBuffer} : found->second;
}

std::vector<Use> find_uses(const Call& call) {
  std::vector<Use> uses;
  if (call.is(Launch)) {
    uses = uses_of(call.state->told, call.context);
    for (const Argument& argument : call.state->arguments) uses.push_back(argument.now);
  } else if (call.is(Migrate | EnqueueFree)) {
    for (cl_uint index = 0; call.pointers != nullptr && index < call.count; ++index) {
      uses.push_back(use_of(call.pointers[index], ByList, index));
    }
  } else if (call.is(MapBuffer | UnmapBuffer)) {
    uses = {use_of(call.memory)};
  } else if (call.is(kSvmCommands)) {
    uses = {{call.target, ByPointer, call.pointer, 0}, {call.origin, ByPointer, call.source, 1}};
  }
  std::erase_if(uses, [](const Use& use) {
    return use.allocation == nullptr || use.allocation->kind == Plain || use.allocation->freed_by != 0;
  });
  return uses;
}

void remember_allocation(const Call& call) {
  auto* made = new Allocation{.kind = requested_kind(call), .context = call.context, .base = call.result};
  made->size = call.size;
  made->thread = std::this_thread::get_id();
  made->capabilities = requested_capabilities(call);
  made->core_flags = call.flags;
  made->is_displaced = call.target->is_displaced;
  auto value_of = [&](cl_properties name) { return call.property(name) != nullptr ? *call.property(name) : 0; };
  made->device = reinterpret_cast<cl_device_id>(value_of(CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR));
  made->access = value_of(CL_SVM_ALLOC_ACCESS_FLAGS_KHR);
  made->alignment = value_of(CL_SVM_ALLOC_ALIGNMENT_KHR);
  if (call.is(Alloc)) made->type_index = call.index;

  const std::lock_guard lock(past.mutex);
  made->serial = past.allocations.size();
  past.allocations.push_back(made);
  if (const auto earlier = past.freed.extract(made->base)) made->predecessor = earlier.mapped();
  past.live[made->base] = made;
}

void remember_free(Allocation& allocation, Api api) {
  allocation.freed_by = api;
  if (api != EnqueueFree) allocation.copy = allocation.backup = std::vector<Byte>();
  // Another thread may have been given the address already.
  const auto found = past.live.find(allocation.base);
  if (found != past.live.end() && found->second == &allocation) past.freed.insert(past.live.extract(found));
}

void remember_argument(const Call& call) {
  std::vector<Argument>& arguments = call.state->arguments;
  if (call.index >= arguments.size()) return;
  Argument& argument = arguments[call.index];
  if (argument.is_pointer) argument.earlier = argument.now.pointer;
  argument.is_pointer = call.is(SetPointer);
  argument.now = call.is(SetPointer) ? use_of(call.pointer, ByPointer, 0) : use_of(call.memory);
  argument.now.position = call.index;
  if (argument.is_pointer) call.state->unchanged_launches = 0;
}

void remember_exec_info(const Call& call) {
  KernelState& state = *call.state;
  if (call.name == CL_KERNEL_EXEC_INFO_SVM_PTRS) {
    const auto* first = reinterpret_cast<const Byte* const*>(call.source);
    state.earlier_list = state.kept.listed;
    state.callers_list = first;
    state.told.listed.assign(first, first + (first != nullptr ? call.size / sizeof(void*) : 0));
    state.kept.listed = state.told.listed;
    ++state.lists;
  } else if (call.name == CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR) {
    state.told.is_indirect = state.kept.is_indirect = is_turned_on(call);
    state.allocations_at_flag = past.allocations.size();
  } else if (call.name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM) {
    state.has_system_flag = is_turned_on(call);
  }
}

void remember_memory(const Call& call) {
  Use use = use_of(call.memory);
  if (call.is(CreateBuffer) && has_any(call.flags, CL_MEM_USE_HOST_PTR)) use = use_of(call.pointer, ByBuffer, 0);
  if (!call.is(CreateBuffer)) use.route = call.is(CreateImage) ? ByImage : BySubBuffer;
  past.memory[reinterpret_cast<cl_mem>(call.result)] = use;
}

void remember_command(const Call& call) {
  past.busy.insert(call.queue);
  for (const Use& use : call.uses) {
    use.allocation->touched_by |= call.api;
    use.allocation->last_queue = call.queue;
    if (call.is(Launch)) ++use.allocation->launches;
    if (call.is(EnqueueFree) && call.callback == nullptr) remember_free(*use.allocation, EnqueueFree);
  }
  if (call.is(Map | MapBuffer)) {
    ++call.target->maps;
    ++call.target->open_maps;
    call.target->map_flags = call.flags;
    call.target->map_size = call.size;
  }
  if (call.is(Unmap | UnmapBuffer)) --call.target->open_maps;
  if (call.is(Launch)) {
    ++call.state->launches;
    ++call.state->unchanged_launches;
  }
}

}  // namespace

Allocation* allocation_at(const void* pointer) { return holder(past.live, pointer); }
Allocation* freed_allocation_at(const void* pointer) { return holder(past.freed, pointer); }

size_t live_allocation_count() {
  const std::lock_guard lock(past.mutex);
  return past.live.size();
}

KernelState* state_of(cl_kernel kernel) {
  const std::lock_guard lock(past.mutex);
  return &past.kernels[kernel];
}

bool is_busy(cl_command_queue queue) {
  const std::lock_guard lock(past.mutex);
  return past.busy.contains(queue);
}

std::vector<Use> uses_of(const Reach& reach, cl_context context) {
  const std::lock_guard lock(past.mutex);
  std::vector<Use> uses;
  for (const Byte* pointer : reach.listed) uses.push_back(use_of(pointer, ByList, uses.size()));
  if (!reach.is_indirect) return uses;
  for (const auto& [base, allocation] : past.live) {
    if (allocation->context == context && has_all(allocation->capabilities, can::Indirect)) {
      uses.push_back({allocation, ByFlag, base, 0});
    }
  }
  return uses;
}

void describe(Call& call) {
  if (call.is(kCommands)) {
    call.context = true_info<cl_context>(next.clGetCommandQueueInfo, call.queue, CL_QUEUE_CONTEXT);
    call.device = true_info<cl_device_id>(next.clGetCommandQueueInfo, call.queue, CL_QUEUE_DEVICE);
  }
  if (call.is(SetPointer | ExecInfo)) {
    call.context = true_info<cl_context>(next.clGetKernelInfo, call.kernel, CL_KERNEL_CONTEXT);
  }
  if (call.is(SetValue) && call.size == sizeof(cl_mem) && call.source != nullptr) {
    std::memcpy(&call.memory, call.source, sizeof(cl_mem));
  }
  if (call.is(CreateImage) && call.details != nullptr) {
    call.memory = static_cast<const cl_image_desc*>(call.details)->buffer;
  }
  call.target = call.memory != nullptr ? use_of(call.memory).allocation : allocation_at(call.pointer);
  call.origin = allocation_at(call.is(Copy | CopyWithProperties | RecordCopy) ? call.source : nullptr);
  call.state = state_of(call.kernel);
  call.uses = find_uses(call);
}

void remember(const Call& call) {
  if (!call.succeeded()) return;
  if (call.is(Alloc | CoreAlloc) && call.result != nullptr) return remember_allocation(call);
  const auto kernel = reinterpret_cast<cl_kernel>(call.result);
  const cl_uint parameters =
      call.is(CreateKernel) ? true_info<cl_uint>(next.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS) : 0;

  const std::lock_guard lock(past.mutex);
  if (call.is(Free | CoreFree) && call.target->kind != Plain) remember_free(*call.target, call.api);
  if (call.is(CreateKernel)) past.kernels[kernel] = {.arguments = std::vector<Argument>(parameters)};
  if (call.is(Clone)) (past.kernels[kernel] = *call.state).parent = call.kernel;
  if (call.is(SetPointer | SetValue)) remember_argument(call);
  if (call.is(ExecInfo)) remember_exec_info(call);
  if (call.is(CreateBuffer | CreateSubBuffer | CreateImage)) remember_memory(call);
  if (call.is(kCommands)) remember_command(call);
  if (call.is(Finish) || call.blocking) past.busy.erase(call.queue);
  if (call.is(Wait)) past.busy.clear();
}

}  // namespace usvm::faults
