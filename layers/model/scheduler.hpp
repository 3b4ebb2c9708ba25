// Runs commands as late as is legal. One that is not flushed never runs. One that is flushed runs when a thread waits
// for it, on that thread, or else after a delay. Where there is a choice, the newest goes first.
// An awkward device may wait longer, or run a command at once on the thread that makes it ready.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <map>

#include "layers/model/handles.hpp"

namespace usvm::model {

struct Command;
struct Waiter;
using CommandPtr = std::shared_ptr<Command>;

// What a command does; it yields CL_SUCCESS or an error. `is_awaited`: it runs on a thread that is waiting for it.
using Work = std::function<cl_int(bool is_awaited)>;

struct Queue final : Counted<Queue, cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
  // Calls `issue` with a queue of the driver that nothing else is using, and waits until that is empty.
  cl_int on_driver(const std::function<cl_int(cl_command_queue)>& issue);

  std::shared_ptr<_cl_context> held_context;
  std::shared_ptr<const Context> context;
  const ModelDevice* device = nullptr;
  cl_command_queue_properties properties = 0;
  std::vector<cl_queue_properties> property_list;

  std::mutex driver_queues_mutex;
  std::vector<std::shared_ptr<_cl_command_queue>> idle_driver_queues;

  // The rest belongs to the scheduler.
  std::atomic<bool> has_failed_command = false;
  std::map<std::uint64_t, CommandPtr> unfinished;
  std::vector<CommandPtr> unflushed;
  std::weak_ptr<Command> barrier;
  size_t unfinished_waiting_for_host = 0;
};

// Also its own event.
struct Command final : Counted<Command, cl_event, CL_INVALID_EVENT> {
  std::shared_ptr<_cl_context> held_context;
  std::shared_ptr<Queue> queue;            // null for a user event
  std::shared_ptr<const Context> context;  // only for a user event
  cl_command_type type = CL_COMMAND_USER;
  Work work;  // may be empty

  // The rest belongs to the scheduler.
  struct Dependent {
    CommandPtr command;
    bool shares_failure;
  };
  struct Callback {
    cl_int status;
    std::function<void(cl_int)> function;
  };
  std::uint64_t serial = 0;  // stays 0 for a user event, which is never run
  cl_int status = CL_SUBMITTED;
  bool follows_all_earlier = false;
  bool is_doomed = false;
  bool runs_at_once = false;
  bool may_wait_for_host = false;             // it may not end before the host has done something
  bool is_waited_on = false;                  // a user event that is in a wait list
  std::chrono::steady_clock::time_point due;  // when it runs although no thread waits for it
  size_t blocker_count = 0;
  std::vector<CommandPtr> blockers;
  std::vector<Dependent> dependents;
  std::vector<Callback> callbacks;
  std::shared_ptr<Waiter> waiter;
  std::array<std::chrono::steady_clock::time_point, 4> reached;  // when it got each status, indexed by the status
};

// What every clEnqueue function takes.
class Submission {
 public:
  Submission(cl_command_queue queue, cl_command_type type, cl_bool blocking, WaitList wait_list, cl_event* event);

  // The error, if the queue or the wait list is invalid. Nothing else may be used then.
  cl_int check() const;
  const std::shared_ptr<Queue>& queue() const { return queue_; }
  const ModelDevice& device() const { return *queue_->device; }
  const Context& context() const { return *queue_->context; }
  bool is_blocking() const { return blocking_; }
  // Whether the host may have a way to keep the command from starting.
  bool may_wait_for_host() const;

  // `moved_bytes` sets how long a slow device takes.
  cl_int submit(Work work, std::uint64_t moved_bytes = 0) const;

 private:
  std::vector<CommandPtr> events_waited_for() const;

  std::shared_ptr<Queue> queue_;
  cl_command_type type_;
  bool blocking_;
  WaitList wait_list_;
  cl_event* event_out_;
};

namespace scheduler {

void enqueue(const CommandPtr& command, std::span<const CommandPtr> wait_list);
void flush(Queue& queue);
// Flushes their queues too.
void wait_for(std::span<const CommandPtr> commands);
std::vector<CommandPtr> unfinished_in(const Context& context);

// For a command that is about to be enqueued.
bool may_wait_for_host(const Queue& queue, std::span<const CommandPtr> wait_list);
// The contexts in which a command waits on a user event whose status is not set.
std::vector<cl_context> contexts_held_by_user_events();

cl_int status_of(const Command& command);
// False if its status was set before.
bool set_user_status(const CommandPtr& event, cl_int status);
void add_callback(Command& command, Command::Callback callback);

}  // namespace scheduler
}  // namespace usvm::model
