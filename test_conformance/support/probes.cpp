#include "test_conformance/support/probes.hpp"

#include <utility>

#include "test_conformance/support/pointers.hpp"

namespace usvm {
namespace {

constexpr size_t kWord = sizeof(cl_uint);

}  // namespace

Axis<Direction> kernel_directions(const SvmType& of) {
  std::vector<Direction> directions;
  if (of.has(can::DeviceRead)) directions.push_back(Direction::Read);
  if (of.has(can::DeviceWrite)) directions.push_back(Direction::Write);
  return axis("kernel", directions);
}

Probe::Probe(Direction direction) : Probe(direction, CopyKernel(), make_buffer(noise(kSize))) {
  SETUP(kernel_.set(1 - pointer_index(), buffer_));
  SETUP(kernel_.set_range(0, 0, kSize));
}

Probe Probe::clone(Blame blame) const {
  return {direction_, CopyKernel(create(blame, clCloneKernel, kernel_.handle()), kernel_), buffer_};
}

void Probe::arm(Region& memory, size_t offset) {
  moved_ = noise(kSize);
  direction_ == Direction::Read ? memory.write(offset, moved_) : write_buffer(buffer_(), moved_);
}

bool Probe::expect_reached(RequirementId id, Region& memory, size_t offset) {
  if (direction_ == Direction::Write) {
    memory.should_hold(offset, moved_);
    return expect_contents(id, memory);
  }
  const std::optional<Difference> difference = compare_buffer(buffer_(), moved_);
  if (const auto otherwise = difference ? memory.difference() : std::nullopt)
    fail_setup("the memory was not set up as intended", *otherwise);
  return expect_no_difference(id, difference);
}

bool Probe::expect_reaches(RequirementId id, Region& memory, size_t offset) {
  arm(memory, offset);
  return EXPECT_OK(id, kernel_.run()) && expect_reached(id, memory, offset);
}

bool Probe::expect_reaches(RequirementId id, cl_mem buffer) {
  const bool reads = direction_ == Direction::Read;
  moved_ = noise(kSize);
  write_buffer(reads ? buffer : buffer_(), moved_);
  return EXPECT_OK(id, kernel_.run()) && expect_buffer_holds(id, reads ? buffer_() : buffer, moved_);
}

PointerFollower::PointerFollower(const void* table) : PointerFollower(Kernel(kernel::follow_pointers)) {
  svm_table_ = table;
}

PointerFollower PointerFollower::by_number() {
  PointerFollower follower(Kernel{kernel::follow_number});
  follower.takes_number_ = true;
  return follower;
}

PointerFollower::PointerFollower(Kernel kernel)
    : kernel_(std::move(kernel)),
      table_(make_buffer(noise(kMostTargets * sizeof(void*)))),
      words_(make_buffer(noise(kMostTargets * kWord))) {}

PointerFollower PointerFollower::clone(Blame blame) const {
  return PointerFollower(Kernel(create(blame, clCloneKernel, kernel_.handle()), kernel_));
}

void PointerFollower::arm(std::vector<Target> targets, Direction direction) {
  targets_ = std::move(targets);
  direction_ = direction;
  moved_ = noise(targets_.size() * kWord);
  std::vector<const void*> pointers;
  for (const auto& [memory, offset] : targets_) {
    if (direction == Direction::Read) memory->write(offset, moved_.slice(pointers.size() * kWord, kWord));
    pointers.push_back(memory->at(offset));
  }
  const cl_uint writes = direction == Direction::Write;
  if (writes) write_buffer(words_(), moved_);
  if (takes_number_)
    return SETUP(kernel_.set_all(
        cl_uint2{{static_cast<cl_uint>(as_number(pointers[0])), static_cast<cl_uint>(as_number(pointers[0]) >> 32)}},
        words_, writes));
  if (svm_table_ == nullptr) write_buffer(table_(), Data(bytes_of(pointers)));
  auto set_all = [&](const auto& table) {
    return kernel_.set_all(table, words_, static_cast<cl_uint>(pointers.size()), writes);
  };
  SETUP(svm_table_ == nullptr ? set_all(table_) : set_all(svm_table_));
}

bool PointerFollower::expect_followed(RequirementId id) {
  if (direction_ == Direction::Read) return expect_buffer_holds(id, words_(), moved_);
  for (size_t index = 0; index < targets_.size(); ++index)
    targets_[index].memory->should_hold(targets_[index].offset, moved_.slice(index * kWord, kWord));
  const Region* last = nullptr;
  return std::ranges::all_of(targets_, [&](const Target& target) {
    return std::exchange(last, target.memory) == target.memory || expect_contents(id, *target.memory);
  });
}

bool PointerFollower::expect_follows(RequirementId id, const std::vector<Target>& targets) {
  bool all_well = true;
  for (Direction direction : subcases(axis<Direction>("kernel", {Direction::Read, Direction::Write}))) {
    std::vector<Target> allowed = targets;
    std::erase_if(allowed, [&](const Target& target) { return !target.memory->allows(AccessPath::Kernel, direction); });
    if (allowed.empty()) continue;
    arm(allowed, direction);
    all_well &= EXPECT_OK(id, kernel_.run(allowed.size())) && expect_followed(id);
  }
  return all_well;
}

bool PointerFollower::expect_follows_all(RequirementId id, std::initializer_list<Region*> regions) {
  std::vector<Target> targets;
  for (Region* memory : regions)
    targets.insert(targets.end(), {{memory, 0}, {memory, (memory->size() / kWord - 1) * kWord}});
  return expect_follows(id, targets);
}

AddressReport::AddressReport() : kernel_(kernel::report_addresses) { SETUP(kernel_.set(0, report_)); }

std::array<Term, 2> AddressReport::launch(Blame blame) const {
  REQUIRE_OK(blame, kernel_.run());
  SETUP(enqueue({}, clEnqueueReadBuffer, report_(), CL_TRUE, 0, seen_.size(), seen_.begin()));
  return {stored_at(seen_.begin<void*>()), stored_at(seen_.begin<void*>() + 1)};
}

}  // namespace usvm
