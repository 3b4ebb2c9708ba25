// The options of a run that tests can see.
#pragma once

#include <cstdint>
#include <string>

namespace usvm {

struct Settings {
  std::uint64_t seed = 1;
  bool wimpy = false;
  bool thorough = false;
  bool probe_undefined = false;
  bool trace = false;
  bool few_cases = false;  // too few for building every kernel at once to pay
  std::string subcase;     // "width=2 offset=6"; empty for all
  double timeout_scale = 1;
  double soak_seconds = 0;
  std::string repro_dir;
};

inline Settings& settings() {
  static Settings current;
  return current;
}

}  // namespace usvm
