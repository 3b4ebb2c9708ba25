// An allocation together with what it should hold. All of it is compared each time, so every byte is a guard byte.
#pragma once

#include <concepts>
#include <optional>

#include "test_common/svm/allocation.hpp"

namespace usvm {

class PathSet {
 public:
  PathSet() = default;
  template <std::same_as<AccessPath>... Paths>
  PathSet(Paths... paths) : bits_(((1U << static_cast<unsigned>(paths)) | ...)) {}
  bool contains(AccessPath path) const { return (bits_ >> static_cast<unsigned>(path) & 1) != 0; }

 private:
  unsigned bits_ = 0;
};

class Region : public Allocation {
 public:
  // It starts as noise. Set-up and reading back keep off the `avoided` paths, where there is any other.
  Region(const SvmType& type, size_t size, PathSet avoided = {}) : Region(Allocation(type, size), avoided) {}
  explicit Region(Allocation memory, PathSet avoided = {}) : Region(std::move(memory), avoided, 0, 0) {}
  // Leaves out a range that the test is about to overwrite, which saves a pass over large memory.
  Region(Allocation memory, PathSet avoided, size_t blank_offset, size_t blank_size);

  const Data& expected() const { return expected_; }
  Data expected(size_t offset, size_t size) const { return expected_.slice(offset, size); }
  // Notes what a call under test should do to the memory.
  void should_hold(size_t offset, const Data& data) { expected_.overwrite(offset, data); }

  // Set-up, on the queue of the session that allocated the memory. Each waits for that queue first.
  void write(size_t offset, const Data& data) { write(offset, data, setup_path(Direction::Write)); }
  void write(size_t offset, const Data& data, AccessPath path);
  void scramble() { write(0, noise(size())); }
  Bytes read(size_t offset, size_t size) const;
  std::optional<Difference> difference(std::optional<AccessPath> reader = {}) const;
  // New bytes, by any path, from the current session.
  void write_fresh(Blame blame, AccessPath path, size_t offset, size_t size);

 private:
  AccessPath setup_path(Direction direction) const;

  PathSet avoided_;
  Data expected_;

  friend bool expect_contents(RequirementId id, Region& region, std::optional<AccessPath> reader);
  friend bool expect_read_by(RequirementId id, AccessPath path, Region& region, size_t offset, size_t size);
};

// Waits for the current session's queue, and compares. If the fault turns out to lie in setting up or reading back,
// the case fails without blaming the requirement.
bool expect_contents(RequirementId id, Region& region, std::optional<AccessPath> reader = {});

// With the path itself under test, from the current session.
bool expect_read_by(RequirementId id, AccessPath path, Region& region, size_t offset, size_t size);
bool expect_written_by(RequirementId id, AccessPath path, Region& region, size_t offset, size_t size);

}  // namespace usvm
