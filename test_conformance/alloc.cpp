// Allocations that must succeed.
#include <list>

#include "test_conformance/support/allocating.hpp"
#include "test_conformance/support/pointers.hpp"
#include "test_conformance/support/round_trip.hpp"
#include "test_conformance/support/tables.hpp"

namespace usvm {
namespace {

USVM_TEST(alloc_success, "An allocation gives as many usable bytes as were asked for", each_type(req::alloc_success)) {
  for (size_t size : subcases(axis<size_t>("size", {1, 3, 128, 4095, 4096, 4097, 65539,
                                                    std::min(MiB, largest_modest_size()), largest_modest_size()}))) {
    expect_usable(req::alloc_success, expect_allocated(req::alloc_success, {.size = size}));
  }
}

// For a requirement that only says that the call succeeds.
void check_accepted(RequirementId id, const std::optional<Properties>& properties) {
  const Allocation memory = expect_allocated(id, {properties});
  record_holds(id);
  expect_usable(id, memory);
}

USVM_TEST(alloc_no_device_needed, "An unassociated type needs no device", each_type(req::alloc_no_device_needed)) {
  const auto lists =
      axis<Named<std::optional<Properties>>>("properties", {{"null", std::nullopt},
                                                            {"empty", Properties{}},
                                                            {"null-device", naming(nullptr)},
                                                            {"others-only", Properties{kAlignmentProperty, 8}}});
  for (const auto& list : subcases(lists)) check_accepted(req::alloc_no_device_needed, list.value);
}

USVM_TEST(alloc_device_given, "Any type takes an associated device", each_type(req::alloc_device_given)) {
  check_accepted(req::alloc_device_given, naming(device().id));
}

USVM_TEST(alloc_on_each_device, "Either device of a context can be the associated one",
          each_type(req::alloc_device_given& feature::shared_by_two)) {
  for (bool second : subcases(yes_no("second-device"))) {
    const UseSession use(second ? *two_devices().second : *two_devices().first);
    expect_all_paths_work(req::alloc_device_given,
                          expect_allocated(req::alloc_device_given, {naming(device().id)}, type_on(session())));
  }
}

USVM_TEST(alloc_null_errcode, "The error code is optional", each_type(req::alloc_null_errcode)) {
  constexpr RequirementId id = req::alloc_null_errcode;
  const auto calls = axis<Named<AllocationCall>>("call", {{"valid", {}},
                                                          {"size-0", {.size = 0}},
                                                          {"bad-index", {.index = CL_UINT_MAX}},
                                                          {"bad-property", {needed_and({kUnknownProperty, 1})}},
                                                          {"bad-alignment", {needed_and({kAlignmentProperty, 3})}},
                                                          {"too-large", {.size = SIZE_MAX - 64}},
                                                          {"null-context", {.where = nullptr}}});
  // Whether a call should fail is for other tests to say. It must do the same with a code and without.
  for (const Named<AllocationCall>& each : subcases(calls)) {
    cl_int error = CL_SUCCESS;
    auto gives_pointer = [&](cl_int* code) {
      void* pointer = UNDER(id, call_allocate(each.value, code));
      const Term is_pointer = returned(pointer) != nullptr;
      if (pointer != nullptr && error == CL_SUCCESS && each.value.size != 0) clSVMFree(context(), pointer);
      return is_pointer;
    };
    const Term with_code = gives_pointer(&error);
    if (is_shortage(error) && each.name == "valid") lack_memory(type(), each.value.size);
    // Without a code, a lack of memory can be told from a fault only because it does not come every time.
    Term is_same = with_code == gives_pointer(nullptr);
    for (int tries = 1; tries < 8 && is_same.value == 0; ++tries) is_same = with_code == gives_pointer(nullptr);
    if (is_same.value == 0 && with_code.value != 0 && gives_pointer(&error).value == 0)
      lack_memory(type(), each.value.size);
    expect(
        id, is_same, "it gave {}",
        with_code.value != 0 ? "a pointer with a code, and NULL without" : "NULL with a code, and a pointer without");
  }
}

// Several stay alive, with odd sizes, since a pool's first block is aligned by luck.
void check_alignment(RequirementId id, const Properties& more, size_t alignment) {
  std::vector<Allocation> alive;
  for (size_t size : subcases(axis<size_t>("size", {1, 24, 1000, 65539, std::min(MiB + 1, largest_modest_size())}))) {
    alive.push_back(expect_allocated(id, {needed_and(more, size % 2 == 0), size}));
    expect_aligned(id, alive.back().begin(), alignment);
  }
}

USVM_TEST(alloc_alignment, "An allocation has the alignment asked for, or that of the largest type",
          each_type(req::alloc_alignment).checks(req::alloc_alignment_default)) {
  for (size_t alignment : subcases(alignments()))
    check_alignment(req::alloc_alignment, {kAlignmentProperty, alignment}, alignment);
  const auto lists = axis<Named<Properties>>(
      "alignment", {{"absent", {}}, {"0", {kAlignmentProperty, 0}}, {"others-only", {kAccessProperty, 1}}});
  for (const auto& list : subcases(lists))
    check_alignment(req::alloc_alignment_default, list.value, device().largest_data_type);
}

USVM_TEST(alloc_access_flags, "Every combination of access flags is accepted", each_type(req::alloc_access_flags)) {
  for (cl_bitfield access : subcases(access_flag_sets())) {
    expect_allocated(req::alloc_access_flags, {needed_and({kAccessProperty, access})});
    record_holds(req::alloc_access_flags);
  }
}

USVM_TEST(alloc_properties_keep_meaning, "Properties change no result", each_type(req::alloc_properties_keep_meaning)) {
  constexpr RequirementId id = req::alloc_properties_keep_meaning;
  std::vector<cl_bitfield> usable = access_flag_sets().values;
  std::erase_if(usable, [](cl_bitfield access) { return !is_checkable(type().capabilities, access); });
  for (auto [access, alignment, associated] :
       subcases(axis("access", usable), spread(alignments()), spread(yes_no("associated")))) {
    Allocation memory(type(), kPage + 24, {access, alignment, associated});
    expect_all_paths_work(id, memory);
    if (!memory.allows(AccessPath::Fill, Direction::Write)) continue;
    Region filled(std::move(memory));
    const Bytes pattern = random_bytes(alignment);
    REQUIRE_OK(id, clEnqueueSVMMemFill(queue(), filled.begin(), pattern.data(), alignment, kPage, 0, nullptr, nullptr));
    filled.should_hold(0, repeated(pattern, kPage));
    expect_contents(id, filled);
  }
}

USVM_TEST(alloc_init, "Memory that one side may not write gets its contents from the other",
          each_type(feature::ext_type& feature::checkable)
              .checks(req::alloc_init_host_nowrite, req::alloc_init_device_nowrite)) {
  if (applies(req::alloc_init_host_nowrite)) {
    Allocation memory(type(), kPage + 1, {.access = CL_SVM_ALLOC_ACCESS_HOST_NOWRITE_KHR});
    expect_all_paths_work(req::alloc_init_host_nowrite, memory);
    Region filled(std::move(memory));
    expect_written_by(req::alloc_init_host_nowrite, AccessPath::Fill, filled, 0, filled.size());
  }
  if (applies(req::alloc_init_device_nowrite)) {
    expect_all_paths_work(req::alloc_init_device_nowrite,
                          Allocation(type(), kPage + 1, {.access = CL_SVM_ALLOC_ACCESS_DEVICE_NOWRITE_KHR}));
  }
}

bool share_a_byte(const Allocation& one, const Allocation& other) {
  const bool comparable = &one.type() == &other.type() ||
                          (one.type().has(can::SingleAddressSpace) && other.type().has(can::SingleAddressSpace));
  return comparable && one.begin() < other.at(other.size()) && other.begin() < one.at(one.size());
}

USVM_TEST(alloc_distinct, "Live allocations never overlap, however they come and go", each_type(req::alloc_distinct)) {
  constexpr size_t kSizes[] = {1, 8, 64, 65, 128, 129, 200, 256, 1000, 4096, 4097, 65539};
  const std::vector<const SvmType*> others = some_types(!feature::malloc);
  std::list<Region> alive;
  for (size_t round = 0; round < 64; ++round) {
    Allocation memory(round % 4 == 3 ? *others[rng().below(others.size())] : type(),
                      kSizes[rng().below(std::size(kSizes))]);
    for (const Region& other : alive) {
      if (!share_a_byte(memory, other)) continue;
      const Term start = returned(memory.begin());
      record_violation(req::alloc_distinct,
                       start + memory.size() <= other.begin() || Term(other.begin()) + other.size() <= start,
                       formatted("{} bytes at {} overlap {} bytes at {}", memory.size(), shown(memory.begin()),
                                 other.size(), shown(other.begin())));
      memory.release();
      return;
    }
    record_holds(req::alloc_distinct);
    alive.emplace_back(std::move(memory));
    if (round % 3 == 2) alive.erase(std::next(alive.begin(), static_cast<std::ptrdiff_t>(rng().below(alive.size()))));
  }
  for (Region& each : alive) {
    if (each.type().has(feature::checkable)) expect_contents(req::alloc_distinct, each);
  }
}

USVM_TEST(alloc_zero_size, "A size of 0 gives NULL and no error", each_type(req::alloc_zero_size)) {
  const auto options = axis<Named<AllocationOptions>>(
      "with",
      {{"nothing", {}}, {"device", {.associated = true}}, {"alignment", {.alignment = 64}}, {"access", {.access = 1}}});
  for (const auto& each : subcases(options))
    expect_no_allocation(req::alloc_zero_size, {CL_SUCCESS}, {properties_for(type(), each.value), 0});
  if (type().has(can::DeviceUnassociated)) expect_no_allocation(req::alloc_zero_size, {CL_SUCCESS}, {std::nullopt, 0});
}

// A driver may put off finding the memory until it is used.
bool runs_out_at_first_use(const Allocation& memory) {
  if (!memory.allows(AccessPath::Copy, Direction::Write)) return false;
  const char byte = 0;
  const cl_int error = clEnqueueSVMMemcpy(queue(), CL_TRUE, memory.begin(), &byte, 1, 0, nullptr, nullptr);
  accept_shortage();
  return is_shortage(error);
}

// The first is left out unless it fits, since a driver may take the memory at once, and from the host. No machine has
// room for the others, and two of them wrap around to almost nothing when rounded up.
Axis<size_t> sizes_above_limit() {
  std::vector<size_t> sizes{SIZE_MAX - 64, SIZE_MAX};
  if (sizeof(size_t) == 8) sizes.insert(sizes.begin(), SIZE_MAX / 4 * 3);
  const size_t room = std::min(device().global_memory, os::available_memory()) / 4 * 3;
  if (!settings().wimpy && device().max_allocation < room) sizes.insert(sizes.begin(), device().max_allocation + 1);
  return axis("size", sizes);
}

USVM_TEST(alloc_above_max, "A size above the old limit gives usable memory or an error",
          each_type(req::alloc_above_max).in(Stage::Alone)) {
  constexpr RequirementId id = req::alloc_above_max;
  expect_long_computation();
  const Axis<size_t> sizes = sizes_above_limit();
  for (size_t size : subcases(sizes)) {
    cl_int error = kUnwrittenError;
    const Allocation memory = Allocation::adopt(type(), UNDER(id, call_allocate({.size = size}, &error)), size);
    if (memory.begin() == nullptr) {
      expect(id,
             returned(memory.begin()) != nullptr || Term(error != CL_SUCCESS && error != kUnwrittenError, "error < 0"),
             "NULL came with {}", error_name(error));
    } else if (expect_code(id, {CL_SUCCESS}, error) &&
               expect(id, Term(size == device().max_allocation + 1) || returned(memory.begin()) == nullptr,
                      "it claims to have allocated that much")) {
      if (!UNDER(id, runs_out_at_first_use(memory))) expect_usable(id, memory);
    }
  }
  if (sizes.values.front() != device().max_allocation + 1)
    note_evidence(id, "the size just above the limit was not tried");
}

}  // namespace
}  // namespace usvm
