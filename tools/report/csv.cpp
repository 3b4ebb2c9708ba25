#include "base/text.hpp"
#include "tools/report/report.hpp"

namespace usvm {
namespace {

// Foreign text as one field, on one line, that a spreadsheet will not take for a formula.
std::string csv_field(std::string_view foreign) {
  const std::string text(trimmed(one_line(joined(split(foreign, '\n'), " | "))));
  const bool looks_like_formula = text.find_first_of("=+-@") == 0;
  if (!looks_like_formula && text.find_first_of(",;\"") == text.npos) return text;
  return formatted("\"{}{}\"", looks_like_formula ? "'" : "", replaced(text, "\"", "\"\""));
}

}  // namespace

std::string csv_report(const Report& report) {
  std::string csv = "device,requirement,standing,type,verdict,detail,provider,bridge_alone,checks,driver_version,run\n";
  for (size_t index = 0; index < report.runs.size(); ++index) {
    const AssessedRun& run = report.runs[index];
    const std::string device = csv_field(run.label);
    const std::string ending =
        csv_field(run.device().driver_version) + (run.gaps().empty() ? ",complete" : ",incomplete");
    for (const ComparedRow& compared : report.rows) {
      if (compared.rows[index] == nullptr) continue;
      for (const Cell& cell : compared.rows[index]->cells) {
        csv += formatted("{},{},{},{},{},{},{},{},{},{}\n", device, compared.id, compared.standing(), cell.type,
                         name_of(cell.verdict), csv_field(cell.detail), name_of(run.device().provider),
                         cell.bridge_alone ? "yes" : "no", cell.checks, ending);
      }
    }
  }
  return csv;
}

}  // namespace usvm
