#include "layers/model/budget.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

namespace usvm::model {
namespace {

std::mutex budget_mutex;
auto& bytes_in_use = *new std::map<const ModelDevice*, std::uint64_t>;

bool exceeds(std::uint64_t size, std::uint64_t limit) { return limit != 0 && size > limit; }

// When threads take turns, each stays a while, so that they meet even on one core.
bool meets_another_thread() {
  constexpr std::uint64_t kStayMicroseconds = 200;
  static std::atomic<bool> is_busy = false;
  static std::thread::id last_thread = std::this_thread::get_id();
  if (is_busy.exchange(true)) return true;
  if (std::exchange(last_thread, std::this_thread::get_id()) != std::this_thread::get_id()) {
    sleep_microseconds(kStayMicroseconds);
  }
  is_busy = false;
  return false;
}

}  // namespace

std::unique_ptr<Charge> Charge::take(const ModelDevice& device, size_t size) {
  const Awkward& awkward = device.awkward;
  if (exceeds(size, awkward.fails_above) || exceeds(size, awkward.max_allocation)) return nullptr;
  if (awkward.one_allocation_at_a_time && meets_another_thread()) return nullptr;
  const std::uint64_t taken = size <= awkward.pools_up_to ? size : in_whole_pages(device, size);
  const std::lock_guard lock(budget_mutex);
  std::uint64_t& used = bytes_in_use[&device];
  if (exceeds(used + taken, awkward.memory_budget) || exceeds(used + taken, awkward.global_memory)) return nullptr;
  used += taken;
  return std::unique_ptr<Charge>(new Charge(device, taken));
}

Charge::~Charge() {
  const std::lock_guard lock(budget_mutex);
  bytes_in_use[&device_] -= size_;
}

cl_ulong max_allocation(const ModelDevice& device) {
  const auto real = info<cl_ulong>(next.clGetDeviceInfo, the_platform().real_device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  return device.awkward.max_allocation != 0 ? device.awkward.max_allocation : real;
}

cl_int shortage_error(const ModelDevice& device) {
  return device.awkward.other_errors ? CL_OUT_OF_HOST_MEMORY : CL_OUT_OF_RESOURCES;
}

std::uint64_t in_whole_pages(const ModelDevice& device, size_t size, const void* address) {
  const std::uint64_t page = std::max<std::uint64_t>(device.awkward.page_size, 1);
  return (address_of(address) % page + size + page - 1) / page * page;
}

}  // namespace usvm::model
