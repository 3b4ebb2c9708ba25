// The command types of translated commands.
#include "layers/bridge/bridge.hpp"
#include "layers/bridge/translation.hpp"
#include "layers/extension/handle_table.hpp"

namespace usvm::bridge {
namespace {

// A label goes with the application's last reference, before the driver can reuse the handle.
struct Label {
  cl_command_type type = 0;
  unsigned references = 0;
};
auto& labels = *new HandleTable<cl_event, Label>;

bool retain_label(cl_event event) {
  return labels.update(event, [](Label& label) { return ++label.references != 0; });
}

cl_int CL_API_CALL retain_event(cl_event event) {
  retain_label(event);
  return next.clRetainEvent(event);
}

cl_int CL_API_CALL release_event(cl_event event) {
  labels.update(event, [](Label& label) { return --label.references != 0; });
  return next.clReleaseEvent(event);
}

cl_int CL_API_CALL get_event_info(cl_event event, cl_event_info name, size_t capacity, void* value, size_t* size_out) {
  const cl_command_type type = name == CL_EVENT_COMMAND_TYPE ? labels.find(event).type : 0;
  if (type == 0) return next.clGetEventInfo(event, name, capacity, value, size_out);
  return answered_alone(layer::InfoReply{capacity, value, size_out}.one(type));
}

struct EventCallback {
  void(CL_CALLBACK* function)(cl_event, cl_int, void*);
  void* user_data;
};

void CL_CALLBACK call_and_release(cl_event event, cl_int status, void* data) {
  const std::unique_ptr<EventCallback> callback(static_cast<EventCallback*>(data));
  callback->function(event, status, callback->user_data);
  release_event(event);
}

// A callback may ask for the type after the application has released the event, so it holds a reference.
cl_int CL_API_CALL set_event_callback(cl_event event, cl_int when, decltype(EventCallback::function) function,
                                      void* user_data) {
  if (function == nullptr || !retain_label(event)) return next.clSetEventCallback(event, when, function, user_data);
  next.clRetainEvent(event);
  auto* callback = new EventCallback{function, user_data};
  const cl_int status = next.clSetEventCallback(event, when, call_and_release, callback);
  if (status != CL_SUCCESS) {
    delete callback;
    release_event(event);
  }
  return status;
}

}  // namespace

void relabel(cl_event event, cl_command_type type) { labels.set(event, {type, 1}); }

void install_events(cl_icd_dispatch& table) {
  table.clRetainEvent = retain_event;
  table.clReleaseEvent = release_event;
  table.clGetEventInfo = get_event_info;
  table.clSetEventCallback = set_event_callback;
}

}  // namespace usvm::bridge
