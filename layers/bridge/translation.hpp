// An SVM command that reaches the driver as some other command.
#pragma once

#include "layers/bridge/driver.hpp"
#include "layers/extension/checks.hpp"

namespace usvm::bridge {

// Makes an event that the application is about to get report this command type.
void relabel(cl_event event, cl_command_type type);

class Translation {
 public:
  Translation(cl_command_queue queue, cl_command_type type, cl_bool blocking, WaitList wait_list, cl_event* event);

  // False for an invalid queue and for a device to which the bridge adds nothing: the call is the driver's to answer.
  bool applies() const { return device_ != nullptr && device_->has_extension; }
  const Context& context() const { return *context_; }
  const Device& device() const { return *device_; }
  const UsmFunctions& usm() const { return platform_of(*context_).usm; }
  bool is_usm(const void* pointer) const { return find_allocation(pointer).is_translated_in(*context_); }

  // Unless `verdict` or the wait list is an error, calls `enqueue(cl_event*)`, which must not block.
  template <class Enqueue>
  cl_int run(cl_int verdict, Enqueue enqueue) const {
    if (const cl_int status = prepare(verdict)) return answered_alone(status);
    cl_event event = nullptr;
    const cl_int status = enqueue(blocking_ || event_out_ != nullptr ? &event : nullptr);
    return status == CL_SUCCESS ? conclude(event) : status;
  }
  // The same for a command that has nothing to do but wait.
  cl_int run_as_marker(cl_int verdict) const;

 private:
  cl_int prepare(cl_int verdict) const;
  cl_int conclude(cl_event event) const;

  cl_command_queue queue_;
  cl_command_type type_;
  bool blocking_;
  WaitList wait_list_;
  cl_event* event_out_;
  std::shared_ptr<const Context> context_;
  const Device* device_ = nullptr;
};

}  // namespace usvm::bridge
