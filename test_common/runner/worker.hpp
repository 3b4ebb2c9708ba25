// The supervisor's side of one worker process.
#pragma once

#include <optional>
#include <string>

#include "test_common/runner/execution.hpp"
#include "test_common/runner/watchdog.hpp"

namespace usvm {

class Worker {
 public:
  // It takes the seed and `few_cases` from the current settings.
  Worker(const Options& options, RunHistory& history);

  // Has it make its context and build the usual kernels, before any case.
  void warm_up() const { process_.send("\n"); }
  // It may still be starting. A retry gets the full time, whatever has hung before.
  void assign(const Case& planned, bool is_retry = false);
  // Takes in whatever has happened. Yields the assigned case's result once there is one, or word of the worker's end.
  std::optional<CaseResult> update();
  // Assigns a case and waits for it. On an interrupt the result is blank.
  CaseResult run(const Case& planned);

  os::Child& process() { return process_; }
  Progress& progress() { return progress_; }
  // The failure behind a diagnosis that it has just given.
  FailedCheck failed_check(const Diagnosis& diagnosis) const;
  const std::optional<DeviceDescription>& device() const { return device_; }
  const std::string& refusal() const { return refusal_; }
  bool has_ended() const { return has_ended_; }

 private:
  std::optional<CaseResult> take_messages();
  void take_output();
  std::optional<std::string> find_hang();
  CaseResult end(Ending ending, const std::string& what);
  CaseResult with_output(CaseResult result);

  RunHistory& history_;
  os::Child process_;
  Progress& progress_;
  Watchdog watchdog_;
  std::optional<DeviceDescription> device_;
  std::string refusal_;
  std::string unread_;
  std::string output_;
  size_t output_dropped_ = 0;
  CaseResult so_far_;
  double assigned_at_ = 0;
  std::uint64_t earlier_memory_kills_ = os::out_of_memory_kills();
  Pace counted_pace_{};  // the part of its own that the history has
  bool is_retry_ = false;
  bool is_exiting_ = false;
  bool has_ended_ = false;
};

}  // namespace usvm
