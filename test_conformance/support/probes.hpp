// Kernels that show which memory they can reach.
#pragma once

#include <array>

#include "test_conformance/support/sizes.hpp"

namespace usvm {

// The directions in which kernels may use a type.
Axis<Direction> kernel_directions(const SvmType& of = type());

// A kernel that reads or writes through one pointer argument.
class Probe {
 public:
  static constexpr size_t kSize = 64;

  explicit Probe(Direction direction);
  Probe clone(Blame blame) const;

  const Kernel& kernel() const { return kernel_; }
  cl_uint pointer_index() const {
    return direction_ == Direction::Read ? CopyKernel::kSource : CopyKernel::kDestination;
  }
  template <class Pointer>
  cl_int point_at(const Pointer& pointer) const {
    return kernel_.set(pointer_index(), pointer);
  }

  // Puts fresh data where the launch will take it from; `expect_reached` then looks for it on the other side.
  void arm(Region& memory, size_t offset);
  bool expect_reached(RequirementId id, Region& memory, size_t offset);
  // Arms, launches and checks.
  bool expect_reaches(RequirementId id, Region& memory, size_t offset);
  bool expect_reaches(RequirementId id, cl_mem buffer);

 private:
  Probe(Direction direction, CopyKernel kernel, cl::Buffer buffer)
      : direction_(direction), kernel_(std::move(kernel)), buffer_(std::move(buffer)) {}

  Direction direction_;
  CopyKernel kernel_;
  cl::Buffer buffer_;
  Data moved_;
};

// A kernel that reads or writes a word through each of some pointers, none of which is an argument.
class PointerFollower {
 public:
  struct Target {
    Region* memory;
    size_t offset;  // a multiple of 4
  };
  static constexpr size_t kMostTargets = 128;

  // It finds the pointers in a buffer, or in SVM if the test has stored them there.
  explicit PointerFollower(const void* table = nullptr);
  // It gets a single pointer, as a number.
  static PointerFollower by_number();
  PointerFollower clone(Blame blame) const;

  const Kernel& kernel() const { return kernel_; }

  void arm(std::vector<Target> targets, Direction direction);
  bool expect_followed(RequirementId id);
  // Arms, launches and checks, in each direction that all the targets allow.
  bool expect_follows(RequirementId id, const std::vector<Target>& targets);
  // The first and the last word of each.
  bool expect_follows_all(RequirementId id, std::initializer_list<Region*> regions);

 private:
  explicit PointerFollower(Kernel kernel);

  Kernel kernel_;
  const void* svm_table_ = nullptr;
  bool takes_number_ = false;
  cl::Buffer table_;
  cl::Buffer words_;
  std::vector<Target> targets_;
  Direction direction_ = Direction::Read;
  Data moved_;
};

// The two addresses that kernel::report_addresses sees as its arguments 1 and 2.
class AddressReport {
 public:
  AddressReport();

  const Kernel& kernel() const { return kernel_; }
  std::array<Term, 2> launch(Blame blame) const;

 private:
  Kernel kernel_;
  HostMemory seen_{noise(2 * sizeof(void*))};
  cl::Buffer report_ = make_buffer(seen_.first_contents());
};

}  // namespace usvm
