// Runs the litmus tests of kernels/scenarios/litmus.ini.
#include "base/os/process.hpp"
#include "test_conformance/consistency/race.hpp"

namespace usvm::race {
namespace {

struct LitmusVariant {
  std::string_view name;
  std::string_view order;  // or how a twin is weakened
  std::string_view needs;
  bool is_twin;  // it follows the variants that it weakens
  // Sets of outcomes.
  unsigned forbidden;
  unsigned interleaved;  // those that neither side could give by running first
  std::vector<RequirementId> requirements;
};

#include "generated/litmus_table.inc"

constexpr size_t kVariantCount = std::size(kLitmusVariants);
constexpr unsigned kRepeats = 128;
constexpr unsigned kFirstSpins = 1 << 12;
constexpr unsigned kSpinsPerInstance = 64;  // more than one costs, unless pages move between the sides
constexpr size_t kMostInstances = 2 * kRepeats * kVariantCount;
// Taking turns on one CPU gives an interleaved outcome only if a turn ends inside an instance.
constexpr size_t kProvingOutcomes = 8;

struct Score {
  size_t run = 0;
  size_t weak = 0;    // forbidden outcomes, which a twin is allowed
  size_t proven = 0;  // instances in launches that overlapped
};

struct SideReport {
  cl_uint completed;
  std::uint8_t outcomes[kMostInstances + 1];
};

bool has_fences(const RaceSetup& setup, size_t side) {
  const Device& one = setup.session_of(side).device();
  const cl_bitfield scope =
      setup.sides() == Sides::TwoKernels ? CL_DEVICE_ATOMIC_SCOPE_DEVICE : CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
  return one.has(feature::opencl_2x) ||
         has_all(query_value<cl_bitfield>(clGetDeviceInfo, one.id, CL_DEVICE_ATOMIC_FENCE_CAPABILITIES), scope);
}

bool can_run(const RaceSetup& setup, const LitmusVariant& variant) {
  if (variant.order == "fences" && !(has_fences(setup, 0) && has_fences(setup, 1))) return false;
  return variant.needs.empty() || setup.all_have(Feature{variant.needs});
}

// No two locations share an atom, wherever the allocation starts.
unsigned stride(Sides sides) {
  return static_cast<unsigned>(std::max<size_t>(kLitmusPage, atom_size(sides).value_or(0)));
}

class LitmusRun {
 public:
  explicit LitmusRun(Sides sides)
      : setup_(sides, can::ConcurrentAtomic | can::DeviceRead | can::DeviceWrite),
        plan_{.repeats = 1, .stride = stride(sides), .spins = {kFirstSpins, kFirstSpins}},
        memory_(type(), kMeetingSize + size_t{kLitmusLocations} * plan_.stride + kLitmusPage),
        kernels_(setup_, litmus_kernel(), memory_.begin(), sizeof(SideReport)) {
    for (size_t index = 0; index < kVariantCount; ++index) {
      if (!can_run(setup_, kLitmusVariants[index])) continue;
      plan_.variants |= 1U << index;
      schedule_.insert(schedule_.end(), 2, index);
    }
  }

  void run() {
    blame_ = choose_blame();
    // The first launch may compile, and the second shows the true cost. The host comes to neither.
    run_once({});
    run_once({});
    const Deadline deadline;
    do run_once(deadline.end());
    while (!is_enough() && !deadline.has_passed());
    Deadline::learn(scores_[schedule_.back()].proven != 0);
    for (size_t slot = 0; slot < schedule_.size(); slot += 2) report(schedule_[slot]);
  }

 private:
  // The last variant's row, unless only the row on ordering allows the plain accesses.
  Blame choose_blame() const {
    Blame blame;
    for (size_t index : schedule_) {
      const std::optional<RequirementId> id = governing(kLitmusVariants[index]);
      if (id == req::cap_concurrent_atomic_order && !setup_.all_have(can::Concurrent)) return *id;
      if (id) blame = *id;
    }
    return blame;
  }

  KernelId litmus_kernel() const {
    if (setup_.sides() == Sides::TwoKernels) return kernel::litmus_one_device;
    if (!setup_.all_have(feature::all_devices_scope)) skip_case("the second device lacks the all-devices scope");
    return kernel::litmus_all_devices;
  }

  std::optional<RequirementId> governing(const LitmusVariant& variant) const {
    for (RequirementId id : variant.requirements) {
      if ((id == req::sync_kernels_one_device) != (setup_.sides() == Sides::TwoKernels)) continue;
      if (applies(id)) return id;
    }
    return {};
  }

  unsigned take_host_side(double deadline, const LaunchTimer& launch, std::uint8_t* outcomes) const {
    const double last_arrival = std::min(deadline, launch.end());
    while (!has_arrived(memory_.begin(), 0) && kernels_.status(0) > CL_COMPLETE &&
           os::monotonic_seconds() < last_arrival)
      tick();
    if (!has_arrived(memory_.begin(), 0)) {
      stay_away(memory_.begin());
      return 0;
    }
    LitmusPlan plan = plan_;
    plan.side = 1;
    plan.spins[1] = setup_.is_on_cpu(0) ? 1 << 22 : 1 << 26;
    return run_instances_until(launch.end(), memory_.begin(), outcomes, plan);
  }

