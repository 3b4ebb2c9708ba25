// A random program, and what it may assume of the device. Both are plain data, so that processes can share them.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "test_common/calls/progress.hpp"
#include "test_common/svm/svm_type.hpp"
#include "test_conformance/random/requirement_set.hpp"

namespace usvm::programs {

struct MemoryType {
  Origin origin = Origin::Table;
  int index = -1;
  Capabilities capabilities = 0;
  RequirementSet applicable = 0;
};

struct Target {
  std::array<MemoryType, 32> types;
  std::uint32_t type_count = 0;
  std::uint32_t largest_data_type = 0;
  std::uint32_t max_allocation = 0;
  std::uint32_t queue_count = 0;  // the third is out of order
  bool has_two_devices = false;   // the second queue is on the other
  bool has_kernels = false;
  bool has_one_address_space = false;
  bool has_large_sizes = false;
};

inline constexpr std::uint32_t kOutOfOrderQueue = 2;
inline constexpr std::uint32_t kLargestSize = (2 << 20) + 4096;
inline constexpr std::uint32_t kSeedCount = 65521;
inline constexpr std::uint32_t kSeedsWithZeros = 128;

// The comments say what Step::kind and Step::detail mean.
enum class Action : std::uint32_t {
  Allocate,       // a type, or kBufferType; access flags
  Wrap,           // makes a buffer on the `other` memory
  Free,           // a FreeWay
  Write,          // an AccessPath; with `other`, it writes that address instead of noise
  Read,           // an AccessPath
  Copy,           // from `other`
  Fill,           // the pattern's width, as a power of two
  Migrate,        // the flags; `other` goes along
  Query,          // a Question
  SetArgument,    // a kernel; an index
  Clone,          // a kernel, which replaces its twin
  ListPointers,   // a kernel; the list holds `memory` and `other`, where they are given
  AllowIndirect,  // a kernel; the setting
  Launch,         // a kernel; whether it writes through the pointer that it follows. Offsets are from the arguments
  Finish,
  Reset,  // frees everything, so that another program can follow
};

inline constexpr std::uint32_t kBufferType = 255;
enum class FreeWay : std::uint8_t { OwnFunction, OtherFunction, Enqueued, Callback, Count };
enum class Question : std::uint8_t { Base, Size, TypeIndex, AccessFlags, Device, Capabilities, Count };

// A program has two kernel objects for each function: numbers 0 and 1 copy, 2 and 3 report, 4 and 5 follow.
enum class KernelFunction : std::uint8_t { Copy, Report, Follow };
inline constexpr std::uint32_t kKernelCount = 6;
constexpr KernelFunction function_of(std::uint32_t kernel) { return static_cast<KernelFunction>(kernel / 2); }
constexpr std::uint32_t pointer_count(KernelFunction function) { return function == KernelFunction::Report ? 3 : 2; }

// Ways of doing a step that do not change its outcome.
namespace option {
inline constexpr std::uint32_t kNonBlocking = 1 << 0;
inline constexpr std::uint32_t kByEvent = 1 << 1;   // wait for events instead of finishing queues
inline constexpr std::uint32_t kHeldBack = 1 << 2;  // wait for a user event too
inline constexpr std::uint32_t kWithEvent = 1 << 3;
inline constexpr std::uint32_t kStayMapped = 1 << 4;
inline constexpr std::uint32_t kWhole = 1 << 5;    // map or migrate the whole allocation
inline constexpr std::uint32_t kVariant = 1 << 6;  // the call's other form, such as the one with properties
inline constexpr std::uint32_t kOtherStaging = 1 << 7;
inline constexpr std::uint32_t kCount = 8;
}  // namespace option

// Any list of steps is a program: the oracle leaves out those that would be illegal, trims ranges, and adds the waits
// and unmaps that the rest need. In each field, 0 is the simplest choice.
struct Step {
  Action action = Action::Finish;
  std::uint32_t memory = 0;  // the name that an Allocate or Wrap step gave; 0 for none
  std::uint32_t offset = 0;
  std::uint32_t other = 0;
  std::uint32_t other_offset = 0;
  std::uint32_t size = 0;
  std::uint32_t kind = 0;
  std::uint32_t detail = 0;
  std::uint32_t queue = 0;
  std::uint32_t options = 0;
  std::uint32_t seed = 0;  // of the data

  bool has(std::uint32_t wanted) const { return (options & wanted) != 0; }
};

using Program = std::vector<Step>;

}  // namespace usvm::programs
