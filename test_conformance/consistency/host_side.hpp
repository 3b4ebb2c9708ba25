// The host's side of each race: the kernels' own code, compiled as C++.
#pragma once

#include <cstdint>

namespace usvm::race {

#include "kernels/scenarios/plans.h"

void contend(std::uint8_t* memory, ContentionPlan plan, ContentionReport* report);
unsigned run_instances(std::uint8_t* memory, std::uint8_t* outcomes, LitmusPlan plan);
// Whether the other side has come to its first litmus instance.
bool has_arrived(std::uint8_t* memory, unsigned side);

}  // namespace usvm::race
