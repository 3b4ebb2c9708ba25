#include "layers/model/scheduler.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <set>
#include <thread>
#include <utility>

namespace usvm::model {

// The commands that a waiting thread needs and could run now, in the order they became so.
struct Waiter {
  std::vector<CommandPtr> ready;
};

namespace scheduler {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Lock = std::unique_lock<std::mutex>;

// Long enough that a program which forgot to wait reads stale data.
constexpr auto kDelay = 1ms;
// For a device that works while the host waits. A program that never waits must still get its results.
constexpr auto kLongDelay = 100ms;
// How long another thread has to flush a queue on which a waiting thread depends.
constexpr auto kFlushPatience = 3s;
constexpr unsigned kThreadLimit = 16;
// Any negative status may stand for a command that was terminated.
constexpr cl_int kUnnamedError = -9999;

struct DueFirstThenNewest {
  bool operator()(const CommandPtr& one, const CommandPtr& other) const {
    return std::tie(one->due, other->serial) < std::tie(other->due, one->serial);
  }
};

struct State {
  std::mutex mutex;
  std::condition_variable progress;
  std::condition_variable summons;
  std::set<CommandPtr, DueFirstThenNewest> ready;
  std::deque<CommandPtr> immediate;  // ready too, and left to the thread that made them so
  std::set<const Queue*> busy_queues;
  std::multiset<cl_context> held_contexts;  // once for each user event that is waited on and not set
  std::uint64_t last_serial = 0;
  unsigned threads = 0;
  unsigned idle_threads = 0;
  // At most one background thread watches the clock. It summons the next before it starts a command.
  enum class Watch { kNobody, kSummoned, kTaken } watch = Watch::kNobody;
};
State& state = *new State;

void serve_in_background();

void summon_watcher() {
  if (state.ready.empty() || state.watch != State::Watch::kNobody) return;
  state.watch = State::Watch::kSummoned;
  if (state.idle_threads != 0) {
    state.summons.notify_one();
  } else if (state.threads < kThreadLimit) {
    ++state.threads;
    std::thread(serve_in_background).detach();
  }
}

bool is_finished(const Command& command) { return command.status <= CL_COMPLETE; }
bool is_ready(const Command& command) {
  return command.status == CL_SUBMITTED && command.blocker_count == 0 && command.serial != 0;
}

// A user event follows the first device of its context.
const Awkward& ways_of(const Command& event) {
  return event.queue != nullptr ? event.queue->device->awkward : deciding_device(*event.context).awkward;
}

cl_int visible_status(const Command& event) {
  return event.status == CL_RUNNING && event.queue != nullptr && ways_of(event).never_running ? CL_SUBMITTED
                                                                                              : event.status;
}

void offer_if_ready(const CommandPtr& command) {
  if (!is_ready(*command)) return;
  if (command->runs_at_once) {
    state.immediate.push_back(command);
  } else {
    state.ready.insert(command);
    summon_watcher();
  }
  if (command->waiter != nullptr) command->waiter->ready.push_back(command);
}

// A callback is a command of no queue, so it too runs late.
void post(Command::Callback callback, const Command& event) {
  auto call = std::make_shared<Command>();
  call->work = [function = std::move(callback.function),
                status = event.status < 0 ? event.status : callback.status](bool) {
    function(status);
    return CL_SUCCESS;
  };
  call->serial = ++state.last_serial;
  call->due = Clock::now() + kDelay;
  call->runs_at_once = ways_of(event).callbacks_in_call;
  offer_if_ready(call);
}

void set_status(Command& command, cl_int status, Clock::time_point now) {
  command.status = status;
  command.reached[std::max(status, CL_COMPLETE)] = now;
  for (Command::Callback& callback : std::exchange(command.callbacks, {})) {
    if (visible_status(command) <= callback.status) {
      post(std::move(callback), command);
    } else {
      command.callbacks.push_back(std::move(callback));
    }
  }
}

void finish(const CommandPtr& command, cl_int status) {
  set_status(*command, status, Clock::now());
  if (Queue* queue = command->queue.get()) {
    queue->unfinished.erase(command->serial);
    if (queue->unfinished.empty()) state.busy_queues.erase(queue);
    if (status < 0) queue->has_failed_command = true;
    queue->unfinished_waiting_for_host -= command->may_wait_for_host ? 1 : 0;
  }
  if (command->is_waited_on) state.held_contexts.erase(state.held_contexts.find(command->held_context.get()));
  for (const auto& [dependent, shares_failure] : std::exchange(command->dependents, {})) {
    dependent->is_doomed |= shares_failure && status < 0;
    --dependent->blocker_count;
    offer_if_ready(dependent);
  }
  state.progress.notify_all();
}

// A command whose wait list failed never reaches the driver.
void run(CommandPtr command, Lock& lock, bool is_awaited) {
  state.ready.erase(command);
  summon_watcher();
  set_status(*command, CL_RUNNING, Clock::now());
  cl_int status = CL_SUCCESS;
  if (command->is_doomed) {
    status = ways_of(*command).other_errors ? kUnnamedError : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  }
  command->waiter = nullptr;
  {
    const std::vector<CommandPtr> blockers = std::move(command->blockers);
    const Work work = std::exchange(command->work, nullptr);
    lock.unlock();
    if (status == CL_SUCCESS && work) status = work(is_awaited);
  }
  lock.lock();
  finish(command, status);
}

void run_immediate(Lock& lock) {
  while (!state.immediate.empty()) {
    CommandPtr command = std::move(state.immediate.front());
    state.immediate.pop_front();
    if (is_ready(*command)) run(std::move(command), lock, false);
  }
}

bool is_one_due() { return !state.ready.empty() && (*state.ready.begin())->due <= Clock::now(); }

void serve_in_background() {
  Lock lock(state.mutex);
  for (;;) {
    ++state.idle_threads;
    state.summons.wait(lock, [] { return state.watch == State::Watch::kSummoned; });
    --state.idle_threads;
    state.watch = State::Watch::kTaken;
    do {
      lock.unlock();
      std::this_thread::sleep_for(kDelay);
      lock.lock();
    } while (!state.ready.empty() && !is_one_due());
    state.watch = State::Watch::kNobody;
    while (is_one_due()) {
      run(*state.ready.begin(), lock, false);
      run_immediate(lock);
    }
    if (!state.ready.empty() && state.watch == State::Watch::kNobody) state.watch = State::Watch::kSummoned;
  }
}

void depend(const CommandPtr& command, const CommandPtr& blocker, bool shares_failure) {
  if (is_finished(*blocker)) {
    command->is_doomed |= shares_failure && blocker->status < 0;
    return;
  }
  if (blocker->type == CL_COMMAND_USER && !std::exchange(blocker->is_waited_on, true)) {
    state.held_contexts.insert(blocker->held_context.get());
  }
  ++command->blocker_count;
  command->blockers.push_back(blocker);
  blocker->dependents.push_back({command, shares_failure});
}

bool follows_wait_for_host(const Queue& queue, std::span<const CommandPtr> wait_list) {
  return queue.unfinished_waiting_for_host != 0 ||
         std::any_of(wait_list.begin(), wait_list.end(), [](const CommandPtr& event) {
           return !is_finished(*event) && (event->type == CL_COMMAND_USER || event->may_wait_for_host);
         });
}

void flush_locked(Queue& queue) {
  if (queue.unflushed.empty()) return;
  const auto now = Clock::now();
  const Awkward::Runs runs = queue.device->awkward.runs;
  for (const CommandPtr& command : std::exchange(queue.unflushed, {})) {
    command->due = now + (runs == Awkward::Runs::kInWait ? kLongDelay : kDelay);
    command->runs_at_once = runs == Awkward::Runs::kInFlush || runs == Awkward::Runs::kInEnqueue;
    set_status(*command, CL_SUBMITTED, now);
    offer_if_ready(command);
  }
  state.progress.notify_all();
}

// Marks all that `commands` need as wanted by the waiter, and returns those of them that are not flushed.
std::vector<CommandPtr> claim(std::span<const CommandPtr> commands, const std::shared_ptr<Waiter>& waiter) {
  std::vector<CommandPtr> unflushed;
  std::vector<CommandPtr> unvisited(commands.begin(), commands.end());
  while (!unvisited.empty()) {
    const CommandPtr command = std::move(unvisited.back());
    unvisited.pop_back();
    if (command->status <= CL_RUNNING || command->waiter == waiter) continue;
    command->waiter = waiter;
    if (command->status == CL_QUEUED) unflushed.push_back(command);
    if (is_ready(*command)) waiter->ready.push_back(command);
    unvisited.insert(unvisited.end(), command->blockers.begin(), command->blockers.end());
  }
  std::sort(waiter->ready.begin(), waiter->ready.end(),
            [](const CommandPtr& one, const CommandPtr& other) { return one->serial < other->serial; });
  return unflushed;
}

}  // namespace

void enqueue(const CommandPtr& command, std::span<const CommandPtr> wait_list) {
  Lock lock(state.mutex);
  Queue& queue = *command->queue;
  const bool is_fence = command->type == CL_COMMAND_MARKER || command->type == CL_COMMAND_BARRIER;
  command->follows_all_earlier =
      !has_any(queue.properties, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) || (is_fence && wait_list.empty());
  // A kernel may watch an atomic flag, and a free may call the application.
  command->may_wait_for_host = command->type == CL_COMMAND_NDRANGE_KERNEL || command->type == CL_COMMAND_TASK ||
                               command->type == CL_COMMAND_SVM_FREE || follows_wait_for_host(queue, wait_list);
  queue.unfinished_waiting_for_host += command->may_wait_for_host ? 1 : 0;
  command->serial = ++state.last_serial;
  set_status(*command, CL_QUEUED, Clock::now());

  for (const CommandPtr& event : wait_list) depend(command, event, true);
  if (const CommandPtr barrier = queue.barrier.lock()) depend(command, barrier, false);
  for (auto earlier = queue.unfinished.rbegin(); command->follows_all_earlier && earlier != queue.unfinished.rend();
       ++earlier) {
    depend(command, earlier->second, false);
    if (earlier->second->follows_all_earlier) break;
  }
  if (command->type == CL_COMMAND_BARRIER) queue.barrier = command;
  queue.unfinished.emplace_hint(queue.unfinished.end(), command->serial, command);
  queue.unflushed.push_back(command);
  state.busy_queues.insert(&queue);
  if (queue.device->awkward.runs == Awkward::Runs::kInEnqueue) flush_locked(queue);
  run_immediate(lock);
}

void flush(Queue& queue) {
  Lock lock(state.mutex);
  flush_locked(queue);
  run_immediate(lock);
}

// A thread runs only what it needs itself: any other command might be waiting for what it will do next.
void wait_for(std::span<const CommandPtr> commands) {
  Lock lock(state.mutex);
  for (const CommandPtr& command : commands) {
    if (command->queue != nullptr) flush_locked(*command->queue);
  }
  const auto waiter = std::make_shared<Waiter>();
  std::vector<CommandPtr> unflushed = claim(commands, waiter);
  while (!commands.empty()) {
    run_immediate(lock);
    if (is_finished(*commands.front())) {
      commands = commands.subspan(1);
    } else if (!waiter->ready.empty()) {
      CommandPtr command = std::move(waiter->ready.back());
      waiter->ready.pop_back();
      if (is_ready(*command)) run(std::move(command), lock, true);
    } else if (state.progress.wait_for(lock, kFlushPatience) == std::cv_status::timeout) {
      std::erase_if(unflushed, [](const CommandPtr& command) { return command->status != CL_QUEUED; });
      if (unflushed.empty()) continue;
      report_illegal("a thread waits for a command that depends on an event of another queue, which was never flushed");
    }
  }
}

std::vector<CommandPtr> unfinished_in(const Context& context) {
  const Lock lock(state.mutex);
  std::vector<CommandPtr> commands;
  for (const Queue* queue : state.busy_queues) {
    if (queue->context.get() != &context) continue;
    for (const auto& [serial, command] : queue->unfinished) commands.push_back(command);
  }
  return commands;
}

bool may_wait_for_host(const Queue& queue, std::span<const CommandPtr> wait_list) {
  const Lock lock(state.mutex);
  return follows_wait_for_host(queue, wait_list);
}

std::vector<cl_context> contexts_held_by_user_events() {
  const Lock lock(state.mutex);
  return {state.held_contexts.begin(), state.held_contexts.end()};
}

cl_int status_of(const Command& command) {
  const Lock lock(state.mutex);
  return visible_status(command);
}

bool set_user_status(const CommandPtr& event, cl_int status) {
  Lock lock(state.mutex);
  if (is_finished(*event)) return false;
  finish(event, status);
  run_immediate(lock);
  return true;
}

void add_callback(Command& command, Command::Callback callback) {
  Lock lock(state.mutex);
  if (visible_status(command) > callback.status) return command.callbacks.push_back(std::move(callback));
  post(std::move(callback), command);
  run_immediate(lock);
}

}  // namespace scheduler
}  // namespace usvm::model
