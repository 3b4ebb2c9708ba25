#include "test_conformance/consistency/hand_over.hpp"

#include <future>

#include "base/os/process.hpp"

namespace usvm::scenario {
namespace {

using namespace std::chrono_literals;

// On a device that takes longer than this for a hand-over, every held command is held for as long as it takes.
constexpr Duration kQuickHandOver = 1ms;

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
  note::poll_until(event, CL_COMPLETE);
  const double deadline = os::monotonic_seconds() + 5 * settings().timeout_scale;
  while (has_completed(event).value == 0) {
    if (os::monotonic_seconds() > deadline) skip_case("polling alone did not give CL_COMPLETE in time");
    tick();
  }
}

class HandOverRun {
 public:
  explicit HandOverRun(const HandOver& plan)
      : plan_(plan),
        blame_(plan.aliases.blame()),
        writing_(is_out_of_order(plan.order) ? plan.from.out_of_order_queue() : plan.from.queue()),
        reading_(is_out_of_order(plan.order) || plan.order == Order::Queue ? writing_
                 : &plan.from == &plan.to                                  ? plan.to.second_queue()
                                                                           : plan.to.queue()),
        range_(pick_range(plan.aliases.window(), plan.writer.granule())),
        // Under an open row, earlier writes may have gone astray.
        judged_(blame_.is_binding() ? plan.aliases.window() : range_) {}

  Handed run() {
    if (plan_.order == Order::UserEvent) return write_while_reader_waits();
    if (plan_.map_use.during_write) map();
    write();
    order();
    plan_.map_use.during_read ? map() : unmap();
    plan_.order == Order::Callback ? read_in_callback() : start_reader();
    const Handed handed = finish();
    unmap();
    if (writing_ != reading_) ATTEMPT(blame_, clFinish(writing_));
    return handed;
  }

 private:
  bool is_slow() const { return plan_.wait > kQuickHandOver; }

  void release() {
    released_ = Clock::now();
    SETUP(blocker_->complete());
  }

  // Whatever ignores the user event gets time to show it.
  void wait_while_held() {
    held_since_ = Clock::now();
    give_a_chance(reading_, plan_.wait);
  }

  Handed finish() {
    Handed handed{range_, plan_.reader.finish_reading()};
    if (completer_ && completer_->has_begun().value != 0) released_ = completer_->moment();
    if (!released_ || plan_.neighbour != nullptr) return handed;
    const HoldTimes times{held_since_.value_or(*released_), *released_};
    if (held_since_ || times.done - times.released > kQuickHandOver) handed.times = times;
    return handed;
  }

  Handed write_while_reader_waits() {
    plan_.reader.start_reading(judged_, Enqueue{reading_}.after(blocker_.emplace().list()));
    if (plan_.holds_back) wait_while_held();
    plan_.writer.write(range_, {writing_});
    plan_.holds_back ? release() : SETUP(blocker_->complete());
    return finish();
  }

  void write() {
    const bool can_hold = plan_.writer.path() != AccessPath::Host && !plan_.mapped &&
                          (!host_waits(plan_.order) || plan_.reader.path() == AccessPath::Host || plan_.neighbour);
    const cl_event* after = plan_.holds_back && can_hold ? blocker_.emplace().list() : nullptr;
    const size_t granule = plan_.writer.granule();
    const size_t own = plan_.neighbour != nullptr ? range_.size / granule / 2 * granule : range_.size;
    plan_.writer.write(
        {range_.offset, own},
        Enqueue{.queue = writing_, .event = takes_event(plan_.order) ? &written_() : nullptr}.after(after));
    if (plan_.neighbour == nullptr) return;
    plan_.neighbour->write({range_.offset + own, range_.size - own}, Enqueue{reading_}.after(after));
    release_writer();
    ATTEMPT(blame_, clFinish(reading_));
  }

  void release_writer() {
    if (writing_ != reading_) ATTEMPT(blame_, clFlush(writing_));
    if (!blocker_) return;
    ATTEMPT(blame_, clFlush(reading_));
    if (is_slow()) wait_while_held();
    release();
  }

  // Completing it from another thread is sure to expose a wait that returns early. That is slow on a busy machine, so
  // on a quick device writers other than kernels only start at the last moment.
  void release_for_wait() {
    if ((plan_.writer.path() != AccessPath::Kernel && !is_slow()) || plan_.neighbour != nullptr) return release();
    held_since_ = Clock::now();
    completer_.emplace(*blocker_, CL_COMPLETE, std::max(plan_.wait - DelayedCompletion::kHeadStart, Duration::zero()));
  }

