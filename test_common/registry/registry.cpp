#include "test_common/registry/registry.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "test_common/svm/platform.hpp"

namespace usvm {
namespace {

std::vector<const SvmType*> case_types;

std::vector<Test>& registered_tests() {
  static std::vector<Test> tests;
  return tests;
}

}  // namespace

Condition operator&(Condition left, const Condition& right) {
  left.needs += " " + right.needs;
  left.requirements.insert(left.requirements.end(), right.requirements.begin(), right.requirements.end());
  return left;
}

Condition operator!(Feature feature) { return Condition(formatted("!{}", feature.name)); }

Scope Scope::in(Stage when) const { return {types, device, requirements, when, supervision}; }
Scope Scope::supervised_by(Supervision& own) const { return {types, device, requirements, stage, &own}; }

Scope Scope::checks(std::span<const RequirementId> more) const {
  Scope scope = *this;
  scope.requirements.insert(scope.requirements.end(), more.begin(), more.end());
  return scope;
}

Scope whole_device(Condition condition) { return {{}, condition, condition.requirements}; }
Scope each_type(Condition condition) { return {{condition}, {}, condition.requirements}; }
Scope each_pair(Condition source, Condition destination) {
  return {{source, destination}, {}, (source & destination).requirements};
}

bool register_test(Test test) {
  registered_tests().push_back(std::move(test));
  return true;
}

std::span<const Test> all_tests() { return registered_tests(); }

const Test* find_test(std::string_view name) {
  const auto found = std::ranges::find(all_tests(), name, &Test::name);
  return found == all_tests().end() ? nullptr : &*found;
}

const SvmType& type() { return *case_types.at(0); }
const SvmType& destination_type() { return *case_types.at(1); }
void set_case_types(std::vector<const SvmType*> types) { case_types = std::move(types); }

bool applies(const Condition& condition, const SvmType& type) {
  return !unmet_need(condition.needs, platform().device.features, type.features);
}

bool applies(const Condition& condition) {
  return case_types.empty() ? applies(condition, SvmType{}) : applies(condition, type());
}

}  // namespace usvm
