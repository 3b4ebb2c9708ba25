#include "layers/bridge/translation.hpp"

namespace usvm::bridge {

Translation::Translation(cl_command_queue queue, cl_command_type type, cl_bool blocking, WaitList wait_list,
                         cl_event* event)
    : queue_(queue),
      type_(type),
      blocking_(blocking != CL_FALSE),
      wait_list_(wait_list),
      event_out_(event),
      context_(context_of(queue)) {
  if (context_ == nullptr) return;
  if (context_->members.size() == 1) {
    device_ = context_->members.front().device;
  } else {
    device_ = find_device(info<cl_device_id>(next.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE));
  }
}

cl_int Translation::run_as_marker(cl_int verdict) const {
  bool enqueued = false;
  const cl_int status = run(verdict, [&](cl_event* event) {
    enqueued = true;
    return next.clEnqueueMarkerWithWaitList(queue_, wait_list_.count, wait_list_.events, event);
  });
  return enqueued ? answered_alone(status) : status;
}

// A blocking command waits for its list here, since drivers hang or report success when given a failed event.
cl_int Translation::prepare(cl_int verdict) const {
  if (const cl_int status = first_error({verdict, check_wait_list(context_->handle, wait_list_)})) return status;
  if (!blocking_ || wait_list_.count == 0) return CL_SUCCESS;
  next.clFlush(queue_);
  if (!has_failed(wait_list_)) next.clWaitForEvents(wait_list_.count, wait_list_.events);
  return has_failed(wait_list_) ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS;
}

cl_int Translation::conclude(cl_event event) const {
  const cl_int status = blocking_ ? next.clWaitForEvents(1, &event) : CL_SUCCESS;
  if (status == CL_SUCCESS && event_out_ != nullptr) {
    relabel(event, type_);
    *event_out_ = event;
  } else if (event != nullptr) {
    next.clReleaseEvent(event);
  }
  return status;
}

}  // namespace usvm::bridge
