#include "test_conformance/random/soak.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "test_common/calls/diagnosis.hpp"
#include "test_common/runner/reproducers.hpp"
#include "test_conformance/random/generator.hpp"
#include "test_conformance/random/search_state.hpp"
#include "test_conformance/random/shrinker.hpp"

namespace usvm {
namespace {

using programs::Action;
using programs::Failure;
using programs::Program;
using programs::Reproducer;
using programs::search_state;

// The limits are counts and not times, so that a loaded machine reaches the same verdicts.
constexpr int kProcessesInBatch = 16;
constexpr int kProcessesWithTime = 400;
constexpr int kProcessesPerHang = 4;
constexpr int kMostTrials = 3000;
constexpr int kRounds = 20;  // for a fault that does not show the first time
constexpr int kMostFaultsInBatch = 4;
constexpr size_t kLongestListing = 40;

Ending ending_of(Symptom symptom) {
  if (symptom == Symptom::IllegalAccess) return Ending::IllegalAccess;
  return symptom == Symptom::Crash ? Ending::Crash : symptom == Symptom::Hang ? Ending::Hang : Ending::Completed;
}

// The worker's own words, under the requirement that it suspected, with all of the program's calls.
Finding finding_in(const CaseResult& result, Worker& worker) {
  const std::vector<Finding> failures = failures_in(result);
  Finding finding = failures.empty() ? Finding{.detail = result.reason} : failures.front();
  finding.diagnosis.calls =
      diagnose(worker.progress(), worker.failed_check(finding.diagnosis), finding.detail, true).calls;
  return finding;
}

Failure failure_in(const CaseResult& result, const programs::SearchProgress& notes) {
  if (!notes.is_running || !result.obstacle.empty()) return {};
  Failure failure = notes.failure;
  if (failure) return failure;
  if (result.ending == Ending::IllegalAccess) failure.symptom = Symptom::IllegalAccess;
  // A death during set-up, such as in the compiler, is not the program's doing.
  if (std::ranges::count(result.findings, Verdict::Violated, &Finding::verdict) == 0) return failure;
  if (result.ending == Ending::Crash) failure.symptom = Symptom::Crash;
  if (result.ending == Ending::Hang) failure.symptom = Symptom::Hang;
  return failure;
}

Program followed_by(Program first, const Program& second) {
  first.push_back({.action = Action::Reset});
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

struct Fault {
  Reproducer reproducer;
  std::optional<RequirementId> requirement;
  std::string case_name;
  std::string file;  // or why there is none
  bool has_core_file = false;
};

// Of the whole run.
struct Tally {
  std::vector<Fault> faults;  // one for each requirement and symptom
  std::uint64_t programs = 0;
  std::uint64_t calls = 0;

  void count(const programs::SearchProgress& notes) {
    programs += notes.programs_passed;
    calls += notes.calls_passed;
  }
};

// All that follows from one case's failure.
class FailureAnalysis {
 public:
  FailureAnalysis(Tally& tally, const Options& options, const Case& planned, Worker& worker,
                  const Supervision::WorkerSource& source)
      : tally_(tally),
        options_(options),
        planned_(planned),
        source_(source),
        worker_(&worker),
        target_(search_state(worker.progress()).target),
        search_(search_state(worker.progress()).order.search) {}

  CaseResult conclude(CaseResult result, programs::SearchProgress notes) {
    CaseResult found = planned_.blank_result();
    found.output = result.output;
    double seconds = result.seconds;
    for (int round = 1; const Failure failure = failure_in(result, notes); ++round) {
      const programs::RequirementSet avoided_before = search_.avoided;
      look_into(failure, finding_in(result, *worker_), notes, found);
      // The program runs again without the fault, as does the whole of a batch, whose verdicts a crash loses.
      if (is_soak()) search_.first = notes.number;
      if (search_.avoided == avoided_before) search_.first = notes.number + 1;
      const bool is_over = is_soak() ? os::monotonic_seconds() > search_.deadline && search_.avoided == avoided_before
                                     : round == kMostFaultsInBatch;
      if (is_over || os::interrupted()) return with_faults(planned_.blank_result(), found, seconds);
      result = run({}, has_time_to_shrink(), notes);  // given time, what the fault did to the worker is left behind
      tally_.count(notes);
      seconds += result.seconds;
    }
    return with_faults(std::move(result), found, seconds);
  }

 private:
  static bool is_soak() { return settings().soak_seconds > 0; }
  static bool has_time_to_shrink() { return is_soak() || settings().thorough || !settings().repro_dir.empty(); }

  static CaseResult with_faults(CaseResult result, const CaseResult& found, double seconds) {
    for (const Finding& violation : found.findings) {
      std::erase_if(result.findings, [&](const Finding& each) { return each.requirement == violation.requirement; });
      result.findings.push_back(violation);
    }
    if (result.ending == Ending::Completed) {
      result.ending = found.ending;
      result.reason = found.reason;
      result.diagnosis = found.diagnosis;
    }
    result.outcome = Outcome::Fail;
    result.output = found.output;
    result.seconds = seconds;
    return result;
  }

  // With no steps, the search goes on.
  CaseResult run(const Program& steps, bool fresh, programs::SearchProgress& notes) {
    worker_ = &source_(fresh);
    programs::SearchState& state = search_state(worker_->progress());
    state.notes = {};
    state.order.search = search_;
    state.order.step_count = steps.size();
    state.order.rounds = rounds_;
    std::ranges::copy(steps, state.order.steps.begin());
    CaseResult result = worker_->run(planned_);
    notes = state.notes;
    return result;
  }

  std::optional<Failure> try_out(const Program& program, bool fresh) {
    if (processes_left_ <= 0 || --trials_left_ < 0 || os::interrupted()) return std::nullopt;
    if (program.size() > programs::Order::kMostSteps) return Failure();
    programs::SearchProgress notes;
    const CaseResult result = run(program, fresh, notes);
    const Failure failure = failure_in(result, notes);
    if (fresh || failure.symptom >= Symptom::Crash)
      processes_left_ -= failure.symptom == Symptom::Hang ? kProcessesPerHang : 1;
    if (failure.resembles(sought_)) finding_ = finding_in(result, *worker_);
    return failure;
  }

  void renew_limits() {
    processes_left_ = has_time_to_shrink() ? kProcessesWithTime : kProcessesInBatch;
    trials_left_ = kMostTrials;
  }

  std::optional<Reproducer> reproduced_by(const Program& program, bool fresh) {
    programs::Compiled compiled = programs::compile(program, target_, search_.avoided);
    const std::optional<Failure> failure = compiled.program.empty() ? std::nullopt : try_out(compiled.program, fresh);
    if (!failure || !failure->resembles(sought_)) return std::nullopt;
    return Reproducer{std::move(compiled), *failure};
  }

  // Of a fault that comes and goes, a trial that passes proves nothing, and so nothing is minimal.
  Reproducer shrunk(Reproducer failing, bool fresh) {
    Reproducer small = programs::shrink(std::move(failing), target_, search_.avoided,
                                        [&](const Program& program) { return try_out(program, fresh); });
    if (!small.is_minimal) return small;
    renew_limits();
    const int repeats = fresh || sought_.symptom >= Symptom::Crash ? 1 : 4;
    for (int count = 0; count < repeats && small.is_minimal; ++count)
      small.is_minimal = reproduced_by(small.program, fresh).has_value();
    if (small.is_minimal || rounds_ > 1 || !has_time_to_shrink()) return small;
    rounds_ = kRounds;
    return reproduced_by(small.program, fresh) ? shrunk(std::move(small), fresh) : small;
  }

  // One fault tends to strike several types, and then its first reproducer spares the others the shrinking.
  std::optional<Reproducer> known_reproducer() {
    for (const Fault& fault : tally_.faults) {
      if (!fault.reproducer.failure.resembles(sought_) || !fault.reproducer.is_minimal) continue;
      for (std::uint32_t type = 0; type < target_.type_count; ++type) {
        Program program = fault.reproducer.program;
        for (programs::Step& step : program) {
          if (step.action == Action::Allocate && step.kind != programs::kBufferType) step.kind = type;
        }
        std::optional<Reproducer> again = reproduced_by(program, false);
        if (!again || programs::blame(again->script, again->failure, true) != fault.requirement) continue;
        again->is_minimal = true;
        return again;
      }
    }
    return std::nullopt;
  }

  // A used worker may have lent the reproducer some of its history: an address to reuse, or something that an earlier
  // program left behind. Then that has to be found and shrunk as well.
  std::optional<Reproducer> standing_alone(const Reproducer& small, const programs::SearchProgress& notes) {
    renew_limits();
    if (small.is_minimal && reproduced_by(small.program, true)) return small;
    const Program original = programs::generate(target_, notes.seed, notes.number);
    Program history = followed_by(original, small.program);
    for (std::uint64_t number = notes.number; number-- > 0;) {
      Program longer = followed_by(programs::generate(target_, notes.seed, number), history);
      if (longer.size() > programs::Order::kMostSteps) break;
      history = std::move(longer);
    }
    const std::pair<const Program&, int> attempts[] = {{small.program, kRounds}, {original, kRounds}, {history, 1}};
    for (const auto& [program, rounds] : attempts) {
      rounds_ = rounds;
      if (std::optional<Reproducer> alone = reproduced_by(program, true)) return shrunk(std::move(*alone), true);
    }
    return std::nullopt;
  }

  Fault* known_fault(const Reproducer& reproducer) const {
    const auto requirement = programs::blame(reproducer.script, reproducer.failure, reproducer.is_minimal);
    const auto found = std::ranges::find_if(tally_.faults, [&](const Fault& fault) {
      return fault.requirement == requirement && fault.reproducer.failure.symptom == reproducer.failure.symptom;
    });
    return found == tally_.faults.end() ? nullptr : &*found;
  }

  void look_into(const Failure& failure, const Finding& first, const programs::SearchProgress& notes,
                 CaseResult& found) {
    sought_ = failure;
    rounds_ = 1;
    renew_limits();
    std::optional<Reproducer> reproducer = known_reproducer();
    if (!reproducer) {
      finding_ = first;
      const Program program = programs::generate(target_, notes.seed, notes.number);
      reproducer = shrunk({programs::compile(program, target_, search_.avoided), failure}, false);
    }

    // A file that runs without the extension, and so without any layer, replaces one that does not.
    const Fault* earlier = known_fault(*reproducer);
    const bool is_core = finding_.diagnosis.calls.find("KHR") == std::string::npos;
    const bool needs_file =
        !settings().repro_dir.empty() && (earlier == nullptr || (is_core && !earlier->has_core_file));
    const std::optional<Reproducer> alone = needs_file ? standing_alone(*reproducer, notes) : std::nullopt;
    if (alone) reproducer = alone;
    const auto requirement = programs::blame(reproducer->script, reproducer->failure, reproducer->is_minimal);
    const std::string file = alone ? write_file(*alone, requirement) : needs_file ? kNotReproduced : "";

    Finding finding = finding_;
    finding.subcase = formatted("program={}", notes.number);
    Fault* fault = known_fault(*reproducer);
    const size_t count = reproducer->script.opencl_calls(reproducer->failure.position + 1);
    if (fault != nullptr || count > kLongestListing) finding.diagnosis.calls.clear();
    finding.detail += "\n" + (fault != nullptr ? "the same fault as in " + fault->case_name
                                               : length_in_words(count, reproducer->is_minimal));
    if (fault == nullptr) fault = &tally_.faults.emplace_back(Fault{*reproducer, requirement, planned_.name});
    if (needs_file && (alone || fault->file.empty())) fault->file = file;
    fault->has_core_file |= is_core;
    finding.diagnosis.reproducer = fault->file;
    add_finding(requirement, std::move(finding), found);
  }

  void add_finding(std::optional<RequirementId> id, Finding finding, CaseResult& found) {
    const Ending ending = ending_of(sought_.symptom);
    if (found.ending == Ending::Completed && (!id || ending != Ending::Completed)) {
      found.ending = ending == Ending::Completed ? Ending::SetupFailed : ending;
      found.reason = finding.subcase + ": " + finding.detail;
      if (!id) found.diagnosis = finding.diagnosis;
    }
    if (!id || has_any(search_.avoided, programs::set_of(*id))) return;
    search_.avoided |= programs::set_of(*id);
    finding.requirement = requirement(*id).id;
    finding.verdict = Verdict::Violated;
    finding.checks = 1;
    found.findings.push_back(std::move(finding));
  }

  std::string length_in_words(size_t count, bool is_minimal) const {
    if (count > kLongestListing) return formatted("after {} calls, which --trace shows", count);
    return formatted("{} {} calls{}", is_minimal ? "shrunk to" : "partly shrunk, to", count,
                     rounds_ > 1 ? ", to be repeated until they fail" : "");
  }

  // The file is the log of a new process, which builds only the kernels that it uses.
  std::string write_file(const Reproducer& reproducer, std::optional<RequirementId> id) {
    const bool had_few_cases = std::exchange(settings().few_cases, true);
    renew_limits();
    int passes = 0;
    while (passes < kRounds && !reproduced_by(reproducer.program, true)) ++passes;
    settings().few_cases = had_few_cases;
    if (passes == kRounds) return kNotReproduced;
    Finding finding = finding_;
    finding.requirement = id ? requirement(*id).id : "";
    const std::string_view symptom = sought_.symptom == Symptom::WrongData   ? "wrong-bytes"
                                     : sought_.symptom == Symptom::WrongCode ? "error"
                                                                             : name_of(sought_.symptom);
    const bool comes_and_goes = passes > 0 || rounds_ > 1 || !reproducer.is_minimal;
    save_reproducer(options_, *worker_, planned_.name, finding,
                    formatted("{}-{}", id ? finding.requirement : "set-up", symptom), comes_and_goes ? kRounds : 1);
    return finding.diagnosis.reproducer;
  }

  Tally& tally_;
  const Options& options_;
  const Case& planned_;
  const Supervision::WorkerSource& source_;
  Worker* worker_;  // of the latest run
  const programs::Target target_;
  programs::Search search_;
  Failure sought_;
  Finding finding_;  // from the latest run that failed in that way
  int rounds_ = 1;   // of each trial
  int processes_left_ = 0;
  int trials_left_ = 0;
};

class Soak : public Supervision {
 public:
  // Under --soak each case gets an equal share of the time that is left.
  void prepare(Worker& worker, size_t cases_left) override {
    const double now = os::monotonic_seconds();
    if (start_ == 0) start_ = now;
    const double share = (start_ + settings().soak_seconds - now) / static_cast<double>(cases_left);
    programs::SearchState& state = search_state(worker.progress());
    state.order.search = {.deadline = settings().soak_seconds > 0 ? now + share : 0};
    state.order.step_count = 0;
    state.notes = {};
  }

  CaseResult follow_up(const Options& options, const Case& planned, CaseResult result, Worker& worker,
                       const WorkerSource& source) override {
    const programs::SearchProgress notes = search_state(worker.progress()).notes;
    tally_.count(notes);
    if (!failure_in(result, notes) || !worker.device()) return result;
    return FailureAnalysis(tally_, options, planned, worker, source).conclude(std::move(result), notes);
  }

  std::string summary() const override {
    if (settings().soak_seconds == 0) return "";
    return formatted("Soak: {} programs passed, with {} checked calls, in {:.1f} s; distinct faults: {}\n",
                     tally_.programs, tally_.calls, os::monotonic_seconds() - start_, tally_.faults.size());
  }

 private:
  Tally tally_;
  double start_ = 0;
};

}  // namespace

Supervision& soak() {
  static Soak one;
  return one;
}

}  // namespace usvm
