#include "test_common/calls/door.hpp"

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <thread>

#include "base/os/process.hpp"
#include "test_common/calls/transcript.hpp"
#include "test_common/check/checks.hpp"
#include "test_common/check/settings.hpp"

namespace usvm {
namespace {

struct BlameScope {
  Blame blame;
  size_t start;
};

Progress own_progress;  // unless there is a supervisor
Progress* current_progress = &own_progress;
cl_icd_dispatch next_table;
void* extension_functions[UINT8_MAX];
const std::thread::id main_thread = std::this_thread::get_id();

BlameScope scopes[32];  // the first is never left
std::atomic<size_t> scope_depth = 0;
size_t checked_calls_start = 0;
bool was_answered_alone = false;
thread_local size_t latest_position = 0;
PaceMeter pace_meter;
std::atomic<int> release_holds = 0;
auto& held_releases = *new std::vector<std::function<void()>>;

bool is_main_thread() { return std::this_thread::get_id() == main_thread; }

const cl_icd_dispatch& table() { return next_table; }

template <class Type>
Type* extension(Function function) {
  return reinterpret_cast<Type*>(extension_functions[static_cast<size_t>(function)]);
}

template <class T>
std::uint64_t raw_value(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<std::uintptr_t>(value);
  } else {
    return static_cast<std::uint64_t>(value);
  }
}

struct Trace {
  std::mutex mutex;
  std::optional<Transcript> transcript;
};
Trace& trace = *new Trace;  // never destroyed, since calls are still made while the process exits

void print_call(size_t position) {
  const std::lock_guard lock(trace.mutex);
  if (!trace.transcript) trace.transcript.emplace(Style::Listing, progress().type_labels.get());
  const std::optional<LoggedCall> call = progress().log.at(position);
  if (call) std::fputs(trace.transcript->add(*call).listed().c_str(), stdout);
}

bool is_poll(Function function, std::span<const std::uint64_t> arguments, cl_int status) {
  return function == Function::clGetEventInfo && arguments[1] == CL_EVENT_COMMAND_EXECUTION_STATUS &&
         arguments[3] != 0 && status == CL_SUCCESS;
}

// A loop that polls one or two events would fill the log, so a poll stays only if it brings news.
bool is_repeated_poll(Function function, std::span<const std::uint64_t> arguments, cl_int status) {
  static std::pair<std::uint64_t, cl_int> recent[2];
  if (!is_poll(function, arguments, status)) {
    recent[0] = recent[1] = {};
    return false;
  }
  const std::pair poll(arguments[0], *reinterpret_cast<const cl_int*>(arguments[3]));
  if (poll == recent[0] || poll == recent[1]) return true;
  recent[1] = std::exchange(recent[0], poll);
  return false;
}

// Whether the call lacked resources, or shows that an earlier command did. A refused allocation leaves all as it was,
// so that is for the caller to judge.
bool shows_shortage(Function function, std::span<const std::uint64_t> arguments, cl_int status) {
  if (is_poll(function, arguments, status)) return is_shortage(*reinterpret_cast<const cl_int*>(arguments[3]));
  if (status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    return is_shortage(status) && function != Function::clSVMAllocWithPropertiesKHR;
  const std::vector<Parameter>& parameters = signature_of(function).parameters;
  const auto list = std::ranges::find(parameters, "const cl_event*", &Parameter::type);
  const auto* events =
      list == parameters.end() ? nullptr : reinterpret_cast<const cl_event*>(arguments[list - parameters.begin()]);
  return events != nullptr && std::any_of(events, events + list->count(arguments), [](cl_event event) {
           cl_int own = CL_SUCCESS;
           table().clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof own, &own, nullptr);
           return is_shortage(own);
         });
}

// Records a call before it is made, and its outcome afterwards.
class Passage {
 public:
  Passage(Function function, std::span<const std::uint64_t> arguments)
      : function_(function),
        signature_(signature_of(function)),
        arguments_(arguments),
        blame_(scopes[scope_depth].blame) {
    progress().blame.store(blame_, std::memory_order_relaxed);
    latest_position = position_ = progress().log.begin_call(function, blame_, !is_on_main_thread_, arguments);
    if (!blame_.is_set_up()) alone_before_ = calls_answered_alone();
    if (!is_on_main_thread_ || signature_.group == Group::Note) return;
    bytes_ = bytes_involved(signature_, arguments);
    if (bytes_ > progress().largest_size) progress().largest_size = bytes_;
    if (involves_device(signature_)) start_ = os::monotonic_seconds();
  }

