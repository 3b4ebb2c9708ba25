// Holding commands back, and seeing whether they ran. Time only decides whether a fault shows, never a violation.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <thread>

#include "test_common/registry/test.hpp"

namespace usvm {

using Clock = std::chrono::steady_clock;
using Duration = Clock::duration;

// Makes everything enqueued later on a queue wait for the user event.
void hold_queue(cl_command_queue held, const UserEvent& blocker);
// An event that completes when the wait list has, or else when all earlier commands of the queue have.
cl::Event marker_on(cl_command_queue where, std::span<const cl_event> wait_list = {});
// Submits the queue's commands, and gives them this much time in which to run.
void give_a_chance(cl_command_queue where, Duration time = {});
cl_int status_of(cl_event event);
Term has_completed(cl_event event);
// Should it never come true, the watchdog reports a hang.
void wait_until(const std::function<bool()>& condition);
// The case cannot run if the system refuses the thread.
std::thread start_thread(std::function<void()> work);

// Completes a user event from another thread, while this one is inside a blocking call.
class DelayedCompletion {
 public:
  // It waits this much longer than `delay`, so that this thread can get into the call.
  static constexpr Duration kHeadStart = std::chrono::microseconds(150);

  explicit DelayedCompletion(UserEvent& blocker, cl_int status = CL_COMPLETE, Duration delay = {});
  ~DelayedCompletion();

  Term has_begun() const { return {has_begun_.load(), "status_was_set", Symptom::WrongOrder}; }
  // Only once it has begun.
  Clock::time_point moment() const { return moment_; }

 private:
  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_awaited_ = false;
  Clock::time_point moment_;
  std::atomic<bool> has_begun_ = false;
  std::thread completer_;
};

// When a command was enqueued, let go, and seen to be done.
struct HoldTimes {
  Clock::time_point enqueued;
  Clock::time_point released;
  Clock::time_point done = Clock::now();
};

// A command that ignores what holds it back would pass by being slow. So the wait follows the time that the command
// takes once it is let go. Keep one for each kind of command.
class HoldTimer {
 public:
  // Repeats a check until it has held its command for longer than that. It gets the time to wait, and yields nothing
  // if it failed.
  void repeat(const std::function<std::optional<HoldTimes>(Duration wait)>& check);

 private:
  Duration wait_{};
};

}  // namespace usvm
