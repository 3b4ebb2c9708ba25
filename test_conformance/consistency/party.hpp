// Someone who writes or reads an allocation by one of its names.
#pragma once

#include "test_conformance/consistency/aliases.hpp"

namespace usvm::scenario {

// Where writers take their bytes from and readers put them, on the host and in ordinary buffers.
struct Staging {
  Staging();

  Bytes source;
  Bytes sink;
  cl::Buffer source_buffer;
  cl::Buffer sink_buffer;
};

bool may_act(Aliases& aliases, Actor actor, Name name, Direction direction);

class Party {
 public:
  // A kernel gets its pointers here and never again, since setting one may be what makes a driver bring it up to date.
  Party(Aliases& aliases, Staging& staging, Actor actor, Name name, Direction direction);
  Party(const Party&) = delete;

  Actor actor() const { return actor_; }
  // Of the offsets and sizes that it can write.
  size_t granule() const;

  // Enqueues a write of fresh bytes, and notes them in the field. The host ignores the slot; a map gives it to its
  // unmap.
  void write(Range range, const Slot& slot);
  void start_reading(const Slot& slot);
  // Waits for that, and yields the window.
  const std::uint8_t* finish_reading();

 private:
  void launch(size_t from, size_t to, size_t size, const Slot& slot) const;
  void fill(Range range, const std::uint8_t* pattern, const Slot& slot) const;
  void copy_in(Range range, size_t from, const Slot& slot) const;
  void copy_out(Range range, const Slot& slot) const;

  Aliases& aliases_;
  Staging& staging_;
  Actor actor_;
  Name name_;
  cl_mem object_;
  std::optional<CopyKernel> kernel_;
  std::optional<Mapping> mapping_;
  cl_command_queue reading_queue_ = nullptr;
};

}  // namespace usvm::scenario
