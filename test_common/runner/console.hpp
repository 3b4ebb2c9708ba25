// What a run prints, in the manner of the Khronos suite.
#pragma once

#include <map>
#include <set>
#include <span>

#include "base/formats/records.hpp"
#include "test_common/registry/registry.hpp"

namespace usvm {

// Each function throws if standard output cannot be written.
class Console {
 public:
  void begin(const RunHeader& header, std::span<const Test* const> tests);
  void show(const CaseResult& result);
  void show(const RetryRecord& retry);
  void print(const std::string& text, bool with_progress = true);
  // Gives every test that has no outcome yet this one.
  void conclude_rest(std::span<const Test* const> tests, Outcome outcome);
  // Prints the closing line, and says whether the run passed. Without SVM there is nothing to have passed.
  bool end(bool is_complete, bool has_svm, double seconds);

  // The same outcomes, as Khronos's compare_results.py reads them.
  std::string khronos_results(const std::string& arguments) const;

 private:
  struct OpenTest {
    size_t cases_left = 0;
    Outcome outcome = Outcome::Skip;
    bool could_not_run = false;  // one of its cases
  };

  std::string details(const CaseResult& result) const;
  std::string obstacle_details(const CaseResult& result);
  std::string conclusion(const std::string& test, Outcome outcome, bool could_not_run = false);
  std::string obstacle_summary() const;

  DeviceDescription device_;
  std::map<std::string, OpenTest> open_tests_;
  std::map<std::string, Outcome> test_outcomes_;
  std::map<Outcome, size_t> case_counts_;
  std::map<std::string, std::set<std::string>> violated_types_;
  std::map<std::string, size_t> obstacle_counts_;  // by their first lines
  size_t cases_not_run_ = 0;
  size_t tests_not_run_ = 0;
  size_t planned_cases_ = 0;
  size_t finished_cases_ = 0;
  size_t repeated_failures_ = 0;
};

}  // namespace usvm
