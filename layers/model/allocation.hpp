// The model's SVM: who may touch an allocation, and the protection that enforces it.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "layers/model/budget.hpp"
#include "layers/model/model.hpp"
#include "layers/model/pool.hpp"
#include "layers/model/view.hpp"

namespace usvm::model {

// Guards the changing state of all allocations. Its holder touches no memory but through a window of its own.
extern std::mutex memory_mutex;

// The rules that forbid someone to read and to write; null where none does.
struct Limit {
  const char* no_read = nullptr;
  const char* no_write = nullptr;

  void forbid_read(bool applies, const char* rule) { no_read = no_read == nullptr && applies ? rule : no_read; }
  void forbid_write(bool applies, const char* rule) { no_write = no_write == nullptr && applies ? rule : no_write; }
  void forbid(bool applies, const char* rule) {
    forbid_read(applies, rule);
    forbid_write(applies, rule);
  }
  Protection protection() const {
    return no_write == nullptr ? Protection::ReadWrite : no_read == nullptr ? Protection::Read : Protection::None;
  }
};

// Through which function a region is mapped. Only clEnqueueSVMMap keeps devices off the whole allocation.
enum class MapRoute { kPointer, kBuffer };
// A copy, a fill or a buffer command is a transfer.
enum class DeviceUser { kKernel, kTransfer };

// Orders the calls that enqueue: a later one gets a higher ticket. No ticket is 0.
using Ticket = std::uint64_t;
Ticket next_ticket();

// What the host may still do with bytes that a pending command uses, and the rule that forbids the rest.
struct Reservation {
  Protection leaves;
  const char* rule;
};

class ModelAllocation final : public Origin {
 public:
  using Ptr = std::shared_ptr<ModelAllocation>;

  // `core_flags` are those of clSVMAlloc, if that was the function.
  static Allocation make(Request request, size_t size, std::optional<cl_svm_mem_flags> core_flags);
  // In any context. Null if there is none.
  static Ptr holding(const void* pointer) {
    return std::static_pointer_cast<ModelAllocation>(find_allocation(pointer).origin);
  }

  ModelAllocation(Request request, size_t length, std::optional<cl_svm_mem_flags> core_flags);
  ~ModelAllocation() override;

  // These need no lock.
  bool is_core() const { return core_flags_.has_value(); }
  Capabilities capabilities_on(const Device& user) const;
  // What any device of the context claims, which is what the host may rely on.
  Capabilities any_capabilities() const { return any_capabilities_; }
  size_t offset_of(const void* pointer) const { return address_of(pointer) - address_of(base); }
  size_t room_from(const void* pointer) const { return size - offset_of(pointer); }
  // The pointer as a kernel on that device sees it.
  const void* address_on(const Device& user, const void* pointer) { return view_for(user).base() + offset_of(pointer); }
  std::string description() const;

  // These take the lock.
  void release_memory(void* start) override;
  // After that, lets other allocations have its share of the budget, and its address if that is in the pool.
  void give_back();
  void expect_unmap(const void* pointer);
  // False if no map of that pointer was enqueued, or all have their unmap.
  bool take_expected_unmap(const void* pointer);
  // `enqueued` is the ticket of the command that maps.
  void map(const void* pointer, size_t length, cl_map_flags flags, MapRoute route, Ticket enqueued);
  void unmap(const void* pointer, MapRoute route);
  void make_undefined(const void* pointer, size_t length);
  // Keeps the host off the whole pages among those bytes, for as long as the result lives. It may be null.
  static std::shared_ptr<void> reserve(const Ptr& allocation, const void* pointer, size_t length,
                                       Reservation reservation);
  // For a command that lets the host or the driver use the memory, whatever was enqueued after it.
  void drop_reservations_after(Ticket enqueued);

  // The caller holds the lock for all the rest.
  static const std::map<std::uint64_t, Ptr>& protected_ones();  // oldest first
  View& host_view() { return *host_view_; }
  View& view_for(const Device& user);
  Limit host_limit(const void* address) const;
  Limit device_limit(const ModelDevice& user, DeviceUser use) const;
  bool is_freed() const { return is_freed_; }
  bool is_open_to_host() const;

  // While kernels run, the host's access is withheld so that theirs shows, until the host turns out to need it.
  void hide_from_host();
  void stop_hiding();
  void expose_to_host() { host_view_->hide_host_windows(false); }

  void* base = nullptr;
  const size_t size;
  std::optional<Limit> running_kernel_limit;  // of the latest kernel to which it is declared, while that runs

 private:
  struct Mapping {
    View::WindowId window;
    bool writes;
    MapRoute route;
    std::vector<std::uint8_t> contents;  // of a read-only mapping, which get restored
  };

  struct Reserved {
    Ticket ticket;
    View::WindowId window;
    const char* rule;
  };

  // The caller holds the lock.
  void drop_reservations(Ticket first, Ticket last);
  bool place_in_pages(size_t boundary);
  bool place_on_heap(size_t boundary);
  bool place_in_pool(size_t boundary);
  // Neither the host nor a second device can share it with a device, except at synchronization points.
  bool is_coarse() const { return !has_any(any_capabilities_, common_type::kHostAccess | can::Concurrent); }
  Limit access_flag_limit() const;
  void check_margins();
  template <class Touch>
  void with_open_bytes(size_t offset, size_t length, Touch touch);

  const std::optional<cl_svm_mem_flags> core_flags_;
  Capabilities any_capabilities_ = 0;
  std::uint64_t serial_ = 0;
  std::unique_ptr<std::uint8_t[]> heap_;
  std::optional<PoolSlot> slot_;
  std::unique_ptr<Charge> charge_;
  std::optional<View> host_view_;
  std::optional<View> device_view_;  // for devices without SINGLE_ADDRESS_SPACE
  std::multiset<const void*> expected_unmaps_;
  std::vector<Mapping> mappings_;
  std::vector<Reserved> reserved_;
  unsigned hiders_ = 0;
  bool is_freed_ = false;
};

}  // namespace usvm::model
