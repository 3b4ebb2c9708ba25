#include "test_common/runner/soak.hpp"

#include <algorithm>
#include <utility>

#include "test_common/base/text.hpp"
#include "test_common/programs/c_file.hpp"
#include "test_common/programs/generator.hpp"
#include "test_common/programs/statements.hpp"

namespace usvm {
namespace {

using programs::Action;
using programs::Failure;
using programs::Program;
using programs::Reproducer;
using programs::Symptom;

// The limits are counts and not times, so that a loaded machine reaches the same verdicts.
constexpr int kProcessesInBatch = 16;
constexpr int kProcessesAtLeisure = 400;
constexpr int kProcessesPerHang = 4;
constexpr int kMostTrials = 3000;
constexpr int kRounds = 20;  // for a fault that does not show the first time
constexpr int kMostFaultsInBatch = 4;
constexpr size_t kLongestListing = 40;

Ending ending_of(Symptom symptom) {
  if (symptom == Symptom::IllegalAccess) return Ending::IllegalAccess;
  return symptom == Symptom::Crash ? Ending::Crash : symptom == Symptom::Hang ? Ending::Hang : Ending::Completed;
}

// The worker's own words, under the requirement that it suspected.
Finding complaint_in(const CaseResult& result) {
  const auto violated = std::ranges::find(result.findings, Verdict::Violated, &Finding::verdict);
  return violated != result.findings.end() ? *violated : Finding{.detail = result.reason};
}

Failure failure_in(const CaseResult& result, const programs::Notes& notes) {
  if (!notes.is_running) return {};
  Failure failure = notes.failure;
  if (failure) return failure;
  if (result.ending == Ending::IllegalAccess) failure.symptom = Symptom::IllegalAccess;
  // A death during set-up, such as in the compiler, is not the program's doing.
  if (complaint_in(result).verdict != Verdict::Violated) return failure;
  if (result.ending == Ending::Crash) failure.symptom = Symptom::Crash;
  if (result.ending == Ending::Hang) failure.symptom = Symptom::Hang;
  return failure;
}

Program followed_by(Program first, const Program& second) {
  first.push_back({.action = Action::Reset});
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

// All that follows from one case's failure.
class Soak::Inquiry {
 public:
  Inquiry(Soak& soak, const Case& planned, const programs::Notebook& notebook, const WorkerSource& source)
      : soak_(soak), planned_(planned), source_(source), target_(notebook.target), search_(notebook.order.search) {}

  CaseResult conclude(CaseResult result, programs::Notes notes) {
    CaseResult found = planned_.blank_result();
    found.output = result.output;
    double seconds = result.seconds;
    for (int round = 1; const Failure failure = failure_in(result, notes); ++round) {
      const programs::Suspects avoided_before = search_.avoided;
      look_into(failure, complaint_in(result), notes, found);
      // The program runs again without the fault, as does the whole of a batch, whose verdicts a crash loses.
      if (is_soak()) search_.first = notes.number;
      if (search_.avoided == avoided_before) search_.first = notes.number + 1;
      const bool is_over = is_soak() ? os::monotonic_seconds() > search_.deadline && search_.avoided == avoided_before
                                     : round == kMostFaultsInBatch;
      if (is_over || os::interrupted()) return with_faults(planned_.blank_result(), found, seconds);
      result = run({}, has_leisure(), notes);  // given time, what the fault did to the worker is left behind
      soak_.count(notes);
      seconds += result.seconds;
    }
    return with_faults(std::move(result), found, seconds);
  }

 private:
  static bool is_soak() { return settings().soak_seconds > 0; }
  static bool has_leisure() { return is_soak() || settings().thorough || !settings().repro_dir.empty(); }

  static CaseResult with_faults(CaseResult result, const CaseResult& found, double seconds) {
    for (const Finding& violation : found.findings) {
      std::erase_if(result.findings, [&](const Finding& each) { return each.requirement == violation.requirement; });
      result.findings.push_back(violation);
    }
    if (result.ending == Ending::Completed) {
      result.ending = found.ending;
      result.reason = found.reason;
    }
    result.outcome = Outcome::Fail;
    result.output = found.output;
    result.seconds = seconds;
    return result;
  }

  // With no steps, the search goes on.
  CaseResult run(const Program& steps, bool fresh, programs::Notes& notes) {
    Worker& worker = source_(fresh);
    programs::Notebook& notebook = worker.notebook();
    notebook.notes = {};
    notebook.order.search = search_;
    notebook.order.step_count = steps.size();
    notebook.order.rounds = rounds_;
    std::ranges::copy(steps, notebook.order.steps.begin());
    worker.assign(planned_);
    os::Child* process = &worker.process();
    std::optional<CaseResult> result;
    while (!result && !os::interrupted()) {
      os::wait_for_any({&process, 1}, 0.05);
      result = worker.update(soak_.hang_sites_);
    }
    notes = notebook.notes;
    return result.value_or(planned_.blank_result());
  }

  std::optional<Failure> try_out(const Program& program, bool fresh) {
    if (processes_left_ <= 0 || --trials_left_ < 0 || os::interrupted()) return std::nullopt;
    if (program.size() > programs::Order::kMostSteps) return Failure();
    programs::Notes notes;
    const CaseResult result = run(program, fresh, notes);
    const Failure failure = failure_in(result, notes);
    if (fresh || failure.symptom >= Symptom::Crash)
      processes_left_ -= failure.symptom == Symptom::Hang ? kProcessesPerHang : 1;
    if (failure.resembles(sought_)) complaint_ = complaint_in(result);
    return failure;
  }

  void renew_limits() {
    processes_left_ = has_leisure() ? kProcessesAtLeisure : kProcessesInBatch;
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
    if (small.is_minimal || rounds_ > 1 || !has_leisure()) return small;
    rounds_ = kRounds;
    return reproduced_by(small.program, fresh) ? shrunk(std::move(small), fresh) : small;
  }

  // One fault tends to strike several types, and then its first reproducer spares the others the shrinking.
  std::optional<Reproducer> known_reproducer() {
    for (const Fault& fault : soak_.faults_) {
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
  std::optional<Reproducer> standing_alone(const Reproducer& small, const programs::Notes& notes) {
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
    const auto found = std::ranges::find_if(soak_.faults_, [&](const Fault& fault) {
      return fault.requirement == requirement && fault.reproducer.failure.symptom == reproducer.failure.symptom;
    });
    return found == soak_.faults_.end() ? nullptr : &*found;
  }

  void look_into(const Failure& failure, const Finding& complaint, const programs::Notes& notes, CaseResult& found) {
    sought_ = failure;
    rounds_ = 1;
    complaint_ = complaint;
    renew_limits();
    std::optional<Reproducer> reproducer = known_reproducer();
    if (!reproducer) {
      const Program program = programs::generate(target_, notes.seed, notes.number);
      reproducer = shrunk({programs::compile(program, target_, search_.avoided), failure}, false);
    }

    // A file that runs without the extension, and so without any layer, replaces one that does not.
    const Fault* earlier = known_fault(*reproducer);
    const bool is_core = !programs::uses_extension(reproducer->script, target_);
    const bool needs_file =
        !settings().repro_dir.empty() && (earlier == nullptr || (is_core && !earlier->has_core_file));
    std::string remark = settings().repro_dir.empty() ? "--repro-dir DIR writes them as a C program" : "";
    if (needs_file) {
      const std::optional<Reproducer> alone = standing_alone(*reproducer, notes);
      if (alone) reproducer = alone;
      remark = alone ? "C program: " + write_file(*alone) : "no C program, since a new process did not show the fault";
    }

    const auto requirement = programs::blame(reproducer->script, reproducer->failure, reproducer->is_minimal);
    std::string story = complaint_.detail + "\n";
    Fault* fault = known_fault(*reproducer);
    if (fault == nullptr) {
      fault = &soak_.faults_.emplace_back(Fault{*reproducer, requirement, planned_.name});
      story += calls_of(*reproducer) + remark;
    } else {
      story += formatted("the same fault as in {}{}", fault->case_name, needs_file ? "\n" + remark : "");
    }
    fault->has_core_file |= is_core;
    file(requirement, formatted("program={}", notes.number), std::string(trimmed(story)), found);
  }

  void file(std::optional<RequirementId> id, const std::string& subcase, const std::string& story, CaseResult& found) {
    const Ending ending = ending_of(sought_.symptom);
    if (found.ending == Ending::Completed && (!id || ending != Ending::Completed)) {
      found.ending = ending == Ending::Completed ? Ending::SetupFailed : ending;
      found.reason = subcase + ": " + story;
    }
    if (!id || has_any(search_.avoided, programs::suspect(*id))) return;
    search_.avoided |= programs::suspect(*id);
    found.findings.push_back(
        {std::string(requirement(*id).id), Verdict::Violated, story, subcase, 1, complaint_.bridge_alone});
  }

  std::string calls_of(const Reproducer& reproducer) const {
    const size_t count = reproducer.script.opencl_calls(reproducer.failure.position + 1);
    if (count > kLongestListing) return formatted("after {} calls, which --trace shows\n", count);
    return formatted("{} {} calls{}:\n{}", reproducer.is_minimal ? "shrunk to" : "partly shrunk, to", count,
                     rounds_ > 1 ? ", to be repeated until they fail" : "",
                     indented(programs::listing(reproducer.script, target_, reproducer.failure.position), "  "));
  }

  std::string write_file(const Reproducer& reproducer) const {
    const auto id = programs::blame(reproducer.script, reproducer.failure, reproducer.is_minimal);
    const DeviceDescription& device = soak_.device_;
    std::string story = formatted("Seen on {} ({} {}):\n{}", device.name, device.platform, device.driver_version,
                                  indented(complaint_.detail, "  "));
    if (id) {
      const Requirement& row = requirement(*id);
      story = formatted("Violates {} ({}):\n  {}\n{}", row.id, row.source, row.statement, story);
    }
    story += formatted("Found by: {} {}\n", soak_.options_.rerun_command(), planned_.name);
    story += programs::uses_extension(reproducer.script, target_) ? "Run it with the same environment variables.\n"
                                                                  : "It makes only core calls.\n";

    const DeviceChoice& choice = soak_.options_.device;
    const std::string path = formatted("{}/{}-{}.c", settings().repro_dir, id ? requirement(*id).id : "set-up",
                                       name_of(reproducer.failure.symptom));
    os::replace_file(path, programs::c_file(reproducer.script, target_, reproducer.failure.position,
                                            {story, choice.platform, choice.device, choice.type,
                                             settings().timeout_scale, kRounds * rounds_}));
    return path;
  }

  Soak& soak_;
  const Case& planned_;
  const WorkerSource& source_;
  const programs::Target target_;
  programs::Search search_;
  Failure sought_;
  Finding complaint_;  // from the latest run that failed in that way
  int rounds_ = 1;     // of each trial
  int processes_left_ = 0;
  int trials_left_ = 0;
};

void Soak::prepare(Worker& worker, size_t cases_left) {
  const double now = os::monotonic_seconds();
  if (start_ == 0) start_ = now;
  const double share = (start_ + settings().soak_seconds - now) / static_cast<double>(cases_left);
  programs::Notebook& notebook = worker.notebook();
  notebook.order.search = {.deadline = settings().soak_seconds > 0 ? now + share : 0};
  notebook.order.step_count = 0;
  notebook.notes = {};
}

void Soak::count(const programs::Notes& notes) {
  program_count_ += notes.programs_passed;
  call_count_ += notes.calls_passed;
}

CaseResult Soak::follow_up(const Case& planned, CaseResult result, Worker& worker, const WorkerSource& source) {
  const programs::Notes notes = worker.notebook().notes;
  count(notes);
  if (!failure_in(result, notes) || !worker.device()) return result;
  device_ = *worker.device();
  return Inquiry(*this, planned, worker.notebook(), source).conclude(std::move(result), notes);
}

std::string Soak::summary() const {
  const double seconds = os::monotonic_seconds() - start_;
  return formatted("Soak: {} programs passed, with {} checked calls, in {:.1f} s; distinct faults: {}\n",
                   program_count_, call_count_, seconds, faults_.size());
}

}  // namespace usvm
