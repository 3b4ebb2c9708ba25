#include "test_conformance/consistency/contention.hpp"

#include <cstring>
#include <thread>

#include "base/os/process.hpp"

namespace usvm::race {
namespace {

// Taking turns on one CPU gives about one interruption a millisecond, and no launch lasts this many.
constexpr unsigned kProvingInterruptions = 100;
// Steps are odd, because a byte that gains a multiple of 256 looks untouched.
constexpr unsigned kFirstSteps = 31;
constexpr unsigned kUsualSteps = 509;
constexpr unsigned kMostSteps = 64 * kUsualSteps + 1;
constexpr unsigned kStepsBetweenPolls = 31;

class Contention {
 public:
  Contention(RequirementId id, const Contest& contest, const SvmType& memory_type)
      : id_(id),
        contest_(contest),
        setup_(contest.sides, needed()),
        plan_(first_plan()),
        memory_(memory_type, plan_.first_block + (plan_.block_count + 1) * plan_.block_size + kLineSize),
        buffer_(contest.through_buffer ? make_buffer_on(memory_.begin(), memory_.size()) : cl::Buffer()),
        kernels_(setup_, setup_.contention_kernel(), memory_.begin(), sizeof(ContentionReport), buffer_()) {
    if (plan_.block_size != 0) {
      plan_.first_block += -reinterpret_cast<std::uintptr_t>(memory_.at(plan_.first_block)) % plan_.block_size;
    }
  }

  ~Contention() { settle(); }

  ContestResult run() {
    ContestResult result;
    // The first launch may compile, so the host does not stay for it, and the deadline starts after it.
    plan_.steps = kFirstSteps;
    run_once(0);
    if ((result.loss = loss())) return result;
    const Deadline deadline;
    unsigned proofs = 0;
    unsigned wanted = kUsualSteps;
    for (unsigned round = 0; round < 2 || (proofs < proofs_wanted() && !deadline.has_passed()); ++round) {
      plan_.steps = launch_.fitting(plan_.steps, wanted) | 1;
      const std::optional<std::string> overlap = run_once(deadline.end());
      if ((result.loss = loss())) return result;
      if (overlap) {
        result.overlap = overlap;
        ++proofs;
      } else {
        wanted = std::clamp(2 * plan_.steps + 1, wanted, kMostSteps);
      }
    }
    Deadline::learn(proofs != 0);
    return result;
  }

 private:
  static unsigned proofs_wanted() { return settings().thorough ? 100 : 1; }

  Capabilities needed() const {
    return can::DeviceWrite |
           (contest_.block_size != 0 ? Capabilities{can::Concurrent} : can::ConcurrentAtomic | can::DeviceRead);
  }
  bool may_read() const {
    return setup_.all_have(can::DeviceRead) && (setup_.kernel_count() == 2 || type().has(can::HostRead));
  }
  bool has_shared_atomics() const {
    return contest_.sides != Sides::TwoKernels && may_read() && setup_.all_have(can::ConcurrentAtomic) &&
           setup_.all_have(feature::all_devices_scope);
  }

  // Fewer large blocks, if the allocation would be too large. Up to three more go on the counters and on alignment.
  size_t block_count(size_t size) const {
    const size_t fitting = std::max<size_t>(setup_.max_allocation() / size, 5) - 3;
    return std::min(std::clamp<size_t>(2 * kLineSize / size, 8, 2 * kLineSize), fitting);
  }

  // The counters have a block to themselves, and the others lie across a page's end.
  ContentionPlan first_plan() const {
    const bool uses_counters = has_shared_atomics() || contest_.ignores_capabilities ||
                               (contest_.sides == Sides::TwoKernels && setup_.all_have(feature::device_scope));
    const size_t size = contest_.block_size;
    if (size == 0 && !uses_counters) skip_case("one side lacks atomics of a wide enough scope");
    const size_t count = size == 0 ? 0 : block_count(size);
    return {.uses_counters = uses_counters,
            .first_block = static_cast<unsigned>(std::max(size, 2 * kPage - kLineSize)),
            .block_size = static_cast<unsigned>(size),
            .block_count = static_cast<unsigned>(count),
            .may_read = may_read()};
  }

