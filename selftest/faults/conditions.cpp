#include "selftest/faults/conditions.hpp"

#include <algorithm>
#include <chrono>

namespace usvm::faults {

Condition operator&&(Condition first, Condition second) { return LOCAL_IF(first(c) && second(c)); }
Condition operator||(Condition first, Condition second) { return LOCAL_IF(first(c) || second(c)); }
Condition operator!(Condition condition) { return LOCAL_IF(!condition(c)); }

Condition on(std::uint64_t apis) { return LOCAL_IF(c.is(apis)); }
Condition on(std::uint64_t apis, cl_uint name) { return LOCAL_IF(c.is(apis) && c.name == name); }
Condition of(unsigned kinds) {
  return LOCAL_IF(has_any(kinds, c.is(Alloc | CoreAlloc) ? requested_kind(c) : c.target->kind));
}
Condition from(unsigned kinds) { return LOCAL_IF(has_any(kinds, c.origin->kind)); }
Condition size_above(size_t bytes) { return LOCAL_IF(c.size > bytes); }
Condition flagged(cl_bitfield all) { return LOCAL_IF(has_all(c.flags, all)); }
Condition has_property(cl_properties name) { return LOCAL_IF(c.property(name) != nullptr); }
Condition via(unsigned routes) { return LOCAL_IF(has_any(routes, c.use->route)); }

Condition every(unsigned period) {
  auto* calls = new std::atomic<unsigned>(0);
  return LOCAL_IF(++*calls % period == 0);
}

Condition after(unsigned calls) {
  auto* seen = new std::atomic<unsigned>(0);
  return LOCAL_IF(++*seen > calls);
}

Condition using_memory(Condition pick) {
  return Condition([=](Call& call) {
    Allocation* const target = call.target;
    Byte* const pointer = call.pointer;
    call.picked.clear();
    for (const Use& use : call.uses) {
      call.use = &use;
      call.target = use.allocation;
      call.pointer = const_cast<Byte*>(use.pointer);
      if (pick(call)) call.picked.push_back(use);
    }
    call.target = target;
    call.pointer = pointer;
    return !call.picked.empty();
  });
}

std::vector<Capabilities> types_of(cl_device_id device) {
  return true_list<Capabilities>(next.clGetDeviceInfo, device, CL_DEVICE_SVM_TYPE_CAPABILITIES_KHR);
}

std::vector<cl_device_id> devices_of(cl_context context) {
  return true_list<cl_device_id>(next.clGetContextInfo, context, CL_CONTEXT_DEVICES);
}

Capabilities requested_capabilities(const Call& call) {
  if (call.is(CoreAlloc))
    return has_any(call.flags, CL_MEM_SVM_FINE_GRAIN_BUFFER) ? common_type::Fine : common_type::Coarse;
  for (cl_device_id device : devices_of(call.context)) {
    const std::vector<Capabilities> types = types_of(device);
    if (call.index < types.size() && types[call.index] != 0) return types[call.index];
  }
  return 0;
}

Kind requested_kind(const Call& call) {
  if (call.is(CoreAlloc)) return has_any(call.flags, CL_MEM_SVM_FINE_GRAIN_BUFFER) ? CoreFine : CoreCoarse;
  constexpr std::pair<std::string_view, Kind> kKinds[] = {{"coarse", Coarse}, {"fine", Fine},     {"device", Device},
                                                          {"host", Host},     {"shared", Shared}, {"system", System}};
  const Capabilities type = requested_capabilities(call);
  const std::string label = type_labels({&type, 1}).front();
  for (const auto& [name, kind] : kKinds) {
    if (name == label) return kind;
  }
  return Other;
}

bool is_turned_on(const Call& call) {
  return call.source != nullptr && call.size == sizeof(cl_bool) && *reinterpret_cast<const cl_bool*>(call.source);
}

bool is_out_of_order(const Call& call) {
  return has_any(true_info<cl_bitfield>(next.clGetCommandQueueInfo, call.queue, CL_QUEUE_PROPERTIES),
                 CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

// Any but the first device of the context.
bool is_on_later_device(const Call& call) {
  const cl_properties* named = call.property(CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR);
  cl_device_id device = named != nullptr ? reinterpret_cast<cl_device_id>(*named) : call.device;
  const std::vector<cl_device_id> devices = devices_of(call.context);
  return !devices.empty() && std::find(devices.begin() + 1, devices.end(), device) != devices.end();
}

// The queue's device, or else every device of the context.
bool lacks_svm(const Call& call) {
  const std::vector<cl_device_id> devices =
      call.device != nullptr ? std::vector{call.device} : devices_of(call.context);
  return !devices.empty() && std::ranges::all_of(devices, [](cl_device_id device) {
    return true_info<cl_bitfield>(next.clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES) == 0 &&
           std::ranges::all_of(types_of(device), [](Capabilities type) { return type == 0; });
  });
}

bool waits_for(const Call& call, bool (*is_meant)(const Call&, cl_event)) {
  return call.wait_list != nullptr &&
         std::any_of(call.wait_list, call.wait_list + call.wait_count,
                     [&](cl_event event) { return event != nullptr && is_meant(call, event); });
}

bool is_contended() {
  static const std::thread::id first_thread = std::this_thread::get_id();
  static std::atomic<int> inside = 0;
  ++inside;
  if (std::this_thread::get_id() != first_thread) std::this_thread::sleep_for(std::chrono::microseconds(200));
  return --inside > 0;
}

cl_command_type type_of(cl_event event) {
  return true_info<cl_command_type>(next.clGetEventInfo, event, CL_EVENT_COMMAND_TYPE);
}

cl_int status_of(cl_event event) {
  return true_info<cl_int>(next.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

}  // namespace usvm::faults
