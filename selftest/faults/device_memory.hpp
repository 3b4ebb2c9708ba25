// Effects that make a CPU act as a device with memory and caches of its own. They act on what `using_memory` picked,
// with copies and fills around the command, and leave out what those may not touch.
#pragma once

#include "selftest/faults/call.hpp"

namespace usvm::faults {

// The command reads zeros, and its writes are lost.
Effect unreachable();
// Its writes are lost, in the whole allocation or from so many bytes in.
Effect lose_writes(size_t from_offset = 0);
// The contents are gone afterwards, or those from so many bytes in.
Effect wipe(size_t from_offset = 0);

// Its writes stay in a cache until `write_back` applies to a command that uses the allocation, or to a wait.
Effect hold_writes();
Effect write_back();
// It sees what the previous such command left, unless `invalidate` has applied to a command that uses the allocation.
Effect read_cached();
Effect invalidate();
// It sees what the memory held at the enqueue. The host must be able to read that.
Effect read_at_enqueue();
// A kernel works on a copy made at the enqueue; each block of this size that it changed is written back whole.
Effect work_on_copy(size_t block);

// The host's writes under a map, from so many bytes into the range, are lost once `undo_mapped` applies to the unmap.
Effect lose_mapped(size_t from_offset = 0);
Effect undo_mapped();

// The layer applies this to every launch: what a kernel was told but has not kept is unreachable.
Effect miss_what_was_forgotten();

}  // namespace usvm::faults
