// An allocation's memory, from its birth to its end.
#include "layers/model/allocation.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <limits>

#include "base/os/memory.hpp"
#include "base/text.hpp"
#include "layers/model/traps.hpp"

namespace usvm::model {
namespace {

constexpr size_t kSizeLimit = size_t{1} << (sizeof(size_t) == 8 ? 40 : 30);
// Each takes up to four of the 65,530 mappings that Linux allows a process by default.
constexpr size_t kProtectedLimit = 10'000;
// Freed allocations whose addresses are kept untouchable.
constexpr size_t kQuarantineLength = 64;
constexpr size_t kGarbageLimit = size_t{16} << 20;
// For each allocation. Every change of its protection looks at them all.
constexpr size_t kReservationLimit = 8;
constexpr std::uint8_t kMarginByte = 0x6B;

auto& protected_allocations = *new std::map<std::uint64_t, ModelAllocation::Ptr>;
auto& quarantine = *new std::deque<ModelAllocation::Ptr>;
std::atomic<size_t> protected_count = 0;
std::uint64_t last_allocation_serial = 0;

void write_garbage(std::uint8_t* bytes, size_t length) {
  static std::atomic<unsigned> turn = 0;
  std::memset(bytes, static_cast<int>(0x81 + turn++ % 0x7E), std::min(length, kGarbageLimit));
}

// The highest address from which `size` bytes fit below `end`, and that is no more aligned than was asked.
std::uint8_t* barely_aligned(std::uint8_t* end, size_t size, size_t boundary) {
  return end - size - (address_of(end) - size + boundary) % (2 * boundary);
}

// The bytes that share a page with an allocation, before it and after it.
std::array<std::span<std::uint8_t>, 2> margins_of(const View& view, size_t size) {
  std::uint8_t* page_start = view.base() - address_of(view.base()) % os::page_size();
  std::uint8_t* end = view.base() + size;
  return {std::span(page_start, view.base()), std::span(end, -address_of(end) % os::page_size())};
}

}  // namespace

std::mutex memory_mutex;

Ticket next_ticket() {
  static std::atomic<Ticket> last = 0;
  return ++last;
}

template <class Touch>
void ModelAllocation::with_open_bytes(size_t offset, size_t length, Touch touch) {
  const View::WindowId window = host_view_->open({offset, length, Protection::ReadWrite, false});
  touch(host_view_->base() + offset);
  host_view_->close(window);
}

ModelAllocation::ModelAllocation(Request request, size_t length, std::optional<cl_svm_mem_flags> core_flags)
    : Origin(std::move(request)), size(length), core_flags_(core_flags) {
  for (const Context::Member member : context->members) any_capabilities_ |= capabilities_on(*member.device);
}

ModelAllocation::~ModelAllocation() {
  if (serial_ == 0) return;
  const std::lock_guard lock(memory_mutex);
  remove_trap(*host_view_);
  if (device_view_) remove_trap(*device_view_);
}

const std::map<std::uint64_t, ModelAllocation::Ptr>& ModelAllocation::protected_ones() { return protected_allocations; }

bool ModelAllocation::place_in_pages(size_t boundary) {
  const size_t page = os::page_size();
  const size_t length = (size + 2 * boundary + page - 1) / page * page;
  const bool needs_alias = std::any_of(context->members.begin(), context->members.end(), [&](Context::Member member) {
    const Capabilities type = capabilities_on(*member.device);
    return type != 0 && !has_all(type, can::SingleAddressSpace);
  });
  auto pages = os::ProtectedPages::make(length, needs_alias);
  if (pages == nullptr) return false;
  const size_t lead = barely_aligned(pages->begin() + length, size, boundary) - pages->begin();
  if (needs_alias) {
    auto alias = pages->make_alias();
    if (alias == nullptr) return false;
    std::uint8_t* alias_base = alias->begin() + lead;
    device_view_.emplace(std::move(alias), alias_base).hide_host_windows(true);
  }
  std::uint8_t* host_base = pages->begin() + lead;
  host_view_.emplace(std::move(pages), host_base);
  for (std::span<std::uint8_t> margin : margins_of(*host_view_, size))
    std::memset(margin.data(), kMarginByte, margin.size());
  return true;
}

bool ModelAllocation::place_on_heap(size_t boundary) {
  const size_t length = size + 2 * boundary;
  heap_.reset(new (std::nothrow) std::uint8_t[length]);
  if (heap_ != nullptr) host_view_.emplace(nullptr, barely_aligned(heap_.get() + length, size, boundary));
  return heap_ != nullptr;
}

bool ModelAllocation::place_in_pool(size_t boundary) {
  if (slot_.emplace(size, boundary).begin() != nullptr) host_view_.emplace(nullptr, slot_->begin());
  return host_view_.has_value();
}

Allocation ModelAllocation::make(Request request, size_t size, std::optional<cl_svm_mem_flags> core_flags) {
  if (size > kSizeLimit) return {};
  // Drivers use memory in place for a buffer only if it has the full alignment.
  const size_t boundary = core_flags               ? kLargestTypeSize
                          : request.alignment != 0 ? request.alignment
                                                   : request.context->largest_type_size();
  const ModelDevice& owner = deciding_device(*request.context, request.device);
  auto made = std::make_shared<ModelAllocation>(std::move(request), size, core_flags);
  made->charge_ = Charge::take(owner, size);
  if (made->charge_ == nullptr) return {};
  const bool is_pooled = size <= owner.awkward.pools_up_to;
  // Kernels may reach system memory without being told of it, so there is nothing to enforce.
  const bool is_protected =
      !is_pooled && !has_all(made->any_capabilities_, can::SystemAllocated) && protected_count < kProtectedLimit;
  const size_t start = std::max<size_t>(boundary, owner.awkward.page_size);
  if (!(is_pooled      ? made->place_in_pool(boundary)
        : is_protected ? made->place_in_pages(start)
                       : made->place_on_heap(start)))
    return {};
  made->base = made->host_view_->base();
  write_garbage(made->host_view_->base(), made->size);
  if (!is_protected) return {made->base, size, made};

  keep_traps_armed();
  const std::lock_guard lock(memory_mutex);
  made->serial_ = ++last_allocation_serial;
  protected_allocations.emplace_hint(protected_allocations.end(), made->serial_, made);
  ++protected_count;
  add_trap(*made, *made->host_view_);
  if (made->device_view_) add_trap(*made, *made->device_view_);
  made->host_view_->open({0, made->size, made->host_limit(made->base).protection(), true});
  return {made->base, size, made};
}

void ModelAllocation::check_margins() {
  with_open_bytes(0, 1, [&](std::uint8_t*) {
    with_open_bytes(size - 1, 1, [&](std::uint8_t*) {
      for (std::span<std::uint8_t> margin : margins_of(*host_view_, size)) {
        // Equal to itself shifted by one: every byte is the first.
        if (margin.empty() ||
            (margin[0] == kMarginByte && std::memcmp(&margin[0], &margin[0] + 1, margin.size() - 1) == 0)) {
          continue;
        }
        report_illegal(formatted("something wrote {} {}",
                                 margin.data() < base ? "before the start of" : "past the end of", description()));
      }
    });
  });
}

void ModelAllocation::release_memory(void* /*start*/) {
  Ptr released;  // outlives the lock, which its destructor takes
  const std::lock_guard lock(memory_mutex);
  is_freed_ = true;
  if (serial_ == 0) return;
  check_margins();
  host_view_->discard();
  if (device_view_) device_view_->discard();
  quarantine.push_back(std::move(protected_allocations.extract(serial_).mapped()));
  --protected_count;
  if (quarantine.size() <= kQuarantineLength) return;
  released = std::move(quarantine.front());
  quarantine.pop_front();
}

void ModelAllocation::give_back() {
  const std::lock_guard lock(memory_mutex);
  charge_.reset();
  slot_.reset();
}

View& ModelAllocation::view_for(const Device& user) {
  return device_view_ && !has_all(capabilities_on(user), can::SingleAddressSpace) ? *device_view_ : *host_view_;
}

void ModelAllocation::hide_from_host() {
  if (hiders_++ == 0) host_view_->hide_host_windows(true);
}

void ModelAllocation::stop_hiding() {
  if (--hiders_ == 0) expose_to_host();
}

void ModelAllocation::expect_unmap(const void* pointer) {
  const std::lock_guard lock(memory_mutex);
  expected_unmaps_.insert(pointer);
}

bool ModelAllocation::take_expected_unmap(const void* pointer) {
  const std::lock_guard lock(memory_mutex);
  return !expected_unmaps_.extract(pointer).empty();
}

// The host may write under a read-only mapping of coarse memory, and loses what it wrote, as on a discrete device.
void ModelAllocation::map(const void* pointer, size_t length, cl_map_flags flags, MapRoute route, Ticket enqueued) {
  drop_reservations_after(enqueued);
  const std::lock_guard lock(memory_mutex);
  if (is_freed_) return;
  const size_t offset = offset_of(pointer);
  const bool writes = flags != CL_MAP_READ;
  bool restores = !writes && is_coarse();
  for (Mapping& other : mappings_) {
    if (other.window->offset >= offset + length || offset >= other.window->offset + other.window->size) continue;
    // Restoring would undo what the other mapping may rightly write.
    restores = restores && !other.writes;
    if (writes) other.contents.clear();
  }
  Limit limit = access_flag_limit();
  limit.forbid_write(!writes && !is_coarse(), "");
  Mapping& mapping =
      mappings_.emplace_back(Mapping{host_view_->open({offset, length, limit.protection(), true}), writes, route});
  if (restores)
    with_open_bytes(offset, length, [&](std::uint8_t* bytes) { mapping.contents.assign(bytes, bytes + length); });
  if (flags == CL_MAP_WRITE_INVALIDATE_REGION && is_coarse()) {
    with_open_bytes(offset, length, [&](std::uint8_t* bytes) { write_garbage(bytes, length); });
  }
}

void ModelAllocation::unmap(const void* pointer, MapRoute route) {
  const std::lock_guard lock(memory_mutex);
  const auto mapping = std::find_if(mappings_.rbegin(), mappings_.rend(), [&](const Mapping& one) {
    return one.window->offset == offset_of(pointer) && one.route == route;
  });
  if (is_freed_ || mapping == mappings_.rend()) return;
  if (const std::vector<std::uint8_t>& contents = mapping->contents; !contents.empty()) {
    with_open_bytes(offset_of(pointer), contents.size(), [&](std::uint8_t* bytes) {
      if (!std::equal(contents.begin(), contents.end(), bytes)) std::copy(contents.begin(), contents.end(), bytes);
    });
  }
  host_view_->close(mapping->window);
  mappings_.erase(std::next(mapping).base());
}

std::shared_ptr<void> ModelAllocation::reserve(const Ptr& allocation, const void* pointer, size_t length,
                                               Reservation reservation) {
  if (allocation == nullptr || has_all(allocation->any_capabilities_, can::Concurrent)) return nullptr;
  // A page that also holds other bytes of the allocation stays open.
  const size_t page = os::page_size();
  const std::uintptr_t start = address_of(allocation->base);
  std::uintptr_t begin = address_of(pointer);
  std::uintptr_t end = begin + std::min(length, allocation->room_from(pointer));
  if (begin != start) begin = (begin + page - 1) / page * page;
  if (end != start + allocation->size) end = end / page * page;
  if (begin >= end) return nullptr;

  const Ticket ticket = next_ticket();
  {
    const std::lock_guard lock(memory_mutex);
    // The host may use a mapping until its unmap runs, and that may be what the command waits for.
    if (allocation->serial_ == 0 || !allocation->mappings_.empty() || allocation->reserved_.size() == kReservationLimit)
      return nullptr;
    const auto window = allocation->host_view_->open({begin - start, end - begin, reservation.leaves, false, true});
    allocation->reserved_.push_back({ticket, window, reservation.rule});
  }
  return {allocation.get(), [allocation, ticket](void*) {
            const std::lock_guard lock(memory_mutex);
            allocation->drop_reservations(ticket, ticket);
          }};
}

void ModelAllocation::drop_reservations_after(Ticket enqueued) {
  const std::lock_guard lock(memory_mutex);
  drop_reservations(enqueued + 1, std::numeric_limits<Ticket>::max());
}

void ModelAllocation::drop_reservations(Ticket first, Ticket last) {
  std::erase_if(reserved_, [&](const Reserved& one) {
    const bool is_dropped = first <= one.ticket && one.ticket <= last;
    if (is_dropped) host_view_->close(one.window);
    return is_dropped;
  });
}

void ModelAllocation::make_undefined(const void* pointer, size_t length) {
  const std::lock_guard lock(memory_mutex);
  if (!is_freed_)
    with_open_bytes(offset_of(pointer), length, [&](std::uint8_t* bytes) { write_garbage(bytes, length); });
}

}  // namespace usvm::model
