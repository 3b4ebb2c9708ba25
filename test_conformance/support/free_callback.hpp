// A callback for clEnqueueSVMFree that only records its arguments.
#pragma once

#include "test_common/registry/test.hpp"

namespace usvm {

struct FreeCall {
  cl_command_queue queue;
  std::vector<void*> pointers;
  void* user_data;
};

void CL_CALLBACK note_free(cl_command_queue queue, cl_uint count, void* pointers[], void* user_data);

void forget_free_calls();
Term count_of_free_calls();
// The callback may come after its command has completed.
FreeCall await_free_call(Blame blame);

}  // namespace usvm
