#include "test_conformance/support/round_trip.hpp"

namespace usvm {
namespace {

std::optional<Difference> round_trip(Blame blame, const Allocation& memory, AccessPath writer, AccessPath reader,
                                     size_t offset, size_t size) {
  const Data data = noise(size);
  write_by(blame, writer, memory, offset, data);
  return compare_by(blame, reader, memory, offset, data);
}

void expect_round_trip(RequirementId id, const Allocation& memory, AccessPath writer, AccessPath reader, size_t offset,
                       size_t size) {
  const std::optional<Difference> difference = round_trip(id, memory, writer, reader, offset, size);
  if (!difference) return record_holds(id);
  const std::string what = formatted("written by {} and read by {}", name_of(writer), name_of(reader));
  const size_t control_offset = offset % kMedium;
  const Allocation control(memory.type(), control_offset + size + kMargin);
  if (const std::optional<Difference> again = round_trip(kSetUp, control, writer, reader, control_offset, size))
    fail_setup(formatted("any {} memory {} is not the same", memory.type().label, what), *again);
  expect_no_difference(id, difference, what + ": ");
}

// Otherwise the requirement would hold on the allocation's error code alone.
bool can_round_trip(RequirementId id, const Allocation& memory) {
  if (!memory.paths(Direction::Write).empty() && !memory.paths(Direction::Read).empty()) return true;
  inconclusive(id, "the memory was allocated, but nothing can write it and read it back");
  return false;
}

}  // namespace

void expect_all_paths_work(RequirementId id, const Allocation& memory) {
  if (!can_round_trip(id, memory)) return;
  const std::vector<AccessPath> writers = memory.paths(Direction::Write);
  std::vector<AccessPath> readers = memory.paths(Direction::Read);
  std::ranges::reverse(readers);  // so that the host's paths meet the device's
  for (size_t round = 0; round < std::max(writers.size(), readers.size()); ++round) {
    expect_round_trip(id, memory, writers[round % writers.size()], readers[round % readers.size()], 0, memory.size());
  }
}

void expect_usable(RequirementId id, const Allocation& memory) {
  if (!can_round_trip(id, memory)) return;
  const AccessPath writer = memory.paths(Direction::Write).front();
  const AccessPath reader = memory.paths(Direction::Read).front();
  const size_t size = std::min(memory.size(), kSmallRoom);
  expect_round_trip(id, memory, writer, reader, 0, size);
  if (size < memory.size()) expect_round_trip(id, memory, writer, reader, memory.size() - size, size);
}

}  // namespace usvm
