// What a worker is doing, kept where the supervisor can still read it after a crash or during a hang.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

namespace usvm {

// How long a silence may last. Ordinary calls get seconds.
enum class Patience : std::uint8_t {
  Call,
  Computing,  // the driver may be compiling a kernel at its first launch, or moving gigabytes
  Starting,
  Building,
};

class SharedText {
 public:
  void set(std::string_view text) { length_ = static_cast<std::uint8_t>(text.copy(letters_, sizeof letters_)); }
  std::string get() const { return {letters_, length_}; }

 private:
  char letters_[UINT8_MAX];
  std::uint8_t length_ = 0;
};

struct Progress {
  static constexpr int kNoRequirement = -1;

  std::atomic<std::uint64_t> ticks = 0;
  std::atomic<Patience> patience = Patience::Starting;
  std::atomic<int> requirement = kNoRequirement;  // the last one cited
  std::atomic<int> setup_depth = 0;
  SharedText call;
  SharedText subcase;
};

Progress& progress();
void share_progress(Progress& shared);

// Tells the watchdog that all is well. Any thread may call it; checks and set-up calls do so by themselves.
inline void tick() { progress().ticks.fetch_add(1, std::memory_order_relaxed); }

}  // namespace usvm
