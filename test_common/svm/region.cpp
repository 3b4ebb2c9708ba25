#include "test_common/svm/region.hpp"

#include <algorithm>

#include "base/os/memory.hpp"
#include "test_common/check/checks.hpp"
#include "test_common/svm/access.hpp"

namespace usvm {

Region::Region(Allocation memory, PathSet avoided, size_t blank_offset, size_t blank_size)
    : Allocation(std::move(memory)), avoided_(avoided), expected_(noise(size())) {
  if (paths(Direction::Write).empty()) return;  // it can still be passed to calls, though never compared
  // On a CPU driver, small page faults would cost a large case more than all its copies.
  if (size() > (4 << 20) && home().device().is_cpu) os::prefer_huge_pages(begin(), size());
  const size_t blank_end = blank_offset + blank_size;
  if (blank_offset > 0) write(0, expected(0, blank_offset));
  if (blank_end < size()) write(blank_end, expected(blank_end, size() - blank_end));
}

AccessPath Region::setup_path(Direction direction) const {
  const std::vector<AccessPath> legal = paths(direction);
  if (legal.empty()) fail_setup(formatted("there is no way to {} {}", name_of(direction), type().label));
  const auto allowed = std::ranges::find_if(legal, [&](AccessPath path) { return !avoided_.contains(path); });
  return allowed == legal.end() ? legal.front() : *allowed;
}

void Region::write(size_t offset, const Data& data, AccessPath path) {
  const UseSession use(home());
  SETUP(clFinish(queue()));
  write_by(kSetUp, path, *this, offset, data);
  should_hold(offset, data);
}

void Region::write_fresh(Blame blame, AccessPath path, size_t offset, size_t size) {
  const Data data = path == AccessPath::Fill ? repeated(random_bytes(1), size) : noise(size);
  write_by(blame, path, *this, offset, data);
  should_hold(offset, data);
}

Bytes Region::read(size_t offset, size_t size) const {
  const UseSession use(home());
  SETUP(clFinish(queue()));
  Bytes copy;
  read_by(kSetUp, setup_path(Direction::Read), *this, offset, size,
          [&](const std::uint8_t* bytes) { copy.assign(bytes, bytes + size); });
  return copy;
}

std::optional<Difference> Region::difference(std::optional<AccessPath> reader) const {
  const UseSession use(home());
  if (!reader) SETUP(clFinish(queue()));
  return compare_by(kSetUp, reader.value_or(setup_path(Direction::Read)), *this, 0, expected_);
}

bool expect_contents(RequirementId id, Region& region, std::optional<AccessPath> reader) {
  REQUIRE_OK(id, clFinish(queue()));
  const AccessPath path = reader.value_or(region.setup_path(Direction::Read));
  const std::optional<Difference> difference = region.difference(path);
  if (difference) {
    // Should a path be what is broken, it fails here, and its own test names the fault.
    settle();
    region.scramble();
    if (const std::optional<Difference> again = region.difference(path)) {
      fail_setup(formatted("{} memory written by {} and read back by {} is not the same", region.type().label,
                           name_of(region.setup_path(Direction::Write)), name_of(path)),
                 *again);
    }
  }
  return expect_no_difference(id, difference);
}

bool expect_read_by(RequirementId id, AccessPath path, Region& region, size_t offset, size_t size) {
  const std::optional<Difference> difference = compare_by(id, path, region, offset, region.expected(offset, size));
  if (difference && region.setup_path(Direction::Read) != path) {
    if (const auto otherwise = region.difference())
      fail_setup(formatted("{} memory was not set up as intended", region.type().label), *otherwise);
  }
  return expect_no_difference(id, difference, difference ? formatted("read by {}: ", name_of(path)) : "");
}

bool expect_written_by(RequirementId id, AccessPath path, Region& region, size_t offset, size_t size) {
  region.write_fresh(id, path, offset, size);
  return expect_contents(id, region);
}

}  // namespace usvm
