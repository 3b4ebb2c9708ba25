// clSVMAlloc.
#include "test_conformance/support/allocating.hpp"
#include "test_conformance/support/pointers.hpp"
#include "test_conformance/support/round_trip.hpp"
#include "test_conformance/support/tables.hpp"

namespace usvm {
namespace {

// The case's granularity, with atomics and without.
Axis<cl_svm_mem_flags> granularities() {
  std::vector flags{type().core_flags};
  if (has_any(type().core_flags, CL_MEM_SVM_ATOMICS)) flags.push_back(CL_MEM_SVM_FINE_GRAIN_BUFFER);
  return axis("granularity", flags);
}

// NULL always may mean a lack of memory, so what a requirement answers for is only the memory that it gives.
Allocation expect_core_allocation(RequirementId id, cl_svm_mem_flags flags, size_t size) {
  void* pointer = UNDER(id, clSVMAlloc(context(), flags, size, 0));
  if (pointer == nullptr) lack_memory(type(), size);
  const cl_bitfield access = (has_any(flags, CL_MEM_READ_ONLY) ? CL_SVM_ALLOC_ACCESS_DEVICE_NOWRITE_KHR : 0) |
                             (has_any(flags, CL_MEM_WRITE_ONLY) ? CL_SVM_ALLOC_ACCESS_DEVICE_NOREAD_KHR : 0);
  return Allocation::adopt(type(), pointer, size, access);
}

bool expect_core_refusal(RequirementId id, cl_svm_mem_flags flags, size_t size = 1024, cl_uint alignment = 0) {
  void* pointer = UNDER(id, clSVMAlloc(context(), flags, size, alignment));
  if (!expect(id, returned(pointer) == nullptr, "clSVMAlloc gave a pointer for flags {:#x}, size {} and alignment {}",
              flags, size, alignment)) {
    clSVMFree(context(), pointer);
  }
  return pointer == nullptr;
}

USVM_TEST(svmalloc_success, "clSVMAlloc gives usable memory for each access flag", each_type(req::svmalloc_success)) {
  const auto access = axis<cl_svm_mem_flags>("access", {0, CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY});
  for (auto [granularity, flag, size] : subcases(granularities(), access, axis<size_t>("size", {1, 4097}))) {
    expect_all_paths_work(req::svmalloc_success,
                          expect_core_allocation(req::svmalloc_success, granularity | flag, size));
  }
  expect_usable(req::svmalloc_success,
                expect_core_allocation(req::svmalloc_success, type().core_flags, largest_modest_size()));
}

USVM_TEST(svmalloc_alignment, "It has the alignment asked for, or that of the largest type",
          each_type(req::svmalloc_alignment)) {
  constexpr RequirementId id = req::svmalloc_alignment;
  std::vector<Allocation> alive;
  std::vector<size_t> asked = alignments().values;
  asked.push_back(0);
  std::set<std::string> refused;
  bool took_any = !runs_every_subcase();
  for (auto [alignment, size] : subcases(axis("alignment", asked), axis<size_t>("size", {1, 24, 65539}))) {
    void* pointer = UNDER(id, clSVMAlloc(context(), type().core_flags, size, static_cast<cl_uint>(alignment)));
    if (pointer == nullptr && alignment != 0) {  // a driver may refuse one that it cannot support
      alive.emplace_back(type(), size);
      refused.insert(std::to_string(alignment));
      continue;
    }
    if (pointer == nullptr) lack_memory(type(), size);
    took_any |= alignment != 0;
    expect_aligned(id, alive.emplace_back(Allocation::adopt(type(), pointer, size)).begin(),
                   alignment == 0 ? device().largest_data_type : alignment);
  }
  if (!took_any) cannot_run("clSVMAlloc refuses every alignment but 0");
  if (!refused.empty())
    note_evidence(id, "refused alignments: " + joined(std::vector(refused.begin(), refused.end()), ", "));
}

USVM_TEST(svmalloc_errors, "A malformed call of clSVMAlloc gives NULL",
          each_type(req::svmalloc_zero_size)
              .checks(req::svmalloc_null_context, req::svmalloc_conflicting_flags, req::svmalloc_foreign_flag,
                      req::svmalloc_bad_alignment, req::svmalloc_above_max)) {
  constexpr cl_svm_mem_flags kImmutable = 1U << 6;
  constexpr cl_svm_mem_flags kConflicts[] = {
      CL_MEM_READ_WRITE | CL_MEM_READ_ONLY, CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
      CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY};
  constexpr cl_svm_mem_flags kForeign[] = {
      CL_MEM_USE_HOST_PTR,      CL_MEM_ALLOC_HOST_PTR, CL_MEM_COPY_HOST_PTR,  kImmutable,
      CL_MEM_HOST_WRITE_ONLY,   CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_NO_ACCESS, CL_MEM_KERNEL_READ_AND_WRITE,
      cl_svm_mem_flags{1} << 62};
  for (cl_svm_mem_flags flags : subcases(granularities())) {
    expect_equal(req::svmalloc_null_context, "the pointer",
                 returned(UNDER(req::svmalloc_null_context, clSVMAlloc(nullptr, flags, 1024, 0))), nullptr);
    for (cl_svm_mem_flags conflict : kConflicts) expect_core_refusal(req::svmalloc_conflicting_flags, flags | conflict);
    for (cl_svm_mem_flags foreign : kForeign) expect_core_refusal(req::svmalloc_foreign_flag, flags | foreign);
    for (cl_uint alignment : {3, 6, 12, 48, 96, 127, 129, 384})
      expect_core_refusal(req::svmalloc_bad_alignment, flags, 1024, alignment);
    for (cl_uint alignment : {0, 64}) expect_core_refusal(req::svmalloc_zero_size, flags, 0, alignment);
    if (!applies(req::svmalloc_above_max)) continue;
    if (expect_core_refusal(req::svmalloc_above_max, flags, device().max_allocation + 1)) {
      expect_core_refusal(req::svmalloc_above_max, flags, SIZE_MAX);
    }
  }
}

USVM_TEST(svmalloc_granularity_errors, "A granularity that is malformed or absent gives NULL",
          whole_device().checks(req::svmalloc_atomics_without_fine, req::svmalloc_unsupported_flag)) {
  for (cl_svm_mem_flags access : {0, CL_MEM_READ_WRITE, CL_MEM_READ_ONLY})
    expect_core_refusal(req::svmalloc_atomics_without_fine, CL_MEM_SVM_ATOMICS | access);
  if (!applies(req::svmalloc_unsupported_flag)) return;
  // Nothing ties the core bits to the table, so a fine-grain type there may be what clSVMAlloc draws on.
  not_applicable(req::svmalloc_unsupported_flag, "the extension's table offers what the core bits lack");
  if (!device().has(feature::device_fine) && !table_offers(common_type::Fine)) {
    expect_core_refusal(req::svmalloc_unsupported_flag, CL_MEM_SVM_FINE_GRAIN_BUFFER);
  }
  if (!table_offers(common_type::Fine | can::ConcurrentAtomic)) {
    expect_core_refusal(req::svmalloc_unsupported_flag, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
  }
}

}  // namespace
}  // namespace usvm