  std::optional<std::string> run_once(double deadline) {
    if (plan_.uses_counters) memory_.write(0, zeros(kCounterCount * sizeof(cl_uint)));
    reports_[1] = {};

    launch_ = LaunchTimer();
    kernels_.start(id_, plan_);
    const double end = std::min(deadline, launch_.end());
    const unsigned seen_running = UNDER(id_, setup_.kernel_count() == 1 ? take_host_steps(end) : watch_both(end));
    kernels_.finish(id_);
    launch_.stop();
    for (size_t side = 0; side < setup_.kernel_count(); ++side) kernels_.read_report(side, &reports_[side]);

    const unsigned interruptions = std::min(reports_[0].interruptions, reports_[1].interruptions);
    if (plan_.uses_counters) {
      if (interruptions < kProvingInterruptions) return {};
      return formatted("{} interleaved {} times in {} steps", describe(contest_.sides), interruptions,
                       reports_[0].steps + reports_[1].steps);
    }
    // Without atomics no side may look at the other's progress, so the events are the only witness.
    if (seen_running < 2 || (setup_.is_on_cpu(0) && os::usable_cpu_count() < 2)) return {};
    return formatted("{} were seen running together {} times, by CL_RUNNING", describe(contest_.sides), seen_running);
  }

  unsigned take_host_steps(double end) {
    ContentionPlan plan = plan_;
    plan.side = 1;
    plan.steps = kStepsBetweenPolls;
    unsigned seen_running = 0;

    cl_int status = CL_QUEUED;
    do {
      contend(memory_.begin(), plan, &reports_[1]);
      status = kernels_.status(0);
      seen_running += status == CL_RUNNING;
      tick();
    } while (status > CL_COMPLETE && os::monotonic_seconds() < end);
    return seen_running;
  }

  unsigned watch_both(double end) const {
    unsigned seen_running = 0;
    while (!plan_.uses_counters && kernels_.status(0) > CL_COMPLETE && os::monotonic_seconds() < end) {
      seen_running +=
          kernels_.status(0) == CL_RUNNING && kernels_.status(1) == CL_RUNNING && kernels_.status(0) == CL_RUNNING;
      std::this_thread::sleep_for(std::chrono::microseconds(20));
      tick();
    }
    return seen_running;
  }

  std::optional<std::string> counter_loss(const Bytes& found) const {
    constexpr std::string_view kOperations[] = {"add", "subtract", "compare-exchange", "exchange"};
    for (size_t counter = 0; counter < kCounterCount; ++counter) {
      cl_uint actual = 0;
      std::memcpy(&actual, &found[counter * sizeof actual], sizeof actual);
      const cl_uint expected = reports_[0].change[counter] + reports_[1].change[counter];
      if (actual != expected) {
        return formatted("the counter for atomic {} ended at {}, not {}", kOperations[counter], actual, expected);
      }
    }
    const std::uint64_t steps = std::uint64_t{reports_[0].steps} + reports_[1].steps;
    if (reports_[0].ticket_sum + reports_[1].ticket_sum == static_cast<cl_uint>(steps * (steps - 1) / 2)) return {};
    return "atomic add did not yield each value exactly once";
  }

  std::optional<std::string> loss() {
    if (reports_[0].steps != plan_.steps) {
      const std::string why = "the kernel did not report its steps";
      requirement(id_).binding() ? fail_setup(why) : skip_case(why);
    }
    const Bytes found = memory_.read(0, memory_.size());
    if (plan_.block_size == 0) return counter_loss(found);
    Bytes expected = memory_.expected().bytes();
    // Here the counters only show the overlap. They have a test of their own.
    if (plan_.uses_counters) std::copy_n(found.begin(), kCounterCount * sizeof(cl_uint), expected.begin());
    for (size_t block = 0; block < plan_.block_count; ++block) {
      std::uint8_t* first = &expected[plan_.first_block + block * plan_.block_size];
      first[0] = first[plan_.block_size - 1] = (plan_.may_read ? first[0] : 0) + reports_[block % 2].steps;
    }
    memory_.should_hold(0, Data(expected));
    const std::optional<size_t> first = memory_.expected().first_difference(found.data());
    if (!first) return {};
    return formatted("in alternate blocks of {} bytes from byte {}, the first of them a kernel's: {}", plan_.block_size,
                     plan_.first_block, describe_difference(memory_.expected(), found.data(), *first));
  }

  RequirementId id_;
  Contest contest_;
  RaceSetup setup_;
  ContentionPlan plan_;
  Region memory_;
  cl::Buffer buffer_;
  RaceKernels kernels_;
  ContentionReport reports_[2] = {};
  LaunchTimer launch_;  // the latest
};

}  // namespace

ContestResult hold_contest(RequirementId id, const Contest& contest, const SvmType& memory_type) {
  return Contention(id, contest, memory_type).run();
}

}  // namespace usvm::race
