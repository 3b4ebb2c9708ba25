// Declaring tests.
#pragma once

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

// What a device and type must offer: all that a requirement needs, capability bits, or a feature. Join them with &.
struct Condition {
  Condition(RequirementId id) : needs(requirement(id).needs) {}
  Condition(Capabilities capabilities);
  Condition(Feature feature) : needs(feature.name) {}
  Condition() = default;
  static Condition any_of(Capabilities capabilities);

  std::string needs;
};

Condition operator&(Condition left, const Condition& right);
Condition operator!(Feature feature);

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
  Stage stage = Stage::Shared;

  Scope in(Stage when) const;
};

inline Scope whole_device(Condition condition = feature::svm) { return {.device = std::move(condition)}; }
inline Scope each_type(Condition condition = {}) { return {.types = {std::move(condition)}}; }
inline Scope each_pair(Condition source, Condition destination) {
  return {.types = {std::move(source), std::move(destination)}};
}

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
