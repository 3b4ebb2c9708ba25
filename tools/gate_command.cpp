
#include "base/formats/lines.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "tools/commands.hpp"
#include "tools/gate/output.hpp"
#include "tools/gate/update.hpp"

namespace usvm {
namespace {

Results the_only_run(const std::vector<std::string>& paths) {
  std::vector<Results> runs = read_results(paths);
  if (runs.size() > 1)
    refuse("{}:1: this is not a further shard of the run in {}; the gate takes one run", runs[1].path, runs[0].path);
  return std::move(runs.front());
}

// Says what the update takes in, and returns the baseline as it is afterwards.
Baseline update_baseline(const std::string& path, const Results& results) {
  const Baseline old = os::file_exists(path) ? read_baseline(path) : parse_baseline(path, "");
  const std::string text = updated_baseline(old, results);
  Baseline updated = parse_baseline(path, text);
  os::replace_file(path, text);
  if (old.inventory) {
    Judgement changes = judge_against(results, old);
    std::erase_if(changes.remarks, [](const Remark& remark) { return remark.concern == Concern::Harmless; });
    if (!changes.passed()) print_text("The old baseline differed from this run.\n" + describe_remarks(changes) + "\n");
  }
  print_text(formatted("Wrote {}.\n", one_line(path)));
  return updated;
}

Judgement judge_as_asked(const GateOptions& options, const Results& results) {
  if (options.baseline.empty()) return judge_alone(results);
  const Baseline baseline =
      options.update ? update_baseline(options.baseline, results) : read_baseline(options.baseline);
  if (!baseline.inventory) {
    const size_t last_line = std::max<size_t>(baseline.kept_lines.back().number, 1);
    refuse("{}:{}: no [inventory] follows; usvm gate --update writes it", baseline.path, last_line);
  }
  return judge_against(results, baseline);
}

}  // namespace

int run_gate(const GateOptions& options) {
  refuse_to_overwrite(options.junit, options.results);
  refuse_to_overwrite(options.junit, {options.baseline});
  const Results results = the_only_run(options.results);
  const Judgement judgement = judge_as_asked(options, results);
  print_text(describe_run(results, judgement) + describe_remarks(judgement));
  if (!options.junit.empty()) os::replace_file(options.junit, junit_xml(results, judgement));

  if (!judgement.passed()) {
    print_text("\nGate FAILED.\n");
    return 1;
  }
  print_text(options.baseline.empty() ? "\nGate passed: the driver conforms.\n"
                                      : "\nGate passed: no worse than the baseline.\n");
  return 0;
}

}  // namespace usvm
