// The SVM commands, for code that enqueues them in many ways. A test of one command writes the plain call.
#pragma once

#include <span>

#include "test_common/check/data.hpp"
#include "test_common/svm/session.hpp"

namespace usvm {

// The parameters that every command takes.
struct Enqueue {
  cl_command_queue queue = usvm::queue();
  cl_uint wait_count = 0;
  const cl_event* wait_list = nullptr;
  cl_event* event = nullptr;
  bool blocking = false;  // if the command can

  // The same, waiting for one event unless that is null. The handle must stay where it is until the call.
  Enqueue after(const cl_event* one) const {
    return one == nullptr || *one == nullptr ? *this : Enqueue{queue, 1, one, event, blocking};
  }
};

// Calls a function that takes a queue first, and a wait list and an event last.
cl_int enqueue(const Enqueue& how, auto function, auto... own) {
  return function(how.queue, own..., how.wait_count, how.wait_list, how.event);
}

inline cl_int svm_copy(const Enqueue& how, void* destination, const void* source, size_t size) {
  return enqueue(how, clEnqueueSVMMemcpy, how.blocking, destination, source, size);
}

inline cl_int svm_fill(const Enqueue& how, void* pointer, ByteView pattern, size_t size) {
  return enqueue(how, clEnqueueSVMMemFill, pointer, pattern.data(), pattern.size(), size);
}

inline cl_int svm_map(const Enqueue& how, cl_map_flags flags, void* pointer, size_t size) {
  return enqueue(how, clEnqueueSVMMap, how.blocking, flags, pointer, size);
}

inline cl_int svm_unmap(const Enqueue& how, void* pointer) { return enqueue(how, clEnqueueSVMUnmap, pointer); }

}  // namespace usvm
