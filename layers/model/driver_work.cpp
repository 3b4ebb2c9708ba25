#include "layers/model/driver_work.hpp"

#include <cstdio>

namespace usvm::model {

cl_int rehearse(Queue& queue, const Issue& issue) {
  const cl_int status = queue.on_driver([&](cl_command_queue real) { return issue(real, {1, nullptr}); });
  return status == CL_INVALID_EVENT_WAIT_LIST ? CL_SUCCESS : status;
}

cl_int perform(Queue& queue, const Issue& issue) {
  const cl_int status = queue.on_driver([&](cl_command_queue real) { return issue(real, {}); });
  if (status != CL_SUCCESS) std::fprintf(stderr, "usvm model: the driver refused a command with error %d\n", status);
  return status;
}

}  // namespace usvm::model
