#include "test_common/runner/supervisor.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "test_common/check/case_result.hpp"

namespace usvm {
namespace {

constexpr double kLongestWait = 0.05;
constexpr int kMostFailedStarts = 3;
constexpr int kMostSetupHangs = 16;

bool hung_in_setup(const CaseResult& result) {
  return result.ending == Ending::Hang && result.outcome == Outcome::Fail &&
         std::ranges::count(result.findings, Verdict::Violated, &Finding::verdict) == 0;
}

}  // namespace

Supervisor::~Supervisor() {
  for (Slot& slot : slots_) retire(slot);  // all at once, since a GPU process is slow to die
}

void Supervisor::retire(Slot& slot) {
  std::erase_if(retired_, [](const auto& worker) { return worker->process().exit_status().has_value(); });
  if (slot.worker) {
    slot.worker->process().kill();
    retired_.push_back(std::move(slot.worker));
  }
  slot.last_failure.clear();
  slot.is_used = false;
}

Worker& Supervisor::live_worker(Slot& slot, bool fresh) {
  if (slot.worker && (fresh || slot.worker->has_ended())) retire(slot);
  if (!slot.worker) slot.worker = std::make_unique<Worker>(options_, history_);
  slot.is_used = true;
  return *slot.worker;
}

DeviceDescription Supervisor::start() {
  // The others start now too if they are sure to have work.
  const size_t count = options_.selection.names.empty() && !options_.list_cases ? slots_.size() : 1;
  for (size_t index = 0; index < count; ++index) slots_[index].worker = std::make_unique<Worker>(options_, history_);
  Slot& first = slots_.front();
  while (!first.worker->device()) {
    if (os::interrupted()) refuse("interrupted");
    os::Child* process = &first.worker->process();
    os::wait_for_any({&process, 1}, kLongestWait);
    std::optional<CaseResult> death = first.worker->update();
    if (!death) continue;
    const std::string printed = indented(death->output, "  ");
    if (!first.worker->refusal().empty()) throw std::runtime_error(first.worker->refusal() + "\n" + printed);
    if (failed_start_) {
      refuse("the driver does not start; try clinfo, or --timeout-scale if it is only slow\n{}{}",
             indented(death->reason + "\n" + death->diagnosis.calls + death->diagnosis.backtrace, "  "), printed);
    }
    failed_start_ = std::move(death);
    retire(first);
    first.worker = std::make_unique<Worker>(options_, history_);
  }
  return *first.worker->device();
}

// Neighbouring cases use the same kernels, so each worker gets one stretch of the plan.
void Supervisor::deal(std::span<const Case> cases, Stage stage, size_t slot_count) {
  std::vector<Job> jobs;
  for (const Case& each : cases) {
    if (each.test->scope.stage == stage) jobs.push_back({&each});
  }
  for (size_t index = 0; index < jobs.size(); ++index)
    slots_[index * slot_count / jobs.size()].waiting.push_back(jobs[index]);
}

// In reverse, so that no case runs again after one that it followed the first time.
void Supervisor::deal_retries(Slot& slot) {
  // Each death gives the next case a clean worker, so a test that died twice has already shown that it repeats.
  std::erase_if(retries_, [&](const Job& job) { return job.killed_worker && deaths_[job.planned->test] > 1; });
  if (retries_.empty()) return;
  if (slot.is_used) retire(slot);
  if (!slot.worker) slot.worker = std::move(spare_);
  slot.waiting.insert(slot.waiting.end(), retries_.rbegin(), retries_.rend());
  retries_.clear();
}

void Supervisor::run(std::span<const Case> cases, Listener listener) {
  listener_ = std::move(listener);
  may_steal_ = !settings().few_cases && settings().soak_seconds == 0;
  deal(cases, Stage::Shared, may_steal_ ? slots_.size() : 1);
  work_until_done();

  may_steal_ = false;
  for (Stage stage : {Stage::Alone, Stage::Huge}) deal(cases, stage, 1);
  work_until_done();

  settings().few_cases = true;  // for the workers that start from here on
  for (Stage stage : {Stage::Hazardous, Stage::Undefined, Stage::Exit}) deal(cases, stage, 1);
  if (slots_.size() > 1) deal_retries(slots_.back());
  work_until_done();

  deal_retries(slots_.front());
  work_until_done();
}

std::optional<Supervisor::Job> Supervisor::next_job(Slot& slot) {
  std::optional<Job> job;
  Slot& busiest = *std::ranges::max_element(slots_, {}, [](const Slot& each) { return each.waiting.size(); });
  if (!slot.waiting.empty()) {
    job = slot.waiting.front();
    slot.waiting.pop_front();
  } else if (may_steal_ && !busiest.waiting.empty()) {
    job = busiest.waiting.back();
    busiest.waiting.pop_back();
  }
  return job;
}

const char* Supervisor::reason_not_to_try(const Slot& slot) const {
  if (!slot.worker && failed_starts_in_a_row_ >= kMostFailedStarts) return "the driver no longer starts";
  return setup_hangs_in_a_row_ >= kMostSetupHangs ? "not tried: the driver keeps hanging in set-up" : nullptr;
}

// After such a hang the work goes on far away in the plan, so a long row of them shows that little else is left.
void Supervisor::count_setup_hangs(Slot& slot, const CaseResult& result) {
  if (result.ending == Ending::Completed && result.outcome != Outcome::Skip) setup_hangs_in_a_row_ = 0;
  if (!hung_in_setup(result)) return;
  ++setup_hangs_in_a_row_;
  std::rotate(slot.waiting.begin(), slot.waiting.begin() + std::ssize(slot.waiting) * 8 / 21, slot.waiting.end());
}

void Supervisor::begin_job(Slot& slot) {
  while (!slot.running && (slot.running = next_job(slot))) {
    const Case& planned = *slot.running->planned;
    if (planned.test->scope.stage == Stage::Undefined && slot.is_used) retire(slot);
    CaseResult unstarted = planned.blank_result();
    unstarted.outcome = Outcome::Fail;
    if (failed_start_) {
      unstarted.outcome = failed_start_->outcome;
      unstarted.obstacle = failed_start_->obstacle;
      unstarted.ending = failed_start_->ending;
      unstarted.reason = failed_start_->reason;
      unstarted.output = failed_start_->output;
      unstarted.diagnosis = failed_start_->diagnosis;
      failed_start_.reset();
      finish_job(slot, unstarted);
    } else if (const char* why = reason_not_to_try(slot)) {
      if (!slot.worker && !start_obstacle_.empty()) {
        give_up(unstarted, start_obstacle_);
      } else {
        unstarted.ending = Ending::SetupFailed;
        unstarted.reason = why;
      }
      if (!slot.running->is_retry) listener_.on_result(unstarted);
      slot.running.reset();
    } else {
      Worker& worker = live_worker(slot, false);
      if (Supervision* own = planned.test->scope.supervision) own->prepare(worker, slot.waiting.size() + 1);
      worker.assign(planned, slot.running->is_retry);
    }
  }
}

void Supervisor::finish_job(Slot& slot, CaseResult result) {
  const Job job = *std::exchange(slot.running, std::nullopt);
  Supervision* own = job.planned->test->scope.supervision;
  if (slot.worker && !job.is_retry && own != nullptr) {
    result = own->follow_up(options_, *job.planned, std::move(result), *slot.worker,
                            [&](bool fresh) -> Worker& { return live_worker(slot, fresh); });
  } else if (!job.is_retry && !settings().repro_dir.empty()) {
    reproducers_.add(*job.planned, result);
  }
  const bool failed = result.outcome == Outcome::Fail;
  if (job.is_retry) {
    const Retry passed_now = job.follows.empty() ? Retry::Intermittent : Retry::FollowsCase;
    if (failed || result.obstacle.empty())
      listener_.on_retry({result.name, failed ? Retry::Repeats : passed_now, failed ? "" : job.follows});
  } else {
    listener_.on_result(result);
    const bool died = result.ending == Ending::Crash || result.ending == Ending::Hang;
    if (died) ++deaths_[job.planned->test];
    const bool hung_again = hung_in_setup(result) && setup_hangs_in_a_row_ > 0;
    if (failed && !hung_again && settings().soak_seconds == 0)
      retries_.push_back({job.planned, true, slot.last_failure, died});
  }
  if (failed) slot.last_failure = result.name;
  // On a GPU, a new process takes half a second to get going. With a CPU to spare, that can pass unnoticed.
  if (may_steal_ && !retries_.empty() && !spare_ && slots_.size() > 1 && os::usable_cpu_count() > slots_.size()) {
    spare_ = std::make_unique<Worker>(options_, history_);
    spare_->warm_up();
  }
  count_setup_hangs(slot, result);
  if (!slot.worker) return;

  if (slot.worker->device()) failed_starts_in_a_row_ = 0;
  if (!slot.worker->device()) ++failed_starts_in_a_row_;
  start_obstacle_ = slot.worker->device() ? "" : result.obstacle;
  const Stage stage = job.planned->test->scope.stage;
  // A command that lacked resources may leave its context unfit for more.
  const bool is_spent =
      (stage == Stage::Hazardous && failed) || (result.ending == Ending::Completed && !result.diagnosis.empty());
  if (slot.worker->has_ended() || stage == Stage::Undefined || is_spent) retire(slot);
}

void Supervisor::work_until_done() {
  setup_hangs_in_a_row_ = 0;
  while (!os::interrupted()) {
    std::vector<os::Child*> busy;
    for (Slot& slot : slots_) {
      begin_job(slot);
      if (slot.running) busy.push_back(&slot.worker->process());
    }
    if (busy.empty()) return;
    os::wait_for_any(busy, kLongestWait);
    for (Slot& slot : slots_) {
      if (!slot.running) continue;
      if (auto result = slot.worker->update()) finish_job(slot, std::move(*result));
    }
  }
}

}  // namespace usvm
