#include "test_common/svm/session.hpp"

#include <algorithm>
#include <utility>

#include "base/os/backtrace.hpp"
#include "test_common/check/settings.hpp"

namespace usvm {
namespace {

constexpr cl_command_queue_properties kQueueProperties[] = {0, CL_QUEUE_PROFILING_ENABLE,
                                                            CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};

struct SharedSessions {
  std::vector<Device> sub_devices;
  std::unique_ptr<Session> main;
  std::unique_ptr<Session> other;
  std::unique_ptr<DevicePair> pair;
};

// Never destroyed: by the time static destructors run, the driver may be gone.
SharedSessions& shared = *new SharedSessions;
std::vector<const Session*> live_sessions;
std::vector<UserEvent*> live_user_events;
Session* chosen_session = nullptr;

cl_context create_context(std::span<const cl_device_id> devices, cl_int& error) {
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              reinterpret_cast<cl_context_properties>(platform().device.platform), 0};
  const MorePatience patience(Patience::Starting);
  return UNDER(kSetUp, clCreateContext(properties, static_cast<cl_uint>(devices.size()), devices.data(), nullptr,
                                       nullptr, &error));
}

// For calls without which nothing could be cleaned up. A lack of resources may pass, though it still ends the case.
cl_int insist(auto call) {
  cl_int error = call();
  for (int tries = 1; tries < 4 && is_shortage(error); ++tries) error = call();
  return error;
}

cl::Context context_on(cl_device_id device) {
  cl_int error = kUnwrittenError;
  cl::Context context(create_context({&device, 1}, error));
  if (error == CL_DEVICE_NOT_AVAILABLE) cannot_run("a device that it needs is not available");
  expect_success(kSetUp, error);
  return context;
}

}  // namespace

Session::Session(const Device& device, Programs::Batching batching) : Session(device, context_on(device.id), nullptr) {
  programs_ = std::make_shared<Programs>(context(), std::vector{device.id}, batching);
}

Session::Session(Device device, cl::Context context, std::shared_ptr<Programs> programs)
    : device_(std::move(device)), context_(std::move(context)), programs_(std::move(programs)) {
  live_sessions.push_back(this);
  os::keep_backtrace_on_abort();
}

Session::~Session() { abandon(); }

void Session::abandon() const { std::erase(live_sessions, this); }

cl::CommandQueue make_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties) {
  return cl::CommandQueue(create(kSetUp, clCreateCommandQueue, context, device, properties));
}

cl_command_queue Session::lazy_queue(size_t index) {
  if (queues_[index]() == nullptr) queues_[index] = make_queue(context(), device_.id, kQueueProperties[index]);
  return queues_[index]();
}

void Session::note_queues() const {
  for (size_t index = 0; index < std::size(queues_); ++index) {
    if (queues_[index]() != nullptr)
      note::earlier_queue(queues_[index](), context(), device_.id, kQueueProperties[index]);
  }
}

cl_mem Session::scratch_buffer(size_t size) {
  if (size > scratch_size_) {
    const size_t roomy = std::max<size_t>(size, 1 << 17);
    scratch_ = cl::Buffer(create(kSetUp, clCreateBuffer, context(), CL_MEM_READ_WRITE, roomy, nullptr));
    scratch_size_ = roomy;
  }
  return scratch_();
}

bool Session::must_associate(const SvmType& type) const {
  const Capabilities partners = type.type_index() < partner_table_.size() ? partner_table_[type.type_index()] : 0;
  if (partners == 0) return !type.has(can::DeviceUnassociated);
  return !has_all(type.capabilities & partners, common_type::kAnyDevice);
}

void Session::finish_queues() const {
  // One queue may wait for another, so all are flushed first.
  for (auto* call : {clFlush, clFinish}) {
    for (const cl::CommandQueue& queue : queues_) {
      if (queue() != nullptr) UNDER(kSetUp, insist([&] { return call(queue()); }));
    }
  }
}

