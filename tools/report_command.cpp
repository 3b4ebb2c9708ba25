#include <algorithm>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "tools/commands.hpp"
#include "tools/report/report.hpp"

namespace usvm {
namespace {

struct Format {
  std::string_view name;
  std::string_view file_ending;
  std::string (*write)(const Report&);
};

constexpr Format kFormats[] = {{"text", ".txt", text_report},
                               {"html", ".html", html_report},
                               {"markdown", ".md", markdown_report},
                               {"csv", ".csv", csv_report}};

const Format& chosen_format(const ReportOptions& options) {
  for (const Format& format : kFormats) {
    const bool implied = options.format.empty() && lower_case(options.out).ends_with(format.file_ending);
    if (implied || lower_case(options.format) == format.name) return format;
  }
  if (options.format.empty()) return kFormats[0];
  refuse("there is no format \"{}\"; choose text, html, markdown or csv", options.format);
}

}  // namespace

int run_report(const ReportOptions& options) {
  const Format& format = chosen_format(options);
  refuse_to_overwrite(options.out, options.results);
  const Report report(read_results(options.results));
  for (const AssessedRun& run : report.runs) {
    if (!run.results.run.end) print_warning(run.results.gaps.front() + "; the report marks it as incomplete");
  }
  if (options.out.empty()) {
    print_text(format.write(report));
  } else {
    os::replace_file(options.out, format.write(report));
  }
  return 0;
}

}  // namespace usvm
