#include "test_conformance/support/free_callback.hpp"

#include <mutex>

#include "test_conformance/support/timing.hpp"

namespace usvm {
namespace {

// Global, because the user data may be NULL.
std::mutex notes_mutex;
std::vector<FreeCall> notes;

bool callback_has_come() { return !free_calls().empty(); }

}  // namespace

void CL_CALLBACK note_free(cl_command_queue queue, cl_uint count, void* pointers[], void* user_data) {
  const std::lock_guard lock(notes_mutex);
  notes.push_back({queue, std::vector<void*>(pointers, pointers + (pointers == nullptr ? 0 : count)), user_data});
}

void forget_free_calls() {
  const std::lock_guard lock(notes_mutex);
  notes.clear();
}

std::vector<FreeCall> free_calls() {
  const std::lock_guard lock(notes_mutex);
  return notes;
}

FreeCall await_free_call(RequirementId id) {
  UNDER(id, wait_until(callback_has_come));
  return free_calls().front();
}

}  // namespace usvm
