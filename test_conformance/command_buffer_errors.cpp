// Recordings that must be refused. No command buffer here is ever run.
#include "test_conformance/support/command_buffer.hpp"
#include "test_conformance/support/pointers.hpp"
#include "test_conformance/support/probes.hpp"

namespace usvm {
namespace {

const SvmType& recordable_type() {
  const SvmType* core = nullptr;
  for (const SvmType& each : device().types) {
    if (core == nullptr && each.origin == Origin::CoreAlloc) core = &each;
  }
  if (core == nullptr) skip_case("needs memory from clSVMAlloc");
  return *core;
}

// Both functions must refuse this way of recording.
void expect_recording_refused(RequirementId id, std::initializer_list<cl_int> codes, const CommandBuffer& recorded,
                              const Recording& how) {
  const Allocation memory(recordable_type(), kPage);
  const cl_uint pattern = 1;
  expect_code(id, codes, UNDER(id, recorded.copy(memory.at(64), memory.begin(), 64, how)));
  expect_code(id, codes, UNDER(id, recorded.fill(memory.begin(), &pattern, sizeof pattern, 64, how)));
}

USVM_TEST(cmdbuf_memcpy_errors, "A malformed copy cannot be recorded", each_type(req::cmdbuf_memcpy_errors)) {
  constexpr RequirementId id = req::cmdbuf_memcpy_errors;
  const Allocation memory(type(), kPage);
  const CommandBuffer recorded;
  EXPECT_CODE(id, CL_INVALID_VALUE, recorded.copy(nullptr, memory.begin(), 64));
  EXPECT_CODE(id, CL_INVALID_VALUE, recorded.copy(memory.begin(), nullptr, 64));
  for (size_t to : subcases(axis<size_t>("to", {128, 65, 191, 100})))
    EXPECT_CODE(id, CL_MEM_COPY_OVERLAP, recorded.copy(memory.at(to), memory.at(128), 64));
  for (size_t to : subcases(axis<size_t>("to", {64, 192})))
    EXPECT_CODE(id, CL_SUCCESS, recorded.copy(memory.at(to), memory.at(128), 64));
}

USVM_TEST(cmdbuf_fill_errors, "A malformed fill cannot be recorded", each_type(req::cmdbuf_fill_errors)) {
  constexpr RequirementId id = req::cmdbuf_fill_errors;
  const Allocation memory(type(), kPage);
  const CommandBuffer recorded;
  const Bytes pattern = random_bytes(256);
  for (size_t width : subcases(pattern_widths())) {
    EXPECT_CODE(id, CL_INVALID_VALUE, recorded.fill(nullptr, pattern.data(), width, width));
    EXPECT_CODE(id, CL_INVALID_VALUE, recorded.fill(memory.begin(), nullptr, width, width));
    if (width == 1) continue;
    EXPECT_CODE(id, CL_INVALID_VALUE, recorded.fill(memory.at(width / 2), pattern.data(), width, width));
    EXPECT_CODE(id, CL_INVALID_VALUE, recorded.fill(memory.begin(), pattern.data(), width, width + width / 2));
  }
  for (size_t width : subcases(axis<size_t>("width", {3, 12, 96, 256, 0}))) {
    const size_t aligned = width == 0 ? 0 : (width - as_number(memory.begin()) % width) % width;
    EXPECT_CODE(id, CL_INVALID_VALUE,
                recorded.fill(memory.at(aligned), pattern.data(), width, std::max<size_t>(width, 1)));
  }
}

USVM_TEST(cmdbuf_state_errors, "Nothing is recorded into NULL, or into a finalized buffer",
          whole_device(req::cmdbuf_finalized).checks(req::cmdbuf_null_buffer)) {
  const CommandBuffer recorded;
  expect_recording_refused(req::cmdbuf_null_buffer, {CL_INVALID_COMMAND_BUFFER_KHR}, recorded, {.buffer = nullptr});
  SETUP(recorded.finalize());
  expect_recording_refused(req::cmdbuf_finalized, {CL_INVALID_OPERATION}, recorded, {});
}

USVM_TEST(cmdbuf_queue_errors, "A recording names only a queue that it may",
          whole_device(req::cmdbuf_queue).checks(req::cmdbuf_queue_context)) {
  const CommandBuffer recorded;
  const cl::CommandQueue stranger = command_buffer_queue();
  expect_recording_refused(req::cmdbuf_queue, {CL_INVALID_COMMAND_QUEUE}, recorded, {.queue = stranger()});
  if (!device().has(feature::command_buffer_multi_device))
    expect_recording_refused(req::cmdbuf_queue, {CL_INVALID_COMMAND_QUEUE}, recorded, {.queue = recorded.own_queue()});
  if (!applies(req::cmdbuf_queue_context)) return;
  if (command_buffers_take_several_queues())
    expect_recording_refused(req::cmdbuf_queue, {CL_INVALID_COMMAND_QUEUE}, CommandBuffer({.queue_count = 2}), {});
  cl::CommandQueue foreign;
  {
    const UseSession elsewhere(other_context());
    foreign = command_buffer_queue();
  }
  expect_recording_refused(req::cmdbuf_queue_context, {CL_INVALID_CONTEXT, CL_INVALID_COMMAND_QUEUE}, recorded,
                           {.queue = foreign()});
}

USVM_TEST(cmdbuf_parameter_errors, "Bad sync points, properties and handles are refused",
          whole_device(req::cmdbuf_sync_list).checks(req::cmdbuf_bad_property, req::cmdbuf_mutable_handle)) {
  const Allocation memory(recordable_type(), kPage);
  const CommandBuffer recorded;
  SyncPoint points[] = {0, 0};
  SETUP(recorded.copy(memory.at(64), memory.begin(), 64, {.sync_point = points}));
  points[1] = points[0] ^ 0x00FFFFFF;  // any value but the only one given out
  const auto lists = axis<Named<Recording>>("wait-list", {{"count-alone", {.wait_count = 1}},
                                                          {"list-alone", {.wait_list = points}},
                                                          {"invalid", {.wait_count = 1, .wait_list = points + 1}},
                                                          {"invalid-second", {.wait_count = 2, .wait_list = points}}});
  for (const auto& list : subcases(lists))
    expect_recording_refused(req::cmdbuf_sync_list, {CL_INVALID_SYNC_POINT_WAIT_LIST_KHR}, recorded, list.value);
  MutableCommand handle = nullptr;
  expect_recording_refused(req::cmdbuf_mutable_handle, {CL_INVALID_VALUE}, recorded, {.handle = &handle});
  const cl_properties unknown[] = {0x7FF0, 1, 0};
  if (applies(req::cmdbuf_bad_property))
    expect_recording_refused(req::cmdbuf_bad_property, {CL_INVALID_VALUE}, recorded, {.properties = unknown});
}

USVM_TEST(cmdbuf_update_errors, "An update must be well formed, and allowed by the recording",
          whole_device(req::cmdbuf_update_not_enabled).checks(req::cmdbuf_update_list_shape)) {
  const Allocation memory(recordable_type(), kPage);
  const Probe probe(Direction::Read);
  const CommandBuffer recorded({.is_mutable = true});
  MutableCommand fixed = nullptr;
  MutableCommand open = nullptr;
  SETUP(probe.point_at(memory.begin()));
  SETUP(recorded.launch_updatable(probe.kernel(), 0, fixed));
  SETUP(recorded.launch_updatable(probe.kernel(), updatable::kArguments, open));
  SETUP(recorded.finalize());
  const void* pointer = memory.at(64);
  const MutableSetting argument{probe.pointer_index(), 0, pointer};
  const MutableSetting list{CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof pointer, &pointer};
  EXPECT_CODE(req::cmdbuf_update_not_enabled, CL_INVALID_OPERATION,
              recorded.update({.command = fixed, .svm_argument_count = 1, .svm_arguments = &argument}));
  EXPECT_CODE(req::cmdbuf_update_not_enabled, CL_INVALID_OPERATION,
              recorded.update({.command = open, .exec_info_count = 1, .exec_infos = &list}));
  EXPECT_CODE(req::cmdbuf_update_list_shape, CL_INVALID_VALUE,
              recorded.update({.command = open, .svm_arguments = &argument}));
  EXPECT_CODE(req::cmdbuf_update_list_shape, CL_INVALID_VALUE,
              recorded.update({.command = open, .svm_argument_count = 1}));
}

}  // namespace
}  // namespace usvm
