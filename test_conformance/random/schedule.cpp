#include "test_conformance/random/schedule.hpp"

#include <utility>

namespace usvm::programs {

std::optional<size_t> Schedule::pending_on(size_t memory) const {
  const auto found = last_commands_.find(memory);
  if (found == last_commands_.end()) return std::nullopt;
  const size_t position = found->second;
  if (position < queues_[calls_[position].queue].finished || complete_.contains(position)) return std::nullopt;
  return position;
}

void Schedule::note_complete(size_t position) {
  const std::uint32_t queue = calls_[position].queue;
  if (queue == kOutOfOrderQueue) {
    complete_.insert(position);
  } else {
    queues_[queue].finished = position + 1;
  }
}

void Schedule::complete_user_event() {
  if (pending_user_event_)
    add({.function = Function::clSetUserEventStatus, .events = {*std::exchange(pending_user_event_, std::nullopt)}});
}

void Schedule::add_blocking(Call call) {
  complete_user_event();
  add(std::move(call));
}

void Schedule::wait_by_event(Call& call, size_t earlier) {
  if (std::ranges::count(call.events, earlier) != 0) return;
  calls_[earlier].gives_event = true;
  call.events.push_back(earlier);
  call.cites |= set_of(req::sync_command_to_command);
  const std::uint32_t queue = calls_[earlier].queue;
  if (queue == call.queue || earlier < queues_[queue].flushed) return;
  add({.function = Function::clFlush, .queue = queue});
  queues_[queue].flushed = calls_.size();
}

RequirementSet Schedule::enqueue(Call call, const std::vector<size_t>& memories, std::uint32_t options,
                                 RequirementSet allowed) {
  const bool by_event = has_any(options, option::kByEvent) && has_any(allowed, set_of(req::sync_command_to_command));
  for (size_t memory : memories) {
    const std::optional<size_t> earlier = pending_on(memory);
    if (!earlier || (calls_[*earlier].queue == call.queue && call.queue != kOutOfOrderQueue)) continue;
    by_event ? wait_by_event(call, *earlier) : finish(calls_[*earlier].queue);
  }
  if (call.is_blocking) {
    complete_user_event();
  } else if (has_any(options, option::kHeldBack) && has_any(allowed, set_of(req::enqueue_waits))) {
    if (!pending_user_event_) {
      pending_user_event_ = calls_.size();
      add({.function = Function::clCreateUserEvent, .gives_event = true});
    }
    call.events.push_back(*pending_user_event_);
    call.cites |= set_of(req::enqueue_waits);
  }
  call.gives_event = has_any(options, option::kWithEvent);

  const size_t position = calls_.size();
  for (size_t memory : memories) last_commands_[memory] = position;
  queues_[call.queue].end = position + 1;
  add(std::move(call));
  // Older texts let a blocking write to a buffer return as soon as the driver has taken the data, and drivers do.
  if (calls_.back().is_blocking && calls_.back().function != Function::clEnqueueWriteBuffer) note_complete(position);
  return calls_.back().cites;
}

void Schedule::await(size_t memory, std::uint32_t options) {
  const std::optional<size_t> last = pending_on(memory);
  if (!last) return;
  if (!has_any(options, option::kByEvent)) return finish(calls_[*last].queue);
  calls_[*last].gives_event = true;
  add_blocking({.function = Function::clWaitForEvents, .events = {*last}});
  note_complete(*last);
}

void Schedule::finish(std::uint32_t queue, bool even_if_idle) {
  if (queues_[queue].end <= queues_[queue].finished && !even_if_idle) return;
  add_blocking({.function = Function::clFinish, .queue = queue});
  queues_[queue].finished = calls_.size();
}

void Schedule::finish_all() {
  for (std::uint32_t queue = 0; queue < std::size(queues_); ++queue) finish(queue);
}

}  // namespace usvm::programs
