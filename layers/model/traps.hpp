// Turns a fault on protected memory into a report of the rule that was broken.
#pragma once

namespace usvm::model {

class ModelAllocation;
class View;

// The caller holds memory_mutex.
void add_trap(ModelAllocation& allocation, View& view);
void remove_trap(const View& view);

// These take it.
void keep_traps_armed();
// Whether the address is on an allocation's pages, even beside its bytes or after it was freed.
bool is_trapped(const void* address);

}  // namespace usvm::model
