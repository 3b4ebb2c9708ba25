#include "test_conformance/consistency/race.hpp"

#include <bit>

#include "base/os/process.hpp"

namespace usvm::race {
namespace {

constexpr double kLongestTry = 0.08;
constexpr double kShortestTry = 0.01;
constexpr double kThoroughTry = 5;
constexpr double kLongestLaunch = 0.2;
double share_of_patience = 1;

size_t reported_atom_size(const Device& one) {
  const size_t index = one.atom_sizes.size() > 1 ? type().type_index() : 0;
  const size_t reported = index < one.atom_sizes.size() ? one.atom_sizes[index] : 0;
  if (reported > 16 * MiB) skip_case(formatted("an atom of {} bytes is too large to try", reported));
  return reported;
}

Session* session_for(Sides sides, size_t side) {
  if (sides != Sides::TwoDevices) return &session();
  if (platform().peer() == nullptr && type().has(common_type::kHostAccess) && !settings().thorough) {
    skip_case("halves of one device take programs of their own, so they need --thorough");
  }
  return side == 0 ? two_devices().first.get() : two_devices().second.get();
}

}  // namespace

std::string_view describe(Sides sides) {
  constexpr std::string_view kWords[] = {"host and device", "two devices", "two kernels"};
  return kWords[static_cast<size_t>(sides)];
}

std::optional<size_t> atom_size(Sides sides) {
  if (type().origin != Origin::Table) return 1;
  const Device* peer = sides == Sides::TwoDevices ? platform().peer() : nullptr;
  const size_t own = reported_atom_size(platform().device);
  const size_t other = peer != nullptr ? reported_atom_size(*peer) : own;
  if (own == 0 || other == 0) return {};
  return std::bit_ceil(std::max(own, other));
}

RaceSetup::RaceSetup(Sides sides, Capabilities needed)
    : sides_(sides), sessions_{session_for(sides, 0), session_for(sides, 1)}, use_(*sessions_[0]) {
  rule_out_reproducer("the failure needs a race between two sides");
  if (sides == Sides::TwoDevices && !all_have(needed | can::ContextAccess)) {
    skip_case("the second device cannot use this memory in the same way");
  }
}

bool RaceSetup::all_have(Feature feature) const {
  return sessions_[0]->device().has(feature) && sessions_[1]->device().has(feature);
}

bool RaceSetup::all_have(Capabilities capabilities) const {
  const SvmType* other = sessions_[1]->device().counterpart(type());
  return type().has(capabilities) && other != nullptr && other->has(capabilities);
}

bool RaceSetup::is_on_cpu(size_t side) const { return side >= kernel_count() || sessions_[side]->device().is_cpu; }

KernelId RaceSetup::contention_kernel() const {
  if (all_have(feature::all_devices_scope)) return kernel::contend_all_devices;
  return all_have(feature::device_scope) ? kernel::contend_device : kernel::contend_legacy;
}

size_t RaceSetup::max_allocation() const {
  return std::min(sessions_[0]->device().max_allocation, sessions_[1]->device().max_allocation);
}

RaceKernels::RaceKernels(const RaceSetup& setup, KernelId id, std::uint8_t* memory, size_t report_size, cl_mem alias)
    : report_size_(report_size) {
  for (size_t side = 0; side < setup.kernel_count(); ++side) {
    const UseSession use(setup.session_of(side));
    const bool shares_device = side == 1 && setup.sides() == Sides::TwoKernels;
    kernels_.push_back(
        {Kernel(id), shares_device ? session().second_queue() : queue(), make_buffer(noise(report_size))});
    const Side& each = kernels_.back();
    SETUP(side == 0 && alias != nullptr ? each.kernel.set_all(alias, each.report)
                                        : each.kernel.set_all(memory, each.report));
  }
}

void RaceKernels::launch(Blame blame) {
  // Two kernels start from one user event, lest the first be over before the second is enqueued.
  std::optional<UserEvent> blocker;
  if (kernels_.size() == 2) blocker.emplace();
  for (Side& each : kernels_) {
    each.event = cl::Event();
    const Enqueue how = Enqueue{.queue = each.queue, .event = &each.event()}.after(blocker ? blocker->list() : nullptr);
    REQUIRE_OK(blame, each.kernel.enqueue(how));
    REQUIRE_OK(blame, clFlush(each.queue));
  }
}

cl_int RaceKernels::status(size_t side) const {
  return query_value<cl_int>(clGetEventInfo, kernels_[side].event(), CL_EVENT_COMMAND_EXECUTION_STATUS);
}

void RaceKernels::finish(Blame blame) const {
  for (const Side& each : kernels_) REQUIRE_OK(blame, clFinish(each.queue));
}

void RaceKernels::read_report(size_t side, void* report) const {
  const Side& each = kernels_[side];
  SETUP(clEnqueueReadBuffer(each.queue, each.report(), CL_TRUE, 0, report_size_, report, 0, nullptr, nullptr));
}

LaunchTimer::LaunchTimer() : start_(os::monotonic_seconds()) {}

double LaunchTimer::end() const { return start_ + kLongestLaunch; }

void LaunchTimer::stop() { seconds_ = os::monotonic_seconds() - start_; }

unsigned LaunchTimer::fitting(size_t done, unsigned wanted) const {
  const double most = static_cast<double>(done) * kLongestLaunch / std::max(seconds_, 1e-6);
  return static_cast<unsigned>(std::clamp<double>(most, 1, wanted));
}

Deadline::Deadline() {
  const double seconds = settings().thorough ? kThoroughTry : kLongestTry;
  end_ = os::monotonic_seconds() + seconds * share_of_patience * settings().timeout_scale;
}

bool Deadline::has_passed() const { return os::monotonic_seconds() > end_; }

void Deadline::learn(bool overlapped) {
  share_of_patience = overlapped ? 1 : std::max(share_of_patience / 2, kShortestTry / kLongestTry);
}

}  // namespace usvm::race
