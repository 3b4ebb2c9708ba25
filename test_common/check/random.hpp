// Random numbers that depend only on the run's seed, the case and the subcase.
#pragma once

#include <cstdint>
#include <string_view>

namespace usvm {

// SplitMix64, spelled out so that a seed means the same with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed = 0, std::string_view name = "") : state_(seed) {
    for (char letter : name) state_ = next() ^ static_cast<unsigned char>(letter);
  }

  std::uint64_t next() {
    std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
    return mixed ^ (mixed >> 31);
  }
  std::uint64_t below(std::uint64_t limit) { return next() % limit; }

 private:
  std::uint64_t state_;
};

// The current subcase's generator, for the test's main thread.
inline Random& rng() {
  static Random current;
  return current;
}

}  // namespace usvm
