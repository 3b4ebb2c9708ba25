#include "layers/model/frees.hpp"

#include <utility>

#include "base/text.hpp"
#include "layers/model/allocation.hpp"
#include "layers/model/scheduler.hpp"

namespace usvm::model {
namespace {

std::mutex late_frees_mutex;
auto& late_frees = *new std::map<std::uintptr_t, Allocation>;
thread_local unsigned running_free_callbacks = 0;

Awkward::Frees manner_of_freeing(const Allocation& allocation) {
  return deciding_device(*allocation.origin->context, allocation.origin->device).awkward.frees;
}

void give_back(const Allocation& allocation) { static_cast<ModelAllocation&>(*allocation.origin).give_back(); }

}  // namespace

void run_free_callback(const std::function<void()>& callback) {
  ++running_free_callbacks;
  callback();
  --running_free_callbacks;
}

void free_by_call(const Allocation& allocation) {
  // Core expects this of the callback. But under the draft a free may wait, here for the command that is calling it.
  if (running_free_callbacks != 0 && allocation.origin->context->has_extension()) {
    report_illegal(
        formatted("the callback of clEnqueueSVMFree frees {}, but with cl_khr_unified_svm a free may block "
                  "and deadlock there",
                  static_cast<ModelAllocation&>(*allocation.origin).description()));
  }
  if (manner_of_freeing(allocation) == Awkward::Frees::kBlocking) {
    scheduler::wait_for(scheduler::unfinished_in(*allocation.origin->context));
  }
  free_by_command(allocation);
}

void free_by_command(const Allocation& allocation) {
  if (!forget_allocation(allocation)) return;
  allocation.origin->release_memory(allocation.base);
  if (manner_of_freeing(allocation) != Awkward::Frees::kLate) return give_back(allocation);
  const std::lock_guard lock(late_frees_mutex);
  late_frees.emplace(address_of(allocation.base), allocation);
}

Allocation find_late_free(const void* pointer, const Context& context) {
  const std::lock_guard lock(late_frees_mutex);
  const auto above = late_frees.upper_bound(address_of(pointer));
  if (above == late_frees.begin()) return {};
  const auto& [begin, allocation] = *std::prev(above);
  return address_of(pointer) - begin < allocation.size && allocation.belongs_to(context) ? allocation : Allocation{};
}

void complete_late_frees() {
  std::unique_lock lock(late_frees_mutex);
  const auto due = std::exchange(late_frees, {});
  lock.unlock();
  for (const auto& [begin, allocation] : due) give_back(allocation);
}

}  // namespace usvm::model
