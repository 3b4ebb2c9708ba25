// Two sides that use one allocation at the same time.
#pragma once

#include "test_conformance/consistency/host_side.hpp"
#include "test_conformance/support/sizes.hpp"

namespace usvm::race {

enum class Sides : std::uint8_t { HostAndDevice, TwoDevices, TwoKernels };

// "host and device", and so on.
std::string_view describe(Sides sides);

inline Scope on_two_devices(RequirementId id) {
  return each_type(id & feature::shared_by_two & can::ContextAccess).in(Stage::Alone);
}

// The largest that the sides report for the type; nothing if one of them reports none.
std::optional<size_t> atom_size(Sides sides);

// Where the sides run. While it is alive, the session is that of side 0, which is always a kernel.
class RaceSetup {
 public:
  // Skips the case if side 1 is a device whose view of the type lacks one of these capabilities.
  RaceSetup(Sides sides, Capabilities needed);

  Sides sides() const { return sides_; }
  size_t kernel_count() const { return sides_ == Sides::HostAndDevice ? 1 : 2; }
  Session& session_of(size_t side) const { return *sessions_[side]; }
  bool all_have(Feature feature) const;
  bool all_have(Capabilities capabilities) const;
  bool is_on_cpu(size_t side) const;
  // On memory that is not shared so widely, the all-devices scope stands for the device's.
  KernelId contention_kernel() const;
  size_t max_allocation() const;

 private:
  Sides sides_;
  Session* sessions_[2];
  UseSession use_;
};

// The kernels of a race. Each takes the memory, a buffer for its report, and its plan.
class RaceKernels {
 public:
  // With an `alias`, side 0 has the memory by that name.
  RaceKernels(const RaceSetup& setup, KernelId id, std::uint8_t* memory, size_t report_size, cl_mem alias = nullptr);

  template <class Plan>
  void start(Blame blame, Plan plan) {
    for (plan.side = 0; plan.side < kernels_.size(); ++plan.side) SETUP(kernels_[plan.side].kernel.set(2, plan));
    launch(blame);
  }

  cl_int status(size_t side) const;
  void finish(Blame blame) const;
  void read_report(size_t side, void* report) const;

 private:
  struct Side {
    Kernel kernel;
    cl_command_queue queue;
    cl::Buffer report;
    cl::Event event;
  };

  void launch(Blame blame);

  std::vector<Side> kernels_;
  size_t report_size_;
};

// Times one launch, so that the next can be sized to stay far below a GPU's watchdog, which may allow only 2 s.
// No option lengthens a launch.
class LaunchTimer {
 public:
  LaunchTimer();
  // When the host must leave the memory alone, since fighting for a page can slow a kernel without limit.
  double end() const;
  void stop();
  // How much work fits into a launch, if this one did `done`. It is from 1 to `wanted`.
  unsigned fitting(size_t done, unsigned wanted) const;

 private:
  double start_;
  double seconds_ = 0;
};

// How long to keep trying for an overlap.
class Deadline {
 public:
  Deadline();
  double end() const { return end_; }
  bool has_passed() const;
  // Cases give up sooner after some have seen no overlap, since the machine is then busy.
  static void learn(bool overlapped);

 private:
  double end_;
};

}  // namespace usvm::race
