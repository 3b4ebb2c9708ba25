// A fault is a name, a setting and a rule or two. docs/faults.md says how to write one.
#pragma once

#include <initializer_list>
#include <vector>

#include "selftest/faults/call.hpp"

namespace usvm::faults {

// Where a fault shows: words for scripts/score_faults.py.
inline constexpr const char* kAnywhere = "model=integrated_gpu portable";       // also through the bridge, on a CPU
inline constexpr const char* kStrict = "model=integrated_gpu";                  // needs late commands or guarded pages
inline constexpr const char* kRacing = "model=integrated_gpu portable racing";  // needs two CPUs at the same moment
inline constexpr const char* kDiscrete = "model=discrete_gpu";
inline constexpr const char* kCoarseOnly = "model=coarse_only";
inline constexpr const char* kOneWay = "model=one_way_types";
inline constexpr const char* kTwoDevices = "model=two_like_devices";
inline constexpr const char* kUnlikeDevices = "model=two_unlike_devices";
inline constexpr const char* kZeroEntries = "model=zero_entries";
inline constexpr const char* kNoExtension = "model=device_without_extension core";
inline constexpr const char* kNoSvm = "model=device_without_svm";
inline constexpr const char* kRealHeap = "portable";  // the bridge, since the model is slow to reuse an address
inline constexpr const char* kNewerPocl = "driver=pocl-7.1";
inline constexpr const char* kIntel = "driver=intel";

struct Rule {
  Condition condition;
  Effect effect;
};

struct Fault {
  const char* name;  // "requirement/what-goes-wrong"
  const char* setting;
  Condition condition;
  Effect effect;
  // A second rule, which does no harm until the first has struck. It is the outer one where both apply.
  const Rule* support = nullptr;
};

// Defining one of these adds its faults to the layer.
struct Faults {
  Faults(std::initializer_list<Fault> faults);
};

const std::vector<Fault>& all_faults();
const Rule* with(Condition condition, Effect effect);

// Reads USVM_FAULT and USVM_FAULT_LOG. Ends the program if there is no such fault.
void choose_fault();
// Carries out the call, with the chosen fault if its condition holds.
void carry_out(Call& call);

}  // namespace usvm::faults
