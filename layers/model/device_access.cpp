#include "layers/model/device_access.hpp"

#include "base/text.hpp"
#include "layers/model/traps.hpp"

namespace usvm::model {
namespace {

// Of the allocations that a kernel was not told about, only the newest are hidden: each costs two system calls.
constexpr size_t kUndeclaredHidden = 16;

unsigned running_kernels = 0;

}  // namespace

DeviceAccess::~DeviceAccess() {
  const std::lock_guard lock(memory_mutex);
  for (const ModelAllocation::Ptr& allocation : hidden_) allocation->stop_hiding();
  for (const Opened& one : opened_) {
    one.view->close(one.window);
    if (is_kernel_) one.allocation->running_kernel_limit.reset();
  }
  if (is_kernel_) --running_kernels;
}

bool DeviceAccess::is_kernel_running() { return running_kernels != 0; }

void DeviceAccess::open_for_transfer(std::string_view command, const Region& region, bool writes) {
  if (region.allocation == nullptr) return;
  ModelAllocation& allocation = *region.allocation;
  const std::lock_guard lock(memory_mutex);
  Limit limit = allocation.device_limit(device_, DeviceUser::kTransfer);
  limit.forbid(allocation.context.get() != &context_, "it belongs to another context");
  limit.forbid(region.size > allocation.room_from(region.pointer), "that runs past its end");
  const size_t offset = allocation.offset_of(region.pointer);
  if (const char* rule = writes ? limit.no_write : limit.no_read) {
    report_illegal(formatted("{} {} {} bytes from byte {} of {}, but {}", command, writes ? "writes" : "reads",
                             region.size, offset, allocation.description(), rule));
  }
  View& view = allocation.host_view();
  const Protection allows = writes ? Protection::ReadWrite : Protection::Read;
  opened_.push_back({region.allocation, &view, view.open({offset, region.size, allows, false})});
}

void DeviceAccess::declare(const ModelAllocation::Ptr& allocation) {
  Limit limit = allocation->device_limit(device_, DeviceUser::kKernel);
  limit.forbid(allocation->context.get() != &context_, "it belongs to another context");
  allocation->running_kernel_limit = limit;
  View& view = allocation->view_for(device_);
  opened_.push_back({allocation, &view, view.open({0, allocation->size, limit.protection(), false})});
}

void DeviceAccess::hide(const ModelAllocation::Ptr& allocation) {
  if (!allocation->is_open_to_host()) return;
  allocation->hide_from_host();
  hidden_.push_back(allocation);
}

void DeviceAccess::open_for_kernel(const Reach& reach, bool hide_host) {
  keep_traps_armed();
  const std::lock_guard lock(memory_mutex);
  is_kernel_ = true;
  ++running_kernels;
  const auto& all = ModelAllocation::protected_ones();
  for (const ModelAllocation::Ptr& allocation : reach.declared) declare(allocation);
  for (auto one = all.begin(); reach.is_indirect && one != all.end(); ++one) {
    const ModelAllocation::Ptr& allocation = one->second;
    if (allocation->context.get() == &context_ && has_all(allocation->capabilities_on(device_), can::Indirect)) {
      declare(allocation);
    }
  }
  if (!hide_host) return;
  for (const Opened& one : opened_) hide(one.allocation);
  size_t count = 0;
  for (auto one = all.rbegin(); one != all.rend() && count < kUndeclaredHidden; ++one, ++count) hide(one->second);
}

}  // namespace usvm::model
