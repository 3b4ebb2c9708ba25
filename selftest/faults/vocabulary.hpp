// All that a file of faults needs.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <string_view>
#include <utility>

#include "selftest/faults/conditions.hpp"
#include "selftest/faults/device_memory.hpp"
#include "selftest/faults/effects.hpp"
#include "selftest/faults/fault.hpp"
#include "selftest/faults/sequence.hpp"
