#include "test_common/runner/worker.hpp"

#include "base/formats/records.hpp"
#include "base/layer_interface.hpp"
#include "base/text.hpp"
#include "test_common/calls/diagnosis.hpp"
#include "test_common/check/case_result.hpp"

namespace usvm {

Worker::Worker(const Options& options, RunHistory& history)
    : history_(history),
      process_(options.words, sizeof(Progress)),
      progress_(*static_cast<Progress*>(process_.shared_memory())) {
  progress_.patience = Patience::Starting;
  progress_.orders.seed = settings().seed;
  progress_.orders.few_cases = settings().few_cases;
  process_.send("\n");  // it waits for this before it reads its orders
}

void Worker::assign(const Case& planned, bool is_retry) {
  is_retry_ = is_retry;
  so_far_ = planned.blank_result();
  assigned_at_ = os::monotonic_seconds();
  progress_.last_requirement = progress_.blame = kSetUp;
  ++progress_.ticks;
  process_.send(planned.name + "\n");
}

// Of a flood, the start and the end are kept.
void Worker::take_output() {
  const size_t half = settings().trace ? 16 << 20 : 4 << 10;
  output_ += process_.output().take();
  if (output_.size() > 2 * half) {
    output_dropped_ += output_.size() - 2 * half;
    output_.erase(half, output_.size() - 2 * half);
  }
}

CaseResult Worker::with_output(CaseResult result) {
  take_output();
  if (output_dropped_ > 0) output_.insert(output_.size() / 2, formatted("\n[{} bytes left out]\n", output_dropped_));
  result.output = std::exchange(output_, {});
  output_dropped_ = 0;
  return result;
}

std::optional<CaseResult> Worker::take_messages() {
  unread_ += process_.messages().take();
  for (size_t end = unread_.find('\n'); end != std::string::npos; end = unread_.find('\n')) {
    const auto kind = static_cast<Message>(unread_[0]);
    const std::string body = unread_.substr(1, end - 1);
    unread_.erase(0, end + 1);
    if (kind == Message::Refusal) {
      refusal_ = body;
    } else if (kind == Message::Ready) {
      device_ = std::get<RunHeader>(decode_record(body)).device;
    } else {
      so_far_ = std::get<CaseResult>(decode_record(body));
      is_exiting_ = kind == Message::Exiting;
      if (kind == Message::Result) return with_output(std::move(so_far_));
    }
  }
  return std::nullopt;
}

std::optional<std::string> Worker::find_hang() {
  const double now = os::monotonic_seconds();
  if (!watchdog_.is_due(progress_.ticks, now)) return std::nullopt;
  const std::optional<LoggedCall> call = progress_.log.at(ended_by(Symptom::Hang, progress_).begin);
  const Function function = call ? call->function : Function::remark;
  const double share = device_ && !is_retry_ ? history_.share_for(progress_.blame, function) : 1;
  const Limits limits = limits_for(progress_.patience, progress_.largest_size, history_.pace, share);
  if (!watchdog_.charge(process_.activity(), limits, settings().timeout_scale, now)) return std::nullopt;
  history_.count_hang(progress_.blame, function);
  return formatted("hang: no progress for {:.1f} s", watchdog_.silent_seconds(now));
}

CaseResult Worker::end(Ending ending, const std::string& what) {
  has_ended_ = true;
  process_.kill();
  const Symptom symptom = ending == Ending::Hang    ? Symptom::Hang
                          : ending == Ending::Crash ? Symptom::Crash
                                                    : Symptom::IllegalAccess;
  cut_short(so_far_, ending, what, progress_,
            ending == Ending::SetupFailed ? FailedCheck{} : ended_by(symptom, progress_));
  so_far_.seconds = os::monotonic_seconds() - assigned_at_;
  return with_output(std::move(so_far_));
}

FailedCheck Worker::failed_check(const Diagnosis& diagnosis) const {
  for (Symptom symptom : {Symptom::Crash, Symptom::Hang, Symptom::IllegalAccess}) {
    if (diagnosis.symptom == name_of(symptom)) return ended_by(symptom, progress_);
  }
  return progress_.failed_check;
}

CaseResult Worker::run(const Case& planned) {
  assign(planned);
  os::Child* process = &process_;
  while (!os::interrupted()) {
    os::wait_for_any({&process, 1}, 0.05);
    if (std::optional<CaseResult> result = update()) return *result;
  }
  return planned.blank_result();
}

std::optional<CaseResult> Worker::update() {
  // Asked first, so that all it sent before its end is read below.
  const std::optional<os::ExitStatus> status = process_.exit_status();
  take_output();
  const Pace pace = progress_.pace;
  history_.pace.add(std::exchange(counted_pace_, pace), -1);
  history_.pace.add(pace);
  try {
    if (auto result = take_messages()) return result;
  } catch (const std::exception&) {
    return end(Ending::Crash, "crash: the worker's memory or files were corrupted");
  }
  if (!refusal_.empty()) return end(Ending::SetupFailed, refusal_);
  if (!status) {
    const std::optional<std::string> hang = find_hang();
    return hang ? std::optional(end(Ending::Hang, *hang)) : std::nullopt;
  }
  if (status->code == kIllegalAccessStatus && device_ && device_->provider == Provider::Model) {
    return end(Ending::IllegalAccess, "the model caught an illegal access");
  }
  if (progress_.was_system_exhausted ||
      status->is_for_lack_of_resources(os::out_of_memory_kills() > earlier_memory_kills_)) {
    has_ended_ = true;
    give_up(so_far_, formatted("lack of resources: the system reached a limit, and the worker {}", status->describe()));
    return with_output(std::move(so_far_));
  }
  if (!is_exiting_ || status->code != 0 || status->signal != 0)
    return end(Ending::Crash, "crash: the worker " + status->describe());
  has_ended_ = true;
  return with_output(std::move(so_far_));
}

}  // namespace usvm
