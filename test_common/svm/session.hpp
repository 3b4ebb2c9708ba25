// Contexts and queues. They are costly, so cases share them.
#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "test_common/svm/platform.hpp"
#include "test_common/svm/programs.hpp"

namespace usvm {

// A queue that no session waits for.
cl::CommandQueue make_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties);

// One device in one context, with its queues and programs.
class Session {
 public:
  // In a new context that holds only this device.
  explicit Session(const Device& device, Programs::Batching batching = Programs::Batching::EachFile);
  Session(Device device, cl::Context context, std::shared_ptr<Programs> programs);
  Session(const Session&) = delete;
  ~Session();

  const Device& device() const { return device_; }
  cl_context context() const { return context_(); }
  cl_program program(const KernelFile& file) { return programs_->containing(file, device_); }

  cl_command_queue queue() { return lazy_queue(0); }               // in order; set-up and reading back use it too
  cl_command_queue second_queue() { return lazy_queue(1); }        // in order, with profiling
  cl_command_queue out_of_order_queue() { return lazy_queue(2); }  // needs feature::out_of_order
  // A buffer of at least this size, through which kernels move data for set-up.
  cl_mem scratch_buffer(size_t size);

  // Whether an allocation must name its device: in a context of two, unless both can use one that names none.
  bool must_associate(const SvmType& type) const;
  void share_context_with(const Device& partner) { partner_table_ = partner.table; }

  // Waits for every queue, ignoring errors.
  void finish_queues() const;
  void note_queues() const;
  // Nothing waits for its queues any more. After a command was terminated, no such wait need return.
  void abandon() const;

 private:
  cl_command_queue lazy_queue(size_t index);

  Device device_;
  std::vector<Capabilities> partner_table_;
  cl::Context context_;
  std::shared_ptr<Programs> programs_;
  cl::CommandQueue queues_[3];
  cl::Buffer scratch_;
  size_t scratch_size_ = 0;
};

// The session that allocations, kernels and the shorthands below use. It is the device under test's, unless...
Session& session();

// ...one of these is alive.
class UseSession {
 public:
  explicit UseSession(Session& other);
  UseSession(const UseSession&) = delete;
  ~UseSession();

 private:
  Session* previous_;
};

const Device& device();
inline cl_context context() { return session().context(); }
inline cl_command_queue queue() { return session().queue(); }

// The device under test, in a second context.
Session& other_context();

// One context on two devices. Skips the case if the platform cannot put them together.
struct DevicePair {
  DevicePair(const Device& one, const Device& other);

  std::unique_ptr<Session> first;
  std::unique_ptr<Session> second;
};

// The device under test and its peer, or else two halves of it. Needs feature::two_devices.
DevicePair& two_devices();
// Needs feature::partitionable.
const std::vector<Device>& sub_devices();

// Holds commands back until it is completed, at the latest when it goes out of scope. Objects that are released
// meanwhile stay alive until then.
class UserEvent {
 public:
  UserEvent();
  UserEvent(const UserEvent&) = delete;
  ~UserEvent();

  cl_event event() const { return event_(); }
  const cl_event* list() const { return &event_(); }
  // Any thread may do this, once. A negative status terminates the commands that wait.
  cl_int complete(cl_int status = CL_COMPLETE);

 private:
  cl::Event event_;
  std::atomic<bool> is_set_ = false;
};

// Completes every user event and waits for every queue, after which any memory may be freed.
void settle();
// Tells the log what the queues of earlier cases are.
void note_earlier_queues();
void release_shared_sessions();

}  // namespace usvm
