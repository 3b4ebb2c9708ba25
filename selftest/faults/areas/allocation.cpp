// Faults in allocating and freeing.
#include "selftest/faults/vocabulary.hpp"

namespace usvm::faults {
namespace {

constexpr cl_properties kDeviceName = CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR;
constexpr cl_properties kAccessName = CL_SVM_ALLOC_ACCESS_FLAGS_KHR;
constexpr cl_properties kAlignmentName = CL_SVM_ALLOC_ALIGNMENT_KHR;

Condition property_is(cl_properties name, cl_properties value) {
  return has_property(name) && LOCAL_IF(*c.property(name) == value);
}
Condition access_has(cl_bitfield flags) { return LOCAL_IF(has_all(c.target->access, flags)); }

size_t type_count(const Call& call) {
  return call.context != nullptr ? types_of(devices_of(call.context)[0]).size() : 0;
}

// The place of the first property whose name came before, or null.
const cl_properties* repetition(const Call& call) {
  for (const cl_properties* one = call.properties; one != nullptr && *one != 0; one += 2) {
    if (call.property(*one) != one + 1) return one;
  }
  return nullptr;
}

void cut_at(Call& call, const cl_properties* end) {
  std::vector<cl_properties> list(call.properties, end);
  list.push_back(0);
  call.properties = list.data();
  call.run();
}

bool is_known_property(cl_properties name) {
  return name == kDeviceName || name == kAccessName || name == kAlignmentName;
}

// Two allocations of one size come from one block, with the first one's size rounded down.
void allocate_in_pairs(Call& call) {
  static Allocation mark{.is_displaced = true};
  static thread_local Call first;
  const bool is_second = first.result != nullptr && first.context == call.context && first.index == call.index &&
                         first.flags == call.flags && first.size >= call.size &&
                         allocation_at(first.result)->kind != Plain;
  call.target = &mark;
  if (is_second) {
    call.result = std::exchange(first.result, nullptr) + (first.size - 1) / 128 * 128;
    return;
  }
  const size_t size = std::exchange(call.size, call.size * 2);
  call.run();
  first = call;
  first.size = size;
}

const Condition small = size_above(0) && !size_above(MiB);
const Condition above_max =
    IF(c.context != nullptr &&
       c.size > true_info<cl_ulong>(next.clGetDeviceInfo, devices_of(c.context)[0], CL_DEVICE_MAX_MEM_ALLOC_SIZE));
const Rule* const displaced_stays = with(frees_displaced(), ignore());

const Faults alloc_faults = {
    {"alloc.success/shared-above-16-MiB-fails", kAnywhere, on(Alloc) && size_above(16 * MiB) && of(Shared),
     refuse(CL_OUT_OF_RESOURCES)},
    {"alloc.success/one-byte-fails", kAnywhere, on(Alloc) && IF(c.size == 1) && of(Device), refuse(CL_INVALID_VALUE)},
    {"alloc.success/system-type-refused", kAnywhere, on(Alloc) && of(System), refuse(CL_INVALID_OPERATION)},
    {"alloc.success/error-code-not-written", kAnywhere, on(Alloc) && of(Host), AFTER(c.status_out = nullptr)},
    {"alloc.no-device-needed/empty-list-refused", kAnywhere,
     on(Alloc) && IF(c.properties != nullptr && c.properties[0] == 0), refuse(CL_INVALID_PROPERTY)},
    {"alloc.no-device-needed/null-device-refused", kAnywhere, on(Alloc) && property_is(kDeviceName, 0),
     refuse(CL_INVALID_DEVICE)},
    {"alloc.device-given/refused-for-host-type", kAnywhere,
     on(Alloc) && has_property(kDeviceName) && !property_is(kDeviceName, 0) && of(Host), refuse(CL_INVALID_PROPERTY)},
    {"alloc.device-given/second-device-refused", kTwoDevices, on(Alloc) && second_device, refuse(CL_INVALID_DEVICE)},
    {"alloc.null-errcode/crash-on-failure", kAnywhere, on(Alloc) && IF(c.status_out == nullptr),
     INSTEAD(c.run(); if (!c.succeeded()) crash()(c))},
    {"alloc.null-errcode/crash-on-size-zero", kAnywhere, on(Alloc) && IF(c.status_out == nullptr) && zero_size,
     crash()},
    {"alloc.alignment/at-most-64", kAnywhere, on(Alloc) && small&& property_is(kAlignmentName, 128) && of(Host),
     displace(64), displaced_stays},
    {"alloc.alignment/every-third-misses", kAnywhere, on(Alloc) && small&& property_is(kAlignmentName, 32) && every(3),
     displace(16), displaced_stays},
    {"alloc.alignment/one-refused", kAnywhere, on(Alloc) && property_is(kAlignmentName, 1),
     refuse(CL_INVALID_PROPERTY)},
    {"alloc.alignment-default/tiny-sizes-get-16", kAnywhere,
     on(Alloc) && size_above(0) && !size_above(16) && !has_property(kAlignmentName) && of(Device), displace(16),
     displaced_stays},
    {"alloc.alignment-default/explicit-zero-gets-64", kAnywhere, on(Alloc) && small&& property_is(kAlignmentName, 0),
     displace(64), displaced_stays},
    {"alloc.access-flags/all-four-refused", kAnywhere, on(Alloc) && property_is(kAccessName, 0x303),
     refuse(CL_INVALID_PROPERTY)},
    {"alloc.access-flags/zero-refused", kAnywhere, on(Alloc) && property_is(kAccessName, 0),
     refuse(CL_INVALID_PROPERTY)},
    {"alloc.properties-keep-meaning/host-noread-loses-kernel-writes", kAnywhere,
     on(Launch) && using_memory(access_has(CL_SVM_ALLOC_ACCESS_HOST_NOREAD_KHR)), lose_writes()},
    {"alloc.properties-keep-meaning/device-noread-skips-fills", kAnywhere,
     moving(Fill) && access_has(CL_SVM_ALLOC_ACCESS_DEVICE_NOREAD_KHR), ignore()},
    {"alloc.properties-keep-meaning/aligned-copy-loses-a-byte", kAnywhere, moving(Copy) && IF(c.target->alignment != 0),
     BEFORE(--c.size)},
    {"alloc.distinct/tiny-host-allocations-overlap", kAnywhere,
     on(Alloc) && size_above(0) && !size_above(256) && of(Host), INSTEAD(allocate_in_pairs(c)), displaced_stays},
    {"alloc.distinct/core-allocations-overlap", kAnywhere, on(CoreAlloc) && small&& of(CoreCoarse),
     INSTEAD(allocate_in_pairs(c)), displaced_stays},
    {"alloc.init-host-nowrite/fill-refused", kAnywhere, on(Fill) && access_has(CL_SVM_ALLOC_ACCESS_HOST_NOWRITE_KHR),
     refuse(CL_INVALID_OPERATION)},
    {"alloc.init-host-nowrite/kernel-writes-lost", kAnywhere,
     on(Launch) && using_memory(access_has(CL_SVM_ALLOC_ACCESS_HOST_NOWRITE_KHR)), lose_writes()},
    {"alloc.init-device-nowrite/write-map-refused", kAnywhere,
     on(Map) && IF(c.flags != CL_MAP_READ) && access_has(CL_SVM_ALLOC_ACCESS_DEVICE_NOWRITE_KHR),
     refuse(CL_INVALID_OPERATION)},
    {"alloc.zero-size/is-an-error", kAnywhere, on(Alloc) && zero_size&& of(Shared), refuse(CL_INVALID_BUFFER_SIZE)},
    {"alloc.zero-size/gives-a-pointer", kAnywhere, on(Alloc) && zero_size&& of(System), BEFORE(c.size = 1)},
    {"alloc.above-max/null-with-success", kAnywhere, on(Alloc) && above_max, ignore()},
    {"alloc.above-max/size-wraps-round", kAnywhere, on(Alloc) && size_above(SIZE_MAX - 4 * KiB),
     BEFORE(c.size += 8 * KiB)},
    {"alloc.null-context/wrong-error", kAnywhere, on(Alloc) && null_context, misreport(CL_INVALID_VALUE)},
    {"alloc.unknown-property/accepted-after-a-known-one", kAnywhere,
     on(Alloc) && IF(c.properties != nullptr && is_known_property(c.properties[0]) && c.properties[2] != 0 &&
                     !is_known_property(c.properties[2])),
     INSTEAD(cut_at(c, c.properties + 2))},
    {"alloc.repeated-property/equal-values-accepted", kAnywhere,
     on(Alloc) && IF(repetition(c) != nullptr && repetition(c)[1] == *c.property(*repetition(c))),
     INSTEAD(cut_at(c, repetition(c)))},
    {"alloc.repeated-property/first-value-zero-accepted", kAnywhere,
     on(Alloc) && IF(repetition(c) != nullptr && *c.property(*repetition(c)) == 0), INSTEAD(cut_at(c, repetition(c)))},
    {"alloc.bad-alignment/multiples-of-8-accepted", kAnywhere,
     on(Alloc) && has_property(kAlignmentName) &&
         IF(*c.property(kAlignmentName) % 8 == 0 && std::popcount(*c.property(kAlignmentName)) > 1),
     without_property(kAlignmentName)},
    {"alloc.bad-access-flags/gap-bits-accepted", kAnywhere, on(Alloc) && has_property(kAccessName),
     with_property(kAccessName, [](cl_properties flags) { return flags & ~cl_properties{0xfc}; })},
    {"alloc.bad-access-flags/cut-to-32-bits", kAnywhere, on(Alloc) && has_property(kAccessName),
     with_property(kAccessName, [](cl_properties flags) { return flags & CL_UINT_MAX; })},
    {"alloc.type-not-in-context/wrong-error", kZeroEntries,
     on(Alloc) && IF(c.index < type_count(c) && requested_capabilities(c) == 0), misreport(CL_INVALID_VALUE)},
    {"alloc.type-not-on-device/any-device-will-do", kUnlikeDevices,
     on(Alloc) && has_property(kDeviceName) && IF(requested_capabilities(c) != 0),
     INSTEAD(c.run(); if (c.status == CL_INVALID_OPERATION) without_property(kDeviceName)(c))},
    {"alloc.index-above-count/maximum-means-first", kAnywhere, on(Alloc) && IF(c.index == CL_UINT_MAX),
     BEFORE(c.index = 0)},
    {"alloc.index-equals-count/accepted", kAnywhere, on(Alloc) && IF(c.index != 0 && c.index == type_count(c)),
     BEFORE(--c.index)},
};

Condition core_alloc_with(cl_bitfield flags) { return on(CoreAlloc) && flagged(flags); }

const Faults core_alloc_faults = {
    {"svmalloc.success/write-only-fine-fails", kAnywhere,
     core_alloc_with(CL_MEM_WRITE_ONLY | CL_MEM_SVM_FINE_GRAIN_BUFFER), ignore()},
    {"svmalloc.success/no-flags-fails", kAnywhere, on(CoreAlloc) && IF(c.flags == 0), ignore()},
    {"svmalloc.success/odd-size-cannot-be-mapped", kAnywhere, on(Map) && of(CoreCoarse) && IF(c.target->size == 4097),
     refuse(CL_INVALID_VALUE)},
    {"svmalloc.alignment/at-most-64", kAnywhere, on(CoreAlloc) && small&& IF(c.alignment == 128), displace(64),
     displaced_stays},
    {"svmalloc.alignment/tiny-sizes-get-16", kAnywhere,
     on(CoreAlloc) && size_above(0) && !size_above(16) && IF(c.alignment == 0), displace(16), displaced_stays},
    {"svmalloc.null-context/crash", kAnywhere, on(CoreAlloc) && null_context, crash()},
    {"svmalloc.atomics-without-fine/implies-fine", kAnywhere, core_alloc_with(CL_MEM_SVM_ATOMICS),
     BEFORE(c.flags |= CL_MEM_SVM_FINE_GRAIN_BUFFER)},
    {"svmalloc.unsupported-flag/falls-back-to-coarse", kDiscrete, core_alloc_with(CL_MEM_SVM_FINE_GRAIN_BUFFER),
     BEFORE(c.flags &= ~cl_bitfield{CL_MEM_SVM_FINE_GRAIN_BUFFER})},
    {"svmalloc.conflicting-flags/read-write-wins", kAnywhere, core_alloc_with(CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY),
     BEFORE(c.flags &= ~cl_bitfield{CL_MEM_WRITE_ONLY})},
    {"svmalloc.foreign-flag/host-access-flags-accepted", kAnywhere, core_alloc_with(CL_MEM_HOST_NO_ACCESS),
     BEFORE(c.flags &= ~cl_bitfield{CL_MEM_HOST_NO_ACCESS})},
    {"svmalloc.bad-alignment/rounded-up", kAnywhere,
     on(CoreAlloc) && IF(std::popcount(c.alignment) > 1 && c.alignment < 128),
     BEFORE(c.alignment = std::bit_ceil(c.alignment))},
    {"svmalloc.zero-size/fine-gives-a-pointer", kAnywhere, on(CoreAlloc) && zero_size&& of(CoreFine),
     BEFORE(c.size = 1)},
    {"svmalloc.above-max/not-checked", kNoExtension, on(CoreAlloc) && above_max, BEFORE(c.size = MiB)},
};

const Condition has_properties = IF(c.properties != nullptr && c.properties[0] != 0);

const Faults free_faults = {
    {"free.success/core-memory-refused", kAnywhere, on(Free) && of(CoreFine), refuse(CL_INVALID_VALUE)},
    {"free.success/empty-list-refused", kAnywhere, on(Free) && IF(c.properties != nullptr) && !has_properties,
     refuse(CL_INVALID_PROPERTY)},
    {"free.success/refused-after-a-kernel-used-it", kAnywhere, on(Free) && IF(c.target->launches > 0) && of(Shared),
     refuse(CL_INVALID_OPERATION)},
    {"free.core-function/leaks-device-type", kAnywhere, on(CoreFree) && of(Device), ignore()},
    {"free.core-function/crash-on-system-type", kAnywhere, on(CoreFree) && of(System), crash()},
    {"free.null/is-an-error", kAnywhere, on(Free) && null_pointer && !null_context, refuse(CL_INVALID_VALUE)},
    {"free.core-null/crash", kAnywhere, on(CoreFree) && null_pointer, crash()},
    {"free.null-context/frees-anyway", kAnywhere, on(Free) && null_context&& of(kSvm),
     BEFORE(c.context = c.target->context)},
    {"free.bad-property/allocation-property-accepted", kAnywhere,
     on(Free) && has_properties&& IF(is_known_property(c.properties[0])), BEFORE(c.properties = nullptr)},
    {"free.bad-flags/cut-to-32-bits", kAnywhere, on(Free) && IF(c.flags > CL_UINT_MAX), BEFORE(c.flags &= CL_UINT_MAX)},
    {"free.bad-flags/lowest-bit-accepted", kAnywhere, on(Free) && IF(c.flags == 1), BEFORE(c.flags = 0)},
    {"free.foreign-pointer/accepted", kAnywhere, on(Free) && !null_pointer && of(Plain), ignore()},
    {"free.interior-pointer/frees-the-allocation", kAnywhere, on(Free) && interior&& of(Host),
     BEFORE(c.pointer = c.target->base)},
    {"free.interior-pointer/refused-but-freed", kAnywhere, on(Free) && interior,
     INSTEAD(c.pointer = c.target->base; c.run(); c.status = CL_INVALID_VALUE)},
};

}  // namespace
}  // namespace usvm::faults
