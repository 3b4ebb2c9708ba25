// Expands tests into cases, from a device's description alone.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "test_common/registry/registry.hpp"

namespace usvm {

struct Case {
  const Test* test;
  std::vector<std::string> types;
  std::string name;

  // A result with nothing in it yet.
  CaseResult blank_result() const { return {.name = name, .test = std::string(test->name), .types = types}; }
};

// The case of this name. Its test must exist.
Case case_named(const std::string& name);

// Whether a test's name, a case's name, or a prefix ending in * covers a case.
bool name_covers(std::string_view pattern, std::string_view test, std::string_view case_name);
// Whether the pattern could cover a case of this test on some device.
bool name_concerns(std::string_view pattern, const Test& test);

struct Selection {
  std::vector<std::string> names;  // none means all
  std::vector<std::string> excluded;
  bool undefined_too = false;
  bool huge_too = false;
  unsigned shard = 1;
  unsigned shard_count = 1;

  // In order of name. Throws if a name fits no test.
  std::vector<const Test*> tests() const;
};

struct Plan {
  std::vector<Case> cases;
  size_t cases_in_all_shards = 0;
  std::map<std::string, std::string> idle_tests;  // and why they have no case
};

// Throws if a case was named that this device does not have.
Plan make_plan(const Selection& selection, const DeviceDescription& device);

}  // namespace usvm
