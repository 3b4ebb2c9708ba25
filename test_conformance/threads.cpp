// Several threads at once. Only the main thread may check, so the others keep their first failure for it.
#include <atomic>
#include <chrono>
#include <latch>
#include <thread>

#include "test_conformance/support/sizes.hpp"
#include "test_conformance/support/timing.hpp"

namespace usvm {
namespace {

constexpr size_t kThreadCount = 4;

struct FirstFailure {
  std::string text;
  Symptom symptom = Symptom::None;
  size_t call = 0;

  bool is_fine() const { return text.empty(); }
  bool unless(bool holds, std::string_view what, Symptom otherwise = Symptom::WrongAnswer) {
    if (!holds && is_fine()) *this = {std::string(what), otherwise, latest_call()};
    return holds;
  }
  bool unless_ok(cl_int error, std::string_view what) {
    return error == CL_SUCCESS || unless(false, formatted("{} gave {}", what, error_name(error)), Symptom::WrongCode);
  }
};

// Starts the threads together. Each does as many rounds as fit in a short time, within bounds.
void race(size_t most_rounds, const std::function<void(size_t thread, size_t round, FirstFailure&)>& round_of) {
  constexpr size_t kLeastRounds = 4;
  const auto time = std::chrono::milliseconds(settings().thorough ? 500 : 20);
  if (settings().thorough) most_rounds *= 50;
  std::latch ready(kThreadCount + 1);
  std::atomic<bool> have_all_started = false;
  FirstFailure failures[kThreadCount];
  restart_log();  // the rehearsal would only distract
  rule_out_reproducer("the failure needs several threads at once");
  auto work = [&](size_t thread) {
    ready.arrive_and_wait();
    const auto end = std::chrono::steady_clock::now() + time;
    for (size_t round = 0; have_all_started && round < most_rounds && failures[thread].is_fine(); ++round) {
      if (round >= kLeastRounds && std::chrono::steady_clock::now() > end) break;
      round_of(thread, round, failures[thread]);
      tick();
    }
  };
  // It lets the threads go and joins them, also when the case ends because one could not start.
  struct Crew {
    std::latch& ready;
    std::vector<std::thread> threads;
    ~Crew() {
      ready.count_down(static_cast<std::ptrdiff_t>(kThreadCount + 1 - threads.size()));
      for (std::thread& thread : threads) thread.join();
    }
  };
  auto run_threads = [&] {
    Crew crew{ready};
    for (size_t thread = 0; thread < kThreadCount; ++thread)
      crew.threads.push_back(start_thread([&, thread] { work(thread); }));
    have_all_started = true;
  };
  UNDER(req::thread_safe, run_threads());
  for (const FirstFailure& failure : failures)
    failure.is_fine() ? record_holds(req::thread_safe)
                      : record_violation_at(req::thread_safe, failure.symptom, failure.call, failure.text);
}

bool is_known_as(cl_context where, const void* pointer, size_t size) {
  const void* base = nullptr;
  size_t reported = 0;
  const auto* last = static_cast<const std::uint8_t*>(pointer) + size - 1;
  return ext::clGetSVMPointerInfoKHR(where, nullptr, last, CL_SVM_INFO_BASE_PTR_KHR, sizeof base, &base, nullptr) ==
             CL_SUCCESS &&
         ext::clGetSVMPointerInfoKHR(where, nullptr, pointer, CL_SVM_INFO_SIZE_KHR, sizeof reported, &reported,
                                     nullptr) == CL_SUCCESS &&
         base == pointer && reported == size;
}

// What fails on one thread is not a matter of threads.
void rehearse(const std::function<void(size_t thread, size_t round, FirstFailure&)>& round_of) {
  FirstFailure alone;
  for (size_t round = 0; round < 2; ++round) round_of(0, round, alone);
  if (!alone.is_fine()) fail_setup("on a single thread, " + alone.text);
}

// Any allocation may be refused. That is suspicious here, so it is counted, and the thread goes on without.
class ThreadAllocator {
 public:
  void* allocate(size_t size, FirstFailure& failure) {
    cl_int error = kUnwrittenError;
    void* pointer = usvm::allocate(where_, of_, size, {}, error);
    if (pointer == nullptr && is_shortage(error)) return ++refused_, nullptr;
    ++granted_;
    return failure.unless_ok(error, "allocating") && failure.unless(pointer != nullptr, "allocating gave NULL")
               ? pointer
               : nullptr;
  }

  void begin_race() {
    if (refused_ != 0) cannot_run("lack of resources: no memory for an allocation");
    granted_ = 0;
  }

  // At most this many allocations, of at most this size, were alive at once.
  void end_race(size_t count, size_t size) const {
    if (refused_ == 0) return observe(req::thread_allocation_refused, "none is refused");
    std::vector<Allocation> alive;  // if these fail too, memory is really short
    while (alive.size() < count) alive.emplace_back(of_, size);
    observe(req::thread_allocation_refused, "some are refused, though as many succeed on one thread");
    if (granted_ == 0) cannot_run("lack of resources: every allocation on another thread was refused");
  }

