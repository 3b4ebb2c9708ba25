// The supervisor's part in random programs. A program can kill its worker, so this is where one that fails is shrunk,
// and where the search is taken up again with that fault avoided.
#pragma once

#include <functional>

#include "test_common/programs/shrinker.hpp"
#include "test_common/runner/worker.hpp"

namespace usvm {

class Soak {
 public:
  // Yields a worker that is alive and idle; a new one, if `fresh`.
  using WorkerSource = std::function<Worker&(bool fresh)>;

  Soak(const Options& options, HangSites& hang_sites) : options_(options), hang_sites_(hang_sites) {}

  // Before any case is assigned. Under --soak it gets an equal share of the time that is left.
  void prepare(Worker& worker, size_t cases_left);
  // The case's final result, given its first. Any other kind of case keeps the one that it has.
  CaseResult follow_up(const Case& planned, CaseResult result, Worker& worker, const WorkerSource& source);
  // A line on how much was tried.
  std::string summary() const;

 private:
  struct Fault {
    programs::Reproducer reproducer;
    std::optional<RequirementId> requirement;
    std::string case_name;
    bool has_core_file = false;
  };
  class Inquiry;

  void count(const programs::Notes& notes);

  const Options& options_;
  HangSites& hang_sites_;
  DeviceDescription device_;
  std::vector<Fault> faults_;  // one for each requirement and symptom
  double start_ = 0;
  std::uint64_t program_count_ = 0;
  std::uint64_t call_count_ = 0;
};

}  // namespace usvm
