#include "test_common/runner/execution.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/formats/records.hpp"
#include "base/os/backtrace.hpp"
#include "base/os/memory.hpp"
#include "test_common/calls/progress.hpp"
#include "test_common/check/checks.hpp"
#include "test_common/check/recorder.hpp"
#include "test_common/runner/devices.hpp"
#include "test_common/svm/kernel.hpp"

namespace usvm {
namespace {

std::vector<const SvmType*> types_of(const Case& planned) {
  const std::vector<SvmType>& offered = platform().device.types;
  std::vector<const SvmType*> types;
  for (const std::string& label : planned.types) {
    const auto found = std::ranges::find(offered, label, &SvmType::label);
    if (found == offered.end()) fail_setup(formatted("the device no longer reports the type {}", label));
    types.push_back(&*found);
  }
  return types;
}

// Whatever fails here fails again in the case that needs it.
void warm_up() {
  auto publish = std::exchange(recorder_hooks().publish, RecorderHooks().publish);
  record_case({}, {}, [] { const CopyKernel kernel; });
  recorder_hooks().publish = std::move(publish);
}

void send(const os::ParentLine& supervisor, Message kind, const Record& record) {
  supervisor.send(static_cast<char>(kind) + encode_record(record));
}

}  // namespace

DeviceDescription begin_execution(const Options& options) {
  os::keep_freed_memory();

  const bool traces = std::exchange(settings().trace, false);  // a trace is about cases
  open_chosen_device(options);
  os::keep_backtrace_on_abort();
  const DeviceDescription device = platform().description();
  settings().trace = traces;
  recorder_hooks().settle = settle;
  if (platform().provider == Provider::Bridge) calls_answered_alone = platform().layer->calls_answered_alone;
  return device;
}

CaseResult execute(const Case& planned) {
  CaseResult result = record_case(planned.blank_result(), planned.test->scope.requirements, [&] {
    set_case_types(types_of(planned));
    planned.test->body();
  });
  // An ordinary exit is all that such a case has to show.
  if (planned.test->scope.stage == Stage::Exit && result.outcome == Outcome::Skip && !result.could_not_run()) {
    result.outcome = Outcome::Pass;
    result.reason.clear();
  }
  return result;
}

void serve(const Options& options, os::ParentLine supervisor) {
  supervisor.receive();
  share_progress(*static_cast<Progress*>(supervisor.shared_memory()));
  os::write_backtrace_on_crash(progress().backtrace, progress().was_system_exhausted);
  settings() = options.settings;
  settings().seed = progress().orders.seed;
  settings().few_cases = progress().orders.few_cases;
  try {
    send(supervisor, Message::Ready, RunHeader{.device = begin_execution(options)});
  } catch (const std::runtime_error& error) {
    supervisor.send(formatted("{}{}\n", static_cast<char>(Message::Refusal), one_line(error.what())));
    std::_Exit(0);
  }
  recorder_hooks().publish = [&](const CaseResult& result) { send(supervisor, Message::Partial, result); };
  while (const std::optional<std::string> name = supervisor.receive()) {
    if (name->empty()) {
      warm_up();
      continue;
    }
    const Case planned = case_named(*name);
    const CaseResult result = execute(planned);
    const bool exits = planned.test->scope.stage == Stage::Exit;
    send(supervisor, exits ? Message::Exiting : Message::Result, result);
    if (exits) {
      UNDER(kSetUp, release_shared_sessions());
      note::exit_normally();
      std::exit(0);
    }
  }
  std::_Exit(0);
}

}  // namespace usvm
