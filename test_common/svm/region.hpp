// An allocation together with what it should hold. All of it is compared each time, so every byte is a guard byte.
#pragma once

#include <concepts>
#include <optional>

#include "test_common/catalogue/catalogue.hpp"
#include "test_common/check/data.hpp"
#include "test_common/svm/allocation.hpp"

namespace usvm {

class RouteSet {
 public:
  RouteSet() = default;
  template <std::same_as<Route>... Routes>
  RouteSet(Routes... routes) : bits_(((1U << static_cast<unsigned>(routes)) | ...)) {}
  bool contains(Route route) const { return (bits_ >> static_cast<unsigned>(route) & 1) != 0; }

 private:
  unsigned bits_ = 0;
};

class Region : public Allocation {
 public:
  // It starts as noise. Set-up and reading back keep off the `avoided` routes, where there is any other.
  Region(const SvmType& type, size_t size, RouteSet avoided = {}) : Region(Allocation(type, size), avoided) {}
  explicit Region(Allocation memory, RouteSet avoided = {}) : Region(std::move(memory), avoided, 0, 0) {}
  // Leaves out a range that the test is about to overwrite, which saves a pass over large memory.
  Region(Allocation memory, RouteSet avoided, size_t blank_offset, size_t blank_size);

  const Data& expected() const { return expected_; }
  Data expected(size_t offset, size_t size) const { return expected_.slice(offset, size); }
  // Notes what a call under test should do to the memory.
  void should_hold(size_t offset, const Data& data) { expected_.overwrite(offset, data); }

  // Set-up, on the queue of the session that allocated the memory. Each waits for that queue first.
  void write(size_t offset, const Data& data) { write(offset, data, setup_route(Direction::Write)); }
  void write(size_t offset, const Data& data, Route route);
  void scramble() { write(0, noise(size())); }
  Bytes read(size_t offset, size_t size) const;
  bool holds_expected() const;

 private:
  Route setup_route(Direction direction) const;
  std::optional<std::string> difference_by(Route route, size_t offset, size_t size) const;
  bool report(RequirementId id, Route reader, const std::optional<std::string>& difference);

  RouteSet avoided_;
  Data expected_;

  friend bool expect_contents(RequirementId id, Region& region, std::optional<Route> reader);
  friend bool expect_read_by(RequirementId id, Route route, Region& region, size_t offset, size_t size);
};

// Waits for the current session's queue, and compares. If the fault turns out to lie in setting up or reading back,
// the case fails without blaming the requirement.
bool expect_contents(RequirementId id, Region& region, std::optional<Route> reader = {});

// With the route itself under test, from the current session.
bool expect_read_by(RequirementId id, Route route, Region& region, size_t offset, size_t size);
bool expect_written_by(RequirementId id, Route route, Region& region, size_t offset, size_t size);

}  // namespace usvm
