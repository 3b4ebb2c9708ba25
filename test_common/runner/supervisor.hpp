// Deals cases out to workers, and replaces those that die.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <span>

#include "base/formats/records.hpp"
#include "test_common/runner/reproducers.hpp"
#include "test_common/runner/supervision.hpp"

namespace usvm {

class Supervisor {
 public:
  struct Listener {
    std::function<void(const CaseResult&)> on_result;
    std::function<void(const RetryRecord&)> on_retry;
  };

  explicit Supervisor(const Options& options) : options_(options), slots_(options.jobs) {}
  ~Supervisor();

  // Starts workers, and describes the device. Throws if there is none to test.
  DeviceDescription start();
  // Stops early on an interrupt.
  void run(std::span<const Case> cases, Listener listener);

 private:
  struct Job {
    const Case* planned;
    bool is_retry = false;
    std::string follows;  // for a retry: the case that had last failed in the same worker
    bool killed_worker = false;
  };

  struct Slot {
    std::unique_ptr<Worker> worker;
    std::deque<Job> waiting;
    std::optional<Job> running;
    std::string last_failure;
    bool is_used = false;
  };

  void deal(std::span<const Case> cases, Stage stage, size_t slot_count);
  void deal_retries(Slot& slot);
  void work_until_done();
  std::optional<Job> next_job(Slot& slot);
  const char* reason_not_to_try(const Slot& slot) const;
  void count_setup_hangs(Slot& slot, const CaseResult& result);
  void begin_job(Slot& slot);
  void finish_job(Slot& slot, CaseResult result);
  void retire(Slot& slot);
  Worker& live_worker(Slot& slot, bool fresh);

  const Options& options_;
  std::vector<Slot> slots_;
  std::vector<std::unique_ptr<Worker>> retired_;
  std::unique_ptr<Worker> spare_;  // clean, and waiting for the retries
  Listener listener_;
  RunHistory history_;
  Reproducers reproducers_{options_, history_};
  std::vector<Job> retries_;
  std::map<const Test*, int> deaths_;
  std::optional<CaseResult> failed_start_;  // the first, until a case is charged with it
  int failed_starts_in_a_row_ = 0;
  std::string start_obstacle_;  // behind the latest of those, if it was no fault
  int setup_hangs_in_a_row_ = 0;
  bool may_steal_ = true;
};

}  // namespace usvm
