#include "test_conformance/consistency/race.hpp"

#include "test_common/os/process.hpp"

namespace usvm::race {
namespace {

constexpr double kLongestTry = 0.08;
constexpr double kShortestTry = 0.01;
constexpr double kThoroughTry = 5;
double share_of_patience = 1;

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

Track::Track(Sides sides, Capabilities needed)
    : sides_(sides), sessions_{session_for(sides, 0), session_for(sides, 1)}, use_(*sessions_[0]) {
  if (sides == Sides::TwoDevices && !all_have(needed | can::ContextAccess)) {
    skip_case("the second device cannot use this memory in the same way");
  }
}

bool Track::all_have(Feature feature) const {
  return sessions_[0]->device().has(feature) && sessions_[1]->device().has(feature);
}

bool Track::all_have(Capabilities capabilities) const {
  const SvmType* other = sessions_[1]->device().counterpart(type());
  return type().has(capabilities) && other != nullptr && other->has(capabilities);
}

bool Track::is_on_cpu(size_t side) const {
  return side >= kernel_count() ||
         has_any(query_value<cl_device_type>(clGetDeviceInfo, sessions_[side]->device().id, CL_DEVICE_TYPE),
                 CL_DEVICE_TYPE_CPU);
}

Racers::Racers(const Track& track, KernelId id, std::uint8_t* memory, size_t report_size, cl_mem alias)
    : report_size_(report_size) {
  for (size_t side = 0; side < track.kernel_count(); ++side) {
    const UseSession use(track.session_of(side));
    const bool shares_device = side == 1 && track.sides() == Sides::TwoKernels;
    racers_.push_back(
        {Kernel(id), shares_device ? session().second_queue() : queue(), make_buffer(noise(report_size))});
    const Racer& racer = racers_.back();
    SETUP(side == 0 && alias != nullptr ? racer.kernel.set_all(alias, racer.report)
                                        : racer.kernel.set_all(memory, racer.report));
  }
}

void Racers::launch() {
  // Two kernels start from one gate, lest the first be over before the second is enqueued.
  std::optional<Gate> gate;
  if (racers_.size() == 2) gate.emplace();
  for (Racer& racer : racers_) {
    racer.event = cl::Event();
    const std::span wait_list(gate ? gate->list() : nullptr, gate ? 1 : 0);
    STEP(racer.kernel.enqueue({.queue = racer.queue, .wait_list = wait_list, .event = &racer.event()}));
    STEP(clFlush(racer.queue));
  }
}

cl_int Racers::status(size_t side) const {
  return query_value<cl_int>(clGetEventInfo, racers_[side].event(), CL_EVENT_COMMAND_EXECUTION_STATUS);
}

void Racers::finish() const {
  for (const Racer& racer : racers_) STEP(clFinish(racer.queue));
}

void Racers::read_report(size_t side, void* report) const {
  const Racer& racer = racers_[side];
  SETUP(clEnqueueReadBuffer(racer.queue, racer.report(), CL_TRUE, 0, report_size_, report, 0, nullptr, nullptr));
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
