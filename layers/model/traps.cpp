#include "layers/model/traps.hpp"

#include <thread>
#include <tuple>
#include <utility>

#include "base/os/memory.hpp"
#include "base/text.hpp"
#include "layers/extension/range_map.hpp"
#include "layers/model/device_access.hpp"

namespace usvm::model {
namespace {

struct Trap {
  ModelAllocation* allocation;
  View* view;
  std::tuple<std::thread::id, const void*, std::uint64_t> last_fault;
};
auto& traps = *new RangeMap<Trap>;

// PoCL compiles a kernel into a library, under this name. Code in no library may be a kernel or a host program's JIT.
bool is_surely_kernel(const os::Fault& fault) {
  return fault.function != nullptr && std::string_view(fault.function).starts_with("_pocl_kernel_");
}

bool is_likely_kernel(const os::Fault& fault) {
  return is_surely_kernel(fault) || (fault.function == nullptr && DeviceAccess::is_kernel_running());
}

// Another thread may have lifted the protection since the fault, so one counts only if it repeats with no change.
bool repeats(const os::Fault& fault, Trap& trap) {
  const auto now = std::tuple(std::this_thread::get_id(), fault.address, trap.view->generation());
  return std::exchange(trap.last_fault, now) == now;
}

Limit limit_for(const Trap& trap, const void* address, bool by_kernel) {
  const ModelAllocation& allocation = *trap.allocation;
  const bool is_device_address = trap.view->base() != allocation.base;
  const size_t offset = address_of(address) - address_of(trap.view->base());
  Limit limit;
  limit.forbid(allocation.is_freed(), "it has been freed");
  limit.forbid(offset >= allocation.size, "that is outside it");
  limit.forbid(!by_kernel && is_device_address, "that is a device's address, and its type lacks SINGLE_ADDRESS_SPACE");
  const Limit other = by_kernel ? allocation.running_kernel_limit.value_or(Limit{}) : allocation.host_limit(address);
  limit.forbid_read(true, other.no_read);
  limit.forbid_write(true, other.no_write);
  limit.forbid(by_kernel && !is_device_address && !has_all(allocation.any_capabilities(), can::SingleAddressSpace),
               "that is the host's address, and its type lacks SINGLE_ADDRESS_SPACE");
  limit.forbid(by_kernel && !allocation.running_kernel_limit,
               "it is not an argument, not in the kernel's pointer list and not covered by indirect access");
  return limit;
}

[[noreturn]] void report_fault(const os::Fault& fault, const Trap& trap) {
  const bool by_kernel = is_likely_kernel(fault);
  const bool wrote = trap.view->is_readable(fault.address);
  Limit limit = limit_for(trap, fault.address, by_kernel);
  limit.forbid(true, "no rule allows that");
  const auto offset = static_cast<std::ptrdiff_t>(address_of(fault.address) - address_of(trap.view->base()));
  report_illegal(formatted("{} {} byte {} of {}, but {}", by_kernel ? "a kernel" : "the host",
                           wrote ? "wrote" : "touched", offset, trap.allocation->description(),
                           wrote ? limit.no_write : limit.no_read));
}

bool handle_fault(const os::Fault& fault) {
  const std::lock_guard lock(memory_mutex);
  auto* entry = traps.holding(address_of(fault.address));
  if (entry == nullptr && is_surely_kernel(fault)) {
    report_illegal(formatted("a kernel touched {}, which is in no allocation", fault.address));
  }
  if (entry == nullptr) return false;
  if (!is_surely_kernel(fault)) entry->value.allocation->expose_to_host();
  if (repeats(fault, entry->value)) report_fault(fault, entry->value);
  return true;
}

}  // namespace

void add_trap(ModelAllocation& allocation, View& view) {
  const std::uintptr_t begin = address_of(view.pages()->begin());
  traps.insert(begin, begin + view.pages()->size() + os::page_size(), {&allocation, &view});
}

void remove_trap(const View& view) { traps.take(address_of(view.pages()->begin())); }

void keep_traps_armed() {
  const std::lock_guard lock(memory_mutex);
  os::catch_faults(handle_fault);
}

bool is_trapped(const void* address) {
  const std::lock_guard lock(memory_mutex);
  return traps.holding(address_of(address)) != nullptr;
}

}  // namespace usvm::model
