#include "test_conformance/support/command_checks.hpp"
#include "test_conformance/support/pointers.hpp"

namespace usvm {
namespace {

// The offset and size are rounded up to whole patterns.
void check_fill(RequirementId id, Region& target, const Bytes& pattern, size_t offset, size_t size) {
  const size_t width = pattern.size();
  offset = (offset + width - 1) / width * width;
  size = (size + width - 1) / width * width;
  if (!EXPECT_OK(id, svm_fill({}, target.at(offset), pattern, size))) return;
  target.should_hold(offset, repeated(pattern, size));
  expect_contents(id, target);
}

// Drivers take short cuts for patterns that look like narrower ones.
enum class Look : std::uint8_t { Zeros, OneByte, AllButLast, AllButFirst, TwoHalves };

std::string_view name_of(Look look) {
  constexpr std::string_view kNames[] = {"zeros", "one-byte", "all-but-last", "all-but-first", "two-halves"};
  return kNames[static_cast<size_t>(look)];
}

Bytes pattern_with(Look look, size_t width) {
  if (look == Look::TwoHalves) return repeated(random_bytes((width + 1) / 2), width).bytes();
  Bytes pattern(width, look == Look::Zeros || look == Look::AllButFirst ? 0 : random_bytes(1)[0]);
  if (look == Look::AllButLast) pattern.back() ^= 0x5A;
  if (look == Look::AllButFirst) pattern.front() = 0xA5;
  return pattern;
}

void check_small_fills(RequirementId id, Region& target) {
  const auto sizes = axis<size_t>("size", {1, 3, 130, 1021, 4096, 4099, 65539});
  for (auto [width, size, offset] : subcases(pattern_widths(), sizes, spread(offsets()))) {
    check_fill(id, target, random_bytes(width), offset, size);
  }
  const auto looks =
      axis<Look>("pattern", {Look::Zeros, Look::OneByte, Look::AllButLast, Look::AllButFirst, Look::TwoHalves});
  for (auto [width, look, offset] : subcases(pattern_widths(), looks, spread(offsets()))) {
    check_fill(id, target, pattern_with(look, width), offset, 3 * kPage + rng().below(kPage));
  }
}

USVM_TEST(fill_pattern, "A fill covers exactly its range", each_type(req::fill_pattern)) {
  Region target(type(), kSmallRoom);
  check_small_fills(req::fill_pattern, target);
  Region whole(type(), kPage);
  for (size_t width : subcases(pattern_widths()))
    check_fill(req::fill_pattern, whole, random_bytes(width), 0, whole.size());
}

USVM_TEST(fill_large, "Large fills reach their last byte", each_type(req::fill_pattern)) {
  const size_t medium = large_size(kMedium / 2);
  Region target(type(), medium + kMargin);
  for (auto [width, offset] : subcases(pattern_widths(), spread(offsets()))) {
    check_fill(req::fill_pattern, target, random_bytes(width), offset, medium);
  }
  const size_t large = large_size(kLarge);
  const size_t widest = device().largest_data_type;
  Region large_target(Allocation(type(), large + kMargin), {}, widest, large - widest);
  for (size_t width : subcases(settings().thorough ? pattern_widths() : axis<size_t>("width", {1, widest}))) {
    check_fill(req::fill_pattern, large_target, random_bytes(width), widest, large);
  }
}

USVM_TEST(fill_system_memory, "Ordinary memory can be filled", each_type(req::fill_system_memory)) {
  Region heap(host_memory(), kSmallRoom);
  check_small_fills(req::fill_system_memory, heap);
  const HostMemory on_stack(zeros(1024), HostPlace::Stack);
  Region stack(Allocation::borrow(host_memory(), on_stack.begin(), on_stack.size()));
  for (size_t width : subcases(pattern_widths()))
    check_fill(req::fill_system_memory, stack, random_bytes(width), width, 512);
}

USVM_TEST(fill_capabilities, "DEVICE_WRITE is all that a fill needs", each_type(req::fill_capabilities)) {
  constexpr auto kNoHost = CL_SVM_ALLOC_ACCESS_HOST_NOREAD_KHR | CL_SVM_ALLOC_ACCESS_HOST_NOWRITE_KHR;
  for (auto access : subcases(axis<cl_bitfield>("access", {0, kNoHost, CL_SVM_ALLOC_ACCESS_DEVICE_NOREAD_KHR}))) {
    if (!is_checkable(type().capabilities, access)) continue;
    Region target(Allocation(type(), kPage, {.access = access}));
    check_fill(req::fill_capabilities, target, random_bytes(4), 0, kPage);
  }
}

USVM_TEST(fill_pattern_copied, "The pattern may be overwritten once the call returns",
          each_type(req::fill_pattern_copied)) {
  Region target(type(), kPage + 256);
  for (auto [width, with_event] : subcases(pattern_widths(), spread(yes_no("event")))) {
    const HostMemory pattern(noise(width));
    cl::Event done;
    UserEvent blocker;
    REQUIRE_OK(req::fill_pattern_copied, clEnqueueSVMMemFill(queue(), target.at(width), pattern.begin(), width, kPage,
                                                             1, blocker.list(), with_event ? &done() : nullptr));
    target.should_hold(width, repeated(pattern.first_contents().bytes(), kPage));
    pattern.invert();
    SETUP(blocker.complete());
    expect_contents(req::fill_pattern_copied, target);
  }
}

USVM_TEST(fill_zero_size, "An empty fill is a command like any other", each_type(req::fill_zero_size)) {
  const Allocation memory(type(), kPage);
  const Allocation host(host_memory(), kPage);
  const auto pointers = axis<Named<void*>>(
      "to", {{"start", memory.begin()}, {"end", memory.at(kPage)}, {"host", host.begin()}, {"wild", wild_pointer()}});
  for (auto [to, width] : subcases(pointers, pattern_widths()))
    EXPECT_OK(req::fill_zero_size, svm_fill({}, to.value, random_bytes(width), 0));
  CommandFixture fixture;
  for (auto [command, where] : subcases(commands({Command::EmptyFill, Command::NullFill}), side_queues())) {
    check_event_type(req::fill_zero_size, fixture, command);
    check_held(req::fill_zero_size, fixture, command, where.value, Hold::WaitList, true);
  }
}

USVM_TEST(fill_errors, "A malformed fill is refused",
          each_type(req::fill_misaligned).checks(req::fill_bad_pattern_size, req::fill_partial_pattern)) {
  const Allocation target(type(), 4 * kPage);
  const Bytes pattern = random_bytes(kPage);
  auto fill = [&](size_t offset, const void* from, size_t width, size_t size) {
    return clEnqueueSVMMemFill(queue(), target.at(offset), from, width, size, 0, nullptr, nullptr);
  };
  // A size of 0 is no excuse.
  for (auto [width, count] : subcases(pattern_widths(), axis<size_t>("patterns", {1, 24, 0}))) {
    const size_t size = width * count;
    for (size_t off = 1; off < width; off *= 2) {
      EXPECT_CODE(req::fill_misaligned, CL_INVALID_VALUE, fill(width + off, pattern.data(), width, size));
      EXPECT_CODE(req::fill_partial_pattern, CL_INVALID_VALUE, fill(0, pattern.data(), width, size + off));
    }
  }
  for (auto [width, count] : subcases(axis<size_t>("width", {0, 3, 5, 6, 12, 24, 48, 96, 127, 129, 256, 512, 4096}),
                                      axis<size_t>("patterns", {2, 0}))) {
    const size_t address = as_number(target.begin());
    const size_t aligned = width == 0 ? 0 : (width - address % width) % width;
    EXPECT_CODE(req::fill_bad_pattern_size, CL_INVALID_VALUE,
                fill(aligned, pattern.data(), width, std::max<size_t>(width, 1) * count));
  }
  settle();
}

USVM_TEST(fill_null_pattern, "A fill needs a pattern", each_type(req::fill_null_pattern)) {
  const Allocation target(type(), kPage);
  for (auto [width, count] : subcases(pattern_widths(), axis<size_t>("patterns", {1, 24, 0}))) {
    EXPECT_CODE(req::fill_null_pattern, CL_INVALID_VALUE,
                clEnqueueSVMMemFill(queue(), target.begin(), nullptr, width, width * count, 0, nullptr, nullptr));
  }
}

USVM_TEST(fill_null, "Filling NULL is an error, unless the extension is there and the size is 0",
          whole_device()
              .in(Stage::Hazardous)
              .checks(req::fill_null_pointer, req::fill_null_zero_size, req::fill_null_zero_size_core)) {
  for (size_t width : subcases(pattern_widths())) {
    const Bytes pattern = random_bytes(width);
    if (applies(req::fill_null_zero_size))
      EXPECT_CODE(req::fill_null_zero_size, CL_SUCCESS, svm_fill({}, nullptr, pattern, 0));
    if (applies(req::fill_null_zero_size_core)) {
      EXPECT_CODE(req::fill_null_zero_size_core, CL_INVALID_VALUE, svm_fill({}, nullptr, pattern, 0));
    }
    settle();
    end_case_unless(EXPECT_CODE(req::fill_null_pointer, CL_INVALID_VALUE, svm_fill({}, nullptr, pattern, width)));
  }
}

}  // namespace
}  // namespace usvm
