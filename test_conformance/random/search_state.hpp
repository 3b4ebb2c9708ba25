// What the supervisor asks of a case of random programs, and how far that got. It lies in memory that the two share,
// so that it can be read after a crash.
#pragma once

#include "test_conformance/random/failure.hpp"

namespace usvm::programs {

struct Search {
  std::uint64_t first = 0;  // the number of the first program
  double deadline = 0;      // of a soak, as os::monotonic_seconds
  RequirementSet avoided = 0;
};

struct Order {
  static constexpr size_t kMostSteps = 2048;

  Search search;
  size_t step_count = 0;  // if not 0, these steps are run instead of random ones
  int rounds = 1;         // of these steps
  std::array<Step, kMostSteps> steps;
};

struct SearchProgress {
  bool is_running = false;  // a program, which is then the one that failed
  std::uint64_t seed = 0;
  std::uint64_t number = 0;
  Failure failure;  // its position follows the calls as they are made
  std::uint64_t programs_passed = 0;
  std::uint64_t calls_passed = 0;
};

struct SearchState {
  Order order;
  SearchProgress notes;
  Target target;
};

inline SearchState& search_state(Progress& of = progress()) {
  static_assert(sizeof(SearchState) <= sizeof of.test_state);
  return *reinterpret_cast<SearchState*>(of.test_state);
}

}  // namespace usvm::programs
