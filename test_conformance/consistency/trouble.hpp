// Keeps trouble from being recorded as the driver's answer to an open question.
#pragma once

#include "test_common/registry/test.hpp"

namespace usvm {

inline bool is_open(Blame blame) { return !blame.is_set_up() && requirement(blame.id()).standing == Standing::Open; }

// The function of the latest UNDER.
inline std::string_view checked_function() { return progress().log.at(start_of_checked_calls())->signature().name; }

// Takes the result of an UNDER, and yields it. A lack of resources answers no open question. It only skips the case,
// since an open row never keeps a run from passing.
inline cl_int unless_shortage(Blame blame, cl_int code) {
  if (is_open(blame) && is_shortage(code))
    skip_case(formatted("lack of resources: {} gave {}", checked_function(), error_name(code)));
  return code;
}

}  // namespace usvm
