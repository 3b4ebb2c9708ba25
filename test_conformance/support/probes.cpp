#include "test_conformance/support/probes.hpp"

#include <cstring>
#include <utility>

namespace usvm {
namespace {

constexpr size_t kWord = sizeof(cl_uint);

cl_kernel clone_of(const Kernel& source) {
  cl_int error = kUnwrittenError;
  begin_step("clCloneKernel");
  cl_kernel clone = clCloneKernel(source.handle(), &error);
  finish_step(error);
  return clone;
}

bool kernels_may(const Allocation& memory, Direction direction) { return memory.allows(Route::Kernel, direction); }

}  // namespace

Axis<Direction> kernel_directions(const SvmType& of) {
  std::vector<Direction> directions;
  if (of.has(can::DeviceRead)) directions.push_back(Direction::Read);
  if (of.has(can::DeviceWrite)) directions.push_back(Direction::Write);
  return axis("kernel", directions);
}

void write_buffer(cl_mem buffer, const Data& data) {
  const Bytes bytes = data.bytes();
  SETUP(clEnqueueWriteBuffer(queue(), buffer, CL_TRUE, 0, bytes.size(), bytes.data(), 0, nullptr, nullptr));
}

Probe::Probe(Direction direction) : Probe(direction, CopyKernel(), make_buffer(noise(kSize))) {
  SETUP(kernel_.set(1 - pointer_index(), buffer_));
  SETUP(kernel_.set_range(0, 0, kSize));
}

Probe Probe::clone() const { return {direction_, CopyKernel(clone_of(kernel_)), buffer_}; }

void Probe::arm(Region& memory, size_t offset) {
  moved_ = noise(kSize);
  direction_ == Direction::Read ? memory.write(offset, moved_) : write_buffer(buffer_(), moved_);
}

bool Probe::expect_reached(RequirementId id, Region& memory, size_t offset) {
  if (direction_ == Direction::Write) {
    memory.should_hold(offset, moved_);
    return expect_contents(id, memory);
  }
  const Bytes seen = read_buffer(buffer_(), kSize);
  if (moved_.first_difference(seen.data()) && !memory.holds_expected())
    fail_setup("the memory was not set up as intended");
  return expect_bytes(id, seen.data(), moved_);
}

bool Probe::expect_reaches(RequirementId id, Region& memory, size_t offset) {
  arm(memory, offset);
  return EXPECT_OK(id, kernel_.run()) && expect_reached(id, memory, offset);
}

bool Probe::expect_reaches(RequirementId id, cl_mem buffer) {
  const bool reads = direction_ == Direction::Read;
  moved_ = noise(kSize);
  write_buffer(reads ? buffer : buffer_(), moved_);
  return EXPECT_OK(id, kernel_.run()) &&
         expect_bytes(id, read_buffer(reads ? buffer_() : buffer, kSize).data(), moved_);
}

Follower::Follower() : Follower(Kernel(kernel::follow_pointers)) {}

Follower::Follower(Kernel kernel)
    : kernel_(std::move(kernel)),
      table_(make_buffer(noise(kMostTargets * sizeof(void*)))),
      words_(make_buffer(noise(kMostTargets * kWord))) {}

Follower Follower::clone() const { return Follower(Kernel(clone_of(kernel_))); }

void Follower::arm(std::vector<Target> targets, Direction direction) {
  targets_ = std::move(targets);
  direction_ = direction;
  moved_ = noise(targets_.size() * kWord);
  std::vector<const void*> pointers;
  for (const auto& [memory, offset] : targets_) {
    if (direction == Direction::Read) memory->write(offset, moved_.slice(pointers.size() * kWord, kWord));
    pointers.push_back(memory->at(offset));
  }
  write_buffer(table_(), Data(bytes_of(pointers)));
  if (direction == Direction::Write) write_buffer(words_(), moved_);
  SETUP(kernel_.set_all(table_, words_, static_cast<cl_uint>(pointers.size()), cl_uint{direction == Direction::Write}));
}

bool Follower::expect_followed(RequirementId id) {
  if (direction_ == Direction::Read) return expect_bytes(id, read_buffer(words_(), moved_.size()).data(), moved_);
  for (size_t index = 0; index < targets_.size(); ++index)
    targets_[index].memory->should_hold(targets_[index].offset, moved_.slice(index * kWord, kWord));
  const Region* last = nullptr;
  return std::ranges::all_of(targets_, [&](const Target& target) {
    return std::exchange(last, target.memory) == target.memory || expect_contents(id, *target.memory);
  });
}

bool Follower::expect_follows(RequirementId id, const std::vector<Target>& targets) {
  bool all_well = true;
  for (Direction direction : subcases(axis<Direction>("kernel", {Direction::Read, Direction::Write}))) {
    std::vector<Target> allowed = targets;
    std::erase_if(allowed, [&](const Target& target) { return !kernels_may(*target.memory, direction); });
    if (allowed.empty()) continue;
    arm(allowed, direction);
    all_well &= EXPECT_OK(id, kernel_.run(allowed.size())) && expect_followed(id);
  }
  return all_well;
}

bool Follower::expect_follows_all(RequirementId id, std::initializer_list<Region*> regions) {
  std::vector<Target> targets;
  for (Region* memory : regions)
    targets.insert(targets.end(), {{memory, 0}, {memory, (memory->size() / kWord - 1) * kWord}});
  return expect_follows(id, targets);
}

AddressReport::AddressReport() : kernel_(kernel::report_addresses), report_(make_buffer(noise(2 * sizeof(void*)))) {
  SETUP(kernel_.set(0, report_));
}

std::array<const void*, 2> AddressReport::launch() const {
  std::array<const void*, 2> addresses{};
  STEP(kernel_.run());
  std::memcpy(addresses.data(), read_buffer(report_(), sizeof addresses).data(), sizeof addresses);
  return addresses;
}

}  // namespace usvm
