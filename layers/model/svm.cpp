// Core's SVM functions, with every listed error.
#include <algorithm>
#include <bit>

#include "base/text.hpp"
#include "layers/model/device_access.hpp"
#include "layers/model/frees.hpp"
#include "layers/model/scheduler.hpp"

namespace usvm::model {
namespace {

bool is_valid_core_request(const Context& context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  constexpr cl_svm_mem_flags kAccessFlags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
  const bool is_fine = has_any(flags, CL_MEM_SVM_FINE_GRAIN_BUFFER);
  const bool has_atomics = has_any(flags, CL_MEM_SVM_ATOMICS);
  const cl_device_svm_capabilities needed = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER |
                                            (is_fine ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : 0) |
                                            (has_atomics ? CL_DEVICE_SVM_ATOMICS : 0);
  auto takes_size = [&](const ModelDevice& device) { return device.has_extension || size <= max_allocation(device); };
  return has_all(context.core(), needed) && (is_fine || !has_atomics) && std::popcount(flags & kAccessFlags) <= 1 &&
         has_all(kAccessFlags | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, flags) && size != 0 &&
         every_device(context, takes_size) && std::popcount(alignment) <= 1 && alignment <= context.largest_type_size();
}

// The type that lacks the least of what core promises; among those, the one that adds the least.
cl_uint closest_type(const Context& context, cl_svm_mem_flags flags) {
  Capabilities promised = has_any(flags, CL_MEM_SVM_FINE_GRAIN_BUFFER) ? common_type::Fine : common_type::Coarse;
  if (has_any(flags, CL_MEM_SVM_ATOMICS)) promised |= can::ConcurrentAtomic;
  auto distance = [&](cl_uint index) {
    const Capabilities type = context.capabilities(index);
    return std::pair(std::popcount(promised & ~type), std::popcount(type & ~promised));
  };
  cl_uint closest = CL_UINT_MAX;
  for (cl_uint index = 0; index < context.platform().types.size(); ++index) {
    if (context.capabilities(index) != 0 && (closest == CL_UINT_MAX || distance(index) < distance(closest)))
      closest = index;
  }
  return closest;
}

void* CL_API_CALL svm_alloc(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  const auto context = find_context(handle);
  if (context == nullptr || !is_valid_core_request(*context, flags, size, alignment)) return nullptr;
  Allocation allocation = ModelAllocation::make({context, closest_type(*context, flags), alignment}, size, flags);
  return allocation ? add_allocation(std::move(allocation)) : nullptr;
}

Allocation allocation_to_free(std::string_view function, const Context& context, void* pointer) {
  auto allocation = find_allocation(pointer, context);
  if (allocation.base != pointer) {
    report_illegal(formatted("{} frees {}, but no live allocation of its context starts there", function, pointer));
  }
  return allocation;
}

void CL_API_CALL svm_free(cl_context handle, void* pointer) {
  const auto context = find_context(handle);
  if (context != nullptr && context->has_svm() && pointer != nullptr) {
    free_by_call(allocation_to_free("clSVMFree", *context, pointer));
  }
}

cl_int check_svm_command(const Submission& call) {
  const cl_int status = call.check();
  return status == CL_SUCCESS && !call.device().has_svm() ? CL_INVALID_OPERATION : status;
}

cl_int CL_API_CALL enqueue_free(cl_command_queue queue, cl_uint count, void** pointers,
                                void(CL_CALLBACK* callback)(cl_command_queue, cl_uint, void**, void*), void* user_data,
                                cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Submission call(queue, CL_COMMAND_SVM_FREE, CL_FALSE, {wait_count, wait_list}, event);
  if (const cl_int status = first_error({check_svm_command(call), check_free_list(count, pointers)})) return status;
  return call.submit([=, &context = call.context(), list = std::vector(pointers, pointers + count)](bool) mutable {
    if (callback != nullptr) {
      run_free_callback([&] { callback(queue, count, list.data(), user_data); });
    } else {
      for (void* pointer : list) {
        if (pointer != nullptr) free_by_command(allocation_to_free("clEnqueueSVMFree", context, pointer));
      }
    }
    return CL_SUCCESS;
  });
}

Region region_at(const void* pointer, size_t size) { return {ModelAllocation::holding(pointer), pointer, size}; }

Region region_to_copy(const Device& device, const void* pointer, size_t size) {
  Region region = region_at(pointer, size);
  const Capabilities type = region.allocation != nullptr ? region.allocation->capabilities_on(device) : 0;
  if (type != 0 && !has_all(type, can::SingleAddressSpace)) {
    report_illegal(
        formatted("a copy uses {}, but its type lacks SINGLE_ADDRESS_SPACE", region.allocation->description()));
  }
  return region;
}

constexpr Reservation kCopyDestination{Protection::None,
                                       "a copy to that byte is not complete and its type lacks CONCURRENT_ACCESS"};
constexpr Reservation kCopySource{Protection::Read,
                                  "a copy from that byte may be running and its type lacks CONCURRENT_ACCESS"};
constexpr Reservation kFillDestination{Protection::None,
                                       "a fill of that byte may be running and its type lacks CONCURRENT_ACCESS"};

std::shared_ptr<void> reserve(const Submission& call, const Region& region, Reservation reservation) {
  return call.is_blocking() ? nullptr
                            : ModelAllocation::reserve(region.allocation, region.pointer, region.size, reservation);
}

// What the host does before it lets a command start is ordered before that command, and is no race.
std::shared_ptr<void> reserve_unless_held(const Submission& call, const Region& region, Reservation reservation) {
  return region.allocation == nullptr || call.may_wait_for_host() ? nullptr : reserve(call, region, reservation);
}

cl_int CL_API_CALL enqueue_copy(cl_command_queue queue, cl_bool blocking, void* destination, const void* source,
                                size_t size, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Submission call(queue, CL_COMMAND_SVM_MEMCPY, blocking, {wait_count, wait_list}, event);
  if (const cl_int status = check_svm_command(call)) return status;
  if (const cl_int status = check_copy(call.device(), destination, source, size)) return status;
  if (size == 0) return call.submit(nullptr);
  const Region to = region_to_copy(call.device(), destination, size);
  const Region from = region_to_copy(call.device(), source, size);
  // Core forbids any use of a copy's destination from the enqueue on, even while a user event holds the copy back.
  const std::array reserved = {reserve(call, to, kCopyDestination), reserve_unless_held(call, from, kCopySource)};
  return call.submit(
      [=, &context = call.context(), &device = call.device(), until_done = reserved](bool) {
        DeviceAccess access(context, device);
        access.open_for_transfer("a copy", from, false);
        access.open_for_transfer("a copy", to, true);
        std::memcpy(destination, source, size);
        return CL_SUCCESS;
      },
      size);
}

void repeat_pattern(std::span<const std::uint8_t> pattern, std::uint8_t* bytes, size_t size) {
  constexpr size_t kCachedLength = 16 << 10;
  std::memcpy(bytes, pattern.data(), pattern.size());
  for (size_t done = pattern.size(), step = 0; done < size; done += step) {
    step = std::min({done, size - done, kCachedLength});
    std::memcpy(bytes + done, bytes, step);
  }
}

cl_int CL_API_CALL enqueue_fill(cl_command_queue queue, void* destination, const void* pattern, size_t pattern_size,
                                size_t size, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Submission call(queue, CL_COMMAND_SVM_MEMFILL, CL_FALSE, {wait_count, wait_list}, event);
  if (const cl_int status = check_svm_command(call)) return status;
  if (const cl_int status = check_fill(call.device(), destination, pattern, pattern_size, size)) return status;
  if (size == 0) return call.submit(nullptr);
  const Region region = region_at(destination, size);
  if (region.allocation == nullptr && !call.device().has_system_svm()) {
    report_illegal(
        formatted("a fill writes {}, but that is in no allocation and the device lacks system SVM", destination));
  }
  const auto* first = static_cast<const std::uint8_t*>(pattern);
  return call.submit(
      [=, &context = call.context(), &device = call.device(), bytes = std::vector(first, first + pattern_size),
       until_done = reserve_unless_held(call, region, kFillDestination)](bool) {
        DeviceAccess access(context, device);
        access.open_for_transfer("a fill", region, true);
        repeat_pattern(bytes, static_cast<std::uint8_t*>(destination), size);
        return CL_SUCCESS;
      },
      size);
}

// System memory needs no mapping, and is let through.
cl_int check_mappable(const Submission& call, const Region& region) {
  if (region.allocation == nullptr) {
    return region.pointer != nullptr && call.device().has_system_svm() ? CL_SUCCESS : CL_INVALID_VALUE;
  }
  const ModelAllocation& allocation = *region.allocation;
  if (!has_all(allocation.capabilities_on(call.device()), can::HostMap)) return CL_INVALID_VALUE;
  const bool is_foreign = allocation.context.get() != &call.context();
  if (is_foreign || region.size > allocation.room_from(region.pointer)) {
    report_illegal(formatted("a mapping covers {} bytes from byte {} of {}, but {}", region.size,
                             allocation.offset_of(region.pointer), allocation.description(),
                             is_foreign ? "it belongs to another context" : "that runs past its end"));
  }
  return CL_SUCCESS;
}

cl_int CL_API_CALL enqueue_map(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* pointer, size_t size,
                               cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Submission call(queue, CL_COMMAND_SVM_MAP, blocking, {wait_count, wait_list}, event);
  if (const cl_int status = first_error({check_svm_command(call), check_map_flags(flags)})) return status;
  const Region region = region_at(pointer, size);
  if (const cl_int status = size == 0 ? CL_INVALID_VALUE : check_mappable(call, region)) return status;
  if (region.allocation == nullptr) return call.submit(nullptr);
  const cl_int status = call.submit(
      [=, enqueued = next_ticket()](bool) {
        region.allocation->map(pointer, size, flags, MapRoute::kPointer, enqueued);
        return CL_SUCCESS;
      },
      in_whole_pages(call.device(), size, pointer));
  if (status == CL_SUCCESS) region.allocation->expect_unmap(pointer);
  return status;
}

cl_int CL_API_CALL enqueue_unmap(cl_command_queue queue, void* pointer, cl_uint wait_count, const cl_event* wait_list,
                                 cl_event* event) {
  const Submission call(queue, CL_COMMAND_SVM_UNMAP, CL_FALSE, {wait_count, wait_list}, event);
  if (const cl_int status = check_svm_command(call)) return status;
  const Region region = region_at(pointer, 1);
  if (const cl_int status = check_mappable(call, region)) return status;
  if (region.allocation == nullptr) return call.submit(nullptr);
  if (!region.allocation->take_expected_unmap(pointer)) return CL_INVALID_VALUE;
  return call.submit([=](bool) {
    region.allocation->unmap(pointer, MapRoute::kPointer);
    return CL_SUCCESS;
  });
}

cl_int CL_API_CALL enqueue_migration(cl_command_queue queue, cl_uint count, const void** pointers, const size_t* sizes,
                                     cl_mem_migration_flags flags, cl_uint wait_count, const cl_event* wait_list,
                                     cl_event* event) {
  const Submission call(queue, CL_COMMAND_SVM_MIGRATE_MEM, CL_FALSE, {wait_count, wait_list}, event);
  if (const cl_int status = check_svm_command(call)) return status;
  if (call.device().predates("2.1")) return CL_INVALID_OPERATION;
  const Migration migration{count, pointers, sizes, call.device().predates("3.1") ? flags & kMigrationFlags : flags};
  if (const cl_int status = check_migration(call.context(), call.device(), migration)) return status;
  std::vector<Region> lost;
  std::uint64_t moved_bytes = 0;
  for (cl_uint index = 0; index < count; ++index) {
    Region region = region_at(pointers[index], migration.size(index));
    if (region.allocation == nullptr || region.allocation->context.get() != &call.context()) continue;
    if (region.size == 0) region = region_at(region.allocation->base, region.allocation->size);
    if (has_any(flags, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)) {
      lost.push_back(std::move(region));
    } else {
      moved_bytes += in_whole_pages(call.device(), region.size, region.pointer);
    }
  }
  return call.submit(
      [lost = std::move(lost)](bool) {
        for (const Region& region : lost) region.allocation->make_undefined(region.pointer, region.size);
        return CL_SUCCESS;
      },
      moved_bytes);
}

}  // namespace

void install_svm(cl_icd_dispatch& table) {
  table.clSVMAlloc = svm_alloc;
  table.clSVMFree = svm_free;
  table.clEnqueueSVMFree = enqueue_free;
  table.clEnqueueSVMMemcpy = enqueue_copy;
  table.clEnqueueSVMMemFill = enqueue_fill;
  table.clEnqueueSVMMap = enqueue_map;
  table.clEnqueueSVMUnmap = enqueue_unmap;
  table.clEnqueueSVMMigrateMem = enqueue_migration;
}

}  // namespace usvm::model
