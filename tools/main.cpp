#include <CLI/CLI.hpp>

#include "tools/commands.hpp"

namespace {

constexpr int kUnusableInput = 2;

int run_command_line(int count, char** words) {
  CLI::App app("Surveys devices for cl_khr_unified_svm, gates driver releases and writes reports.", "usvm");
  app.set_version_flag("--version", "usvm " USVM_VERSION);
  app.require_subcommand(0, 1);
  // An unset variable in a CI script must not turn into "no baseline".
  const CLI::Validator named([](const std::string& path) { return path.empty() ? "the name is empty" : ""; }, "");

  usvm::SurveyOptions survey;
  CLI::App* survey_command = app.add_subcommand("survey", "Test every device, and write its results and a report");
  survey_command->add_option("--out", survey.out, "The folder to write to")
      ->type_name("DIR")
      ->capture_default_str()
      ->check(named);
  survey_command->add_option("arguments", survey.suite_arguments, "After --, more arguments for test_unified_svm");

  usvm::GateOptions gate;
  CLI::App* gate_command = app.add_subcommand("gate", "Exit 0 if a release may ship, 1 if not, 2 for unusable input");
  gate_command->add_option("results", gate.results, "A results file, or all the shards of a run")
      ->type_name("FILE")
      ->required();
  CLI::Option* baseline =
      gate_command->add_option("--baseline", gate.baseline, "Compare with this, not with full conformance");
  baseline->type_name("FILE")->check(named);
  gate_command->add_flag("--update", gate.update, "Write the baseline from this run")->needs(baseline);
  gate_command->add_option("--junit", gate.junit, "Also write JUnit XML")->type_name("FILE")->check(named);

  usvm::ReportOptions report;
  CLI::App* report_command =
      app.add_subcommand("report", "Write the capability report; several runs give a comparison");
  report_command->add_option("results", report.results, "Results files")->type_name("FILE")->required();
  report_command->add_option("--format", report.format,
                             "text, html, markdown or csv; by default as --out ends, else text");
  report_command->add_option("--out", report.out, "Write here instead of printing")->type_name("FILE")->check(named);

  std::string name;
  CLI::App* explain_command =
      app.add_subcommand("explain", "Show a requirement, its source, our reading and its tests");
  explain_command->add_option("id", name, "A requirement; or a test or an area, to list its requirements")->required();

  try {
    app.parse(count, words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUnusableInput;
  }
  if (*survey_command) return usvm::run_survey(survey);
  if (*gate_command) return usvm::run_gate(gate);
  if (*report_command) return usvm::run_report(report);
  if (*explain_command) return usvm::run_explain(name);
  usvm::print_text(app.help());
  return kUnusableInput;
}

}  // namespace

int main(int count, char** words) {
  try {
    return run_command_line(count, words);
  } catch (const std::exception& error) {
    usvm::print_warning(error.what());
    return kUnusableInput;
  }
}
