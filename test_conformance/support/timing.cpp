#include "test_conformance/support/timing.hpp"

namespace usvm {

using std::chrono::microseconds;

void hold_queue(cl_command_queue held, const Gate& gate) {
  SETUP(clEnqueueBarrierWithWaitList(held, 1, gate.list(), nullptr));
}

cl::Event marker_on(cl_command_queue where, std::span<const cl_event> wait_list) {
  cl::Event marker;
  SETUP(clEnqueueMarkerWithWaitList(where, static_cast<cl_uint>(wait_list.size()),
                                    wait_list.empty() ? nullptr : wait_list.data(), &marker()));
  return marker;
}

void give_a_chance(cl_command_queue where) {
  SETUP(clFlush(where));
  std::this_thread::sleep_for(microseconds(settings().thorough ? 2000 : 30));
}

bool has_completed(cl_event event) {
  cl_int status = CL_QUEUED;
  return clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr) == CL_SUCCESS &&
         status <= CL_COMPLETE;
}

void wait_until(const std::function<bool()>& condition) {
  for (microseconds pause(10); !condition(); pause = std::min(2 * pause, microseconds(20000)))
    std::this_thread::sleep_for(pause);
}

DelayedOpening::DelayedOpening(Gate& gate, cl_int status, microseconds delay)
    : opener_([this, &gate, status, deadline = std::chrono::steady_clock::now() + delay] {
        do {
          std::this_thread::sleep_for(microseconds(100));
        } while (!is_awaited_ && std::chrono::steady_clock::now() < deadline);
        has_begun_ = true;
        gate.open(status);
      }) {}

DelayedOpening::~DelayedOpening() {
  is_awaited_ = true;
  opener_.join();
}

}  // namespace usvm
