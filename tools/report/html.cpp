// The page is page/report.html with the report in it as JSON; page/data.js names the fields of the short arrays.
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "base/formats/lines.hpp"
#include "base/text.hpp"
#include "tools/report/report.hpp"

namespace usvm {
namespace {

using Json = nlohmann::json;

#include "generated/report_page.inc"

std::string html_text(std::string_view text) {
  return replaced(replaced(replaced(text, "&", "&#38;"), "<", "&#60;"), ">", "&#62;");
}

// Within a script element only "<" can end the data, and within JSON it occurs only in strings.
std::string script_text(const Json& data) {
  return replaced(data.dump(-1, ' ', false, Json::error_handler_t::replace), "<", "\\u003c");
}

class PageData {
 public:
  explicit PageData(const Report& report) : report_(report) {}

  Json all() {
    Json data = {{"capabilities", kCapabilityNames}};
    for (const Reading& reading : all_readings()) {
      data["readings"][std::string(reading.id)] = {
          {"title", reading.title}, {"problem", reading.problem}, {"reading", reading.reading}};
    }
    for (const Readiness& each : report_.runs.front().sycl) {
      const SyclNeed& need = *each.need;
      data["sycl"].push_back({{"name", need.name}, {"title", need.title}, {"aspect", need.is_aspect()}});
    }
    for (const ComparedRow& row : report_.rows) data["rows"].push_back(requirement_data(row));
    for (size_t index = 0; index < report_.runs.size(); ++index) data["runs"].push_back(run_data(index));
    data["texts"] = std::move(texts_);
    return data;
  }

 private:
  // Runs repeat each other's words, so each text is stored once and named by its position.
  size_t text(std::string_view words) {
    const auto [found, is_new] = positions_.try_emplace(std::string(words), texts_.size());
    if (is_new) texts_.push_back(words);
    return found->second;
  }

  static Json requirement_data(const ComparedRow& row) {
    const Requirement known = row.requirement == nullptr ? Requirement{} : *row.requirement;
    return {{"id", row.id},
            {"area", row.area_title()},
            {"statement", row.statement()},
            {"standing", row.standing()},
            {"force", row.requirement == nullptr ? "unknown" : describe_standing(known)},
            {"source", known.source},
            {"applies", row.requirement == nullptr ? "" : describe_needs(known.needs)},
            {"readings", split(known.readings, ' ')},
            {"differs", row.differs},
            {"question", row.is_alias_question()        ? "alias"
                         : row.is_other_open_question() ? "open"
                                                        : ""}};
  }

  Json evidence_data(const Run& run, const std::vector<Evidence>& evidence) {
    Json list = Json::array();
    for (const Evidence& each : evidence) {
      const bool went_wrong = each.finding == nullptr || each.finding->verdict == Verdict::Violated;
      list.push_back(each.result - run.cases.data());
      const Diagnosis& diagnosis = each.finding == nullptr ? each.result->diagnosis : each.finding->diagnosis;
      list.push_back(text(went_wrong ? diagnosis.calls + describe_evidence(each) : each.finding->detail));
    }
    return list;
  }

  Json row_data(const Run& run, const ComparedRow& compared, const Row& row) {
    Json cells = Json::array();
    for (const Cell& cell : row.cells) {
      Json& entry =
          cells.emplace_back(Json::array({text(cell.type), static_cast<int>(cell.verdict), text(cell.detail)}));
      if (cell.evidence.empty()) continue;
      entry.push_back(cell.checks);
      entry.push_back(cell.bridge_alone ? 1 : 0);
      entry.push_back(evidence_data(run, cell.evidence));
    }
    Json answers = Json::array();
    if (compared.is_alias_question() || compared.is_other_open_question()) {
      for (const auto& [verdict, detail, types] : answers_of(row)) {
        answers.push_back(Json::array({static_cast<int>(verdict), text(detail), text(joined(types, ", "))}));
      }
    }
    return Json::array({static_cast<int>(row.verdict()), std::move(cells), std::move(answers)});
  }

