// The calls that a program comes to, with all that each must yield. The interpreter and the C writer both follow it.
#pragma once

#include <optional>

#include "kernels/kernel_files.hpp"
#include "test_common/programs/contents.hpp"
#include "test_common/programs/program.hpp"

namespace usvm::programs {

// The comments say what Call::value means.
enum class Verb : std::uint8_t {
  Allocate,
  CreateBuffer,  // on `other`, if that is given
  Free,
  FreeWithProperties,
  ReleaseBuffer,
  EnqueueFree,  // whether it has a callback
  Memcpy,       // whether it is the function with properties
  WriteBuffer,
  ReadBuffer,
  Fill,  // whether the pattern is overwritten after the call
  Map,   // flags
  Unmap,
  Migrate,       // flags
  Query,         // the answer, unless that is `other`
  CreateKernel,  // a KernelFunction
  CloneKernel,   // the source
  ReleaseKernel,
  SetPointer,
  SetBuffer,
  SetNumbers,
  ListPointers,
  AllowIndirect,  // the setting
  Launch,
  CreateGate,
  OpenGate,
  Flush,
  Finish,
  Wait,
  // The rest are the host's own work.
  AwaitCallback,
  Store,
  Compare,
  CheckApart,
};

struct Call {
  Verb verb;
  Suspects cites = 0;
  Place place;  // the destination, if there are two
  Place other;
  size_t size = 0;
  std::uint64_t value = 0;
  size_t kernel = 0;
  std::uint32_t index = 0;  // of an argument, or a Question
  std::uint32_t queue = 0;
  bool is_blocking = false;
  bool gives_event = false;
  std::vector<size_t> events;  // to wait for or to open, by the positions of the calls that gave them
  std::vector<Piece> pieces;
  std::vector<Place> places;
  std::vector<size_t> numbers;  // an argument's components, or the sizes to migrate

  bool has_queue() const { return (verb >= Verb::EnqueueFree && verb <= Verb::Migrate) || verb == Verb::Launch; }
  bool is_opencl() const { return verb < Verb::AwaitCallback; }
};

// Staging is ordinary host memory of kLargestSize, aligned to a page.
enum class MemoryKind : std::uint8_t { Null, Staging, Svm, Buffer };
inline constexpr size_t kStagingCount = 2;

struct Memory {
  MemoryKind kind = MemoryKind::Null;
  size_t size = 0;
  std::uint32_t type = 0;
  cl_svm_alloc_access_flags_khr access = 0;
  bool is_associated = false;
};

struct Script {
  std::vector<Memory> memories;  // NULL, then the staging blocks, then the program's own
  size_t kernel_count = 0;
  std::vector<Call> calls;

  // Among the first `count` calls.
  size_t opencl_calls(size_t count = SIZE_MAX) const {
    return std::count_if(calls.begin(), calls.begin() + std::min(count, calls.size()),
                         [](const Call& call) { return call.is_opencl(); });
  }
};

// Indexed by KernelFunction.
inline constexpr KernelId kKernelIds[] = {kernel::copy_bytes, kernel::report_addresses, kernel::follow_pointers};

}  // namespace usvm::programs
