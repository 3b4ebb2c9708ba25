// The generated part of a baseline: the device, and what each case did.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "base/formats/run.hpp"

namespace usvm {

// An outcome and an ending in one word. From Fail on, the case failed.
enum class Status : std::uint8_t {
  Pass,
  Inconclusive,
  Skip,
  NotRun,
  Excused,
  Fail,
  SetupFailed,
  Crash,
  Hang,
  IllegalAccess
};

std::string_view name_of(Status status);

struct CaseState {
  Status status = Status::Skip;
  std::set<std::string> checks;  // binding requirements that it checked and did not violate
  std::set<std::string> violates;

  bool failed() const { return status >= Status::Fail; }
  bool is_left_out() const { return status >= Status::Skip && !failed(); }
  // What it failed on: its violations, or the empty id if it failed without any.
  std::set<std::string> failures() const;
};

CaseState state_of(const CaseResult& result);

struct Inventory {
  std::string platform;
  std::string device;
  std::string driver_version;
  std::string provider;
  std::string options;  // those that deepen a run
  std::string suite_version;
  std::map<std::string, Capabilities> types;
  std::map<std::string, std::shared_ptr<const CaseState>> cases;  // the cases of one line share a state
};

Inventory inventory_of(const Run& run);
std::string format_inventory(const Inventory& inventory);
// Adds one line of that text. Throws std::runtime_error, which says what is wrong with it.
void parse_inventory_line(std::string_view line, Inventory& inventory);
// Throws unless the lines so far say whose inventory it is.
void check_inventory(const Inventory& inventory);

// The test that a case belongs to.
std::string_view test_of(std::string_view case_name);
// The pieces between spaces and tabs.
std::vector<std::string> words_of(std::string_view text);

}  // namespace usvm
