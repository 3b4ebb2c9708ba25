// How a test states what is required. Only the test's main thread may use any of this.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

#include "test_common/base/text.hpp"
#include "test_common/catalogue/catalogue.hpp"
#include "test_common/check/data.hpp"
#include "test_common/check/error_names.hpp"

// These are macros so that the requirement is on record before the call, in case the call never returns.

// The call must return this code. Each yields whether it did.
#define EXPECT_OK(requirement, ...) EXPECT_ERROR(requirement, CL_SUCCESS, __VA_ARGS__)
#define EXPECT_ERROR(requirement, code, ...) ::usvm::expect_code(requirement, {code}, UNDER(requirement, __VA_ARGS__))
#define EXPECT_EITHER(requirement, code, other, ...) \
  ::usvm::expect_code(requirement, {code, other}, UNDER(requirement, __VA_ARGS__))
// As EXPECT_OK, but the case ends if the call fails.
#define REQUIRE_OK(requirement, ...) ::usvm::end_case_unless(EXPECT_OK(requirement, __VA_ARGS__))
// Makes a call on behalf of a requirement and yields its result, checking nothing.
#define UNDER(requirement, ...) (::usvm::begin_call(requirement, #__VA_ARGS__), (__VA_ARGS__))
// A call that is not under test. If it fails, the case cannot be carried out.
#define SETUP(...) (::usvm::SetupScope(), STEP(__VA_ARGS__))
// For shared code: SETUP inside a SetupScope, and otherwise REQUIRE_OK for the requirement last cited.
#define STEP(...) ::usvm::finish_step((::usvm::begin_step(#__VA_ARGS__), (__VA_ARGS__)))

namespace usvm {

void record_holds(RequirementId id);
void record_violation(RequirementId id, const std::string& detail);

// The message says what is wrong when `holds` is false.
template <class... Arguments>
bool expect(RequirementId id, bool holds, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  holds ? record_holds(id) : record_violation(id, vformatted(message, fmt::make_format_args(arguments...)));
  return holds;
}

template <class T>
std::string shown(const T& value) {
  if constexpr (std::is_pointer_v<T>) {
    return value == nullptr ? "NULL" : formatted("{}", static_cast<const void*>(value));
  } else {
    return value > 0xFF ? formatted("{0} ({0:#x})", value) : formatted("{}", value);
  }
}

template <class T>
bool expect_equal(RequirementId id, std::string_view what, const T& actual, const std::type_identity_t<T>& expected) {
  if (actual == expected) return expect(id, true, "");
  return expect(id, false, "{}: expected {}, actual {}", what, shown(expected), shown(actual));
}

bool expect_bytes(RequirementId id, const void* actual, const Data& expected);
bool expect_code(RequirementId id, std::initializer_list<cl_int> allowed, cl_int actual);

// For open and undefined rows, in words that a specification's editor can use. Different observations are all kept.
void observe(RequirementId id, const std::string& what);
// "accepted", or "refused with CL_INVALID_VALUE (-30)".
std::string acceptance(cl_int code);
// The evidence behind a verdict of `holds`, where a reader needs it to judge what the verdict is worth.
void note_evidence(RequirementId id, const std::string& evidence);
void inconclusive(RequirementId id, const std::string& why);
void not_applicable(RequirementId id, const std::string& why);
void not_run(RequirementId id, const std::string& why);

// Charges what follows to a requirement: a crash, a hang, or a STEP that fails.
void checking(RequirementId id);

// While one is alive, failures are not the fault of any requirement.
class SetupScope {
 public:
  SetupScope();
  SetupScope(const SetupScope&) = delete;
  ~SetupScope();

 private:
  std::uint64_t answered_alone_before_;
};

// Each of these ends the case. What it was still checking counts as not run.
[[noreturn]] void fail_setup(const std::string& why);
[[noreturn]] void skip_case(const std::string& why);
void end_case_unless(bool passed);

// Lengthens the watchdog's limit for the rest of the case.
void expect_long_computation();
// Says that the driver takes part in the current check, whatever the bridge answered alone before.
void note_driver_involved();

void begin_call(RequirementId id, std::string_view call);
void begin_step(std::string_view call);
void finish_step(cl_int code);

}  // namespace usvm
