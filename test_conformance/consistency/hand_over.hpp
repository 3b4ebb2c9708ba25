// One write, one way of ordering, and one read.
#pragma once

#include "test_conformance/consistency/accessor.hpp"
#include "test_conformance/support/timing.hpp"

namespace usvm::scenario {

bool can_order(Order order);

struct MapUse {
  cl_map_flags flags = 0;
  bool during_write = false;
  bool during_read = false;
};

struct HandOver {
  Aliases& aliases;
  Staging& staging;
  Accessor& writer;
  Accessor& reader;
  Order order;
  Session& from;  // the writer's
  Session& to;    // the reader's

  // Holds the write back for as long as it can, so that a reader which does not wait for it gets old bytes.
  bool holds_back = false;
  Duration wait{};                // for how long, if the device is slow
  Accessor* neighbour = nullptr;  // writes half of the range, on another queue
  std::optional<Name> mapped;
  MapUse map_use;
};

struct Handed {
  Range written;
  std::optional<Difference> difference;
  std::optional<HoldTimes> times;  // if a command was held back, and a longer wait might show more
};

// Leaves every queue empty, unless it throws a Refusal.
Handed carry_out(const HandOver& plan);

}  // namespace usvm::scenario
