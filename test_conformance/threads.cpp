// Several threads at once. Only the main thread may check, so the others keep their first complaint for it.
#include <atomic>
#include <chrono>
#include <latch>
#include <thread>

#include "test_conformance/support/sizes.hpp"

namespace usvm {
namespace {

constexpr size_t kThreadCount = 4;

class Complaint {
 public:
  bool is_fine() const { return text_.empty(); }
  const std::string& text() const { return text_; }

  bool unless(bool holds, std::string_view what) {
    if (!holds && is_fine()) text_ = what;
    return holds;
  }
  bool unless_ok(cl_int error, std::string_view call) {
    return error == CL_SUCCESS || unless(false, formatted("{} gave {}", call, error_name(error)));
  }

 private:
  std::string text_;
};

// Starts the threads together. Each does as many rounds as fit in a short time, within bounds.
void race(size_t most_rounds, const std::function<void(size_t thread, size_t round, Complaint&)>& round_of) {
  constexpr size_t kLeastRounds = 4;
  const auto time = std::chrono::milliseconds(settings().thorough ? 500 : 20);
  if (settings().thorough) most_rounds *= 50;
  std::latch ready(kThreadCount);
  Complaint complaints[kThreadCount];
  std::vector<std::thread> threads;
  begin_call(req::thread_safe, "calls from several threads");
  for (size_t thread = 0; thread < kThreadCount; ++thread) {
    threads.emplace_back([&, thread] {
      ready.arrive_and_wait();
      const auto end = std::chrono::steady_clock::now() + time;
      for (size_t round = 0; round < most_rounds && complaints[thread].is_fine(); ++round) {
        if (round >= kLeastRounds && std::chrono::steady_clock::now() > end) break;
        round_of(thread, round, complaints[thread]);
        tick();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const Complaint& complaint : complaints) expect(req::thread_safe, complaint.is_fine(), "{}", complaint.text());
}

bool is_known_as(cl_context where, const void* pointer, size_t size) {
  const void* base = nullptr;
  size_t reported = 0;
  const auto* last = static_cast<const std::uint8_t*>(pointer) + size - 1;
  return ext().clGetSVMPointerInfoKHR(where, nullptr, last, CL_SVM_INFO_BASE_PTR_KHR, sizeof base, &base, nullptr) ==
             CL_SUCCESS &&
         ext().clGetSVMPointerInfoKHR(where, nullptr, pointer, CL_SVM_INFO_SIZE_KHR, sizeof reported, &reported,
                                      nullptr) == CL_SUCCESS &&
         base == pointer && reported == size;
}

// What fails on one thread is not a matter of threads.
void rehearse(const std::function<void(size_t thread, size_t round, Complaint&)>& round_of) {
  const SetupScope setup;
  Complaint alone;
  for (size_t round = 0; round < 2; ++round) round_of(0, round, alone);
  if (!alone.is_fine()) fail_setup("on a single thread, " + alone.text());
}

USVM_TEST(thread_allocations, "Threads allocate, query and free at once", each_type(req::thread_safe)) {
  constexpr size_t kBatch = 4;
  const Session& where = session();
  const SvmType& of = type();
  auto round_of = [&](size_t thread, size_t round, Complaint& complaint) {
    void* pointers[kBatch] = {};
    auto size_of = [&](size_t slot) { return 1 + thread + kThreadCount * (slot + round % 64); };
    for (size_t slot = 0; slot < kBatch; ++slot) {
      cl_int error = kUnwrittenError;
      pointers[slot] = allocate(where, of, size_of(slot), {}, error);
      if (!complaint.unless_ok(error, "allocating") ||
          !complaint.unless(pointers[slot] != nullptr, "allocating gave NULL"))
        return;
    }
    for (size_t slot = 0; slot < kBatch; ++slot) {
      if (where.device().has(feature::ext))
        complaint.unless(is_known_as(where.context(), pointers[slot], size_of(slot)),
                         "a pointer query gave a wrong answer");
      if (slot % 2 == 0) complaint.unless_ok(deallocate(where, of, pointers[slot]), "freeing");
      if (slot % 2 == 1) clSVMFree(where.context(), pointers[slot]);
    }
  };
  rehearse(round_of);
  race(200, round_of);
}

USVM_TEST(thread_hand_over, "One thread queries and frees what another allocated", each_type(req::thread_safe)) {
  constexpr size_t kSize = 100;
  const Session& where = session();
  const SvmType& of = type();
  std::atomic<void*> waiting = nullptr;
  auto round_of = [&](size_t /*thread*/, size_t /*round*/, Complaint& complaint) {
    cl_int error = kUnwrittenError;
    void* theirs = waiting.exchange(allocate(where, of, kSize, {}, error));
    if (!complaint.unless_ok(error, "allocating") || theirs == nullptr) return;
    if (where.device().has(feature::ext)) {
      complaint.unless(is_known_as(where.context(), theirs, kSize), "a pointer query gave a wrong answer");
    }
    complaint.unless_ok(deallocate(where, of, theirs), "freeing");
  };
  rehearse(round_of);
  race(8, round_of);
  if (waiting != nullptr) deallocate(where, of, waiting);
}

USVM_TEST(thread_commands, "Threads enqueue at once, on one queue and on several",
          each_type(Condition(req::thread_safe) & can::DeviceRead & can::DeviceWrite)) {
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
  auto round_of = [&](size_t thread, size_t round, Complaint& complaint) {
    const auto& [memory, kernel, result, where] = lanes[thread];
    const auto word = static_cast<cl_uint>(Random(round * kThreadCount + thread).next());
    std::uint8_t* filled = memory.at(round % 2 * kSize);
    std::uint8_t* copied = can_copy ? memory.at(2 * kSize) : filled;
    const void* listed[] = {memory.begin()};
    cl_uint seen[kSize / sizeof(cl_uint)] = {};
    complaint.unless_ok(clEnqueueSVMMemFill(where, filled, &word, sizeof word, kSize, 0, nullptr, nullptr), "a fill");
    if (can_copy)
      complaint.unless_ok(clEnqueueSVMMemcpy(where, CL_FALSE, copied, filled, kSize, 0, nullptr, nullptr), "a copy");
    if (can_map && complaint.unless_ok(
                       clEnqueueSVMMap(where, CL_FALSE, CL_MAP_READ, filled, kSize, 0, nullptr, nullptr), "a map")) {
      complaint.unless_ok(clEnqueueSVMUnmap(where, filled, 0, nullptr, nullptr), "an unmap");
    }
    complaint.unless_ok(kernel.prepare(result, copied, kSize), "setting arguments");
    complaint.unless_ok(kernel.list_pointers(listed), "listing a pointer");
    if (!complaint.is_fine() || !complaint.unless_ok(kernel.enqueue({.queue = where}), "a launch")) return;
    complaint.unless_ok(clEnqueueReadBuffer(where, result(), CL_TRUE, 0, kSize, seen, 0, nullptr, nullptr),
                        "reading back");
    complaint.unless(std::ranges::count(seen, word) == std::ssize(seen),
                     "the data did not come through a fill, a copy and a kernel");
  };
  rehearse(round_of);
  race(20, round_of);
}

}  // namespace
}  // namespace usvm