 private:
  const Session& where_ = session();
  const SvmType& of_ = type();
  std::atomic<size_t> granted_ = 0;
  std::atomic<size_t> refused_ = 0;
};

USVM_TEST(thread_allocations, "Threads allocate, query and free at once",
          each_type(req::thread_safe).checks(req::thread_allocation_refused)) {
  constexpr size_t kBatch = 4;
  const Session& where = session();
  const SvmType& of = type();
  ThreadAllocator allocator;
  auto round_of = [&](size_t thread, size_t round, FirstFailure& failure) {
    void* pointers[kBatch] = {};
    auto size_of = [&](size_t slot) { return 1 + thread + kThreadCount * (slot + round % 64); };
    for (size_t slot = 0; slot < kBatch; ++slot) pointers[slot] = allocator.allocate(size_of(slot), failure);
    for (size_t slot = 0; slot < kBatch; ++slot) {
      if (pointers[slot] == nullptr) continue;
      if (where.device().has(feature::ext))
        failure.unless(is_known_as(where.context(), pointers[slot], size_of(slot)),
                       "a pointer query gave a wrong answer");
      if (slot % 2 == 0) failure.unless_ok(deallocate(where, of, pointers[slot]), "freeing");
      if (slot % 2 == 1) clSVMFree(where.context(), pointers[slot]);
    }
  };
  rehearse(round_of);
  allocator.begin_race();
  race(200, round_of);
  allocator.end_race(kThreadCount * kBatch, kThreadCount * (kBatch + 64));
}

USVM_TEST(thread_hand_over, "One thread queries and frees what another allocated",
          each_type(req::thread_safe).checks(req::thread_allocation_refused)) {
  constexpr size_t kSize = 100;
  const Session& where = session();
  const SvmType& of = type();
  ThreadAllocator allocator;
  std::atomic<void*> waiting = nullptr;
  auto round_of = [&](size_t /*thread*/, size_t /*round*/, FirstFailure& failure) {
    void* theirs = waiting.exchange(allocator.allocate(kSize, failure));
    if (theirs == nullptr) return;
    if (where.device().has(feature::ext)) {
      failure.unless(is_known_as(where.context(), theirs, kSize), "a pointer query gave a wrong answer");
    }
    failure.unless_ok(deallocate(where, of, theirs), "freeing");
  };
  rehearse(round_of);
  allocator.begin_race();
  race(8, round_of);
  if (waiting != nullptr) deallocate(where, of, waiting);
  allocator.end_race(kThreadCount + 1, kSize);
}

USVM_TEST(thread_commands, "Threads enqueue at once, on one queue and on several",
          each_type(req::thread_safe& can::DeviceRead& can::DeviceWrite)) {
  constexpr size_t kSize = 256;
  struct Lane {
    Allocation memory{type(), 3 * kSize};
    CopyKernel kernel;
    cl::Buffer result = make_buffer(noise(kSize));
    cl_command_queue queue = nullptr;
  };
  std::vector<Lane> lanes(kThreadCount);
  for (size_t thread = 0; thread < kThreadCount; ++thread)
    lanes[thread].queue = thread < 2 ? queue() : session().second_queue();
  const bool can_copy = type().has(can::SingleAddressSpace);
  const bool can_map = type().has(feature::mappable);
  auto round_of = [&](size_t thread, size_t round, FirstFailure& failure) {
    const auto& [memory, kernel, result, where] = lanes[thread];
    const auto word = static_cast<cl_uint>(Random(round * kThreadCount + thread).next());
    std::uint8_t* filled = memory.at(round % 2 * kSize);
    std::uint8_t* copied = can_copy ? memory.at(2 * kSize) : filled;
    const void* listed[] = {memory.begin()};
    cl_uint seen[kSize / sizeof(cl_uint)] = {};
    failure.unless_ok(clEnqueueSVMMemFill(where, filled, &word, sizeof word, kSize, 0, nullptr, nullptr), "a fill");
    if (can_copy)
      failure.unless_ok(clEnqueueSVMMemcpy(where, CL_FALSE, copied, filled, kSize, 0, nullptr, nullptr), "a copy");
    if (can_map &&
        failure.unless_ok(clEnqueueSVMMap(where, CL_FALSE, CL_MAP_READ, filled, kSize, 0, nullptr, nullptr), "a map")) {
      failure.unless_ok(clEnqueueSVMUnmap(where, filled, 0, nullptr, nullptr), "an unmap");
    }
    failure.unless_ok(kernel.prepare(result, copied, kSize), "setting arguments");
    failure.unless_ok(kernel.list_pointers(listed), "listing a pointer");
    if (!failure.is_fine() || !failure.unless_ok(kernel.enqueue({.queue = where}), "a launch")) return;
    failure.unless_ok(clEnqueueReadBuffer(where, result(), CL_TRUE, 0, kSize, seen, 0, nullptr, nullptr),
                      "reading back");
    failure.unless(std::ranges::count(seen, word) == std::ssize(seen),
                   "the data did not come through a fill, a copy and a kernel", Symptom::WrongData);
  };
  rehearse(round_of);
  race(20, round_of);
}

}  // namespace
}  // namespace usvm
