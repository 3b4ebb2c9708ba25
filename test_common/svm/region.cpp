#include "test_common/svm/region.hpp"

#include <algorithm>

#include "test_common/check/checks.hpp"
#include "test_common/os/memory.hpp"
#include "test_common/svm/access.hpp"

namespace usvm {

Region::Region(Allocation memory, RouteSet avoided, size_t blank_offset, size_t blank_size)
    : Allocation(std::move(memory)), avoided_(avoided), expected_(noise(size())) {
  if (routes(Direction::Write).empty()) return;  // it can still be passed to calls, though never compared
  // On a CPU driver, small page faults would cost a large case more than all its copies.
  if (size() > (4 << 20) && home().device().is_cpu) os::prefer_huge_pages(begin(), size());
  const size_t blank_end = blank_offset + blank_size;
  if (blank_offset > 0) write(0, expected(0, blank_offset));
  if (blank_end < size()) write(blank_end, expected(blank_end, size() - blank_end));
}

Route Region::setup_route(Direction direction) const {
  const std::vector<Route> legal = routes(direction);
  if (legal.empty()) fail_setup(formatted("there is no way to {} {}", name_of(direction), type().label));
  const auto allowed = std::ranges::find_if(legal, [&](Route route) { return !avoided_.contains(route); });
  return allowed == legal.end() ? legal.front() : *allowed;
}

void Region::write(size_t offset, const Data& data, Route route) {
  const SetupScope setup;
  const UseSession use(home());
  STEP(clFinish(queue()));
  write_by(route, *this, offset, data);
  should_hold(offset, data);
}

Bytes Region::read(size_t offset, size_t size) const {
  const SetupScope setup;
  const UseSession use(home());
  STEP(clFinish(queue()));
  Bytes copy;
  read_by(setup_route(Direction::Read), *this, offset, size,
          [&](const std::uint8_t* bytes) { copy.assign(bytes, bytes + size); });
  return copy;
}

std::optional<std::string> Region::difference_by(Route route, size_t offset, size_t size) const {
  std::optional<std::string> difference;
  read_by(route, *this, offset, size,
          [&](const std::uint8_t* bytes) { difference = describe_difference(expected(offset, size), bytes); });
  return difference;
}

bool Region::holds_expected() const {
  const SetupScope setup;
  const UseSession use(home());
  STEP(clFinish(queue()));
  return !difference_by(setup_route(Direction::Read), 0, size());
}

bool Region::report(RequirementId id, Route reader, const std::optional<std::string>& difference) {
  if (!difference) return expect(id, true, "");
  const SetupScope setup;
  const UseSession use(home());
  settle();
  // Should a route be what is broken, it fails here, and its own test names the fault.
  scramble();
  if (difference_by(reader, 0, size())) {
    fail_setup(formatted("{} memory written by {} and read back by {} is not the same", type().label,
                         name_of(setup_route(Direction::Write)), name_of(reader)));
  }
  return expect(id, false, "{}", *difference);
}

bool expect_contents(RequirementId id, Region& region, std::optional<Route> reader) {
  checking(id);
  STEP(clFinish(queue()));
  const Route route = reader.value_or(region.setup_route(Direction::Read));
  std::optional<std::string> difference;
  {
    const SetupScope setup;
    const UseSession use(region.home());
    difference = region.difference_by(route, 0, region.size());
  }
  return region.report(id, route, difference);
}

bool expect_read_by(RequirementId id, Route route, Region& region, size_t offset, size_t size) {
  checking(id);
  const std::optional<std::string> difference = region.difference_by(route, offset, size);
  if (!difference || region.setup_route(Direction::Read) == route)
    return expect(id, !difference, "{}", difference.value_or(""));
  if (!region.holds_expected()) fail_setup(formatted("{} memory was not set up as intended", region.type().label));
  return expect(id, false, "read by {}: {}", name_of(route), *difference);
}

bool expect_written_by(RequirementId id, Route route, Region& region, size_t offset, size_t size) {
  checking(id);
  const Data data = noise(size);
  write_by(route, region, offset, data);
  region.should_hold(offset, data);
  return expect_contents(id, region);
}

}  // namespace usvm
