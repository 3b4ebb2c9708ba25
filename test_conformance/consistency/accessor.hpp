// Writes or reads an allocation by one path, and by one of its names.
#pragma once

#include "test_conformance/consistency/aliases.hpp"

namespace usvm::scenario {

// Where writers take their bytes from and readers put them, on the host and in ordinary buffers.
struct Staging {
  HostMemory source{noise(4 * kFieldSize)};
  HostMemory sink{noise(kFieldSize)};
  cl::Buffer source_buffer = make_buffer(source.first_contents());
  cl::Buffer sink_buffer = make_buffer(sink.first_contents());
};

bool may_access(Aliases& aliases, AccessPath path, Name name, Direction direction);

class Accessor {
 public:
  // A kernel gets its pointers here and never again, since setting one may be what makes a driver bring it up to date.
  Accessor(Aliases& aliases, Staging& staging, AccessPath path, Name name, Direction direction);
  Accessor(const Accessor&) = delete;

  AccessPath path() const { return path_; }
  // Of the offsets and sizes that it can write.
  size_t granule() const;

  // Enqueues a write of fresh bytes, and notes them in the field. The host ignores `how`; a map gives it to its
  // unmap.
  void write(Range range, const Enqueue& how);
  // It reads the whole window, but only `judged` must be as expected.
  void start_reading(Range judged, const Enqueue& how);
  std::optional<Difference> finish_reading();

 private:
  cl_int launch(size_t size, const Enqueue& how) const;
  cl_int fill(Range range, const std::uint8_t* pattern, const Enqueue& how) const;
  cl_int copy_in(Range range, size_t from, const Enqueue& how) const;
  cl_int copy_out(Range range, const Enqueue& how) const;
  Data expected_window() const;

  Aliases& aliases_;
  Staging& staging_;
  AccessPath path_;
  Name name_;
  cl_mem object_;
  std::optional<CopyKernel> kernel_;
  std::optional<Mapping> mapping_;
  cl_command_queue reading_queue_ = nullptr;
  Range judged_ = {};
  std::optional<Difference> difference_;
};

}  // namespace usvm::scenario
