#include "test_conformance/consistency/hand_over.hpp"

#include <future>

#include "test_common/os/process.hpp"
#include "test_conformance/support/timing.hpp"

namespace usvm::scenario {
namespace {

using namespace std::chrono_literals;

bool is_out_of_order(Order order) {
  return order == Order::Barrier || order == Order::UnorderedEvent || order == Order::UnorderedMarker;
}

bool host_waits(Order order) { return order >= Order::Finish; }

bool takes_event(Order order) {
  return order == Order::Event || order == Order::ListedMarker || order == Order::ListedBarrier ||
         order == Order::UnorderedEvent || order == Order::Callback || order == Order::Wait || order == Order::Poll;
}

Range pick_range(Range window, size_t granule) {
  const size_t count = window.size / granule;
  const size_t first = rng().below(count / 4 + 1);
  return {window.offset + first * granule, (count - first - rng().below(count / 4 + 1)) * granule};
}

void poll_until_complete(cl_event event) {
  const double deadline = os::monotonic_seconds() + 5 * settings().timeout_scale;
  while (query_value<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE) {
    if (os::monotonic_seconds() > deadline) fail_setup("polling alone never gave CL_COMPLETE");
    tick();
  }
}

class Performance {
 public:
  explicit Performance(const HandOver& plan)
      : plan_(plan),
        writing_(is_out_of_order(plan.order) ? plan.from.out_of_order_queue() : plan.from.queue()),
        reading_(is_out_of_order(plan.order) || plan.order == Order::Queue ? writing_
                 : &plan.from == &plan.to                                  ? plan.to.second_queue()
                                                                           : plan.to.queue()),
        range_(pick_range(plan.aliases.window(), plan.writer.granule())) {}

  Handed perform() {
    if (plan_.order == Order::UserEvent) return write_while_reader_waits();
    if (plan_.map_use.during_write) map();
    write();
    order();
    plan_.map_use.during_read ? map() : unmap();
    plan_.order == Order::Callback ? read_in_callback() : start_reader();
    const Handed handed{range_, plan_.reader.finish_reading()};
    unmap();
    if (writing_ != reading_) ATTEMPT(clFinish, writing_);
    return handed;
  }

 private:
  Handed write_while_reader_waits() {
    plan_.reader.start_reading({reading_, gate_.emplace().event()});
    if (plan_.holds_back) give_a_chance(reading_);
    plan_.writer.write(range_, {writing_});
    SETUP(gate_->open());
    return {range_, plan_.reader.finish_reading()};
  }

  void write() {
    const bool can_hold = plan_.writer.actor() != Actor::Host && !plan_.mapped &&
                          (!host_waits(plan_.order) || plan_.reader.actor() == Actor::Host || plan_.neighbour);
    cl_event after = plan_.holds_back && can_hold ? gate_.emplace().event() : nullptr;
    const size_t granule = plan_.writer.granule();
    const size_t own = plan_.neighbour != nullptr ? range_.size / granule / 2 * granule : range_.size;
    plan_.writer.write({range_.offset, own}, {writing_, after, takes_event(plan_.order) ? &written_() : nullptr});
    if (plan_.neighbour == nullptr) return;
    plan_.neighbour->write({range_.offset + own, range_.size - own}, {reading_, after});
    release_writer();
    ATTEMPT(clFinish, reading_);
  }

  void release_writer() {
    if (writing_ != reading_) ATTEMPT(clFlush, writing_);
    if (!gate_) return;
    ATTEMPT(clFlush, reading_);
    SETUP(gate_->open());
  }

  // Opening it from another thread is sure to expose a wait that returns early. That is slow on a busy machine, so
  // writers other than kernels only start at the last moment.
  void open_gate_for_wait() {
    if (plan_.writer.actor() != Actor::Kernel || plan_.neighbour != nullptr) return SETUP(gate_->open());
    opener_.emplace(*gate_, CL_COMPLETE, 0us);
  }

