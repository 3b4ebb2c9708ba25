#include "test_common/runner/run.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/formats/baseline.hpp"
#include "base/formats/model_file.hpp"
#include "base/text.hpp"
#include "test_common/runner/console.hpp"
#include "test_common/runner/supervisor.hpp"

namespace usvm {
namespace {

bool offers(const DeviceDescription& device, Feature wanted) { return device.features.contains(wanted.name); }

// Without one of these options, a device that lacks the extension is not tested at all.
bool is_testable(const Options& options, const DeviceDescription& device) {
  if (offers(device, feature::ext)) return true;
  return !options.require_extension && (options.core || options.bridge || device.provider == Provider::Model);
}

std::string notice_for(const Options& options, const DeviceDescription& device) {
  if (!offers(device, feature::svm)) {
    const char* cause =
        offers(device, feature::opencl_30) || offers(device, feature::opencl_2x) || offers(device, feature::ext)
            ? "it reports no SVM capability and no type of cl_khr_unified_svm"
            : "that takes OpenCL 2.0 or cl_khr_unified_svm";
    return formatted(
        "This device has no SVM to test: {}.\nChoose another with pid<N> id<N>; --list-devices shows them.", cause);
  }
  if (is_testable(options, device)) return "";
  return "This driver does not report cl_khr_unified_svm, so nothing was tested. To test it anyway:\n"
         "  --bridge            provides the extension on top of the driver's own SVM\n"
         "  --core              tests only its core SVM\n"
         "  --assume-extension  tests an implementation that is not advertised yet\n"
         "  --model FILE        tests a model device instead";
}

Plan plan_for(const Options& options, const DeviceDescription& device) {
  if (options.bridge && offers(device, feature::svm) && !offers(device, feature::ext)) {
    refuse(
        "the bridge is loaded, but the device still does not report cl_khr_unified_svm; "
        "check the layers in OPENCL_LAYERS, or use --core");
  }
  if (is_testable(options, device)) return make_plan(options.selection, device);
  Plan nothing;
  for (const Test* test : options.selection.tests()) {
    if (!options.require_extension) nothing.idle_tests.emplace(test->name, "");
  }
  return nothing;
}

RunHeader header_for(const Options& options, const DeviceDescription& device, const Plan& plan, std::string command) {
  const Selection& selection = options.selection;
  RunHeader header{
      .suite_version = USVM_VERSION,
      .draft_commit = std::string(kDraftCommit),
      .started = os::utc_timestamp(),
      .command = std::move(command),
      .seed = options.settings.seed,
      .core_only = options.core,
      .wimpy = options.settings.wimpy,
      .thorough = options.settings.thorough,
      .probe_undefined = options.settings.probe_undefined,
      .filtered = !selection.names.empty() || !selection.excluded.empty() || !options.settings.subcase.empty(),
      .shard = selection.shard,
      .shard_count = selection.shard_count,
      .device = device,
      .notice = notice_for(options, device),
      .cases_in_all_shards = plan.cases_in_all_shards,
      .idle_tests = plan.idle_tests,
      .requirements = declared_requirements(selection)};
  for (const Case& each : plan.cases) header.cases.push_back(each.name);
  return header;
}

void prepare(const Options& options) {
  settings() = options.settings;
  auto names_one_case = [](const std::string& name) {
    return !name.ends_with('*') && name.find("__") != std::string::npos;
  };
  const std::vector<std::string>& names = options.selection.names;
  settings().few_cases = !names.empty() && (options.selection.tests().size() <= 2 ||
                                            (names.size() <= 8 && std::ranges::all_of(names, names_one_case)));
  // Inside a worker, the model could only refuse to start.
  if (!options.model.empty()) model::read_model_file(options.model);
}

// So that the matrix shows them as not run, even if other cases checked them in part.
void add_unreached_requirements(CaseResult& result, const DeviceDescription& device) {
  for (RequirementId id : find_test(result.test)->scope.requirements) {
    const Requirement& row = requirement(id);
    auto applies_to = [&](const TypeDescription& type) {
      const bool is_in_case = result.types.empty() || std::ranges::count(result.types, type.label) != 0;
      return is_in_case && !unmet_need(row.needs, device.features, type.features);
    };
    const bool applies =
        row.per_type ? std::ranges::any_of(device.types, applies_to) : !unmet_need(row.needs, device.features);
    if (applies && std::ranges::count(result.findings, row.id, &Finding::requirement) == 0)
      result.findings.push_back({std::string(row.id), Verdict::NotRun, result.reason});
  }
}

bool is_running_cases = false;

// Without workers, a driver that calls exit(0) would look like a pass.
void fail_an_early_exit() {
  if (!is_running_cases) return;
  std::fputs("test_unified_svm: the driver ended the process\n", stderr);
  std::fflush(nullptr);
  std::_Exit(1);
}

class SuiteRun {
 public:
  explicit SuiteRun(const Options& options)
      : options_(options), tests_(options.selection.tests()), command_(options.rerun_command()) {}

