// How a script went wrong, and which requirement answers for it.
#pragma once

#include "test_conformance/random/script.hpp"

namespace usvm::programs {

struct Failure {
  Symptom symptom = Symptom::None;
  size_t position = 0;  // of the call
  Function function = Function::clFinish;
  cl_int error = CL_SUCCESS;
  RequirementSet witnessed = 0;  // by the wrong bytes

  explicit operator bool() const { return symptom != Symptom::None; }
  // Whether both may be the same fault, in different programs.
  bool resembles(const Failure& other) const {
    return symptom == other.symptom && error == other.error &&
           (symptom > Symptom::WrongAnswer || function == other.function);
  }
};

// In a minimal script every call is needed for the failure, so the most particular requirement is the one at fault.
// In any other, all that is known is what the failing call, or the one that wrote the wrong bytes, was there to do.
std::optional<RequirementId> blame(const Script& script, const Failure& failure, bool is_minimal);

}  // namespace usvm::programs
