// Who is blamed for what, and conditions.
#include "test_common/check/checks.hpp"

#include "selftest/harness/seeds.hpp"
#include "test_common/check/recorder.hpp"
#include "test_common/registry/registry.hpp"

namespace usvm {
namespace {

CaseResult recorded(const std::function<void()>& body) {
  return record_case({}, std::array{req::fill_pattern, req::map_contents}, body);
}

TEST(Checks, SuccessAloneMakesNothingHold) {
  const CaseResult result = recorded([] { REQUIRE_OK(req::fill_pattern, CL_SUCCESS); });
  EXPECT_EQ(result.outcome, Outcome::Skip);
  EXPECT_TRUE(result.findings.empty());
}

TEST(Checks, SetUpNeverFallsToAnEarlierRequirement) {
  const CaseResult result = recorded([] {
    EXPECT_CODE(req::fill_pattern, CL_SUCCESS, CL_SUCCESS);
    SETUP(CL_INVALID_VALUE);
  });
  EXPECT_EQ(result.ending, Ending::SetupFailed);
  EXPECT_EQ(result.findings.at(0).verdict, Verdict::NotRun);
}

TEST(Checks, TheInnermostRequirementAnswers) {
  const CaseResult result = recorded([] { UNDER(req::fill_pattern, EXPECT_OK(req::map_contents, CL_INVALID_VALUE)); });
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_EQ(result.findings[0].requirement, "map.contents");
  EXPECT_EQ(result.findings[0].verdict, Verdict::Violated);
}

TEST(Checks, AnUndeclaredRequirementIsAnError) {
  const CaseResult result = recorded([] { record_holds(req::memcpy_svm); });
  EXPECT_EQ(result.outcome, Outcome::Fail);
  EXPECT_NE(result.reason.find("checks memcpy.svm, but does not declare it"), std::string::npos);
}

TEST(Checks, ATermSpellsItselfInC) {
  const Term sum = (Term(7, "count") + 1) % 4 == 0;
  EXPECT_EQ(sum.value, 1);
  EXPECT_EQ(sum.text, "((count + 1) % 4) == 0");
}

TEST(Conditions, TwoCapabilitiesAreBothNeeded) {
  static_assert(!std::is_convertible_v<int, Condition>);
  const Condition both = can::DeviceRead & can::DeviceWrite;
  EXPECT_TRUE(unmet_need(both.needs, {}, {"DEVICE_READ"}));
  EXPECT_FALSE(unmet_need(both.needs, {}, {"DEVICE_READ", "DEVICE_WRITE"}));
}

}  // namespace
}  // namespace usvm