  bool run() {
    bool is_complete = false;
    is_running_cases = options_.in_process && std::atexit(fail_an_early_exit) == 0;
    try {
      is_complete = run_cases();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "test_unified_svm: %s\n", std::string(trimmed(error.what())).c_str());
    }
    is_running_cases = false;
    if (!is_complete) console_.conclude_rest(tests_, Outcome::Fail);
    if (khronos_file_)
      khronos_file_->append(console_.khronos_results(joined(std::span(options_.words).subspan(1), " ")));
    return console_.end(is_complete, offers(device_, feature::svm), seconds());
  }

 private:
  double seconds() const { return os::monotonic_seconds() - start_; }

  void store(const Record& record) {
    if (results_file_) results_file_->append(encode_record(record));
  }

  void take(CaseResult result) {
    if (result.outcome == Outcome::Fail || result.could_not_run()) result.rerun = command_ + " " + result.name;
    if (!result.obstacle.empty()) add_unreached_requirements(result, device_);
    store(result);
    console_.show(result);
  }

  // Records the cases that the skip list excuses, and returns the rest.
  std::vector<Case> without_excused(const std::vector<Case>& cases) {
    std::vector<Case> rest;
    for (const Case& each : cases) {
      const Entry* entry = skip_list_.find(Section::Skip, each.name);
      if (entry == nullptr) {
        rest.push_back(each);
        continue;
      }
      CaseResult excused = each.blank_result();
      excused.ending = Ending::Excused;
      excused.reason = "on the skip list: " + entry->reason;
      take(excused);
    }
    return rest;
  }

  bool run_cases() {
    // Files first: a path that cannot be written must not cost a run, and an old result must not pass for this one's.
    if (!options_.khronos_results.empty()) khronos_file_.emplace(options_.khronos_results);
    if (!options_.skip_list.empty()) skip_list_ = read_baseline(options_.skip_list);
    if (!options_.results.empty()) results_file_.emplace(options_.results);
    if (!options_.settings.repro_dir.empty()) os::make_folders(options_.settings.repro_dir);
    prepare(options_);

    Supervisor supervisor(options_);
    device_ = options_.in_process ? begin_execution(options_) : supervisor.start();
    const Plan plan = plan_for(options_, device_);
    const RunHeader header = header_for(options_, device_, plan, command_);
    store(header);
    console_.begin(header, tests_);

    const std::vector<Case> cases = without_excused(plan.cases);
    if (options_.in_process) {
      for (const Case& each : cases) take(execute(each));
    } else {
      supervisor.run(cases, {[&](const CaseResult& result) { take(result); },
                             [&](const RetryRecord& retry) {
                               store(retry);
                               console_.show(retry);
                             }});
    }
    std::set<const Supervision*> helpers{nullptr};
    for (const Case& each : cases) {
      if (helpers.insert(each.test->scope.supervision).second) console_.print(each.test->scope.supervision->summary());
    }
    store(RunEnd{os::interrupted(), seconds()});
    if (os::interrupted()) refuse("interrupted");
    return !options_.require_extension || (offers(device_, feature::ext) && offers(device_, feature::svm));
  }

  const Options& options_;
  const std::vector<const Test*> tests_;
  const std::string command_;
  const double start_ = os::monotonic_seconds();
  std::optional<os::GrowingFile> results_file_;
  std::optional<os::GrowingFile> khronos_file_;
  Baseline skip_list_;
  Console console_;
  DeviceDescription device_;
};

}  // namespace

bool run_suite(const Options& options) {
  if (!options.in_process) os::catch_interrupts();
  return SuiteRun(options).run();
}

void list_cases(const Options& options) {
  prepare(options);
  const DeviceDescription device = Supervisor(options).start();
  std::fputs(indented(notice_for(options, device), "").c_str(), stderr);
  for (const Case& each : plan_for(options, device).cases) std::printf("\t%s\n", each.name.c_str());
}

}  // namespace usvm
