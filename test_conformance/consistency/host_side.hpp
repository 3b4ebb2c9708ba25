// The host's side of each race: the kernels' own code, compiled as C++.
#pragma once

#include <cstdint>

namespace usvm::race {

#include "kernels/scenarios/plans.h"

void contend(std::uint8_t* memory, ContentionPlan plan, ContentionReport* report);
// Gives up at `end`, on the monotonic clock. Yields how many instances it completed.
unsigned run_instances_until(double end, std::uint8_t* memory, std::uint8_t* outcomes, LitmusPlan plan);
// Whether the other side has come to its first litmus instance.
bool has_arrived(std::uint8_t* memory, unsigned side);
// Tells the other side not to wait.
void stay_away(std::uint8_t* memory);

}  // namespace usvm::race
