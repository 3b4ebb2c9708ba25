// The calls that a program comes to, with all that each must yield.
#pragma once

#include <map>

#include "kernels/kernel_files.hpp"
#include "test_common/check/data.hpp"
#include "test_conformance/random/program.hpp"

namespace usvm::programs {

// A byte of a script's memory. Memory 0 is NULL.
struct Place {
  size_t memory = 0;
  size_t offset = 0;

  Place operator+(size_t more) const { return {memory, offset + more}; }
};

struct Range {
  size_t offset = 0;
  size_t size = 0;

  size_t end() const { return offset + size; }
  bool overlaps(Range other) const { return offset < other.end() && other.offset < end(); }
};

// Interpreter::perform shows what each function takes from the other fields.
struct Call {
  Function function;  // clSVMAlloc and clSVMFree stand for malloc's and the extension's forms too
  RequirementSet cites = 0;
  Place place;  // the destination, if there are two
  Place other;
  size_t size = 0;
  std::uint64_t value = 0;
  size_t kernel = 0;
  std::uint32_t index = 0;  // of an argument or a Question, or the name of execution information
  std::uint32_t queue = 0;
  bool is_blocking = false;
  bool gives_event = false;
  std::vector<size_t> events;  // to wait for or to complete, by the positions of the calls that gave them
  Data data;
  std::vector<Place> places;
  std::vector<size_t> numbers;  // an argument's components, or the sizes to migrate

  bool is_opencl() const { return signature_of(function).group != Group::Note; }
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
  // No address is known yet, so each of these cycles stands in for the address of a place.
  std::map<std::shared_ptr<const Data::Cycle>, Place> addresses;

  Data address_of(Place place) {
    const auto cycle = std::make_shared<const Data::Cycle>(Data::Cycle{Bytes(sizeof(void*)), sizeof(void*)});
    addresses[cycle] = place;
    return Data(Data::Piece{cycle, 0, sizeof(void*)});
  }

  // Among the first `count` calls.
  size_t opencl_calls(size_t count = SIZE_MAX) const {
    return std::count_if(calls.begin(), calls.begin() + std::min(count, calls.size()),
                         [](const Call& call) { return call.is_opencl(); });
  }
};

// Indexed by KernelFunction.
inline constexpr KernelId kKernelIds[] = {kernel::copy_bytes, kernel::report_addresses, kernel::follow_pointers};

}  // namespace usvm::programs
