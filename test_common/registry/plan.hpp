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

struct Selection {
  // Each is a test, a case, a prefix ending in *, or a requirement, which stands for the tests that declare it.
  std::vector<std::string> names;  // none means all
  std::vector<std::string> excluded;
  bool undefined_too = false;
  bool huge_too = false;
  unsigned shard = 1;
  unsigned shard_count = 1;

  // In order of name. Throws if a name fits no test.
  std::vector<const Test*> tests() const;
};

// The ids, by the name of the test.
std::map<std::string, std::vector<std::string>> declared_requirements(const Selection& selection);

struct Plan {
  std::vector<Case> cases;
  size_t cases_in_all_shards = 0;
  std::map<std::string, std::string> idle_tests;  // and why they have no case
};

// Throws if a case was named that this device does not have.
Plan make_plan(const Selection& selection, const DeviceDescription& device);

}  // namespace usvm
