// When a free takes effect.
#pragma once

#include <functional>

#include "layers/model/model.hpp"

namespace usvm::model {

// For clSVMFree and clSVMFreeWithPropertiesKHR, which may first wait for the context's commands.
void free_by_call(const Allocation& allocation);
// For clEnqueueSVMFree.
void free_by_command(const Allocation& allocation);
// Runs the callback of clEnqueueSVMFree.
void run_free_callback(const std::function<void()>& callback);

// The freed allocation that holds the address, if its memory has not been given back yet.
Allocation find_late_free(const void* pointer, const Context& context);
void complete_late_frees();

}  // namespace usvm::model
