// What the supervisor asks of a case of random programs, and how far that got. It lies in memory that the two share,
// so that it can be read after a crash.
#pragma once

#include "test_common/programs/failure.hpp"

namespace usvm::programs {

struct Search {
  std::uint64_t first = 0;  // the number of the first program
  double deadline = 0;      // of a soak, as os::monotonic_seconds
  Suspects avoided = 0;
};

struct Order {
  static constexpr size_t kMostSteps = 2048;

  Search search;
  size_t step_count = 0;  // if not 0, these steps are run instead of random ones
  int rounds = 1;         // of these steps
  std::array<Step, kMostSteps> steps;
};

struct Notes {
  bool is_running = false;  // a program, which is then the one that failed
  std::uint64_t seed = 0;
  std::uint64_t number = 0;
  Failure failure;  // its position follows the calls as they are made
  std::uint64_t programs_passed = 0;
  std::uint64_t calls_passed = 0;
};

struct Notebook {
  Order order;
  Notes notes;
  Target target;
};

Notebook& notebook();
void share_notebook(Notebook& shared);

}  // namespace usvm::programs
