// Declaring tests.
#pragma once

#include <concepts>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "test_common/svm/svm_type.hpp"

// USVM_TEST(fill_pattern, "A fill covers exactly its range", each_type(req::fill_pattern)) { ... }
#define USVM_TEST(name, purpose, ...)                                                                                \
  static void usvm_test_##name();                                                                                    \
  static const bool usvm_registered_##name = ::usvm::register_test({#name, purpose, __VA_ARGS__, usvm_test_##name}); \
  static void usvm_test_##name()

namespace usvm {

// What a device and type must offer: all that a requirement needs, a capability, or a feature. Join them with &.
// A test that names a requirement here declares it.
struct Condition {
  Condition(RequirementId id) : needs(requirement(id).needs), requirements{id} {}
  Condition(can::Capability capability) : needs(describe_capabilities(capability)) {}
  Condition(Feature feature) : needs(feature.name) {}
  Condition() = default;
  // In the words of the catalogue's `needs`.
  explicit Condition(std::string_view words) : needs(words) {}

  std::string needs;
  std::vector<RequirementId> requirements;
};

Condition operator&(Condition left, const Condition& right);
Condition operator!(Feature feature);
// What a requirement needs, for a test that does not check it.
inline Condition needs_of(RequirementId id) { return Condition(requirement(id).needs); }

namespace can {
// Or it would be the number 0.
inline Condition operator&(Capability left, Capability right) { return Condition(left) & Condition(right); }
using usvm::operator&;
}  // namespace can

class Supervision;

// When a case runs, and with whom. Stages run in this order.
enum class Stage : std::uint8_t {
  Shared,     // beside other cases
  Alone,      // while no other worker is busy
  Huge,       // likewise, and only under --thorough
  Hazardous,  // after the others, and a worker in which it fails runs nothing more
  Undefined,  // only under --probe-undefined, in a worker of its own
  Exit,       // as the last case of a worker, which then exits in the ordinary way
};

struct Scope {
  std::vector<Condition> types;  // none, one, or a source and a destination
  Condition device;
  std::vector<RequirementId> requirements;  // all that the test may speak of
  Stage stage = Stage::Shared;
  Supervision* supervision = nullptr;

  Scope in(Stage when) const;
  Scope supervised_by(Supervision& own) const;
  // Declares requirements that the conditions do not name.
  Scope checks(std::span<const RequirementId> more) const;
  Scope checks(std::same_as<RequirementId> auto... more) const { return checks(std::vector{more...}); }
};

Scope whole_device(Condition condition = feature::svm);
Scope each_type(Condition condition = {});
Scope each_pair(Condition source, Condition destination);

struct Test {
  std::string_view name;
  std::string_view purpose;
  Scope scope;
  void (*body)();
};

bool register_test(Test test);
// In the order of their declarations within each file.
std::span<const Test> all_tests();
const Test* find_test(std::string_view name);

// The types of the case that is running.
const SvmType& type();
inline const SvmType& source_type() { return type(); }
const SvmType& destination_type();
void set_case_types(std::vector<const SvmType*> types);

// Whether the device under test and a type, by default the case's, meet a condition.
bool applies(const Condition& condition);
bool applies(const Condition& condition, const SvmType& type);

}  // namespace usvm
