// Changes to a case's result. The worker makes them, or the supervisor if the worker has died.
#pragma once

#include "base/formats/run.hpp"
#include "test_common/calls/progress.hpp"

namespace usvm {

// A new one says that the requirement does not apply.
Finding& finding_for(CaseResult& result, const Requirement& row);
// Whether `verdict` took the place of a weaker one.
bool raise_to(Finding& finding, Verdict verdict, const std::string& detail);
void add_once(Finding& finding, const std::string& words);
void add_observation(Finding& finding, const std::string& what);
std::string in_subcase(const std::string& subcase, const std::string& words);
// What has held so far counts as not run.
void withdraw_unfinished(CaseResult& result, const std::string& why);
Outcome outcome_of(const CaseResult& result);

// Whether a call has lacked resources, so that the case cannot go on.
bool has_shortage(const Progress& last);

// Each of these completes the result of a case that stopped early. `last` says where it had got to.
void give_up(CaseResult& result, const std::string& obstacle, const std::string& subcase = "");
void give_up_at_shortage(CaseResult& result, const Progress& last);
void cut_short(CaseResult& result, Ending ending, std::string reason, const Progress& last, const FailedCheck& check);

}  // namespace usvm
