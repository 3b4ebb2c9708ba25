#include "test_conformance/support/timing.hpp"

namespace usvm {

using std::chrono::microseconds;

void hold_queue(cl_command_queue held, const UserEvent& blocker) {
  SETUP(clEnqueueBarrierWithWaitList(held, 1, blocker.list(), nullptr));
}

cl::Event marker_on(cl_command_queue where, std::span<const cl_event> wait_list) {
  cl::Event marker;
  SETUP(clEnqueueMarkerWithWaitList(where, static_cast<cl_uint>(wait_list.size()),
                                    wait_list.empty() ? nullptr : wait_list.data(), &marker()));
  return marker;
}

void give_a_chance(cl_command_queue where) {
  SETUP(clFlush(where));
  note::sleep_briefly();
  std::this_thread::sleep_for(microseconds(settings().thorough ? 2000 : 30));
}

Term has_completed(cl_event event) {
  const cl_int status = query_value<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
  return {status <= CL_COMPLETE, formatted("is_complete({})", shown(event)), Symptom::WrongOrder};
}

void wait_until(const std::function<bool()>& condition) {
  for (microseconds pause(10); !condition(); pause = std::min(2 * pause, microseconds(20000)))
    std::this_thread::sleep_for(pause);
}

DelayedCompletion::DelayedCompletion(UserEvent& blocker, cl_int status, microseconds delay)
    : completer_([this, &blocker, status, deadline = std::chrono::steady_clock::now() + delay] {
        do {
          std::this_thread::sleep_for(microseconds(100));
        } while (!is_awaited_ && std::chrono::steady_clock::now() < deadline);
        has_begun_ = true;
        blocker.complete(status);
      }) {
  note::set_status_from_thread(blocker.event(), status);
}

DelayedCompletion::~DelayedCompletion() {
  is_awaited_ = true;
  completer_.join();
  note::join_thread();
}

}  // namespace usvm
