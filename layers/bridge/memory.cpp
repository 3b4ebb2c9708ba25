// Allocating, and the ways of freeing.
#include <algorithm>
#include <atomic>

#include "layers/bridge/bridge.hpp"
#include "layers/bridge/translation.hpp"

namespace usvm::bridge {
namespace {

struct DriverAllocation final : Allocation {
  using Allocation::Allocation;
  ~DriverAllocation() override { await_free(nullptr); }

  void release_memory() override {
    if (needs_translation) {
      platform_of(*context).usm.free(context->handle, base);
    } else {
      next.clSVMFree(context->handle, base);
    }
  }

  bool is_gone() const override {
    cl_event event = enqueued_free;
    return event != nullptr &&
           info<cl_int>(next.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) == CL_COMPLETE;
  }

  void await_free(cl_event event) {
    if (event != nullptr) next.clRetainEvent(event);
    if (cl_event earlier = enqueued_free.exchange(event)) next.clReleaseEvent(earlier);
  }

  std::atomic<cl_event> enqueued_free = nullptr;
};

using Allocations = std::vector<std::shared_ptr<Allocation>>;
using FreeCallback = void(CL_CALLBACK*)(cl_command_queue, cl_uint, void**, void*);

void* driver_memory(const Request& request, Source source) {
  const UsmFunctions& usm = platform_of(*request.context).usm;
  cl_context context = request.context->handle;
  cl_svm_mem_flags flags = CL_MEM_READ_WRITE;
  cl_int ignored = CL_SUCCESS;
  switch (source) {
    case Source::kUsmDevice:
      return usm.device_alloc(context, request.device, nullptr, request.size, request.alignment, &ignored);
    case Source::kUsmHost:
      return usm.host_alloc(context, nullptr, request.size, request.alignment, &ignored);
    case Source::kUsmShared:
      return usm.shared_alloc(context, request.device, nullptr, request.size, request.alignment, &ignored);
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
  return next.clSVMAlloc(context, flags, request.size, request.alignment);
}

void* CL_API_CALL svm_alloc(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  void* base = next.clSVMAlloc(handle, flags, size, alignment);
  auto context = base == nullptr || size == 0 ? nullptr : find_context(handle);
  if (context == nullptr) return base;
  const BridgedPlatform& platform = platform_of(*context);
  const cl_uint fine = (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0 ? platform.index_of(Source::kFine) : CL_UINT_MAX;
  auto allocation = std::make_shared<DriverAllocation>(
      Request{.context = std::move(context),
              .size = size,
              .type_index = fine != CL_UINT_MAX ? fine : platform.index_of(Source::kCoarse)});
  allocation->base = base;
  add_allocation(std::move(allocation));
  return base;
}

// The allocation that starts at the pointer, or null.
std::shared_ptr<Allocation> allocation_at(cl_context context, const void* pointer) {
  auto allocation = find_allocation(pointer);
  if (allocation != nullptr && (allocation->base != pointer || allocation->context->handle != context)) return nullptr;
  return allocation;
}

void CL_API_CALL svm_free(cl_context context, void* pointer) {
  if (const auto allocation = allocation_at(context, pointer)) return free_allocation(*allocation);
  next.clSVMFree(context, pointer);
}

void CL_CALLBACK forget_freed(cl_event /*event*/, cl_int status, void* data) {
  const std::unique_ptr<Allocations> freed(static_cast<Allocations*>(data));
  if (status != CL_COMPLETE) return;
  for (const auto& allocation : *freed) forget_allocation(*allocation);
}

// Lets the driver free the memory in its own way. The records last until the command is complete.
cl_int free_by_driver(cl_command_queue queue, std::span<void*> pointers, WaitList wait_list, cl_event* event_out) {
  const auto context = info<cl_context>(next.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
  auto freed = std::make_unique<Allocations>();
  for (void* pointer : pointers) {
    if (auto allocation = allocation_at(context, pointer)) freed->push_back(std::move(allocation));
  }
  cl_event event = nullptr;
  cl_event* wanted = event_out != nullptr || freed->empty() ? event_out : &event;
  const cl_int status = next.clEnqueueSVMFree(queue, static_cast<cl_uint>(pointers.size()), pointers.data(), nullptr,
                                              nullptr, wait_list.count, wait_list.events, wanted);
  if (status != CL_SUCCESS || freed->empty()) return status;
  for (const auto& allocation : *freed) static_cast<DriverAllocation&>(*allocation).await_free(*wanted);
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
    auto is_new = [](void* pointer) { return pointer == nullptr || classify(pointer) == Memory::kTranslated; };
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

std::shared_ptr<Allocation> allocate_from_driver(Request request) {
  const Source source = platform_of(*request.context).sources[request.type_index];
  void* base = driver_memory(request, source);
  if (base == nullptr) return nullptr;
  auto allocation = std::make_shared<DriverAllocation>(std::move(request));
  allocation->base = base;
  allocation->needs_translation = is_usm(source);
  return allocation;
}

void install_memory(cl_icd_dispatch& table) {
  table.clSVMAlloc = svm_alloc;
  table.clSVMFree = svm_free;
  table.clEnqueueSVMFree = enqueue_free;
}

}  // namespace usvm::bridge
