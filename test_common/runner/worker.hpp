// The supervisor's side of one worker process.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "test_common/os/memory.hpp"
#include "test_common/programs/notebook.hpp"
#include "test_common/runner/execution.hpp"
#include "test_common/runner/watchdog.hpp"

namespace usvm {

// The calls that have hung in this run. A driver that hangs in one again is not waited for as long.
using HangSites = std::set<std::string>;

class Worker {
 public:
  explicit Worker(const Options& options);

  // Has it make its context and build the usual kernels, before any case.
  void warm_up() const { process_.send("\n"); }
  // It may still be starting.
  void assign(const Case& planned);
  // Takes in whatever has happened. Yields the assigned case's result once there is one, or word of the worker's end.
  std::optional<CaseResult> update(HangSites& hang_sites);

  os::Child& process() { return process_; }
  programs::Notebook& notebook() { return notebook_; }
  const std::optional<DeviceDescription>& device() const { return device_; }
  const std::string& refusal() const { return refusal_; }
  bool has_ended() const { return has_ended_; }

 private:
  std::optional<CaseResult> take_messages();
  void take_output();
  std::optional<std::string> find_hang(HangSites& hang_sites);
  CaseResult end(Ending ending, const std::string& what);
  CaseResult with_output(CaseResult result);

  os::Pages shared_page_;
  Progress& progress_;
  os::Pages notebook_pages_;
  programs::Notebook& notebook_;
  os::Child process_;
  Watchdog watchdog_;
  std::optional<DeviceDescription> device_;
  std::string refusal_;
  std::string unread_;
  std::string output_;
  size_t output_dropped_ = 0;
  CaseResult so_far_;
  double assigned_at_ = 0;
  bool is_exiting_ = false;
  bool has_ended_ = false;
};

}  // namespace usvm