  void order() {
    if (gate_ && host_waits(plan_.order)) open_gate_for_wait();
    switch (plan_.order) {
      case Order::Queue:
      case Order::UserEvent:
      case Order::Callback:
        return;
      case Order::Event:
      case Order::UnorderedEvent:
        awaited_ = written_;
        return;
      case Order::Marker:
      case Order::UnorderedMarker:
        return ATTEMPT(clEnqueueMarkerWithWaitList, writing_, 0, nullptr, &awaited_());
      case Order::ListedMarker:
        return ATTEMPT(clEnqueueMarkerWithWaitList, reading_, 1, &written_(), nullptr);
      case Order::ListedBarrier:
        return ATTEMPT(clEnqueueBarrierWithWaitList, reading_, 1, &written_(), nullptr);
      case Order::Barrier:
        return ATTEMPT(clEnqueueBarrierWithWaitList, writing_, 0, nullptr, nullptr);
      case Order::Finish:
        return ATTEMPT(clFinish, writing_);
      case Order::MarkerWait:
        ATTEMPT(clEnqueueMarkerWithWaitList, writing_, 0, nullptr, &written_());
        [[fallthrough]];
      case Order::Wait:
        return ATTEMPT(clWaitForEvents, 1, &written_());
      case Order::BlockingRead:
        return ATTEMPT(clEnqueueReadBuffer, writing_, plan_.staging.source_buffer(), CL_TRUE, 0, kPixelSize,
                       plan_.staging.sink.data(), 0, nullptr, nullptr);
      case Order::BlockingCopy:
        return ATTEMPT(clEnqueueSVMMemcpy, writing_, CL_TRUE, plan_.staging.sink.data(), plan_.staging.source.data(),
                       kPixelSize, 0, nullptr, nullptr);
      case Order::Poll:
        ATTEMPT(clFlush, writing_);
        return poll_until_complete(written_());
    }
  }

  void start_reader() {
    if (!host_waits(plan_.order) && writing_ != reading_) ATTEMPT(clFlush, writing_);
    plan_.reader.start_reading({reading_, awaited_(), nullptr, gate_ ? cl_bool{CL_FALSE} : cl_bool{CL_TRUE}});
    if (!host_waits(plan_.order)) release_writer();
  }

  void read_in_callback() {
    // The callback owns the task, since the case may be over before it returns.
    auto task = std::make_unique<std::packaged_task<void()>>([this] { plan_.reader.start_reading({reading_}); });
    const std::future<void> called = task->get_future();
    auto call = [](cl_event, cl_int, void* given) {
      (*std::unique_ptr<std::packaged_task<void()>>(static_cast<std::packaged_task<void()>*>(given)))();
    };
    ATTEMPT(clSetEventCallback, written_(), CL_COMPLETE, call, task.release());
    const cl_int flushed = clFlush(writing_);
    if (gate_) {
      called.wait_for(40us);  // for a callback that wrongly does not wait
      gate_->open();
    }
    // Waiting for the queue could hide a fault by bringing memory up to date, so it is the last resort.
    if (called.wait_for(50ms) != std::future_status::ready) clFinish(writing_);
    begin_step("waiting for the callback");
    called.wait();
    insist("clFlush", flushed);
  }

  void map() {
    if (mapping_) return;
    mapping_.emplace(plan_.aliases, *plan_.mapped, plan_.aliases.window(), plan_.map_use.flags,
                     Slot{.queue = writing_, .may_block = CL_TRUE});
  }

  void unmap() {
    if (!mapping_) return;
    mapping_->unmap({writing_});
    mapping_.reset();
    ATTEMPT(clFinish, writing_);
  }

  const HandOver& plan_;
  cl_command_queue writing_;
  cl_command_queue reading_;
  Range range_;
  cl::Event written_;
  cl::Event awaited_;
  std::optional<Mapping> mapping_;
  std::optional<Gate> gate_;
  std::optional<DelayedOpening> opener_;
};

}  // namespace

bool can_order(Order order) { return !is_out_of_order(order) || device().has(feature::out_of_order); }

Handed carry_out(const HandOver& plan) { return Performance(plan).perform(); }

}  // namespace usvm::scenario
