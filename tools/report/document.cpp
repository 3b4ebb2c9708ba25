// The report for reading from top to bottom: as plain text or as Markdown.
#include <algorithm>
#include <functional>
#include <utility>

#include "base/formats/lines.hpp"
#include "base/text.hpp"
#include "tools/report/report.hpp"
#include "tools/report/writer.hpp"

namespace usvm {
namespace {

std::string on_types(const std::vector<std::string>& types) {
  return types.empty() ? "" : " on " + joined(types, ", ");
}

std::string defect_name(const Defect& defect) {
  return defect.requirement.empty() ? formatted("the test {}", defect.test) : std::string(defect.requirement);
}

std::vector<std::string> first_facts(const AssessedRun& run) {
  std::vector<std::string> facts = {
      "Result: " + run.headline() + ". " + run.explanation(),
      formatted("Extension provided by: {}", describe_provider(run.device().provider)),
      formatted("Driver: {}, version {}", run.device().platform, run.device().driver_version)};
  for (const std::string& gap : run.gaps()) facts.push_back("Incomplete: " + gap);
  if (!run.results.run.cases.empty()) facts.push_back("Binding requirements: " + run.tally());
  return facts;
}

class Document {
 public:
  Document(const Report& report, Writer& out) : report_(report), out_(out) {}

  void write() {
    out_.heading(1, "cl_khr_unified_svm capability report");
    for (size_t index = 0; index < report_.runs.size(); ++index) write_run(index);
    write_sycl();
    write_questions("Buffers and pointers on the same memory", &ComparedRow::is_alias_question);
    write_questions("Open questions", &ComparedRow::is_other_open_question);
    if (is_comparison()) {
      write_comparison("Differences", true);
      write_comparison("Matrix", false);
    } else {
      write_matrix(report_.runs.front());
    }
  }

 private:
  bool is_comparison() const { return report_.runs.size() > 1; }

  // A table with a column for each run. Their labels are long, so the columns have their numbers.
  Table side_by_side(std::vector<std::string> first_columns, bool has_sentences) const {
    for (size_t index = 1; index <= report_.runs.size(); ++index) {
      first_columns.push_back(is_comparison() ? formatted("Run {}", index) : "Result");
    }
    return {{first_columns}, has_sentences};
  }

  void write_run(size_t index) {
    const AssessedRun& run = report_.runs[index];
    const RunHeader& header = run.header();
    out_.heading(2, is_comparison() ? formatted("Run {}: {}", index + 1, run.label) : run.label);
    std::vector<std::string> facts = first_facts(run);
    facts.push_back(formatted("Run: {}, started {}, suite {}, draft {}", counted(run.results.run.cases.size(), "case"),
                              header.started, header.suite_version, excerpt(header.draft_commit, 40)));
    out_.list(facts);

    std::vector<std::string> defects;
    for (const Defect& defect : run.conclusion.defects) {
      const Requirement* row = find_requirement(defect.requirement);
      defects.push_back(formatted("{}{}: {} ({}case {})", defect_name(defect), on_types(defect.types), gist_of(defect),
                                  row == nullptr ? "" : describe_standing(*row) + "; ",
                                  defect.evidence.front().result->name));
    }
    if (!defects.empty()) {
      out_.heading(3, "What is broken");
      out_.list(defects);
    }
    if (!run.device().types.empty()) write_claims(run);
  }

  void write_claims(const AssessedRun& run) {
    out_.heading(3, "Capabilities, claimed against demonstrated");
    Table table{{{"Capability"}}};
    Capabilities all = 0;
    for (const TypeDescription& type : run.device().types) all |= type.capabilities;
    for (const std::string& name : capability_names(all)) table.rows.push_back({name});
    for (const TypeDescription& type : run.device().types) {
      const std::vector<Claim> claims = claims_of(type, run.matrix);
      table.rows[0].push_back(type.label);
      for (auto& row : std::span(table.rows).subspan(1)) {
        const auto claim = std::ranges::find(claims, row[0], &Claim::capability);
        row.emplace_back(claim == claims.end() ? "-" : claim->word());
      }
    }
    out_.table(table);
  }

  void write_sycl() {
    out_.heading(2, "SYCL readiness");
    Table table = side_by_side({"Aspect or operation"}, is_comparison());
    for (size_t need = 0; need < report_.runs.front().sycl.size(); ++need) {
      auto& row = table.rows.emplace_back(1, std::string(report_.runs.front().sycl[need].need->name));
      for (const AssessedRun& run : report_.runs)
        row.push_back(formatted("{}: {}", run.sycl[need].word(), run.sycl[need].detail));
    }
    out_.table(table);
  }

  void write_questions(std::string_view title, bool (ComparedRow::*is_wanted)() const) {
    out_.heading(2, title);
    Table table = side_by_side({"Question"}, true);
    for (const ComparedRow& compared : report_.rows) {
      if (!std::invoke(is_wanted, compared)) continue;
      std::string question = formatted("{} ({}): {}", compared.id, compared.standing(), compared.statement());
      std::erase(question, '`');
      auto& row = table.rows.emplace_back(1, question);
      for (const Row* each : compared.rows) {
        std::vector<std::string> answers;
        for (const auto& [verdict, detail, types] : answers_of(*each)) {
          answers.push_back(formatted("{}{}{}{}", name_of(verdict), on_types(types), detail.empty() ? "" : ": ",
                                      joined(split(detail, '\n'), " / ")));
        }
        row.push_back(joined(answers, "; "));
      }
    }
    out_.table(table);
  }