  void order() {
    if (blocker_ && host_waits(plan_.order)) release_for_wait();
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
        return ATTEMPT(blame_, clEnqueueMarkerWithWaitList(writing_, 0, nullptr, &awaited_()));
      case Order::ListedMarker:
        return ATTEMPT(blame_, clEnqueueMarkerWithWaitList(reading_, 1, &written_(), nullptr));
      case Order::ListedBarrier:
        return ATTEMPT(blame_, clEnqueueBarrierWithWaitList(reading_, 1, &written_(), nullptr));
      case Order::Barrier:
        return ATTEMPT(blame_, clEnqueueBarrierWithWaitList(writing_, 0, nullptr, nullptr));
      case Order::Finish:
        return ATTEMPT(blame_, clFinish(writing_));
      case Order::MarkerWait:
        ATTEMPT(blame_, clEnqueueMarkerWithWaitList(writing_, 0, nullptr, &written_()));
        [[fallthrough]];
      case Order::Wait:
        return ATTEMPT(blame_, clWaitForEvents(1, &written_()));
      case Order::BlockingRead:
        return ATTEMPT(blame_, clEnqueueReadBuffer(writing_, plan_.staging.source_buffer(), CL_TRUE, 0, kPixelSize,
                                                   plan_.staging.sink.begin(), 0, nullptr, nullptr));
      case Order::BlockingCopy:
        return ATTEMPT(blame_, clEnqueueSVMMemcpy(writing_, CL_TRUE, plan_.staging.sink.begin(),
                                                  plan_.staging.source.begin(), kPixelSize, 0, nullptr, nullptr));
      case Order::Poll:
        ATTEMPT(blame_, clFlush(writing_));
        return poll_until_complete(written_());
    }
  }

  void start_reader() {
    if (!host_waits(plan_.order) && writing_ != reading_) ATTEMPT(blame_, clFlush(writing_));
    UNDER(blame_,
          plan_.reader.start_reading(judged_, Enqueue{.queue = reading_, .blocking = !blocker_}.after(&awaited_())));
    if (!host_waits(plan_.order)) release_writer();
  }

  void read_in_callback() {
    rule_out_reproducer("the host reads in a callback, on a thread of the driver's");
    // The callback owns the task, since the case may be over before it returns.
    auto task =
        std::make_unique<std::packaged_task<void()>>([this] { plan_.reader.start_reading(judged_, {reading_}); });
    const std::future<void> called = task->get_future();
    auto call = [](cl_event, cl_int, void* given) {
      (*std::unique_ptr<std::packaged_task<void()>>(static_cast<std::packaged_task<void()>*>(given)))();
    };
    ATTEMPT(blame_, clSetEventCallback(written_(), CL_COMPLETE, call, task.release()));
    const cl_int flushed = UNDER(blame_, clFlush(writing_));
    if (blocker_) {
      held_since_ = Clock::now();
      UNDER(blame_, called.wait_for(std::max<Duration>(plan_.wait, 40us)));  // for a callback that does not wait
      released_ = Clock::now();
      UNDER(blame_, blocker_->complete());
    }
    // Waiting for the queue could hide a fault by bringing memory up to date, so it is the last resort.
    if (called.wait_for(50ms + plan_.wait) != std::future_status::ready) {
      // The time so far says nothing of a driver that runs commands only in a wait.
      if (blocker_) released_ = Clock::now();
      UNDER(blame_, clFinish(writing_));
    }
    UNDER(blame_, note::wait_for_callback(), called.wait());
    judge_attempt(blame_, flushed);
  }

  void map() {
    if (mapping_) return;
    mapping_.emplace(plan_.aliases, *plan_.mapped, plan_.aliases.window(), plan_.map_use.flags,
                     Enqueue{.queue = writing_, .blocking = true});
  }

  void unmap() {
    if (!mapping_) return;
    mapping_->unmap({writing_});
    mapping_.reset();
    ATTEMPT(blame_, clFinish(writing_));
  }

  const HandOver& plan_;
  Blame blame_;
  cl_command_queue writing_;
  cl_command_queue reading_;
  Range range_;
  Range judged_;
  cl::Event written_;
  cl::Event awaited_;
  std::optional<Clock::time_point> held_since_;  // only if the hold was given time
  std::optional<Clock::time_point> released_;
  std::optional<Mapping> mapping_;
  std::optional<UserEvent> blocker_;
  std::optional<DelayedCompletion> completer_;
};

}  // namespace

bool can_order(Order order) { return !is_out_of_order(order) || device().has(feature::out_of_order); }

Handed carry_out(const HandOver& plan) { return HandOverRun(plan).run(); }

}  // namespace usvm::scenario
