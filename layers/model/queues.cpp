// Command-queues, and the commands that only order others.
#include "layers/model/budget.hpp"
#include "layers/model/frees.hpp"
#include "layers/model/scheduler.hpp"

namespace usvm::model {
namespace {

cl_command_queue make_queue(cl_context handle, cl_device_id device, cl_command_queue_properties properties,
                            std::vector<cl_queue_properties> property_list, cl_int* status) {
  constexpr cl_command_queue_properties kSupported = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
  constexpr cl_command_queue_properties kValid = kSupported | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
  auto context = find_context(handle);
  if (context == nullptr) return with_status(status, CL_INVALID_CONTEXT);
  if (context->device(device) == nullptr) return with_status(status, CL_INVALID_DEVICE);
  if (!has_all(kValid, properties)) return with_status(status, CL_INVALID_VALUE);
  if (!has_all(kSupported, properties)) return with_status(status, CL_INVALID_QUEUE_PROPERTIES);
  if (has_any(properties, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) && find_device(device)->awkward.no_out_of_order) {
    return with_status(status, CL_INVALID_QUEUE_PROPERTIES);
  }
  const auto queue = std::make_shared<Queue>();
  queue->held_context = hold(handle, next.clRetainContext, next.clReleaseContext);
  queue->context = std::move(context);
  queue->device = find_device(device);
  queue->properties = properties;
  queue->property_list = std::move(property_list);
  return with_status(status, CL_SUCCESS, queue->publish());
}

cl_command_queue CL_API_CALL create_queue_with_properties(cl_context context, cl_device_id device,
                                                          const cl_queue_properties* list, cl_int* status) {
  if (list == nullptr) return make_queue(context, device, 0, {}, status);
  if (list[0] == 0) return make_queue(context, device, 0, {0}, status);
  if (list[0] != CL_QUEUE_PROPERTIES || list[2] != 0) return with_status(status, CL_INVALID_VALUE);
  return make_queue(context, device, list[1], {list, list + 3}, status);
}

cl_int CL_API_CALL get_queue_info(cl_command_queue handle, cl_command_queue_info name, size_t capacity, void* value,
                                  size_t* size_out) {
  const auto queue = Queue::find(handle);
  if (queue == nullptr) return CL_INVALID_COMMAND_QUEUE;
  const InfoReply reply{capacity, value, size_out};
  switch (name) {
    case CL_QUEUE_CONTEXT:
      return reply.one(queue->context->handle);
    case CL_QUEUE_DEVICE:
      return reply.one(queue->device->handle());
    case CL_QUEUE_REFERENCE_COUNT:
      return reply.one(queue->references());
    case CL_QUEUE_PROPERTIES:
      return reply.one(queue->properties);
    case CL_QUEUE_PROPERTIES_ARRAY:
      return reply.all(queue->property_list);
    case CL_QUEUE_DEVICE_DEFAULT:
      return reply.one(cl_command_queue{nullptr});
    default:
      return name == CL_QUEUE_SIZE ? CL_INVALID_COMMAND_QUEUE : CL_INVALID_VALUE;
  }
}

cl_int CL_API_CALL flush_queue(cl_command_queue handle) {
  const auto queue = Queue::find(handle);
  if (queue == nullptr) return CL_INVALID_COMMAND_QUEUE;
  scheduler::flush(*queue);
  return CL_SUCCESS;
}

cl_int submit_nothing(const Submission& submission) {
  const cl_int status = submission.check();
  return status != CL_SUCCESS ? status : submission.submit(nullptr);
}

template <cl_command_type Type>
cl_int CL_API_CALL enqueue_fence(cl_command_queue queue, cl_uint wait_count, const cl_event* wait_list,
                                 cl_event* event) {
  return submit_nothing({queue, Type, CL_FALSE, {wait_count, wait_list}, event});
}

cl_int CL_API_CALL finish_queue(cl_command_queue queue) {
  const Submission call(queue, CL_COMMAND_MARKER, CL_TRUE, {}, nullptr);
  if (call.queue() == nullptr) return CL_INVALID_COMMAND_QUEUE;
  const cl_int status = call.submit(nullptr);
  complete_late_frees();
  return first_error({status, call.check()});
}

// The time passes first, so that the effect comes as late as it can.
Work slowed(Work work, const Awkward& awkward, std::uint64_t moved_bytes) {
  constexpr double kMicrosecondsPerSecond = 1e6;
  const double moving = awkward.bytes_per_second == 0
                            ? 0
                            : static_cast<double>(moved_bytes) / static_cast<double>(awkward.bytes_per_second);
  const auto delay_us = awkward.command_delay_us + static_cast<std::uint64_t>(moving * kMicrosecondsPerSecond);
  if (delay_us == 0) return work;
  return [delay_us, work = std::move(work)](bool is_awaited) {
    sleep_microseconds(delay_us);
    return work ? work(is_awaited) : CL_SUCCESS;
  };
}

}  // namespace

cl_int Queue::on_driver(const std::function<cl_int(cl_command_queue)>& issue) {
  std::shared_ptr<_cl_command_queue> real;
  if (const std::lock_guard lock(driver_queues_mutex); !idle_driver_queues.empty()) {
    real = std::move(idle_driver_queues.back());
    idle_driver_queues.pop_back();
  }
  if (real == nullptr) {
    cl_int status = CL_SUCCESS;
    cl_command_queue made =
        next.clCreateCommandQueueWithProperties(context->handle, the_platform().real_device, nullptr, &status);
    if (made == nullptr) return status;
    real = adopt(made, next.clReleaseCommandQueue);
  }
  const cl_int status = first_error({issue(real.get()), next.clFinish(real.get())});
  const std::lock_guard lock(driver_queues_mutex);
  idle_driver_queues.push_back(std::move(real));
  return status;
}

Submission::Submission(cl_command_queue queue, cl_command_type type, cl_bool blocking, WaitList wait_list,
                       cl_event* event)
    : queue_(Queue::find(queue)),
      type_(type),
      blocking_(blocking != CL_FALSE),
      wait_list_(wait_list),
      event_out_(event) {}

cl_int Submission::check() const {
  if (queue_ == nullptr) return CL_INVALID_COMMAND_QUEUE;
  if (queue_->has_failed_command && device().awkward.failure_ends_queue) return shortage_error(device());
  return check_wait_list(context().handle, wait_list_);
}

std::vector<CommandPtr> Submission::events_waited_for() const {
  std::vector<CommandPtr> events;
  for (cl_event event : wait_list_.all()) events.push_back(Command::find(event));
  return events;
}

bool Submission::may_wait_for_host() const { return scheduler::may_wait_for_host(*queue_, events_waited_for()); }

cl_int Submission::submit(Work work, std::uint64_t moved_bytes) const {
  if (blocking_ && has_failed(wait_list_)) return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  const auto command = std::make_shared<Command>();
  command->held_context = queue_->held_context;
  command->queue = queue_;
  command->type = type_;
  const bool is_fence = type_ == CL_COMMAND_MARKER || type_ == CL_COMMAND_BARRIER;
  if (!is_fence) command->work = slowed(std::move(work), device().awkward, moved_bytes);
  scheduler::enqueue(command, events_waited_for());
  if (blocking_) {
    scheduler::wait_for({&command, 1});
    if (const cl_int status = scheduler::status_of(*command)) {
      return has_failed(wait_list_) ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : status;
    }
  }
  if (event_out_ != nullptr) *event_out_ = command->publish();
  return CL_SUCCESS;
}

void install_queues(cl_icd_dispatch& table) {
  table.clCreateCommandQueue = [](cl_context context, cl_device_id device, cl_command_queue_properties properties,
                                  cl_int* status) { return make_queue(context, device, properties, {}, status); };
  table.clCreateCommandQueueWithProperties = create_queue_with_properties;
  table.clGetCommandQueueInfo = get_queue_info;
  table.clRetainCommandQueue = Queue::retain;
  table.clReleaseCommandQueue = [](cl_command_queue queue) {
    return first_error({flush_queue(queue), Queue::release(queue)});
  };
  table.clFlush = flush_queue;
  table.clFinish = finish_queue;
  table.clEnqueueMarkerWithWaitList = enqueue_fence<CL_COMMAND_MARKER>;
  table.clEnqueueBarrierWithWaitList = enqueue_fence<CL_COMMAND_BARRIER>;
  table.clEnqueueMarker = [](cl_command_queue queue, cl_event* event) {
    return event == nullptr ? CL_INVALID_VALUE : enqueue_fence<CL_COMMAND_MARKER>(queue, 0, nullptr, event);
  };
  table.clEnqueueBarrier = [](cl_command_queue queue) {
    return enqueue_fence<CL_COMMAND_BARRIER>(queue, 0, nullptr, nullptr);
  };
  table.clEnqueueWaitForEvents = [](cl_command_queue queue, cl_uint count, const cl_event* events) {
    return count == 0 ? CL_INVALID_VALUE : enqueue_fence<CL_COMMAND_BARRIER>(queue, count, events, nullptr);
  };
  // The model's devices claim none of these.
  table.clEnqueueNativeKernel = [](auto...) { return CL_INVALID_OPERATION; };
  table.clSetDefaultDeviceCommandQueue = [](auto...) { return CL_INVALID_OPERATION; };
}

}  // namespace usvm::model
