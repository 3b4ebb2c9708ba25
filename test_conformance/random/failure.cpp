#include "test_conformance/random/failure.hpp"

namespace usvm::programs {

std::optional<RequirementId> blame(const Script& script, const Failure& failure, bool is_minimal) {
  if (failure.symptom == Symptom::IllegalAccess || failure.position >= script.calls.size()) return std::nullopt;
  const RequirementSet own = failure.witnessed != 0 ? failure.witnessed : script.calls[failure.position].cites;
  const bool is_immediate = failure.symptom <= Symptom::WrongAnswer;
  if (own != 0 && !is_minimal) return most_ordinary(own);
  if (own != 0 && is_immediate) return most_particular(own);

  RequirementSet all = own;
  for (size_t position = failure.position + 1; position-- > 0;) {
    const Call& call = script.calls[position];
    if (call.cites != 0 && !is_minimal) return most_ordinary(call.cites);
    all |= call.cites;
  }
  return all == 0 ? std::nullopt : std::optional(most_particular(all));
}

}  // namespace usvm::programs
