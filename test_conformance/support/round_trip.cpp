#include "test_conformance/support/round_trip.hpp"

namespace usvm {
namespace {

std::optional<std::string> round_trip(const Allocation& memory, Route writer, Route reader, size_t offset,
                                      size_t size) {
  const Data data = noise(size);
  std::optional<std::string> difference;
  write_by(writer, memory, offset, data);
  read_by(reader, memory, offset, size,
          [&](const std::uint8_t* bytes) { difference = describe_difference(data, bytes); });
  return difference;
}

void expect_round_trip(RequirementId id, const Allocation& memory, Route writer, Route reader, size_t offset,
                       size_t size) {
  checking(id);
  note_driver_involved();
  const std::optional<std::string> difference = round_trip(memory, writer, reader, offset, size);
  if (!difference) return record_holds(id);
  const std::string what = formatted("written by {} and read by {}", name_of(writer), name_of(reader));
  {
    const SetupScope setup;
    const size_t control_offset = offset % kMedium;
    if (round_trip(Allocation(memory.type(), control_offset + size + kMargin), writer, reader, control_offset, size)) {
      fail_setup(formatted("any {} memory {} is not the same", memory.type().label, what));
    }
  }
  record_violation(id, formatted("{}: {}", what, *difference));
}

}  // namespace

void expect_all_routes_work(RequirementId id, const Allocation& memory) {
  const std::vector<Route> writers = memory.routes(Direction::Write);
  std::vector<Route> readers = memory.routes(Direction::Read);
  if (writers.empty() || readers.empty()) return;
  std::ranges::reverse(readers);  // so that the host's routes meet the device's
  for (size_t round = 0; round < std::max(writers.size(), readers.size()); ++round) {
    expect_round_trip(id, memory, writers[round % writers.size()], readers[round % readers.size()], 0, memory.size());
  }
}

bool is_fillable(const Allocation& memory) { return memory.allows(Route::Kernel, Direction::Write); }

void write_by_fill(Region& memory, size_t offset, size_t size) {
  const Bytes pattern = random_bytes(1);
  STEP(clEnqueueSVMMemFill(queue(), memory.at(offset), pattern.data(), 1, size, 0, nullptr, nullptr));
  STEP(clFinish(queue()));
  memory.should_hold(offset, repeated(pattern, size));
}

void fill_in_setup(Region& memory, size_t offset, size_t size) {
  const SetupScope setup;
  write_by_fill(memory, offset, size);
}

void expect_usable(RequirementId id, const Allocation& memory) {
  const std::vector<Route> writers = memory.routes(Direction::Write);
  const std::vector<Route> readers = memory.routes(Direction::Read);
  if (writers.empty() || readers.empty()) return;
  const size_t size = std::min(memory.size(), kSmallRoom);
  expect_round_trip(id, memory, writers[0], readers[0], 0, size);
  if (size < memory.size()) expect_round_trip(id, memory, writers[0], readers[0], memory.size() - size, size);
}

}  // namespace usvm
