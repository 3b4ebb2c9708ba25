// For a test that needs the supervisor's help, because following up its failure may kill more workers.
#pragma once

#include <functional>

#include "test_common/runner/worker.hpp"

namespace usvm {

// It lives in the supervisor, and speaks to the test through Progress::test_state.
class Supervision {
 public:
  // Yields a worker that is alive and idle; a new one, if `fresh`.
  using WorkerSource = std::function<Worker&(bool fresh)>;

  virtual ~Supervision() = default;
  // Before each case of the test is assigned.
  virtual void prepare(Worker& worker, size_t cases_left) = 0;
  // The case's final result, given its first.
  virtual CaseResult follow_up(const Options& options, const Case& planned, CaseResult result, Worker& worker,
                               const WorkerSource& source) = 0;
  // For the end of the run; usually empty.
  virtual std::string summary() const = 0;
};

}  // namespace usvm
