#include "test_conformance/support/free_callback.hpp"

#include <mutex>

#include "test_conformance/support/timing.hpp"

namespace usvm {
namespace {

// Global, because the user data may be NULL.
std::mutex free_calls_mutex;
std::vector<FreeCall> free_calls;

}  // namespace

void CL_CALLBACK note_free(cl_command_queue queue, cl_uint count, void* pointers[], void* user_data) {
  const std::lock_guard lock(free_calls_mutex);
  free_calls.push_back({queue, std::vector<void*>(pointers, pointers + (pointers == nullptr ? 0 : count)), user_data});
}

void forget_free_calls() {
  const std::lock_guard lock(free_calls_mutex);
  free_calls.clear();
  note::forget_callbacks();
}

Term count_of_free_calls() {
  const std::lock_guard lock(free_calls_mutex);
  return {free_calls.size(), "callback_calls", Symptom::WrongOrder};
}

FreeCall await_free_call(Blame blame) {
  UNDER(blame, note::wait_for_callback(), wait_until([] { return count_of_free_calls().value != 0; }));
  const std::lock_guard lock(free_calls_mutex);
  return free_calls.front();
}

}  // namespace usvm
