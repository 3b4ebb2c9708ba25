// What a copy transfers.
#include "test_conformance/support/command_checks.hpp"
#include "test_conformance/support/pointers.hpp"

namespace usvm {
namespace {

Condition copy_source() { return can::SingleAddressSpace & can::DeviceRead & feature::checkable; }
Condition copy_destination() { return can::SingleAddressSpace & can::DeviceWrite & feature::checkable; }

struct Transfer {
  size_t source_offset = 0;
  size_t destination_offset = 0;
  size_t size = 0;
  bool blocking = false;
  bool with_event = false;
  CopyFunction copy = svm_copy;
};

void check_copy(RequirementId id, Region& destination, Region& source, const Transfer& transfer) {
  const auto [from, to, size, blocking, with_event, copy] = transfer;
  cl::Event done;
  const Enqueue how{.event = with_event ? &done() : nullptr, .blocking = blocking};
  if (!EXPECT_OK(id, copy(how, destination.at(to), source.at(from), size))) return;
  destination.should_hold(to, source.expected(from, size));
  expect_contents(id, destination);
}

void check_small_copies(RequirementId id, const SvmType& to_type, const SvmType& from_type,
                        CopyFunction copy = svm_copy) {
  Region source(from_type, kSmallRoom, AccessPath::Copy);
  Region destination(to_type, kSmallRoom, AccessPath::Copy);
  for (auto [size, from, to, blocking, with_event] :
       subcases(small_sizes(), spread(offsets("from")), spread(offsets("to")), spread(yes_no("blocking")),
                spread(yes_no("event")))) {
    source.write(from, noise(size));
    check_copy(id, destination, source, {from, to, size, blocking, with_event, copy});
  }
  // Whole allocations, and then their last bytes.
  for (size_t size : subcases(axis<size_t>("last", {kSmallRoom, 5}))) {
    source.write(kSmallRoom - size, noise(size));
    check_copy(id, destination, source, {kSmallRoom - size, kSmallRoom - size, size, false, false, copy});
  }
  expect_contents(id, source);
}

// Runs `check(destination, source)` into the case's type and out of it, as far as it allows.
template <class Check>
void each_way_with_host(Check check) {
  for (bool inward : subcases(yes_no("from-host"))) {
    if (inward && applies(copy_destination())) check(type(), host_memory());
    if (!inward && applies(copy_source())) check(host_memory(), type());
  }
}

USVM_TEST(memcpy_pair, "A copy between any two types moves exactly its range",
          each_pair(copy_source(), copy_destination()).checks(req::memcpy_svm)) {
  check_small_copies(req::memcpy_svm, destination_type(), source_type());
  if (settings().wimpy) return;
  const size_t size = large_size(settings().thorough ? kLarge : kMedium / 2);
  for (auto [from, to] :
       subcases(axis<size_t>("large-from", {rng().below(kPage)}), axis<size_t>("large-to", {rng().below(kPage)}))) {
    Region source(source_type(), size + kMargin, AccessPath::Copy);
    Region destination(Allocation(destination_type(), size + kMargin), AccessPath::Copy, to, size);
    check_copy(req::memcpy_svm, destination, source, {from, to, size});
  }
}

USVM_TEST(memcpy_host, "A copy to or from the host moves exactly its range", each_type(req::memcpy_svm)) {
  each_way_with_host([](const SvmType& to, const SvmType& from) {
    for ([[maybe_unused]] size_t round : subcases(counting("round", 2))) check_small_copies(req::memcpy_svm, to, from);
  });
}

USVM_TEST(memcpy_host_places, "Any ordinary memory can be the host's side of a copy", each_type(req::memcpy_svm)) {
  constexpr size_t kSize = HostMemory::kFixedSize;
  Region memory(type(), kSize + 64, AccessPath::Copy);
  for (auto [place, blocking] : subcases(host_places(Direction::Read), yes_no("blocking"))) {
    if (!applies(copy_destination())) break;
    const HostPage host(place);
    memory.scramble();
    REQUIRE_OK(req::memcpy_svm, svm_copy({.blocking = blocking}, memory.at(3), host.begin() + 1, kSize - 1));
    memory.should_hold(3, host.first_contents().slice(1, kSize - 1));
    expect_contents(req::memcpy_svm, memory);
  }
  for (auto [place, blocking] : subcases(host_places(Direction::Write), yes_no("blocking"))) {
    if (!applies(copy_source())) break;
    const HostPage host(place);
    Region destination(Allocation::borrow(host_memory(), host.begin(), kSize));
    check_copy(req::memcpy_svm, destination, memory, {3, 1, kSize - 1, blocking});
  }
}

USVM_TEST(memcpy_large, "Large copies reach their last byte", each_type(req::memcpy_svm)) {
  const size_t size = large_size(kLarge);
  const size_t room = size + kMargin;
  // The data goes from the host through the allocation and back, so that nothing is set up twice.
  Region host(host_memory(), room);
  const bool is_writable = applies(copy_destination());
  const bool is_fed = is_writable && runs_every_subcase();
  Region first(Allocation(type(), room), AccessPath::Copy, 5, is_fed ? size : 0);
  for (Command way : subcases(commands({Command::CopyIn, Command::CopyWithin, Command::CopyOut}))) {
    if (way == Command::CopyIn) {
      check_copy(req::memcpy_svm, first, host, {64, 5, size});
    } else if (way == Command::CopyWithin) {
      Region second(Allocation(type(), room), AccessPath::Copy, kPage, size);
      check_copy(req::memcpy_svm, second, first, {5, kPage, size});
    } else {
      check_copy(req::memcpy_svm, host, first, {5, 2, size, true});
    }
  }
}

USVM_TEST(memcpy_within, "A copy within one allocation works in both directions",
          each_type(copy_source() & copy_destination()).checks(req::memcpy_svm)) {
  Region memory(type(), 2 * kSmallRoom, AccessPath::Copy);
  for (auto [size, upward, gap] : subcases(small_sizes(), spread(yes_no("upward")), spread(offsets("gap")))) {
    const size_t low = rng().below(64);
    const size_t high = low + size + gap + 1;
    memory.write(upward ? low : high, noise(size));
    check_copy(req::memcpy_svm, memory, memory, {upward ? low : high, upward ? high : low, size});
  }
}

USVM_TEST(memcpy_host_to_host, "A copy needs no SVM on either side", whole_device(req::memcpy_host_to_host)) {
  constexpr RequirementId id = req::memcpy_host_to_host;
  check_small_copies(id, host_memory(), host_memory());
  for (auto [place, blocking] : subcases(host_places(Direction::Read), yes_no("blocking"))) {
    const HostPage source(place);
    Region destination(host_memory(), HostMemory::kFixedSize);
    REQUIRE_OK(id, svm_copy({.blocking = blocking}, destination.begin(), source.begin(), destination.size()));
    destination.should_hold(0, source.first_contents());
    expect_contents(id, destination);
  }
  if (settings().wimpy) return;
  const size_t size = large_size(kLarge);
  Region source(host_memory(), size + kMargin);
  Region destination(Allocation(host_memory(), size + kMargin), {}, 1, size);
  check_copy(id, destination, source, {6, 1, size});
}

// As little other access as still lets the test set the memory up and read it back.
Allocation with_least_access(const SvmType& of, Direction kept) {
  constexpr cl_bitfield kNoHost = CL_SVM_ALLOC_ACCESS_HOST_NOREAD_KHR | CL_SVM_ALLOC_ACCESS_HOST_NOWRITE_KHR;
  const cl_bitfield dropped =
      kept == Direction::Read ? CL_SVM_ALLOC_ACCESS_DEVICE_NOWRITE_KHR : CL_SVM_ALLOC_ACCESS_DEVICE_NOREAD_KHR;
  for (cl_bitfield access : {dropped, kNoHost}) {
    if (is_checkable(of.capabilities, access)) return {of, kPage, {.access = access}};
  }
  return {of, kPage};
}

USVM_TEST(memcpy_capabilities, "DEVICE_READ is all that a source needs, and DEVICE_WRITE all that a destination needs",
          each_pair(copy_source() & feature::ext_type, copy_destination() & feature::ext_type)
              .checks(req::memcpy_capabilities)) {
  for (bool restricted : subcases(yes_no("access-flags"))) {
    Region source(restricted ? with_least_access(source_type(), Direction::Read) : Allocation(source_type(), kPage),
                  AccessPath::Copy);
    Region destination(
        restricted ? with_least_access(destination_type(), Direction::Write) : Allocation(destination_type(), kPage),
        AccessPath::Copy);
    check_copy(req::memcpy_capabilities, destination, source, {.size = kPage});
  }
}

USVM_TEST(memcpy_host_capabilities, "The same holds when the other side is the host",
          each_type(req::memcpy_capabilities)) {
  each_way_with_host([](const SvmType& to, const SvmType& from) {
    Region source(from, kPage, AccessPath::Copy);
    Region destination(to, kPage, AccessPath::Copy);
    check_copy(req::memcpy_capabilities, destination, source, {.size = kPage});
  });
}

USVM_TEST(memcpy_completion, "The data is there when a copy returns or has been waited for",
          each_type(req::memcpy_completion)) {
  using enum Command;
  for (size_t size : subcases(axis<size_t>("size", {64, 128 * KiB + 8}))) {
    CommandFixture fixture(svm_copy, size);
    for (auto [command, with_event] :
         subcases(commands({CopyIn, CopyOut, CopyWithin, CopyOnHost}), spread(yes_no("event")))) {
      check_blocks(req::memcpy_completion, fixture, command, session().second_queue(), Hold::EarlierCommand,
                   with_event);
      check_held(req::memcpy_completion, fixture, command, session().second_queue(), Hold::EarlierCommand, true);
    }
  }
}

USVM_TEST(memcpy_large_completion, "A large copy blocks too, though it may take another path",
          each_type(req::memcpy_completion)) {
  CommandFixture fixture(svm_copy, large_size(kMedium) / 16 * 8);
  for (Command command : subcases(commands({Command::CopyIn, Command::CopyOut}))) {
    check_blocks(req::memcpy_completion, fixture, command, session().second_queue(), Hold::EarlierCommand, false);
  }
}

USVM_TEST(memcpyprops_copies, "The copy with properties copies as the plain one does",
          each_type(req::memcpyprops_no_properties)) {
  using enum Command;
  constexpr RequirementId id = req::memcpyprops_no_properties;
  for (bool empty_list : subcases(yes_no("empty-list"))) {
    const CopyFunction copy = empty_list ? copy_with_empty_properties : copy_with_null_properties;
    each_way_with_host([&](const SvmType& to, const SvmType& from) { check_small_copies(id, to, from, copy); });
    CommandFixture fixture(copy);
    for (Command command : subcases(commands({CopyIn, CopyOut, CopyWithin, EmptyCopy, NullCopy}))) {
      if (empty_list) check_held(id, fixture, command, session().second_queue(), Hold::WaitList, true);
      if (!empty_list) check_blocks(id, fixture, command, session().second_queue(), Hold::EarlierCommand, false);
    }
  }
}

}  // namespace
}  // namespace usvm
