// What every format of the report is made from.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "base/formats/conclusion.hpp"
#include "tools/report/claims.hpp"
#include "tools/report/sycl.hpp"

namespace usvm {

// Its members point into each other, so it never moves.
struct AssessedRun {
  explicit AssessedRun(Results source);
  AssessedRun(const AssessedRun&) = delete;

  const RunHeader& header() const { return results.run.header; }
  const DeviceDescription& device() const { return header().device; }
  // Why it is incomplete. An empty run is the whole answer for a device without SVM.
  std::vector<std::string> gaps() const;
  // The answer to "does it conform?" in a few words, and a sentence that backs it.
  std::string headline() const;
  std::string explanation() const;
  // "201 hold, 3 violated, ..." of the binding requirements that apply.
  std::string tally() const;

  const Results results;
  const Matrix matrix;
  const Conclusion conclusion;
  const std::vector<Readiness> sycl;
  std::string label;  // the device's name, and as much more as tells it from the other runs
};

// One requirement across the runs.
struct ComparedRow {
  std::string_view id;
  const Requirement* requirement;  // null if only a newer suite knows it
  std::vector<const Row*> rows;    // one for each run; null where a run does not know it either
  bool differs = false;

  std::string_view standing() const { return requirement == nullptr ? "unknown" : name_of(requirement->standing); }
  std::string_view statement() const;
  std::string_view area_title() const;
  bool is_alias_question() const { return requirement != nullptr && requirement->area == "alias"; }
  bool is_other_open_question() const {
    return requirement != nullptr && !requirement->binding() && !is_alias_question();
  }
};

struct Report {
  explicit Report(std::vector<Results> sources);

  std::deque<AssessedRun> runs;
  std::vector<ComparedRow> rows;
};

// One line on what went wrong first, without the subcase.
std::string gist_of(const Defect& defect);

// What a run has to say of a question, with the types that agree put together.
struct Answer {
  Verdict verdict;
  std::string detail;
  std::vector<std::string> types;
};

std::vector<Answer> answers_of(const Row& row);

std::string text_report(const Report& report);
std::string markdown_report(const Report& report);
std::string csv_report(const Report& report);
std::string html_report(const Report& report);
// A few lines for each run.
std::string text_summary(const Report& report);

}  // namespace usvm
