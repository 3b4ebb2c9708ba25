// Makes random programs that favour what breaks drivers: reused addresses, edges, and calls that nearly repeat.
#pragma once

#include "test_conformance/random/program.hpp"

namespace usvm::programs {

// The same arguments give the same program in any process.
Program generate(const Target& target, std::uint64_t seed, std::uint64_t number);

}  // namespace usvm::programs
