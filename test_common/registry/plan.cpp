#include "test_common/registry/plan.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace usvm {
namespace {

constexpr std::string_view kSeparator = "__";

struct Expansion {
  std::vector<Case> cases;
  std::string why_none;
};

Expansion expand(const Test& test, const Selection& selection, const DeviceDescription& device) {
  if (test.scope.stage == Stage::Undefined && !selection.undefined_too) return {{}, "needs --probe-undefined"};
  if (test.scope.stage == Stage::Huge && !selection.huge_too) return {{}, "needs --thorough"};
  if (auto unmet = unmet_need(test.scope.device.needs, device.features)) return {{}, *unmet};
  std::vector<Case> cases{{&test, {}, std::string(test.name)}};
  for (const Condition& condition : test.scope.types) {
    std::vector<std::string> labels;
    std::string why_none = "needs SVM";
    for (const TypeDescription& type : device.types) {
      const auto unmet = unmet_need(condition.needs, device.features, type.features);
      if (!unmet) labels.push_back(type.label);
      if (unmet && &type == device.types.data()) why_none = *unmet;
    }
    if (labels.empty()) return {{}, why_none};
    std::vector<Case> longer;
    for (const Case& start : cases) {
      for (const std::string& label : labels) {
        Case& next = longer.emplace_back(start);
        next.types.push_back(label);
        next.name.append(kSeparator).append(label);
      }
    }
    cases = std::move(longer);
  }
  return {cases};
}

bool name_covers(std::string_view pattern, const Test& test, std::string_view case_name) {
  auto is_named = [&](RequirementId id) {
    return !pattern.ends_with('*') && matches_pattern(pattern, requirement(id).id);
  };
  return matches_pattern(pattern, test.name) || matches_pattern(pattern, case_name) ||
         std::ranges::any_of(test.scope.requirements, is_named);
}

// Whether the pattern could cover a case of this test on some device.
bool name_concerns(std::string_view pattern, const Test& test) {
  const std::string stem = formatted("{}{}", test.name, kSeparator);
  return name_covers(pattern, test, test.scope.types.empty() ? test.name : stem) ||
         matches_pattern(stem + "*", pattern);
}

bool any_covers(std::span<const std::string> patterns, const Test& test, std::string_view case_name) {
  return std::ranges::any_of(patterns, [&](const std::string& each) { return name_covers(each, test, case_name); });
}

void require_named_cases(const Selection& selection, const std::vector<Case>& cases) {
  for (const std::string& name : selection.names) {
    auto is_covered = [&](const Case& each) { return name_covers(name, *each.test, each.name); };
    if (name.find(kSeparator) != std::string::npos && std::ranges::none_of(cases, is_covered))
      refuse("this device has no case {}; --list-cases shows those it has", name);
  }
}

}  // namespace

Case case_named(const std::string& name) {
  std::vector<std::string> parts;
  for (size_t start = 0; start < name.size(); start += parts.back().size() + kSeparator.size()) {
    parts.push_back(name.substr(start, name.find(kSeparator, start) - start));
  }
  return {find_test(parts.at(0)), {parts.begin() + 1, parts.end()}, name};
}

std::vector<const Test*> Selection::tests() const {
  for (const auto& patterns : {names, excluded}) {
    for (const std::string& name : patterns) {
      if (std::ranges::none_of(all_tests(), [&](const Test& test) { return name_concerns(name, test); })) {
        refuse("there is no test {}; --list shows them all", name);
      }
    }
  }
  std::vector<const Test*> chosen;
  for (const Test& test : all_tests()) {
    auto concerns = [&](const std::string& name) { return name_concerns(name, test); };
    if ((names.empty() || std::ranges::any_of(names, concerns)) && !any_covers(excluded, test, test.name)) {
      chosen.push_back(&test);
    }
  }
  std::ranges::sort(chosen, {}, &Test::name);
  return chosen;
}

std::map<std::string, std::vector<std::string>> declared_requirements(const Selection& selection) {
  std::map<std::string, std::vector<std::string>> ids;
  for (const Test* test : selection.tests()) {
    for (RequirementId id : test->scope.requirements) ids[std::string(test->name)].emplace_back(requirement(id).id);
  }
  return ids;
}

Plan make_plan(const Selection& selection, const DeviceDescription& device) {
  Plan plan;
  std::vector<Case> cases;
  for (const Test* test : selection.tests()) {
    Expansion expansion = expand(*test, selection, device);
    if (expansion.cases.empty()) plan.idle_tests.emplace(test->name, expansion.why_none);
    std::ranges::move(expansion.cases, std::back_inserter(cases));
  }
  require_named_cases(selection, cases);
  for (Case& each : cases) {
    const bool is_named = selection.names.empty() || any_covers(selection.names, *each.test, each.name);
    if (!is_named || any_covers(selection.excluded, *each.test, each.name)) continue;
    if (plan.cases_in_all_shards++ % selection.shard_count + 1 == selection.shard)
      plan.cases.push_back(std::move(each));
  }
  return plan;
}

}  // namespace usvm
