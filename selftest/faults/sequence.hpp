// Several commands that stand in for one: they keep its wait list, its event and its blocking.
#pragma once

#include <functional>

#include "selftest/faults/call.hpp"

namespace usvm::faults {

// Each step waits for the one before. The destructor gives the call its outcome.
class Sequence {
 public:
  explicit Sequence(Call& call) : call_(call) {}
  Sequence(const Sequence&) = delete;
  ~Sequence();

  // The call itself, or a changed copy of it.
  void run() { run(call_); }
  void run(Call part);
  void copy(void* destination, const void* source, size_t size);
  void zero(void* destination, size_t size);
  void marker();
  void on_host(std::function<void()> task);

 private:
  void step(const std::function<cl_int(cl_uint, const cl_event*, cl_event*)>& enqueue);

  Call& call_;
  cl_event last_ = nullptr;
  cl_int status_ = CL_SUCCESS;
};

// From now on the event reports this command type.
void label_event(cl_event event, cl_command_type type);
// 0 if it has none.
cl_command_type label_of(cl_event event);
// A driver may free memory inside a callback, but the model forbids that to a program.
void free_as_driver(cl_context context, void* pointer);

}  // namespace usvm::faults
