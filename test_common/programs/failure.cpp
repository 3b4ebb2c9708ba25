#include "test_common/programs/failure.hpp"

namespace usvm::programs {

std::string_view name_of(Symptom symptom) {
  constexpr std::string_view kNames[] = {"none",  "error", "wrong-answer",  "wrong-bytes",
                                         "crash", "hang",  "illegal-access"};
  return kNames[static_cast<size_t>(symptom)];
}

std::optional<RequirementId> blame(const Script& script, const Failure& failure, bool is_minimal) {
  if (failure.symptom == Symptom::IllegalAccess || failure.position >= script.calls.size()) return std::nullopt;
  const Suspects own = failure.witnessed != 0 ? failure.witnessed : script.calls[failure.position].cites;
  const bool is_immediate = failure.symptom <= Symptom::WrongAnswer;
  if (own != 0 && !is_minimal) return most_ordinary(own);
  if (own != 0 && is_immediate) return most_particular(own);

  Suspects all = own;
  for (size_t position = failure.position + 1; position-- > 0;) {
    const Call& call = script.calls[position];
    if (call.verb == Verb::CheckApart) continue;  // every allocation has these, needed or not
    if (call.cites != 0 && !is_minimal) return most_ordinary(call.cites);
    all |= call.cites;
  }
  return all == 0 ? std::nullopt : std::optional(most_particular(all));
}

}  // namespace usvm::programs
