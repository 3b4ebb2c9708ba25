// What a worker is doing, kept where the supervisor can still read it after a crash or during a hang.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "test_common/calls/call_log.hpp"
#include "test_common/calls/pace.hpp"

namespace usvm {

// How long a silence may last. Ordinary calls get seconds.
enum class Patience : std::uint8_t {
  Call,
  Computing,  // a kernel may be running, or being compiled for its first launch
  Starting,
  Building,
};

enum class Symptom : std::uint8_t { None, WrongCode, WrongAnswer, WrongOrder, WrongData, Crash, Hang, IllegalAccess };

inline std::string_view name_of(Symptom symptom) {
  constexpr std::string_view kNames[] = {"",           "wrong code", "wrong answer", "wrong order",
                                         "wrong data", "crash",      "hang",         "illegal access"};
  return kNames[static_cast<size_t>(symptom) % std::size(kNames)];
}

template <size_t Capacity = 256>
class SharedText {
 public:
  void set(std::string_view text) { length_ = text.copy(letters_, Capacity); }
  std::string get() const { return {letters_, std::min(length_, Capacity)}; }

 private:
  char letters_[Capacity];
  size_t length_;
};

// A failure, in terms of the log.
struct FailedCheck {
  Symptom symptom;
  size_t subcase_begin;
  size_t begin;  // the calls that were checked
  size_t end;
  SharedText<4096> condition;  // what should have been true, as in Term; empty if C cannot say it
};

// What a worker cannot learn from the command line.
struct WorkerOrders {
  std::uint64_t seed;
  bool few_cases;
  // For making a reproducer.
  bool runs_one_subcase;
  SharedText<> subcase;
  Blame stops_at;
};

// It starts as all zeros.
struct Progress {
  WorkerOrders orders;
  std::atomic<std::uint64_t> ticks;
  std::atomic<Patience> patience;
  Pace pace;
  std::atomic<size_t> largest_size;     // of any memory in this case
  std::atomic<size_t> shortage_end;     // 1 past the position of a call that lacked resources, until that is dealt with
  std::atomic<Blame> blame;             // for the latest call
  std::atomic<Blame> last_requirement;  // the same, leaving out set-up
  SharedText<> subcase;
  size_t subcase_begin;
  SharedText<> why_no_reproducer;
  SharedText<8192> type_labels;  // by index, with spaces between
  FailedCheck failed_check;      // the latest
  char backtrace[8192];
  std::atomic<bool> was_system_exhausted;  // at a crash
  alignas(8) char test_state[128 << 10];   // for a test with a Supervision of its own
  CallLog log;
};

Progress& progress();
void share_progress(Progress& shared);

// Tells the watchdog that all is well. Any thread may call it; checks and OpenCL calls do so by themselves.
inline void tick() { progress().ticks.fetch_add(1, std::memory_order_relaxed); }

// Gives the calls of a scope more time.
class MorePatience {
 public:
  explicit MorePatience(Patience patience) : before_(progress().patience.exchange(patience)) {}
  MorePatience(const MorePatience&) = delete;
  ~MorePatience() { progress().patience = before_; }

 private:
  Patience before_;
};

}  // namespace usvm