  Json case_data(const RunHeader& header, const CaseResult& result) {
    if (result.outcome != Outcome::Fail) return text(result.name);
    return {{"name", result.name},       {"ending", name_of(result.ending)}, {"retry", name_of(result.retry)},
            {"follows", result.follows}, {"output", result.output},          {"rerun", rerun_command(header, result)}};
  }

  static Json type_data(const TypeDescription& type, const Matrix& matrix) {
    Json claims = Json::object();
    for (const Claim& claim : claims_of(type, matrix)) {
      claims[claim.capability] = {{"verdict", name_of(claim.verdict())},
                                  {"word", claim.word()},
                                  {"row", claim.row == nullptr ? "" : claim.row->id}};
    }
    return {{"label", type.label}, {"index", type.index}, {"claims", std::move(claims)}};
  }

  static Json summary_data(const AssessedRun& run) {
    const RunHeader& header = run.header();
    const Conclusion& conclusion = run.conclusion;
    constexpr std::string_view kTones[] = {"holds", "violated", "inconclusive", "observed"};
    return {{"label", run.label},
            {"platform", run.device().platform},
            {"vendor", run.device().vendor},
            {"version", run.device().version},
            {"driverVersion", run.device().driver_version},
            {"kind", run.device().kind},
            {"provider", name_of(run.device().provider)},
            {"providedBy", describe_provider(run.device().provider)},
            {"headline", run.headline()},
            {"explanation", run.explanation()},
            {"tone", kTones[static_cast<size_t>(conclusion.conformance)]},
            {"gaps", run.gaps()},
            {"started", header.started},
            {"suiteVersion", header.suite_version},
            {"draftCommit", header.draft_commit},
            {"command", one_line(header.command)},
            {"tally",
             {{"holds", conclusion.holding.size()},
              {"violated", conclusion.violated.size()},
              {"inconclusive", conclusion.inconclusive.size()},
              {"not-run", conclusion.unchecked.size()}}}};
  }

  Json run_data(size_t index) {
    const AssessedRun& assessed = report_.runs[index];
    const Run& run = assessed.results.run;
    Json data = summary_data(assessed);
    Json& types = data["types"] = Json::array();
    Json& cases = data["cases"] = Json::array();
    Json& defects = data["defects"] = Json::array();
    Json& rows = data["rows"] = Json::array();
    for (const TypeDescription& type : assessed.device().types) types.push_back(type_data(type, assessed.matrix));
    for (const CaseResult& result : run.cases) cases.push_back(case_data(run.header, result));
    for (const Defect& defect : assessed.conclusion.defects) {
      defects.push_back({{"row", defect.requirement},
                         {"test", defect.test},
                         {"gist", gist_of(defect)},
                         {"types", defect.types},
                         {"evidence", evidence_data(run, defect.evidence)}});
    }
    for (const ComparedRow& compared : report_.rows) {
      rows.push_back(compared.rows[index] == nullptr ? Json() : row_data(run, compared, *compared.rows[index]));
    }
    for (const Readiness& each : assessed.sycl) {
      data["sycl"].push_back({{"verdict", name_of(each.verdict)},
                              {"word", each.word()},
                              {"detail", each.detail},
                              {"row", each.obstacle == nullptr ? "" : each.obstacle->id}});
    }
    return data;
  }

  const Report& report_;
  Json texts_ = Json::array();
  std::unordered_map<std::string, size_t> positions_;
};

}  // namespace

std::string html_report(const Report& report) {
  const std::string subject = report.runs.size() == 1 ? report.runs.front().label : counted(report.runs.size(), "run");
  return kPagePieces[0] + html_text(subject) + kPagePieces[1] + html_text(text_summary(report)) + kPagePieces[2] +
         script_text(PageData(report).all()) + kPagePieces[3];
}

}  // namespace usvm
