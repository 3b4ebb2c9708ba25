// The commands of usvm. Each returns the exit status, and throws std::runtime_error for input it cannot use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace usvm {

struct GateOptions {
  std::vector<std::string> results;
  std::string baseline;
  std::string junit;
  bool update = false;
};

struct ReportOptions {
  std::vector<std::string> results;
  std::string format;  // empty to go by the ending of `out`
  std::string out;
};

struct SurveyOptions {
  std::string out = "usvm-survey";
  std::vector<std::string> suite_arguments;
};

int run_gate(const GateOptions& options);
int run_report(const ReportOptions& options);
int run_survey(const SurveyOptions& options);
int run_explain(const std::string& name);

// Throws if standard output does not take it all.
void print_text(std::string_view text);
void print_warning(std::string_view message);
// Throws if writing `output` would destroy one of the inputs.
void refuse_to_overwrite(const std::string& output, const std::vector<std::string>& inputs);

}  // namespace usvm