  void end(std::uint64_t result) const {
    const cl_int status = progress().log.end_call(position_, result);
    if (start_ != 0 && status == CL_SUCCESS)
      pace_meter.count(function_, bytes_, os::monotonic_seconds() - start_, progress().pace);
    if (size_t none = 0; shows_shortage(function_, arguments_, status))
      progress().shortage_end.compare_exchange_strong(none, position_ + 1);
    if (is_on_main_thread_ && is_repeated_poll(function_, arguments_, status)) return progress().log.drop(position_);
    tick();
    if (settings().trace) print_call(position_);
    if (!is_on_main_thread_ || blame_.is_set_up()) return;
    if (signature_.group != Group::Note && !signature_.is_wait() && !signature_.counts_references())
      was_answered_alone = calls_answered_alone() != alone_before_;
  }

 private:
  Function function_;
  const Signature& signature_;
  std::span<const std::uint64_t> arguments_;
  Blame blame_;
  bool is_on_main_thread_ = is_main_thread();
  size_t position_;
  std::uint64_t alone_before_ = 0;
  size_t bytes_ = 0;
  double start_ = 0;
};

bool must_hold_back(Function function) {
  return release_holds > 0 && function != Function::clReleaseEvent && is_main_thread() &&
         signature_of(function).name.starts_with("clRelease");
}

template <class Result, class... Parameters>
Result pass(Function function, Result(CL_API_CALL* next)(Parameters...),
            std::type_identity_t<Parameters>... arguments) {
  if (next == nullptr) {
    const Signature& missing = signature_of(function);
    fail_setup(formatted("the {} has no {}", missing.group == Group::Ext ? "driver" : "OpenCL loader", missing.name));
  }
  if constexpr (sizeof...(Parameters) == 1 && std::is_same_v<Result, cl_int>) {
    if (must_hold_back(function)) {
      held_releases.emplace_back([=] { pass(function, next, arguments...); });
      return CL_SUCCESS;
    }
  }
  const std::uint64_t values[] = {raw_value(arguments)...};
  const Passage passage(function, values);
  if constexpr (std::is_void_v<Result>) {
    next(arguments...);
    passage.end(0);
  } else {
    const Result result = next(arguments...);
    passage.end(raw_value(result));
    return result;
  }
}

void record_note(Function function, auto result, auto... arguments) {
  const std::uint64_t values[] = {raw_value(arguments)..., 0};
  Passage(function, {values, sizeof...(arguments)}).end(raw_value(result));
}

}  // namespace

Progress& progress() { return *current_progress; }
void share_progress(Progress& shared) { current_progress = &shared; }
void open_door(const cl_icd_dispatch& table) { next_table = table; }

void find_extension_functions(cl_platform_id platform) {
  for (const Signature& each : all_signatures()) {
    if (each.group != Group::Ext) continue;
    extension_functions[&each - all_signatures().data()] =
        clGetExtensionFunctionAddressForPlatform(platform, each.name.data());
  }
}

void restart_log() {
  progress().log.clear();
  progress().subcase_begin = checked_calls_start = 0;
  was_answered_alone = false;
  {
    const std::lock_guard lock(trace.mutex);
    trace.transcript.reset();
  }
  note_lasting_objects();
}

void hold_releases() { ++release_holds; }

void allow_releases() { --release_holds; }

void make_held_releases() {
  if (release_holds > 0) return;
  for (const auto& release : std::exchange(held_releases, {})) UNDER(kSetUp, release());
}

void begin_blame(Blame blame) {
  scopes[scope_depth + 1] = {blame, progress().log.end()};
  ++scope_depth;
  progress().blame = blame;
  if (!blame.is_set_up()) progress().last_requirement = blame;
  tick();
}

void end_blame() { checked_calls_start = scopes[scope_depth--].start; }
void end_all_blame() { scope_depth = 0; }
size_t start_of_checked_calls() { return checked_calls_start; }
size_t latest_call() { return latest_position; }
bool bridge_answered_alone() { return was_answered_alone; }

}  // namespace usvm

using usvm::BuildCallback, usvm::ContextCallback, usvm::EventCallback, usvm::FreeCallback;
#include "generated/door.inc"
