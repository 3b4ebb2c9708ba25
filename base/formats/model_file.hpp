// A model file: the devices that the model layer acts as. docs/model.md describes the format.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/capabilities.hpp"

namespace usvm::model {

// The ways in which a device is awkward and still conformant. A zero or a first choice means that it is not.
// Each member is named after its key.
struct Awkward {
  enum class Frees { kAtOnce, kLate, kBlocking };
  enum class Runs { kSoon, kInWait, kInFlush, kInEnqueue };
  enum class FailingCalls { kAllocations, kCommands, kAll };  // each includes those before it

  std::uint64_t bytes_per_second = 0;
  std::uint64_t command_delay_us = 0;
  std::uint64_t launch_delay_us = 0;
  std::uint64_t call_delay_us = 0;
  std::uint64_t build_delay_us = 0;
  std::uint64_t watchdog_us = 0;

  std::uint64_t memory_budget = 0;
  std::uint64_t fails_above = 0;
  bool one_allocation_at_a_time = false;
  std::uint64_t fails_every = 0;
  FailingCalls failing_calls = FailingCalls::kAllocations;

  std::uint64_t page_size = 0;
  std::uint64_t pools_up_to = 0;
  Frees frees = Frees::kAtOnce;

  bool embedded = false;
  std::uint64_t max_allocation = 0;
  std::uint64_t global_memory = 0;
  std::uint64_t max_work_group_size = 0;
  bool one_compute_unit = false;
  bool no_images = false;
  bool no_out_of_order = false;

  bool no_compiler = false;
  bool no_int64 = false;
  bool minimal_language = false;
  bool work_group_atomics = false;

  Runs runs = Runs::kSoon;
  bool one_kernel_at_a_time = false;
  bool callbacks_in_call = false;
  bool never_running = false;
  bool failure_ends_queue = false;

  bool old_edition = false;
  bool other_errors = false;
  bool no_images_on_svm = false;
  bool no_suggestion_with_access = false;
};

struct DeviceDescription {
  std::vector<Capabilities> types;
  std::uint64_t core = 0;          // CL_DEVICE_SVM_CAPABILITIES
  std::vector<size_t> atom_sizes;  // one for the device, or one for each type
  std::string version = "3.0";
  Awkward awkward;

  bool has_extension() const;
};

struct ModelFile {
  std::vector<DeviceDescription> devices;
  std::vector<Capabilities> platform_types;
  bool has_copy_function = true;

  // Whether the platform has the embedded profile.
  bool is_embedded() const;
};

// Fills in the defaults. Throws std::runtime_error, naming the file and the cause, for a file that cannot be read
// and for devices that the specification forbids.
ModelFile read_model_file(const std::string& path);

}  // namespace usvm::model
