// Faults in the platform's and the devices' queries, and in type suggestion.
#include "selftest/faults/vocabulary.hpp"

namespace usvm::faults {
namespace {

const Condition platform_table = on(PlatformInfo, CL_PLATFORM_SVM_TYPE_CAPABILITIES_KHR);
const Condition device_table = on(DeviceInfo, CL_DEVICE_SVM_TYPE_CAPABILITIES_KHR);
const Condition either_table = platform_table || device_table;
const Condition atom_size = on(DeviceInfo, CL_DEVICE_SVM_CONCURRENT_ACCESS_ATOM_SIZE_KHR);
const Condition some_room = IF(c.value != nullptr && c.capacity != 0);

Condition looking_up(std::string_view name) {
  return on(FunctionAddress) && LOCAL_IF(c.text != nullptr && c.text == name);
}

void change_types(std::vector<cl_ulong>& types, Capabilities having, Capabilities add, Capabilities remove) {
  for (cl_ulong& type : types) type = has_all(type, having) ? (type | add) & ~remove : type;
}

void report_version_1_2(Call& call) {
  constexpr std::string_view kOld = "OpenCL 1.2";
  if (call.value != nullptr) kOld.copy(static_cast<char*>(call.value), kOld.size());
}

const Faults table_faults = {
    {"query.platform-version/reports-1.2", kCoarseOnly, on(PlatformInfo, CL_PLATFORM_VERSION),
     AFTER(report_version_1_2(c))},
    {"query.entry-points/no-suggestion-function", kAnywhere, looking_up("clGetSVMSuggestedTypeIndexKHR"), ignore()},
    {"query.entry-points/no-free-function", kAnywhere, looking_up("clSVMFreeWithPropertiesKHR"), ignore()},
    {"query.platform-types/ragged-size", kAnywhere, platform_table, AFTER(if (c.size_out != nullptr)* c.size_out += 4)},
    {"query.platform-types/refused", kAnywhere, platform_table, refuse(CL_INVALID_VALUE)},
    {"query.type-has-device/orphan-last-type", kAnywhere, either_table,
     EDIT(list.push_back(c.is(PlatformInfo) ? common_type::Device : 0))},
    {"query.device-type-count/extra-zero", kAnywhere, device_table, EDIT(list.push_back(0))},
    {"query.device-type-count/zeros-left-out", kZeroEntries, device_table,
     EDIT(while (!list.empty() && list.back() == 0) list.pop_back())},
    {"query.device-superset/last-type-lacks-a-bit", kAnywhere, device_table, EDIT(list.back() &= ~can::Indirect)},
    {"query.device-superset/high-bit-on-platform", kAnywhere, platform_table, EDIT(list.front() |= 1ULL << 40)},
    {"query.device-superset/platform-has-the-union", kUnlikeDevices, platform_table, EDIT(list[1] |= can::Concurrent)},
    {"query.short-buffer/platform-accepts", kAnywhere, platform_table&& some_room, accept()},
    {"query.short-buffer/device-accepts-one-entry-or-more", kAnywhere, device_table&& some_room&& IF(c.capacity >= 8),
     accept()},
    {"query.atom-size-value/no-power-of-two", kDiscrete, atom_size, EDIT(list[0] = 96)},
    {"query.atom-size-value/four-bytes-wide", kAnywhere, atom_size, AFTER(if (c.size_out != nullptr)* c.size_out = 4)},
    {"query.atom-size-none/cache-line", kCoarseOnly, atom_size, EDIT(list[0] = 64)},
    {"query.atom-size-fine/word", kAnywhere, atom_size, EDIT(list[0] = 4)},
    {"query.atom-size-per-type/set-without-concurrency", kTwoDevices, atom_size, EDIT(list[2] = 64)},
    {"query.atom-size-per-type/last-is-zero", kTwoDevices, atom_size, EDIT(list.back() = 0)},
    {"query.core-minimum/no-core-bits", kCoarseOnly, on(DeviceInfo, CL_DEVICE_SVM_CAPABILITIES), EDIT(list[0] = 0)},
    {"type.device-owned/also-unassociated", kAnywhere, either_table,
     EDIT(change_types(list, can::DeviceOwned, can::DeviceUnassociated, 0))},
    {"type.host-owned-unassociated/needs-a-device", kAnywhere, either_table,
     EDIT(change_types(list, can::HostOwned, 0, can::DeviceUnassociated))},
    {"type.host-owned-accessible/no-host-access", kAnywhere, either_table,
     EDIT(change_types(list, can::HostOwned, 0, common_type::kHostAccess))},
};

const Condition suggesting = on(Suggest) && IF(c.index_out != nullptr);
constexpr Capabilities kKnownBits = 0x7fff;

const Faults suggestion_faults = {
    {"suggest.meets-required/lowest-bit-suffices", kAnywhere,
     suggesting&& IF(std::popcount(c.flags) > 1 && c.flags <= kKnownBits), BEFORE(c.flags &= -c.flags)},
    {"suggest.meets-required/indirect-access-overlooked", kDiscrete, suggesting&& flagged(can::Indirect),
     BEFORE(c.flags &= ~can::Indirect)},
    {"suggest.meets-required/no-match-for-size-zero", kAnywhere, suggesting&& zero_size,
     AFTER(*c.index_out = CL_UINT_MAX)},
    {"suggest.meets-required/last-type-overlooked", kAnywhere, suggesting,
     AFTER(if (*c.index_out + 1 == types_of(devices_of(c.context)[0]).size())* c.index_out = CL_UINT_MAX)},
    {"suggest.meets-required/nothing-required-refused", kAnywhere, suggesting&& IF(c.flags == 0),
     refuse(CL_INVALID_VALUE)},
    {"suggest.properties/alignment-refused", kAnywhere, suggesting&& has_property(CL_SVM_ALLOC_ALIGNMENT_KHR),
     refuse(CL_INVALID_PROPERTY)},
    {"suggest.properties/device-ignored", kUnlikeDevices,
     suggesting&& has_property(CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR),
     without_property(CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR)},
    {"suggest.no-match/is-an-error", kAnywhere, suggesting&& IF(c.flags <= kKnownBits),
     AFTER(if (*c.index_out == CL_UINT_MAX) c.status = CL_INVALID_OPERATION)},
    {"suggest.no-match/index-not-written", kAnywhere, suggesting,
     INSTEAD(const cl_uint old = *c.index_out; c.run(); if (*c.index_out == CL_UINT_MAX)* c.index_out = old)},
    {"suggest.unknown-required/cut-to-32-bits", kAnywhere, suggesting&& IF(c.flags > CL_UINT_MAX),
     BEFORE(c.flags &= CL_UINT_MAX)},
    {"suggest.desired-optional/treated-as-required", kAnywhere, suggesting&& IF(c.desired != 0),
     BEFORE(c.flags |= c.desired & kKnownBits)},
    {"suggest.desired-optional/unknown-bit-refused", kAnywhere, suggesting&& IF(c.desired > kKnownBits),
     refuse(CL_INVALID_VALUE)},
    {"suggest.null-context/wrong-error", kAnywhere, suggesting&& null_context, misreport(CL_INVALID_VALUE)},
    {"suggest.bad-property/not-looked-at", kAnywhere, suggesting&& IF(c.properties != nullptr), accept()},
    {"suggest.bad-property/alignment-not-checked", kAnywhere, suggesting&& has_property(CL_SVM_ALLOC_ALIGNMENT_KHR),
     with_property(CL_SVM_ALLOC_ALIGNMENT_KHR, [](cl_properties) { return cl_properties{0}; })},
    {"suggest.null-result/accepted", kAnywhere, on(Suggest) && IF(c.index_out == nullptr), accept()},
};

}  // namespace
}  // namespace usvm::faults
