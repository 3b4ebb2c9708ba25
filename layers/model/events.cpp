#include "layers/model/scheduler.hpp"

namespace usvm::model {
namespace {

cl_event CL_API_CALL create_user_event(cl_context context, cl_int* status) {
  const auto event = std::make_shared<Command>();
  event->context = find_context(context);
  if (event->context == nullptr) return with_status(status, CL_INVALID_CONTEXT);
  event->held_context = hold(context, next.clRetainContext, next.clReleaseContext);
  return with_status(status, CL_SUCCESS, event->publish());
}

cl_int CL_API_CALL set_user_event_status(cl_event handle, cl_int status) {
  const auto event = Command::find(handle);
  if (event == nullptr || event->type != CL_COMMAND_USER) return CL_INVALID_EVENT;
  if (status > CL_COMPLETE) return CL_INVALID_VALUE;
  return scheduler::set_user_status(event, status) ? CL_SUCCESS : CL_INVALID_OPERATION;
}

cl_int CL_API_CALL wait_for_events(cl_uint count, const cl_event* handles) {
  if (count == 0 || handles == nullptr) return CL_INVALID_VALUE;
  std::vector<CommandPtr> events;
  for (cl_event handle : std::span(handles, count)) {
    events.push_back(Command::find(handle));
    if (events.back() == nullptr) return CL_INVALID_EVENT;
    if (events.back()->held_context != events.front()->held_context) return CL_INVALID_CONTEXT;
  }
  scheduler::wait_for(events);
  return has_failed({count, handles}) ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS;
}

cl_int CL_API_CALL get_event_info(cl_event handle, cl_event_info name, size_t capacity, void* value, size_t* size_out) {
  const auto event = Command::find(handle);
  if (event == nullptr) return CL_INVALID_EVENT;
  const InfoReply reply{capacity, value, size_out};
  switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
      return reply.one(event->queue != nullptr ? event->queue->handle() : nullptr);
    case CL_EVENT_CONTEXT:
      return reply.one(event->held_context.get());
    case CL_EVENT_COMMAND_TYPE:
      if (event->type == CL_COMMAND_SVM_MIGRATE_MEM && event->queue->device->predates("3.0")) {
        return reply.one(cl_command_type{CL_COMMAND_MIGRATE_MEM_OBJECTS});
      }
      return reply.one(event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      return reply.one(scheduler::status_of(*event));
    case CL_EVENT_REFERENCE_COUNT:
      return reply.one(event->references());
    default:
      return CL_INVALID_VALUE;
  }
}

cl_int CL_API_CALL get_profiling_info(cl_event handle, cl_profiling_info name, size_t capacity, void* value,
                                      size_t* size_out) {
  const auto event = Command::find(handle);
  if (event == nullptr) return CL_INVALID_EVENT;
  if (name < CL_PROFILING_COMMAND_QUEUED || name > CL_PROFILING_COMMAND_COMPLETE) return CL_INVALID_VALUE;
  if (event->queue == nullptr || !has_any(event->queue->properties, CL_QUEUE_PROFILING_ENABLE) ||
      scheduler::status_of(*event) != CL_COMPLETE) {
    return CL_PROFILING_INFO_NOT_AVAILABLE;
  }
  if (event->type == CL_COMMAND_SVM_FREE && event->queue->device->predates("3.0"))
    return CL_PROFILING_INFO_NOT_AVAILABLE;
  constexpr cl_int kStatusAt[] = {CL_QUEUED, CL_SUBMITTED, CL_RUNNING, CL_COMPLETE, CL_COMPLETE};
  const std::chrono::nanoseconds time =
      event->reached[kStatusAt[name - CL_PROFILING_COMMAND_QUEUED]].time_since_epoch();
  return InfoReply{capacity, value, size_out}.one(static_cast<cl_ulong>(time.count()));
}

cl_int CL_API_CALL set_event_callback(cl_event handle, cl_int when,
                                      void(CL_CALLBACK* function)(cl_event, cl_int, void*), void* user_data) {
  const auto event = Command::find(handle);
  if (event == nullptr) return CL_INVALID_EVENT;
  if (function == nullptr || when < CL_COMPLETE || when > CL_SUBMITTED) return CL_INVALID_VALUE;
  scheduler::add_callback(*event, {when, [=](cl_int status) { function(event->handle(), status, user_data); }});
  return CL_SUCCESS;
}

}  // namespace

void install_events(cl_icd_dispatch& table) {
  table.clCreateUserEvent = create_user_event;
  table.clSetUserEventStatus = set_user_event_status;
  table.clWaitForEvents = wait_for_events;
  table.clGetEventInfo = get_event_info;
  table.clGetEventProfilingInfo = get_profiling_info;
  table.clSetEventCallback = set_event_callback;
  table.clRetainEvent = Command::retain;
  table.clReleaseEvent = Command::release;
}

}  // namespace usvm::model
