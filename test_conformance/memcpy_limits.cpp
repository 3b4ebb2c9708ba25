// Copies that are empty, or that must be refused.
#include "test_conformance/support/command_checks.hpp"
#include "test_conformance/support/pointers.hpp"

namespace usvm {
namespace {

void check_overlaps(RequirementId id, CopyFunction copy, const SvmType& of) {
  Region memory(of, 3 * kSmallRoom);
  const size_t middle = kSmallRoom;
  for (auto [size, upward, blocking] :
       subcases(axis<size_t>("size", {1, 2, 64, 4097, 65539}), yes_no("upward"), spread(yes_no("blocking")))) {
    const Enqueue how{.blocking = blocking};
    for (size_t distance : {size_t{0}, size / 2, size - 1}) {
      const size_t to = upward ? middle + distance : middle - distance;
      end_case_unless(EXPECT_CODE(id, CL_MEM_COPY_OVERLAP, copy(how, memory.at(to), memory.at(middle), size)));
    }
    const size_t adjoining = upward ? middle + size : middle - size;
    if (!EXPECT_OK(id, copy(how, memory.at(adjoining), memory.at(middle), size))) continue;
    memory.should_hold(adjoining, memory.expected(middle, size));
    expect_contents(id, memory);
  }
}

void check_null_side(RequirementId id, CopyFunction copy, Direction null_side) {
  const bool may_be_svm = type().has(null_side == Direction::Write ? can::DeviceRead : can::DeviceWrite);
  for (auto [on_host, size, blocking] :
       subcases(yes_no("other-side-on-host"), axis<size_t>("size", {1, kPage}), spread(yes_no("blocking")))) {
    const Allocation other(on_host || !may_be_svm ? host_memory() : type(), kPage);
    void* destination = null_side == Direction::Write ? nullptr : other.begin();
    const void* source = null_side == Direction::Read ? nullptr : other.begin();
    end_case_unless(EXPECT_CODE(id, CL_INVALID_VALUE, copy({.blocking = blocking}, destination, source, size)));
  }
}

USVM_TEST(memcpy_overlap, "Ranges may adjoin, and may not share a byte", each_type(req::memcpy_overlap)) {
  check_overlaps(req::memcpy_overlap, svm_copy, type());
}

USVM_TEST(memcpy_overlap_on_host, "The same holds for ordinary memory", whole_device().checks(req::memcpy_overlap)) {
  check_overlaps(req::memcpy_overlap, svm_copy, host_memory());
}

USVM_TEST(memcpy_null, "NULL is refused unless the size is 0",
          each_type(feature::copyable).in(Stage::Hazardous).checks(req::memcpy_null_dst, req::memcpy_null_src)) {
  if (applies(req::memcpy_null_dst)) check_null_side(req::memcpy_null_dst, svm_copy, Direction::Write);
  if (applies(req::memcpy_null_src)) check_null_side(req::memcpy_null_src, svm_copy, Direction::Read);
}

USVM_TEST(memcpy_null_zero_size, "NULL with a size of 0 is legal only with the extension",
          each_type(feature::copyable).checks(req::memcpy_null_zero_size, req::memcpy_null_zero_size_core)) {
  const Allocation memory(type(), kPage);
  const Allocation host(host_memory(), kPage);
  void* destination = type().has(can::DeviceWrite) ? memory.begin() : host.begin();
  const void* source = type().has(can::DeviceRead) ? memory.begin() : host.begin();
  for (auto [null_source, null_destination, blocking] :
       subcases(yes_no("null-source"), yes_no("null-destination"), yes_no("blocking"))) {
    if (!null_source && !null_destination) continue;
    const Enqueue how{.blocking = blocking};
    void* to = null_destination ? nullptr : destination;
    const void* from = null_source ? nullptr : source;
    if (applies(req::memcpy_null_zero_size))
      EXPECT_CODE(req::memcpy_null_zero_size, CL_SUCCESS, svm_copy(how, to, from, 0));
    if (applies(req::memcpy_null_zero_size_core))
      EXPECT_CODE(req::memcpy_null_zero_size_core, CL_INVALID_VALUE, svm_copy(how, to, from, 0));
  }
}

USVM_TEST(memcpy_zero_size, "An empty copy is a command like any other", each_type(req::memcpy_zero_size)) {
  constexpr RequirementId id = req::memcpy_zero_size;
  const Allocation memory(type(), kPage);
  const Allocation host(host_memory(), kPage);
  const std::vector<Named<void*>> pointers{
      {"start", memory.begin()}, {"end", memory.at(kPage)}, {"host", host.begin()}, {"wild", wild_pointer()}};
  for (auto [to, from, blocking] : subcases(axis("to", pointers), axis("from", pointers), spread(yes_no("blocking")))) {
    EXPECT_OK(id, svm_copy({.blocking = blocking}, to.value, from.value, 0));
  }
  CommandFixture fixture;
  for (auto [command, where] : subcases(commands({Command::EmptyCopy, Command::NullCopy}), side_queues())) {
    check_event_type(id, fixture, command);
    check_held(id, fixture, command, where.value, Hold::WaitList, true);
    check_blocks(id, fixture, command, where.value, Hold::WaitList, false);
  }
}

USVM_TEST(memcpyprops_errors, "The copy with properties has the plain copy's errors",
          each_type(req::memcpyprops_inherited_errors).checks(req::enqueue_no_event_on_error)) {
  constexpr RequirementId id = req::memcpyprops_inherited_errors;
  CommandFixture fixture(copy_with_null_properties);
  for (Command command : subcases(commands({Command::CopyIn, Command::CopyOut}))) {
    check_null_queue(id, fixture, command);
    check_wait_list_shape(id, fixture, command);
    check_wait_list_entry(id, fixture, command);
    check_wait_list_context(id, fixture, command);
  }
  check_overlaps(id, copy_with_empty_properties,
                 type().has(can::DeviceRead | can::DeviceWrite) ? type() : host_memory());
}

USVM_TEST(memcpyprops_null, "It refuses NULL as the plain copy does",
          each_type(req::memcpyprops_inherited_errors).in(Stage::Hazardous)) {
  for (Direction side : subcases(axis<Direction>("null-for", {Direction::Read, Direction::Write}))) {
    check_null_side(req::memcpyprops_inherited_errors, copy_with_null_properties, side);
  }
}

USVM_TEST(memcpyprops_failed_dependency, "It reports a wait-list event that failed",
          each_type(req::memcpyprops_inherited_errors& feature::ext_type)) {
  const Command command = type().has(can::DeviceRead) ? Command::CopyOut : Command::CopyIn;
  check_failed_dependency(req::memcpyprops_inherited_errors, copy_with_null_properties, command, false, true);
}

USVM_TEST(memcpyprops_bad_property, "No property is defined for copying", each_type(req::memcpyprops_bad_property)) {
  const Allocation memory(type(), kPage);
  const Allocation host(host_memory(), kPage);
  void* to = type().has(can::DeviceWrite) ? memory.begin() : host.begin();
  const void* from = type().has(can::DeviceWrite) ? host.begin() : memory.begin();
  const auto names = axis<cl_properties>("name", {0x7FF0, CL_SVM_ALLOC_ALIGNMENT_KHR, cl_properties{1} << 40});
  for (auto [name, value, size] :
       subcases(names, axis<cl_properties>("value", {0, 64}), spread(axis<size_t>("size", {kPage, 0})))) {
    const cl_properties list[] = {name, value, 0};
    EXPECT_CODE(req::memcpyprops_bad_property, CL_INVALID_PROPERTY,
                ext::clEnqueueSVMMemcpyWithPropertiesKHR(queue(), list, CL_TRUE, to, from, size, 0, nullptr, nullptr));
  }
}

USVM_TEST(memcpyprops_command_type, "Which type its event reports",
          whole_device(req::memcpyprops_command_type& feature::svm)) {
  const Allocation host(host_memory(), 128);
  cl::Event done;
  REQUIRE_OK(req::memcpyprops_command_type,
             copy_with_null_properties({.event = &done()}, host.at(64), host.begin(), 64));
  const auto reported =
      UNDER(req::memcpyprops_command_type, query_value<cl_command_type>(clGetEventInfo, done(), CL_EVENT_COMMAND_TYPE));
  observe(req::memcpyprops_command_type,
          reported == CL_COMMAND_SVM_MEMCPY ? "CL_COMMAND_SVM_MEMCPY" : formatted("the command type {:#x}", reported));
}

}  // namespace
}  // namespace usvm