Session& session() {
  if (chosen_session != nullptr) return *chosen_session;
  if (!shared.main) {
    using Batching = Programs::Batching;
    shared.main = std::make_unique<Session>(platform().device,
                                            settings().few_cases ? Batching::EachFile : Batching::WholeDialect);
  }
  return *shared.main;
}

const Device& device() { return chosen_session != nullptr ? chosen_session->device() : platform().device; }

UseSession::UseSession(Session& other) : previous_(std::exchange(chosen_session, &other)) {}
UseSession::~UseSession() { chosen_session = previous_; }

Session& other_context() {
  if (!shared.other) shared.other = std::make_unique<Session>(platform().device);
  return *shared.other;
}

DevicePair::DevicePair(const Device& one, const Device& other) {
  const std::vector both{one.id, other.id};
  cl_int error = kUnwrittenError;
  const cl::Context context(create_context(both, error));
  if (error == CL_INVALID_DEVICE || error == CL_DEVICE_NOT_AVAILABLE) {
    skip_case("the two devices cannot share a context: " + error_name(error));
  }
  expect_success(kSetUp, error);
  auto programs_for = [&](std::vector<cl_device_id> devices) {
    return std::make_shared<Programs>(context(), std::move(devices), Programs::Batching::EachFile);
  };
  auto is_part = [](const Device& each) {
    return query_value<cl_device_id>(clGetDeviceInfo, each.id, CL_DEVICE_PARENT_DEVICE) != nullptr;
  };
  const bool are_twins = is_part(one) && is_part(other);
  const auto programs = programs_for(are_twins ? both : std::vector{one.id});
  first = std::make_unique<Session>(one, context, programs);
  second = std::make_unique<Session>(other, context, are_twins ? programs : programs_for({other.id}));
  first->share_context_with(other);
  second->share_context_with(one);
}

const std::vector<Device>& sub_devices() {
  if (shared.sub_devices.empty()) {
    const Device& whole = platform().device;
    const auto units = query_value<cl_uint>(clGetDeviceInfo, whole.id, CL_DEVICE_MAX_COMPUTE_UNITS);
    const cl_device_partition_property halves[] = {CL_DEVICE_PARTITION_EQUALLY, units / 2, 0};
    cl_device_id ids[3] = {};  // three units give three "halves"

    const cl_int error = UNDER(kSetUp, clCreateSubDevices(whole.id, halves, std::size(ids), ids, nullptr));
    if (error != CL_SUCCESS) skip_case("the device cannot be split in two: " + error_name(error));
    for (cl_device_id id : {ids[0], ids[1]})
      shared.sub_devices.push_back(describe_device(whole.platform, id, whole.extension_use));
  }
  return shared.sub_devices;
}

DevicePair& two_devices() {
  if (!shared.pair) {
    const Device* peer = platform().peer();
    shared.pair = peer != nullptr ? std::make_unique<DevicePair>(platform().device, *peer)
                                  : std::make_unique<DevicePair>(sub_devices()[0], sub_devices()[1]);
  }
  return *shared.pair;
}

UserEvent::UserEvent() : event_(create(kSetUp, clCreateUserEvent, context())) {
  live_user_events.push_back(this);
  hold_releases();
}

UserEvent::~UserEvent() {
  complete();
  std::erase(live_user_events, this);
  make_held_releases();
}

cl_int UserEvent::complete(cl_int status) {
  if (is_set_.exchange(true)) return CL_SUCCESS;
  const cl_int error = insist([&] { return clSetUserEventStatus(event(), status); });
  allow_releases();
  return error;
}

void settle() {
  for (UserEvent* each : live_user_events) each->complete();
  for (const Session* each : live_sessions) each->finish_queues();
  make_held_releases();
}

void note_earlier_queues() {
  for (const Session* each : live_sessions) each->note_queues();
}

void release_shared_sessions() {
  shared.pair.reset();
  shared.other.reset();
  shared.main.reset();
}

}  // namespace usvm
