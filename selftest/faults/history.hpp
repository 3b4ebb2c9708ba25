// What the application has done so far. Records are never destroyed, so pointers to them stay valid.
#pragma once

#include <atomic>
#include <thread>
#include <vector>

#include "base/capabilities.hpp"
#include "base/unified_svm.h"

namespace usvm::faults {

struct Call;
using Byte = std::uint8_t;

// Bits, so that `Host | Shared` names both. Plain memory is in no allocation.
enum Kind : unsigned {
  Plain = 1U << 0,
  CoreCoarse = 1U << 1,
  CoreFine = 1U << 2,
  Coarse = 1U << 3,
  Fine = 1U << 4,
  Device = 1U << 5,
  Host = 1U << 6,
  Shared = 1U << 7,
  System = 1U << 8,
  Other = 1U << 9,
};
inline constexpr unsigned kCore = CoreCoarse | CoreFine;
inline constexpr unsigned kAnyCoarse = CoreCoarse | Coarse;
inline constexpr unsigned kAnyFine = CoreFine | Fine;
inline constexpr unsigned kSvm = ~unsigned{Plain};

struct Allocation {
  size_t offset_of(const void* pointer) const {
    return kind == Plain ? 0 : static_cast<size_t>(static_cast<const Byte*>(pointer) - base);
  }
  size_t room_from(const void* pointer) const { return kind == Plain ? SIZE_MAX : size - offset_of(pointer); }

  Kind kind = Plain;
  cl_context context = nullptr;
  cl_device_id device = nullptr;
  Byte* base = nullptr;
  size_t size = 0;
  cl_uint type_index = CL_UINT_MAX;
  Capabilities capabilities = 0;
  cl_bitfield core_flags = 0;
  cl_bitfield access = 0;
  cl_properties alignment = 0;
  std::uint64_t serial = 0;
  std::thread::id thread;
  const Allocation* predecessor = nullptr;  // the freed one that started at the same address

  std::atomic<std::uint64_t> freed_by = 0;  // an Api
  std::atomic<std::uint64_t> touched_by = 0;
  std::atomic<unsigned> launches = 0;
  std::atomic<unsigned> maps = 0;
  std::atomic<int> open_maps = 0;
  std::atomic<cl_map_flags> map_flags = 0;  // of the latest map
  std::atomic<size_t> map_size = 0;
  std::atomic<cl_command_queue> last_queue = nullptr;

  // These belong to the effects.
  bool is_displaced = false;  // the driver knows no allocation that starts at `base`
  bool has_copy = false;
  std::vector<Byte> copy;  // what a cache on the device would hold
  std::vector<Byte> backup;
};

// How a call reaches an allocation.
enum Route : unsigned { ByPointer = 1, ByBuffer = 2, BySubBuffer = 4, ByImage = 8, ByList = 16, ByFlag = 32 };

struct Use {
  Allocation* allocation = nullptr;
  Route route = ByPointer;
  const Byte* pointer = nullptr;
  size_t position = 0;  // among the arguments, or in the list
};

struct Argument {
  Use now;  // with no allocation, if it is no SVM
  bool is_pointer = false;
  const Byte* earlier = nullptr;  // the SVM pointer before this one
};

// What clSetKernelExecInfo sets.
struct Reach {
  std::vector<const Byte*> listed;
  bool is_indirect = false;
};

struct KernelState {
  std::vector<Argument> arguments;
  Reach told;
  Reach kept;  // the same, unless a fault has changed it; a launch then misses the difference
  std::vector<const Byte*> earlier_list;
  const Byte* const* callers_list = nullptr;  // may dangle
  bool has_system_flag = false;
  unsigned lists = 0;
  unsigned launches = 0;
  unsigned unchanged_launches = 0;  // since an SVM argument was last set
  std::uint64_t allocations_at_flag = 0;
  cl_kernel parent = nullptr;
};

// Fills in what the call's parameters refer to.
void describe(Call& call);
// Notes a call as the application made it, with the outcome that it was given.
void remember(const Call& call);

// The live allocation that holds the address, or else a Plain one.
Allocation* allocation_at(const void* pointer);
// The same for one that has been freed.
Allocation* freed_allocation_at(const void* pointer);
size_t live_allocation_count();
KernelState* state_of(cl_kernel kernel);
// What a kernel in that context reaches besides its arguments.
std::vector<Use> uses_of(const Reach& reach, cl_context context);
// Whether commands were enqueued since the application last waited.
bool is_busy(cl_command_queue queue);

}  // namespace usvm::faults