  static std::string mark(Verdict verdict, bool bridge_alone) {
    return std::string(verdict == Verdict::NotApplicable ? "-" : name_of(verdict)) + (bridge_alone ? " (b)" : "");
  }

  void write_legend() {
    out_.paragraph("A dash is not-applicable. (b) marks a verdict that the bridge decided without the driver.");
  }

  // A table for each area, with the rows for which `cells_of` gives any.
  void write_areas(const Table& empty, const std::function<std::vector<std::string>(const ComparedRow&)>& cells_of) {
    Table table = empty;
    for (const ComparedRow& compared : report_.rows) {
      if (std::vector<std::string> cells = cells_of(compared); !cells.empty()) {
        cells.insert(cells.begin(), {std::string(compared.id), std::string(compared.standing())});
        table.rows.push_back(std::move(cells));
      }
      const bool ends_area =
          &compared == &report_.rows.back() || (&compared + 1)->area_title() != compared.area_title();
      if (!ends_area || table.rows.size() == 1) continue;
      out_.heading(3, compared.area_title());
      out_.table(std::exchange(table, empty));
    }
  }

  void write_matrix(const AssessedRun& run) {
    out_.heading(2, "Matrix");
    write_legend();
    std::vector<std::string> types = {std::string(kWholeDevice)};
    Table table{{{"Requirement", "Standing", "Whole device"}}};
    for (const TypeDescription& type : run.device().types) {
      types.push_back(type.label);
      table.rows[0].push_back(type.label);
    }
    write_areas(table, [&](const ComparedRow& compared) {
      std::vector<std::string> marks(types.size());
      for (const Cell& cell : compared.rows.front()->cells) {
        marks[std::ranges::find(types, cell.type) - types.begin()] = mark(cell.verdict, cell.bridge_alone);
      }
      return marks;
    });
  }

  void write_comparison(std::string_view title, bool only_differences) {
    out_.heading(2, title);
    if (only_differences && std::ranges::none_of(report_.rows, &ComparedRow::differs)) {
      return out_.paragraph("The runs agree on every requirement.");
    }
    write_legend();
    write_areas(side_by_side({"Requirement", "Standing"}, false), [&](const ComparedRow& compared) {
      std::vector<std::string> marks;
      if (only_differences && !compared.differs) return marks;
      for (const Row* row : compared.rows) marks.push_back(row == nullptr ? "" : summary_mark(*row));
      return marks;
    });
  }

  // "violated 2/9": on two of the nine types that the requirement applies to.
  static std::string summary_mark(const Row& row) {
    const Verdict verdict = row.verdict();
    const auto agreeing = std::ranges::count(row.cells, verdict, &Cell::verdict);
    const auto applying = std::ssize(row.cells) - std::ranges::count(row.cells, Verdict::NotApplicable, &Cell::verdict);
    const bool bridge_alone =
        std::ranges::all_of(row.cells, [&](const Cell& cell) { return cell.verdict != verdict || cell.bridge_alone; });
    return mark(verdict, bridge_alone) + (agreeing < applying ? formatted(" {}/{}", agreeing, applying) : "");
  }

  const Report& report_;
  Writer& out_;
};

std::string written(const Report& report, Writer& writer) {
  Document(report, writer).write();
  return writer.text();
}

}  // namespace

std::string text_report(const Report& report) { return written(report, *plain_writer()); }
std::string markdown_report(const Report& report) { return written(report, *markdown_writer()); }

std::string text_summary(const Report& report) {
  std::vector<std::string> blocks;
  for (const AssessedRun& run : report.runs) {
    std::vector<std::string> facts = first_facts(run);
    std::vector<std::string> types, defects, aspects;
    for (const TypeDescription& type : run.device().types) types.push_back(type.label);
    for (const Defect& defect : run.conclusion.defects) defects.push_back(defect_name(defect));
    for (const Readiness& each : run.sycl) {
      if (each.need->is_aspect() && each.verdict == Verdict::Holds) aspects.emplace_back(each.need->name);
    }
    if (!defects.empty()) facts.push_back("Broken: " + joined(defects, ", "));
    if (!types.empty()) {
      facts.push_back("Types: " + joined(types, ", "));
      facts.push_back("Ready for SYCL: " + (aspects.empty() ? "no usm aspect" : joined(aspects, ", ")));
    }
    std::string& block = blocks.emplace_back(run.label + "\n");
    for (const std::string& fact : facts) {
      const size_t colon = fact.find(':') + 1;
      block += wrapped(fact.substr(colon), formatted("  {:<23}", fact.substr(0, colon)));
    }
  }
  return joined(blocks, "\n");
}

}  // namespace usvm