  void run_once(std::optional<double> deadline) {
    memory_.write(0, zeros(memory_.size()));
    SideReport reports[2] = {};
    LaunchTimer launch;
    kernels_.start(blame_, plan_);
    if (setup_.kernel_count() == 1 && deadline)
      reports[1].completed = UNDER(blame_, take_host_side(*deadline, launch, reports[1].outcomes));
    kernels_.finish(blame_);
    launch.stop();
    for (size_t side = 0; side < setup_.kernel_count(); ++side) kernels_.read_report(side, &reports[side]);

    // An instance that either side gave up on is discarded.
    const size_t completed = std::min(reports[0].completed, reports[1].completed);
    if (completed > plan_.repeats * schedule_.size()) fail_setup("the kernels did not report their instances");
    size_next_launch(launch, reports, completed);
    size_t interleaved = 0;
    for (size_t instance = 0; instance < completed; ++instance) {
      const size_t index = schedule_[instance % schedule_.size()];
      const unsigned outcome = 1U << (reports[0].outcomes[instance + 1] | reports[1].outcomes[instance + 1]) % 16;
      ++scores_[index].run;
      scores_[index].weak += has_any(outcome, kLitmusVariants[index].forbidden);
      interleaved += has_any(outcome, kLitmusVariants[index].interleaved);
    }
    if (interleaved < kProvingOutcomes) return;
    for (size_t instance = 0; instance < completed; ++instance)
      ++scores_[schedule_[instance % schedule_.size()]].proven;
  }

  // Each part of the work grows only when a launch has shown what it costs.
  void size_next_launch(const LaunchTimer& launch, const SideReport (&reports)[2], size_t instances) {
    for (size_t side = 0; side < setup_.kernel_count(); ++side) {
      unsigned& spins = plan_.spins[side];
      const bool has_spent_all = reports[side].outcomes[0] != 0;
      if (has_spent_all && setup_.sides() != Sides::TwoDevices) instances += spins / kSpinsPerInstance;
      // Milliseconds on a CPU, and a fraction of a second across a bus.
      const unsigned most = setup_.is_on_cpu(side) ? 1 << 22 : 1 << 18;
      spins = launch.fitting(spins, has_spent_all ? most : spins);
    }
    plan_.repeats =
        std::max(launch.fitting(plan_.repeats, plan_.repeats), launch.fitting(instances / schedule_.size(), kRepeats));
  }

  // A thorough run also waits for a twin to show that reordering can be seen here.
  bool is_enough() const {
    const size_t proven = scores_[schedule_.back()].proven;
    if (!settings().thorough) return proven >= kRepeats;
    auto has_shown = [&](size_t index) {
      const LitmusVariant& variant = kLitmusVariants[index];
      return variant.is_twin && variant.order == "relaxed" && scores_[index].weak != 0;
    };
    return proven >= 100 * kRepeats && std::ranges::any_of(schedule_, has_shown);
  }

  void report(size_t index) const {
    const LitmusVariant& variant = kLitmusVariants[index];
    const std::optional<RequirementId> id = governing(variant);
    if (variant.is_twin || !id) return;
    size_t twin = index;
    while (!kLitmusVariants[twin].is_twin) ++twin;
    const Score& score = scores_[index];
    const std::string title = formatted("{} ({}) between {}", variant.name, variant.order, describe(setup_.sides()));
    const std::string counts = formatted("{}: {} forbidden in {}, twin {} in {}", title, score.weak, score.run,
                                         scores_[twin].weak, scores_[twin].run);
    if (score.weak == 0 && score.proven == 0) {
      inconclusive(*id, formatted("{} were not seen to overlap", describe(setup_.sides())));
    } else if (!requirement(*id).binding()) {
      observe(*id,
              formatted("{}: {} {} its weak outcome", type().label, title, score.weak != 0 ? "shows" : "never shows"));
    } else if (expect(*id, score.weak == 0, "{}", counts)) {
      note_evidence(*id, counts);
    }
  }

  Blame blame_;
  RaceSetup setup_;
  LitmusPlan plan_;
  Region memory_;
  RaceKernels kernels_;
  std::vector<size_t> schedule_;  // the variant of each instance in one repeat
  Score scores_[kVariantCount];
};

USVM_TEST(concurrent_atomic_order, "Atomics order accesses between the host and a kernel",
          each_type(req::cap_concurrent_atomic& feature::host_accessible)
              .in(Stage::Alone)
              .checks(req::cap_concurrent_atomic_order, req::sync_new_types)) {
  LitmusRun(Sides::HostAndDevice).run();
}

USVM_TEST(concurrent_atomic_order_two_devices, "Atomics order accesses between two devices",
          on_two_devices(req::cap_concurrent_atomic).checks(req::cap_concurrent_atomic_order, req::sync_new_types)) {
  LitmusRun(Sides::TwoDevices).run();
}

USVM_TEST(concurrent_atomic_order_core, "Atomics order accesses to fine-grain memory between the host and a kernel",
          each_type(req::sync_atomics).in(Stage::Alone)) {
  LitmusRun(Sides::HostAndDevice).run();
}

USVM_TEST(concurrent_atomic_order_core_two_devices, "Atomics order accesses to fine-grain memory between two devices",
          on_two_devices(req::sync_atomics)) {
  LitmusRun(Sides::TwoDevices).run();
}

USVM_TEST(concurrent_kernels_order, "Atomics at device scope order accesses between two kernels",
          each_type(req::sync_kernels_one_device& feature::device_scope).in(Stage::Alone)) {
  if (!settings().thorough) skip_case("it takes a program of its own, so it needs --thorough");
  LitmusRun(Sides::TwoKernels).run();
}

}  // namespace
}  // namespace usvm::race
