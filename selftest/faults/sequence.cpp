#include "selftest/faults/sequence.hpp"

#include <memory>
#include <thread>

#include "layers/extension/handle_table.hpp"

namespace usvm::faults {
namespace {

auto& event_labels = *new extension::HandleTable<cl_event, cl_command_type>;

cl_command_type command_type(Api api) {
  constexpr std::pair<std::uint64_t, cl_command_type> kTypes[] = {{EnqueueFree, CL_COMMAND_SVM_FREE},
                                                                  {Copy | CopyWithProperties, CL_COMMAND_SVM_MEMCPY},
                                                                  {Fill, CL_COMMAND_SVM_MEMFILL},
                                                                  {Map, CL_COMMAND_SVM_MAP},
                                                                  {Unmap, CL_COMMAND_SVM_UNMAP},
                                                                  {Migrate, CL_COMMAND_SVM_MIGRATE_MEM},
                                                                  {Launch, CL_COMMAND_NDRANGE_KERNEL},
                                                                  {MapBuffer, CL_COMMAND_MAP_BUFFER},
                                                                  {UnmapBuffer, CL_COMMAND_UNMAP_MEM_OBJECT}};
  for (const auto& [apis, type] : kTypes) {
    if (has_any(apis, api)) return type;
  }
  return 0;
}

}  // namespace

// The event is kept for good, so that no other gets its handle.
void label_event(cl_event event, cl_command_type type) {
  next.clRetainEvent(event);
  event_labels.set(event, type);
}

cl_command_type label_of(cl_event event) { return event_labels.find(event); }

void free_as_driver(cl_context context, void* pointer) { std::thread(next.clSVMFree, context, pointer).join(); }

Sequence::~Sequence() {
  if (status_ == CL_SUCCESS && call_.blocking) status_ = next.clWaitForEvents(1, &last_);
  call_.status = status_;
  if (status_ == CL_SUCCESS && call_.event != nullptr) {
    if (label_of(last_) == 0) label_event(last_, command_type(call_.api));
    *call_.event = last_;
  } else if (last_ != nullptr) {
    next.clReleaseEvent(last_);
  }
}

void Sequence::step(const std::function<cl_int(cl_uint, const cl_event*, cl_event*)>& enqueue) {
  cl_event made = nullptr;
  const cl_int status =
      last_ != nullptr ? enqueue(1, &last_, &made) : enqueue(call_.wait_count, call_.wait_list, &made);
  if (status_ == CL_SUCCESS) status_ = status;
  if (made == nullptr) return;
  if (last_ != nullptr) next.clReleaseEvent(last_);
  last_ = made;
}

void Sequence::run(Call part) {
  step([&](cl_uint count, const cl_event* list, cl_event* event) {
    part.blocking = CL_FALSE;
    part.wait_count = count;
    part.wait_list = list;
    part.event = event;
    part.run();
    call_.result = part.result;
    return part.status;
  });
}

void Sequence::copy(void* destination, const void* source, size_t size) {
  step([&](auto... ordering) {
    return next.clEnqueueSVMMemcpy(call_.queue, CL_FALSE, destination, source, size, ordering...);
  });
}

void Sequence::zero(void* destination, size_t size) {
  const Byte nothing = 0;
  step([&](auto... ordering) {
    return next.clEnqueueSVMMemFill(call_.queue, destination, &nothing, 1, size, ordering...);
  });
}

void Sequence::marker() {
  step([&](auto... ordering) { return next.clEnqueueMarkerWithWaitList(call_.queue, ordering...); });
}

// The callback of an enqueued free is the one host task that every device with SVM offers.
void Sequence::on_host(std::function<void()> task) {
  void* token = next.clSVMAlloc(call_.context, CL_MEM_READ_WRITE, 1, 0);
  auto* kept = new std::function<void()>([task = std::move(task), token, context = call_.context] {
    task();
    free_as_driver(context, token);
  });
  const FreeCallback perform = [](cl_command_queue, cl_uint, void**, void* data) {
    (*std::unique_ptr<std::function<void()>>(static_cast<std::function<void()>*>(data)))();
  };
  step([&](auto... ordering) { return next.clEnqueueSVMFree(call_.queue, 1, &token, perform, kept, ordering...); });
}

}  // namespace usvm::faults
