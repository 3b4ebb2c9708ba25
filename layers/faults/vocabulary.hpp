// All that a file of faults needs.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <string_view>
#include <utility>

#include "layers/faults/conditions.hpp"
#include "layers/faults/device_memory.hpp"
#include "layers/faults/effects.hpp"
#include "layers/faults/fault.hpp"
#include "layers/faults/sequence.hpp"
