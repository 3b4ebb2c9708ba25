// Faults in clGetSVMPointerInfoKHR.
#include "selftest/faults/vocabulary.hpp"

namespace usvm::faults {
namespace {

Condition asking(cl_uint name) { return on(PointerInfo, name); }

const Condition about_allocation = on(PointerInfo) && of(kSvm) && IF(c.context == c.target->context);
const Condition about_nothing = on(PointerInfo) && of(Plain) && !null_context;
const Condition device_given = IF(c.device != nullptr);

// Answers for another address.
Effect as_if(Byte* (*address)(const Call&)) { return LOCAL_BEFORE(c.pointer = address(c)); }
const Effect as_if_unknown = as_if([](const Call&) -> Byte* { return nullptr; });

Condition freed_by(std::uint64_t apis) { return LOCAL_IF(has_any(freed_allocation_at(c.pointer)->freed_by, apis)); }

void answer_from(Call& call, const Allocation& record) {
  if (call.name == CL_SVM_INFO_BASE_PTR_KHR) call.answer<Byte*>() = record.base;
  if (call.name == CL_SVM_INFO_SIZE_KHR) call.answer<size_t>() = record.size;
  if (call.name == CL_SVM_INFO_TYPE_INDEX_KHR) call.answer<cl_uint>() = record.type_index;
}

void sort_properties(std::vector<cl_ulong>& list) {
  for (size_t low = 0; low + 1 < list.size(); low += 2) {
    for (size_t high = low + 2; high + 1 < list.size(); high += 2) {
      if (list[high] < list[low]) std::swap_ranges(&list[low], &list[low + 2], &list[high]);
    }
  }
}

const Faults pointer_query_faults = {
    {"info.type-index/system-reported-as-fine", kAnywhere, asking(CL_SVM_INFO_TYPE_INDEX_KHR) && of(System),
     AFTER(c.answer<cl_uint>() = 1)},
    {"info.type-index/first-of-equal-types", "model=unknown_bits",
     asking(CL_SVM_INFO_TYPE_INDEX_KHR) && IF(c.target->type_index == 2), AFTER(c.answer<cl_uint>() = 1)},
    {"info.capabilities-device/first-device-answers", kUnlikeDevices,
     asking(CL_SVM_INFO_CAPABILITIES_KHR) && second_device, BEFORE(c.device = devices_of(c.context)[0])},
    {"info.capabilities-device/cut-to-32-bits", "model=unknown_bits",
     asking(CL_SVM_INFO_CAPABILITIES_KHR) && device_given, AFTER(c.answer<cl_ulong>() &= CL_UINT_MAX)},
    {"info.capabilities-device/only-the-least-of-the-type", kAnywhere,
     asking(CL_SVM_INFO_CAPABILITIES_KHR) && device_given&& of(Host), AFTER(c.answer<cl_ulong>() &= common_type::Host)},
    {"info.capabilities-associated/zero", kAnywhere,
     asking(CL_SVM_INFO_CAPABILITIES_KHR) && !device_given && of(Device), AFTER(c.answer<cl_ulong>() = 0)},
    {"info.capabilities-associated/first-device-answers", kUnlikeDevices,
     asking(CL_SVM_INFO_CAPABILITIES_KHR) && about_allocation && !device_given && IF(c.target->device != nullptr),
     BEFORE(c.device = devices_of(c.context)[0])},
    {"info.capabilities-unassociated/lacks-a-bit", kAnywhere,
     asking(CL_SVM_INFO_CAPABILITIES_KHR) && !device_given && of(kSvm) && IF(c.target->device == nullptr),
     AFTER(c.answer<cl_ulong>() &= ~can::ContextAccess)},
    {"info.properties/sorted", kAnywhere, asking(CL_SVM_INFO_PROPERTIES_KHR) && of(kSvm), EDIT(sort_properties(list))},
    {"info.properties/no-terminator", kAnywhere, asking(CL_SVM_INFO_PROPERTIES_KHR) && of(kSvm),
     EDIT(if (list.size() > 1) list.pop_back())},
    {"info.properties/empty-list-is-none", kAnywhere, asking(CL_SVM_INFO_PROPERTIES_KHR) && of(kSvm),
     EDIT(if (list.size() == 1) list.clear())},
    {"info.properties/zero-values-left-out", kAnywhere, asking(CL_SVM_INFO_PROPERTIES_KHR) && of(kSvm),
     EDIT(for (size_t at = list.size() / 2 * 2; at >= 2; at -= 2) if (list[at - 1] == 0)
              list.erase(list.begin() + at - 2, list.begin() + at))},
    {"info.properties-none/terminator-for-core-memory", kAnywhere, asking(CL_SVM_INFO_PROPERTIES_KHR) && of(kCore),
     EDIT(list = {0})},
    {"info.access-flags/device-flags-lost", kAnywhere, asking(CL_SVM_INFO_ACCESS_FLAGS_KHR),
     AFTER(c.answer<cl_ulong>() &= 0xff)},
    {"info.access-flags/implied-by-the-type", kAnywhere, asking(CL_SVM_INFO_ACCESS_FLAGS_KHR) && of(Device),
     AFTER(c.answer<cl_ulong>() |= CL_SVM_ALLOC_ACCESS_HOST_NOREAD_KHR)},
    {"info.base/small-allocations-give-the-pool", kAnywhere,
     asking(CL_SVM_INFO_BASE_PTR_KHR) && of(Shared) && IF(c.target->size <= 256),
     AFTER(c.answer<std::uintptr_t>() &= ~(64 * KiB - 1))},
    {"info.base/lost-among-many", kAnywhere,
     asking(CL_SVM_INFO_BASE_PTR_KHR) && of(kSvm) && IF(live_allocation_count() > 64), as_if_unknown},
    {"info.size/rounded-up", kAnywhere, asking(CL_SVM_INFO_SIZE_KHR) && of(Device),
     AFTER(c.answer<size_t>() = (c.answer<size_t>() + 3) / 4 * 4)},
    {"info.size/large-ones-rounded-to-huge-pages", kAnywhere,
     asking(CL_SVM_INFO_SIZE_KHR) && IF(c.target->size > 2 * MiB),
     AFTER(c.answer<size_t>() = (c.target->size + 2 * MiB - 1) / (2 * MiB) * 2 * MiB)},
    {"info.size/stale-at-a-reused-address", kRealHeap, asking(CL_SVM_INFO_SIZE_KHR) && reused_address,
     AFTER(answer_from(c, *c.target->predecessor))},
    {"info.device/null-for-host-type", kAnywhere, asking(CL_SVM_INFO_ASSOCIATED_DEVICE_HANDLE_KHR) && of(Host),
     as_if_unknown},
    {"info.device/echoes-the-device-asked", kAnywhere,
     asking(CL_SVM_INFO_ASSOCIATED_DEVICE_HANDLE_KHR) && about_allocation&& device_given,
     AFTER(c.answer<cl_device_id>() = c.device)},
    {"info.device/always-the-first", kTwoDevices,
     asking(CL_SVM_INFO_ASSOCIATED_DEVICE_HANDLE_KHR) && about_allocation&& IF(c.target->device != nullptr),
     AFTER(c.answer<cl_device_id>() = devices_of(c.context)[0])},
    {"info.interior-pointer/last-byte-unknown", kAnywhere,
     about_allocation&& interior&& IF(c.target->room_from(c.pointer) == 1), as_if_unknown},
    {"info.interior-pointer/unknown-past-1-MiB", kAnywhere, about_allocation&& IF(c.offset() >= MiB), as_if_unknown},
    {"info.interior-pointer/size-is-what-remains", kAnywhere, asking(CL_SVM_INFO_SIZE_KHR) && interior&& of(Host),
     AFTER(c.answer<size_t>() -= c.offset())},
    {"info.interior-pointer/no-properties", kAnywhere, asking(CL_SVM_INFO_PROPERTIES_KHR) && interior, as_if_unknown},
    {"info.core-allocation/fine-unknown", kAnywhere, about_allocation&& of(CoreFine), as_if_unknown},
    {"info.core-allocation/no-type-index", kAnywhere, asking(CL_SVM_INFO_TYPE_INDEX_KHR) && of(kCore), as_if_unknown},
    {"info.unknown-pointer/null-is-an-error", kAnywhere, about_nothing&& null_pointer, refuse(CL_INVALID_VALUE)},
    {"info.unknown-pointer/one-past-the-end-is-inside", kAnywhere,
     about_nothing && !null_pointer && IF(allocation_at(c.pointer - 1)->kind != Plain),
     as_if([](const Call& call) { return call.pointer - 1; })},
    {"info.unknown-pointer/host-memory-is-the-system-type", kAnywhere,
     asking(CL_SVM_INFO_TYPE_INDEX_KHR) && about_nothing && !null_pointer, AFTER(c.answer<cl_uint>() = 5)},
    {"info.unknown-pointer/device-not-written", kAnywhere,
     asking(CL_SVM_INFO_ASSOCIATED_DEVICE_HANDLE_KHR) && about_nothing, BEFORE(c.value = nullptr)},
    {"info.other-context/host-type-is-global", kAnywhere,
     on(PointerInfo) && of(Host) && !null_context && !about_allocation, AFTER(answer_from(c, *c.target))},
    {"info.freed-pointer/remembered-after-enqueued-free", kAnywhere, about_nothing&& freed_by(EnqueueFree),
     AFTER(answer_from(c, *freed_allocation_at(c.pointer)))},
    {"info.freed-pointer/remembered-after-core-free", kAnywhere, about_nothing&& freed_by(CoreFree),
     AFTER(answer_from(c, *freed_allocation_at(c.pointer)))},
    {"info.freed-pointer/small-ones-stay-in-the-pool", kAnywhere,
     about_nothing&& freed_by(Free) && IF(freed_allocation_at(c.pointer)->size <= 4 * KiB),
     AFTER(answer_from(c, *freed_allocation_at(c.pointer)))},
    {"info.size-protocol/larger-buffer-refused", kAnywhere,
     asking(CL_SVM_INFO_TYPE_INDEX_KHR) && IF(c.value != nullptr && c.capacity > sizeof(cl_uint)),
     refuse(CL_INVALID_VALUE)},
    {"info.size-protocol/size-echoes-the-buffer", kAnywhere,
     on(PointerInfo) && IF(c.value != nullptr && c.size_out != nullptr), AFTER(*c.size_out = c.capacity)},
    {"info.size-protocol/both-outputs-null-refused", kAnywhere,
     on(PointerInfo) && IF(c.value == nullptr && c.size_out == nullptr), refuse(CL_INVALID_VALUE)},
    {"info.size-protocol/size-checked-without-a-buffer", kAnywhere,
     on(PointerInfo) && IF(c.value == nullptr && c.capacity != 0 && c.capacity < 4), refuse(CL_INVALID_VALUE)},
    {"info.null-context/answers-anyway", kAnywhere, on(PointerInfo) && null_context&& of(kSvm),
     BEFORE(c.context = c.target->context)},
    {"info.foreign-device/not-checked", kTwoDevices,
     on(PointerInfo) && device_given&& IF(std::ranges::count(devices_of(c.context), c.device) == 0),
     BEFORE(c.device = nullptr)},
    {"info.bad-name/accepted-for-unknown-pointers", kAnywhere,
     about_nothing&& IF(c.capacity >= 8 || c.value == nullptr), accept()},
    {"info.bad-name/wrong-error", kAnywhere,
     about_allocation&& IF(c.capacity >= 8 && c.name != CL_SVM_INFO_PROPERTIES_KHR), misreport(CL_INVALID_OPERATION)},
    {"info.short-buffer/properties-cut-short", kAnywhere, asking(CL_SVM_INFO_PROPERTIES_KHR) && about_allocation,
     accept()},
};

}  // namespace
}  // namespace usvm::faults
