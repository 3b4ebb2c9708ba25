// How a test states what is required. Only the test's main thread may use any of this.
//
// Each call is set-up, unless it stands inside one of these macros with a requirement. That requirement then answers
// for the call: for its error code, and for a crash or hang. Shared code takes a Blame, which may be either.
#pragma once

#include <initializer_list>
#include <string>

#include "test_common/calls/door.hpp"
#include "test_common/check/host_access.hpp"
#include "test_common/check/term.hpp"

// Makes the calls and yields their result, checking nothing.
#define UNDER(blame, ...) (::usvm::begin_blame(blame), (__VA_ARGS__), ::usvm::EndOfBlame())
// The requirement is that the call returns this code. Yields whether it did.
#define EXPECT_CODE(requirement, code, ...) ::usvm::expect_code(requirement, {code}, UNDER(requirement, __VA_ARGS__))
// The call must succeed. That alone never makes a requirement hold: a check of its effect has to follow.
#define EXPECT_OK(blame, ...) ::usvm::expect_success(blame, UNDER(blame, __VA_ARGS__))
// The same, but the case ends if the call fails.
#define REQUIRE_OK(blame, ...) ::usvm::end_case_unless(EXPECT_OK(blame, __VA_ARGS__))
#define SETUP(...) REQUIRE_OK(::usvm::kSetUp, __VA_ARGS__)

namespace usvm {

// Ends UNDER's blame as soon as its calls are made, and lets their result through.
struct EndOfBlame {
  EndOfBlame() { end_blame(); }
  template <class T>
  friend std::decay_t<T> operator,(T&& result, EndOfBlame) {
    return std::forward<T>(result);
  }
};

bool expect_code(RequirementId id, std::initializer_list<cl_int> allowed, cl_int actual);
bool expect_success(Blame blame, cl_int actual);
void record_holds(RequirementId id);
// `condition` is what should have been true.
void record_violation(RequirementId id, const Term& condition, const std::string& detail);

// For a call that another thread made, at this position in the log.
void record_violation_at(RequirementId id, Symptom symptom, size_t call, const std::string& detail);

// The message says what is wrong when `holds` is false. A plain bool works too, but gives no reproducer.
template <class... Arguments>
bool expect(RequirementId id, const Term& holds, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  holds.value != 0 ? record_holds(id)
                   : record_violation(id, holds, vformatted(message, fmt::make_format_args(arguments...)));
  return holds.value != 0;
}

bool expect_equal(RequirementId id, std::string_view what, const Term& actual, const Term& expected);
bool expect_bytes(RequirementId id, const void* actual, const Data& expected);
// For a comparison that has been made already. `context` comes first in the message.
bool expect_no_difference(RequirementId id, const std::optional<Difference>& difference,
                          const std::string& context = "");

// For open and undefined rows, in words that a specification's editor can use. Different observations are all kept.
void observe(RequirementId id, const std::string& what);
// "accepted", or "refused with CL_INVALID_VALUE (-30)".
std::string acceptance(cl_int code);
// The evidence behind a verdict of `holds`, where a reader needs it to judge what the verdict is worth.
void note_evidence(RequirementId id, const std::string& evidence);
void inconclusive(RequirementId id, const std::string& why);
void not_applicable(RequirementId id, const std::string& why);
// The requirement does not hold in this case, whatever its other checks say, unless one of them finds a violation.
void leave_unchecked(RequirementId id, const std::string& why);

// Each of these ends the case. What it was still checking counts as not run.
[[noreturn]] void fail_setup(const std::string& why, const Term& condition = false);
[[noreturn]] void fail_setup(const std::string& why, const Difference& difference);
[[noreturn]] void skip_case(const std::string& why);
// The device or the machine lacks something. Unlike a skip, this keeps the run from passing.
[[noreturn]] void cannot_run(const std::string& obstacle);
void end_case_unless(bool passed);

// A call that lacks resources never violates anything: the case ends at its next check, or at the first of these.
// The second lets it go on, for a test that expects such a call.
void end_case_at_shortage();
void accept_shortage();

// Lengthens the watchdog's limit for the rest of the case.
void expect_long_computation();
// Says that a list of calls cannot show a failure in the rest of the case.
void rule_out_reproducer(std::string_view because);

// Calls a function whose last parameter takes the error code, as in REQUIRE_OK.
template <class Function, class... Arguments>
auto create(Blame blame, Function function, Arguments... arguments) {
  cl_int error = kUnwrittenError;
  auto made = UNDER(blame, function(arguments..., &error));
  end_case_unless(expect_success(blame, error));
  return made;
}

}  // namespace usvm
