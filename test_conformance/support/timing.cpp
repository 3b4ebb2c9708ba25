#include "test_conformance/support/timing.hpp"

#include <system_error>

namespace usvm {
namespace {

using std::chrono::microseconds;

// A reproducer runs once, so it can afford to wait longer.
size_t milliseconds_in_c(Duration time, size_t least) {
  return std::max<size_t>(least, std::chrono::ceil<std::chrono::milliseconds>(time).count());
}

}  // namespace

void hold_queue(cl_command_queue held, const UserEvent& blocker) {
  SETUP(clEnqueueBarrierWithWaitList(held, 1, blocker.list(), nullptr));
}

cl::Event marker_on(cl_command_queue where, std::span<const cl_event> wait_list) {
  cl::Event marker;
  SETUP(clEnqueueMarkerWithWaitList(where, static_cast<cl_uint>(wait_list.size()),
                                    wait_list.empty() ? nullptr : wait_list.data(), &marker()));
  return marker;
}

void give_a_chance(cl_command_queue where, Duration time) {
  SETUP(clFlush(where));
  note::sleep_milliseconds(milliseconds_in_c(time, 5));
  std::this_thread::sleep_for(std::max<Duration>(time, microseconds(settings().thorough ? 2000 : 30)));
}

cl_int status_of(cl_event event) {
  return query_value<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

Term has_completed(cl_event event) {
  return {status_of(event) <= CL_COMPLETE, formatted("is_complete({})", shown(event)), Symptom::WrongOrder};
}

void wait_until(const std::function<bool()>& condition) {
  for (microseconds pause(10); !condition(); pause = std::min(2 * pause, microseconds(20000)))
    std::this_thread::sleep_for(pause);
}

std::thread start_thread(std::function<void()> work) {
  try {
    return std::thread(std::move(work));
  } catch (const std::system_error& error) {
    cannot_run(formatted("lack of resources: the suite cannot start a thread: {}", error.what()));
  }
}

DelayedCompletion::DelayedCompletion(UserEvent& blocker, cl_int status, Duration delay)
    : completer_(start_thread([this, &blocker, status, deadline = Clock::now() + delay + kHeadStart] {
        std::unique_lock lock(mutex_);
        wake_.wait_until(lock, deadline, [&] { return is_awaited_; });
        lock.unlock();
        moment_ = Clock::now();
        has_begun_ = true;
        blocker.complete(status);
      })) {
  note::set_status_from_thread(blocker.event(), status, milliseconds_in_c(delay, 20));
}

DelayedCompletion::~DelayedCompletion() {
  {
    const std::lock_guard lock(mutex_);
    is_awaited_ = true;
  }
  wake_.notify_one();
  completer_.join();
  note::join_thread();
}

void HoldTimer::repeat(const std::function<std::optional<HoldTimes>(Duration wait)>& check) {
  constexpr int kMostRounds = 5;
  Duration needed = Duration::max();
  for (int round = 0; round < kMostRounds; ++round) {
    const std::optional<HoldTimes> times = check(wait_);
    if (!times) return;
    needed = std::min(needed, times->done - times->released);
    const bool was_enough = needed <= times->released - times->enqueued;
    // One slow round may only mean a busy machine, or a kernel's first launch.
    if (was_enough || round > 0) wait_ = needed * 3 / 2;
    if (was_enough) return;
  }
}

}  // namespace usvm
