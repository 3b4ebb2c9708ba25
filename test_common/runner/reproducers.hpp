// Writes a C program for each distinct failure, for --repro-dir.
#pragma once

#include <map>

#include "test_common/calls/c_file.hpp"
#include "test_common/runner/worker.hpp"

namespace usvm {

inline constexpr const char* kNotReproduced = "none, because a new process did not fail in the same way";

// Writes the failure that a new worker has just shown, and notes the outcome in the finding's diagnosis.
CFile save_reproducer(const Options& options, Worker& worker, const std::string& case_name, Finding& finding,
                      const std::string& file_name, int tries = 1);

class Reproducers {
 public:
  Reproducers(const Options& options, RunHistory& history) : options_(options), history_(history) {}

  // Runs a failed case again, cut down to each failing subcase, and says in the result where the programs are.
  void add(const Case& planned, CaseResult& result);

 private:
  struct Attempt {
    std::string words;
    bool is_written = false;
    bool uses_extension = false;
    int count = 0;
  };

  std::string reproduce(const Case& planned, const Finding& finding);

  const Options& options_;
  RunHistory& history_;
  std::map<std::string, Attempt> attempts_;  // by the name of the file
};

// A case's violations, and its early end if no requirement answers for that.
std::vector<Finding> failures_in(const CaseResult& result);

}  // namespace usvm
