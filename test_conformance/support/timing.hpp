// Holding commands back, and seeing whether they ran. Time only decides how soon a fault shows, never a verdict.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "test_common/registry/test.hpp"

namespace usvm {

// Makes everything enqueued later on a queue wait for the user event.
void hold_queue(cl_command_queue held, const UserEvent& blocker);
// An event that completes when the wait list has, or else when all earlier commands of the queue have.
cl::Event marker_on(cl_command_queue where, std::span<const cl_event> wait_list = {});
// Submits the queue's commands and gives them the time they would need if nothing held them back.
void give_a_chance(cl_command_queue where);
Term has_completed(cl_event event);
// Should it never come true, the watchdog reports a hang.
void wait_until(const std::function<bool()>& condition);

// Completes a user event from another thread, while this one is inside a blocking call.
class DelayedCompletion {
 public:
  explicit DelayedCompletion(UserEvent& blocker, cl_int status = CL_COMPLETE,
                             std::chrono::microseconds delay = std::chrono::microseconds(200));
  ~DelayedCompletion();

  Term has_begun() const { return {has_begun_.load(), "status_was_set", Symptom::WrongOrder}; }

 private:
  std::atomic<bool> has_begun_ = false;
  std::atomic<bool> is_awaited_ = false;
  std::thread completer_;
};

}  // namespace usvm
