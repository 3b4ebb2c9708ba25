#include "test_conformance/support/allocating.hpp"

namespace usvm {
namespace {

constexpr cl_properties kAccess = kAccessProperty;
constexpr cl_properties kAlignment = kAlignmentProperty;
constexpr cl_properties kHigh = cl_properties{1} << 32;  // lost by a driver that keeps only 32 bits

}  // namespace

cl_properties value_in(const std::optional<Properties>& properties, cl_properties name) {
  for (size_t at = 0; properties && at < properties->size(); at += 2) {
    if ((*properties)[at] == name) return (*properties)[at + 1];
  }
  return 0;
}

void* call_allocate(const AllocationCall& call, cl_int* error) {
  Properties list = terminated(call.properties.value_or(Properties{}));
  void* pointer = ext::clSVMAllocWithPropertiesKHR(call.where, call.properties ? list.data() : nullptr, call.index,
                                                   call.size, error);
  std::ranges::fill(list, 0);
  return pointer;
}

Allocation expect_allocated(RequirementId id, const AllocationCall& call, const SvmType& of) {
  cl_int error = kUnwrittenError;
  void* pointer = UNDER(id, call_allocate(call, &error));
  if (pointer == nullptr && is_shortage(error)) lack_memory(of, call.size);
  Allocation memory = Allocation::adopt(of, pointer, call.size, value_in(call.properties, kAccess));
  end_case_unless(expect_success(id, error) &&
                  (pointer != nullptr || expect(id, returned(pointer) != nullptr, "NULL came with CL_SUCCESS")));
  return memory;
}

void expect_no_allocation(RequirementId id, std::initializer_list<cl_int> codes, const AllocationCall& call) {
  cl_int error = kUnwrittenError;
  void* pointer = UNDER(id, call_allocate(call, &error));
  if (expect_code(id, codes, error)) expect_equal(id, "the pointer", returned(pointer), nullptr);
  if (pointer != nullptr && error == CL_SUCCESS && call.size != 0) clSVMFree(call.where, pointer);
}

Properties needed_and(const Properties& more, bool more_first) {
  Properties all = properties_for(type());
  all.insert(more_first ? all.begin() : all.end(), more.begin(), more.end());
  return all;
}

Axis<cl_bitfield> access_flag_sets() {
  std::vector<cl_bitfield> sets;
  for (cl_bitfield bits = 0; bits < 16; ++bits) sets.push_back((bits & 3) | (bits >> 2 << 8));
  return axis("access", sets);
}

size_t largest_modest_size() {
  return std::max(
      kPage, std::min({settings().wimpy ? MiB : kLarge + 1, device().global_memory / 64, device().max_allocation}));
}

std::vector<Named<Properties>> unknown_properties() {
  return {{"unknown", {kUnknownProperty, 1}},
          {"unknown-with-0", {kUnknownProperty, 0}},
          {"unknown-after-valid", {kAlignment, 8, kUnknownProperty, 1}},
          {"unknown-after-valid-0", {kAccess, 0, kUnknownProperty, 1}},
          {"name-of-a-query", {CL_SVM_INFO_ACCESS_FLAGS_KHR, 0}},
          {"valid-in-low-half", {kHigh | kAlignment, 8}}};
}

std::vector<Named<Properties>> repeated_properties() {
  return {{"alignment", {kAlignment, 8, kAlignment, 8}},   {"alignment-differing", {kAlignment, 8, kAlignment, 16}},
          {"alignment-0", {kAlignment, 0, kAlignment, 0}}, {"access", {kAccess, 1, kAccess, 1}},
          {"access-0-first", {kAccess, 0, kAccess, 2}},    {"access-apart", {kAccess, 1, kAlignment, 8, kAccess, 1}}};
}

std::vector<Named<Properties>> bad_alignments() {
  std::vector<Named<Properties>> lists{
      {"3", {kAlignment, 3}},   {"6", {kAlignment, 6}},     {"12", {kAlignment, 12}},   {"48", {kAlignment, 48}},
      {"96", {kAlignment, 96}}, {"127", {kAlignment, 127}}, {"129", {kAlignment, 129}}, {"384", {kAlignment, 384}}};
  if (sizeof(size_t) == sizeof(cl_properties)) lists.push_back({"valid-in-low-half", {kAlignment, kHigh | 64}});
  return lists;
}

std::vector<Named<Properties>> bad_access_flags() {
  return {{"bit-2", {kAccess, 1U << 2}},      {"bit-4", {kAccess, 1U << 4}},
          {"bit-7", {kAccess, 1U << 7}},      {"bit-10", {kAccess, 1U << 10}},
          {"bit-15", {kAccess, 1U << 15}},    {"bit-16", {kAccess, 1U << 16}},
          {"bit-31", {kAccess, 1U << 31}},    {"bit-32", {kAccess, kHigh}},
          {"bit-63", {kAccess, kHigh << 31}}, {"valid-and-bit-5", {kAccess, 1 | 1U << 5}}};
}

}  // namespace usvm
