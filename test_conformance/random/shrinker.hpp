// Cuts a failing program down to one in which every step matters.
#pragma once

#include <functional>

#include "test_conformance/random/failure.hpp"
#include "test_conformance/random/oracle.hpp"

namespace usvm::programs {

struct Reproducer : Compiled {
  Failure failure;
  bool is_minimal = false;
};

// Runs a program, and says how it failed, if it did. Yields nothing once no more runs can be afforded.
using Trial = std::function<std::optional<Failure>(const Program&)>;

Reproducer shrink(Reproducer failing, const Target& target, RequirementSet avoided, const Trial& trial);

}  // namespace usvm::programs
