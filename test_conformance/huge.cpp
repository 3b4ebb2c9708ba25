// Sizes and offsets that do not fit in 32 bits.
#include "test_conformance/support/pointer_facts.hpp"
#include "test_conformance/support/sizes.hpp"

namespace usvm {
namespace {

constexpr std::uint64_t kFourGiB = std::uint64_t{4} << 30;

// Reads the stretches around each place where a size or an offset could have wrapped.
void expect_at_boundaries(RequirementId id, const Allocation& memory, const Data& expected) {
  REQUIRE_OK(id, clFinish(queue()));
  const std::uint64_t size = memory.size();
  for (std::uint64_t offset : subcases(axis<std::uint64_t>(
           "near", {0, size - kFourGiB - kPage, kFourGiB / 2 - kPage, kFourGiB - kPage, size - 4 * kPage}))) {
    expect_no_difference(id, compare_by(kSetUp, memory.paths(Direction::Read).front(), memory, offset,
                                        expected.slice(offset, 4 * kPage)));
  }
}

USVM_TEST(huge_sizes, "Fills, copies, kernels and queries work past 4 GiB",
          each_type(can::SingleAddressSpace& can::DeviceRead& feature::fillable)
              .in(Stage::Huge)
              .checks(req::memcpy_svm, req::fill_pattern, req::info_size, req::info_interior_pointer,
                      req::info_core_allocation, req::arg_pointer)) {
  const std::uint64_t size = kFourGiB + MiB;
  if (size > device().max_allocation || 3 * size > device().global_memory || 3 * size > os::available_memory()) {
    skip_case("needs allocations above 4 GiB, and 12 GiB free on the device and the host");
  }
  expect_long_computation();
  const Allocation source(type(), size);
  const Allocation destination(type(), size);
  if (device().has(feature::ext)) {
    expect_answer(req::info_interior_pointer, ask::kBase, source.at(size - 1), {as_number(source.begin())});
    expect_answer(type().origin == Origin::Table ? req::info_size : req::info_core_allocation, ask::kSize,
                  source.begin(), {size});
  }
  const Bytes pattern = random_bytes(device().largest_data_type);
  REQUIRE_OK(req::fill_pattern,
             clEnqueueSVMMemFill(queue(), source.begin(), pattern.data(), pattern.size(), size, 0, nullptr, nullptr));
  Data expected = repeated(pattern, size);
  expect_at_boundaries(req::fill_pattern, source, expected);

  const Data far = noise(2 * kPage);
  write_by(req::arg_pointer, AccessPath::Kernel, source, size - 3 * kPage, far);
  expected.overwrite(size - 3 * kPage, far);
  expect_at_boundaries(req::arg_pointer, source, expected);

  REQUIRE_OK(req::memcpy_svm,
             clEnqueueSVMMemcpy(queue(), CL_FALSE, destination.begin(), source.begin(), size, 0, nullptr, nullptr));
  expect_at_boundaries(req::memcpy_svm, destination, expected);
}

}  // namespace
}  // namespace usvm
