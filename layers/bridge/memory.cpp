// Allocating, and the ways of freeing.
#include <algorithm>
#include <atomic>
#include <mutex>

#include "layers/bridge/bridge.hpp"
#include "layers/bridge/translation.hpp"

namespace usvm::bridge {
namespace {

struct DriverOrigin : Origin {
  explicit DriverOrigin(Request request) : Origin(std::move(request)) {
    needs_translation = type_index != CL_UINT_MAX && is_usm(platform_of(*context).sources[type_index]);
  }

  void release_memory(void* base) override {
    if (needs_translation) {
      platform_of(*context).usm.free(context->handle, base);
    } else {
      next.clSVMFree(context->handle, base);
    }
  }
};

// Of an allocation that the driver has been told to free.
struct DoomedOrigin final : DriverOrigin {
  using DriverOrigin::DriverOrigin;
  ~DoomedOrigin() override {
    if (command != nullptr) next.clReleaseEvent(command);
  }

  bool is_gone() const override {
    return command != nullptr &&
           info<cl_int>(next.clGetEventInfo, command.load(), CL_EVENT_COMMAND_EXECUTION_STATUS) == CL_COMPLETE;
  }

  std::atomic<cl_event> command = nullptr;
};

// The latest origin of each type is shared with the next allocation, if that is alike.
std::shared_ptr<Origin> origin_for(Request request) {
  constexpr size_t kSourceCount = static_cast<size_t>(Source::kSystem) + 1;
  static std::mutex mutex;
  static auto& latest_origins = *new std::array<std::weak_ptr<Origin>, kSourceCount>;
  const std::lock_guard lock(mutex);
  std::weak_ptr<Origin>& latest = latest_origins[request.type_index % kSourceCount];
  std::shared_ptr<Origin> origin = latest.lock();
  if (origin == nullptr || static_cast<const Request&>(*origin) != request) {
    latest = origin = std::make_shared<DriverOrigin>(std::move(request));
  }
  return origin;
}

using Allocations = std::vector<Allocation>;
using FreeCallback = void(CL_CALLBACK*)(cl_command_queue, cl_uint, void**, void*);

void* driver_memory(const Request& request, size_t size) {
  const UsmFunctions& usm = platform_of(*request.context).usm;
  cl_context context = request.context->handle;
  cl_svm_mem_flags flags = CL_MEM_READ_WRITE;
  cl_int ignored = CL_SUCCESS;
  switch (platform_of(*request.context).sources[request.type_index]) {
    case Source::kUsmDevice:
      return usm.device_alloc(context, request.device, nullptr, size, request.alignment, &ignored);
    case Source::kUsmHost:
      return usm.host_alloc(context, nullptr, size, request.alignment, &ignored);
    case Source::kUsmShared:
      return usm.shared_alloc(context, request.device, nullptr, size, request.alignment, &ignored);
    case Source::kSystem:  // fine-grain memory can do all that system memory can, and every core command takes it
    case Source::kFine:
      flags |= CL_MEM_SVM_FINE_GRAIN_BUFFER;
      if (has_all(request.context->capabilities(request.type_index), can::ConcurrentAtomic)) {
        flags |= CL_MEM_SVM_ATOMICS;
      }
      break;
    case Source::kCoarse:
      break;
  }
  return next.clSVMAlloc(context, flags, size, request.alignment);
}

void* CL_API_CALL svm_alloc(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  void* base = next.clSVMAlloc(handle, flags, size, alignment);
  auto context = base == nullptr || size == 0 ? nullptr : find_context(handle);
  if (context == nullptr) return base;
  const BridgedPlatform& platform = platform_of(*context);
  const cl_uint fine = (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0 ? platform.index_of(Source::kFine) : CL_UINT_MAX;
  const cl_uint type_index = fine != CL_UINT_MAX ? fine : platform.index_of(Source::kCoarse);
  return add_allocation({base, size, origin_for({std::move(context), type_index})});
}

// The allocation that starts at the pointer, if any.
Allocation allocation_at(cl_context context, const void* pointer) {
  Allocation allocation = find_allocation(pointer);
  if (allocation && (allocation.base != pointer || allocation.origin->context->handle != context)) allocation = {};
  return allocation;
}

void CL_API_CALL svm_free(cl_context context, void* pointer) {
  if (const Allocation allocation = allocation_at(context, pointer)) return free_allocation(allocation);
  next.clSVMFree(context, pointer);
}

void CL_CALLBACK forget_freed(cl_event /*event*/, cl_int status, void* data) {
  const std::unique_ptr<Allocations> freed(static_cast<Allocations*>(data));
  if (status != CL_COMPLETE) return;
  for (const auto& allocation : *freed) forget_allocation(allocation);
}

// Lets the driver free the memory in its own way. The records last until the command is complete.
cl_int free_by_driver(cl_command_queue queue, std::span<void*> pointers, WaitList wait_list, cl_event* event_out) {
  const auto context = info<cl_context>(next.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
  auto freed = std::make_unique<Allocations>();
  for (void* pointer : pointers) {
    Allocation allocation = allocation_at(context, pointer);
    if (!allocation) continue;
    allocation.origin = std::make_shared<DoomedOrigin>(*allocation.origin);
    add_allocation(freed->emplace_back(std::move(allocation)));
  }
  cl_event event = nullptr;
  cl_event* wanted = event_out != nullptr || freed->empty() ? event_out : &event;
  const cl_int status = next.clEnqueueSVMFree(queue, static_cast<cl_uint>(pointers.size()), pointers.data(), nullptr,
                                              nullptr, wait_list.count, wait_list.events, wanted);
  if (status != CL_SUCCESS || freed->empty()) return status;
  for (const auto& allocation : *freed) {
    next.clRetainEvent(*wanted);
    static_cast<DoomedOrigin&>(*allocation.origin).command = *wanted;
  }
  Allocations* pending = freed.release();
  if (next.clSetEventCallback(*wanted, CL_COMPLETE, forget_freed, pending) != CL_SUCCESS) delete pending;
  if (event != nullptr) next.clReleaseEvent(event);
  return status;
}

// A list that the driver would not take. The driver frees a placeholder instead, through a callback that does the rest.
struct IndirectFree {
  cl_context context;
  std::vector<void*> pointers;
  FreeCallback callback;
  void* user_data;
  void* placeholder = nullptr;
};

void CL_CALLBACK free_indirectly(cl_command_queue queue, cl_uint /*count*/, void** /*placeholder*/, void* data) {
  const std::unique_ptr<IndirectFree> list(static_cast<IndirectFree*>(data));
  next.clSVMFree(list->context, list->placeholder);
  if (list->callback != nullptr) {
    return list->callback(queue, static_cast<cl_uint>(list->pointers.size()), list->pointers.data(), list->user_data);
  }
  for (void* pointer : list->pointers) {
    if (pointer != nullptr) svm_free(list->context, pointer);
  }
}

cl_int enqueue_indirect_free(cl_command_queue queue, IndirectFree request, WaitList wait_list, cl_event* event) {
  request.placeholder = next.clSVMAlloc(request.context, CL_MEM_READ_WRITE, 1, 0);
  if (request.placeholder == nullptr) return CL_OUT_OF_RESOURCES;
  auto* list = new IndirectFree(std::move(request));
  const cl_int status = next.clEnqueueSVMFree(queue, 1, &list->placeholder, free_indirectly, list, wait_list.count,
                                              wait_list.events, event);
  if (status != CL_SUCCESS) {
    next.clSVMFree(list->context, list->placeholder);
    delete list;
  }
  return status;
}

cl_int translate_free(const Translation& call, cl_command_queue queue, IndirectFree request, WaitList wait_list) {
  std::vector<void*>& pointers = request.pointers;
  if (request.callback != nullptr ||
      std::any_of(pointers.begin(), pointers.end(), [&](void* pointer) { return call.is_usm(pointer); })) {
    return call.run(CL_SUCCESS, [&](cl_event* event) {
      return enqueue_indirect_free(queue, std::move(request), wait_list, event);
    });
  }
  std::erase(pointers, nullptr);
  if (pointers.empty()) return call.run_as_marker(CL_SUCCESS);
  return call.run(CL_SUCCESS, [&](cl_event* event) { return free_by_driver(queue, pointers, wait_list, event); });
}

cl_int CL_API_CALL enqueue_free(cl_command_queue queue, cl_uint count, void** pointers, FreeCallback callback,
                                void* user_data, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  if (check_free_list(count, pointers) == CL_SUCCESS) {
    const std::span list(pointers, count);
    auto is_new = [](void* pointer) { return pointer == nullptr || find_allocation(pointer).needs_translation(); };
    if (list.empty() || std::any_of(list.begin(), list.end(), is_new)) {
      const Translation call(queue, CL_COMMAND_SVM_FREE, CL_FALSE, {wait_count, wait_list}, event);
      if (call.applies()) {
        return translate_free(call, queue, {call.context().handle, {list.begin(), list.end()}, callback, user_data},
                              {wait_count, wait_list});
      }
    }
    if (callback == nullptr) return free_by_driver(queue, list, {wait_count, wait_list}, event);
  }
  return next.clEnqueueSVMFree(queue, count, pointers, callback, user_data, wait_count, wait_list, event);
}

}  // namespace

Allocation allocate_from_driver(Request request, size_t size) {
  void* base = driver_memory(request, size);
  return base == nullptr ? Allocation{} : Allocation{base, size, origin_for(std::move(request))};
}

void install_memory(cl_icd_dispatch& table) {
  table.clSVMAlloc = svm_alloc;
  table.clSVMFree = svm_free;
  table.clEnqueueSVMFree = enqueue_free;
}

}  // namespace usvm::bridge
