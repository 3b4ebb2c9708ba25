#include "base/formats/run.hpp"

namespace usvm {

std::string_view name_of(Provider provider) {
  constexpr std::string_view kNames[] = {"none", "driver", "bridge", "model", "layer"};
  return kNames[static_cast<size_t>(provider)];
}

std::string_view name_of(Verdict verdict) {
  constexpr std::string_view kNames[] = {"not-applicable", "not-run", "inconclusive", "observed", "holds", "violated"};
  return kNames[static_cast<size_t>(verdict)];
}

std::string_view name_of(Outcome outcome) {
  constexpr std::string_view kNames[] = {"pass", "fail", "skip"};
  return kNames[static_cast<size_t>(outcome)];
}

std::string_view name_of(Ending ending) {
  constexpr std::string_view kNames[] = {"completed", "setup-failed", "crash", "hang", "illegal-access", "excused"};
  return kNames[static_cast<size_t>(ending)];
}

std::string_view name_of(Retry retry) {
  constexpr std::string_view kNames[] = {"not-retried", "repeats", "intermittent", "follows-case"};
  return kNames[static_cast<size_t>(retry)];
}

}  // namespace usvm
