#include "test_conformance/support/command_buffer.hpp"

namespace usvm {
namespace {

constexpr cl_device_info kBufferCapabilities = 0x12A9;
constexpr cl_device_info kRequiredQueueProperties = 0x12AA;
constexpr cl_device_info kSupportedQueueProperties = 0x129A;
constexpr cl_device_info kUpdatableFieldsOfDevice = 0x12B0;
constexpr cl_int kIncompatibleQueue = -1140;
constexpr cl_properties kBufferFlags = 0x1293;
constexpr cl_properties kUpdatableFields = 0x12B1;

cl_bitfield device_bits(cl_device_info name) { return query_value<cl_bitfield>(clGetDeviceInfo, device().id, name); }

// The properties came to the SVM commands with 0.9.5.
cl_int record_svm(auto current, auto older, void* buffer, const Recording& how, auto... own) {
  buffer = how.buffer.value_or(buffer);
  return device().has(feature::command_buffer_properties)
             ? current(buffer, how.queue, how.properties, own..., how.wait_count, how.wait_list, how.sync_point,
                       how.handle)
             : older(buffer, how.queue, own..., how.wait_count, how.wait_list, how.sync_point, how.handle);
}

}  // namespace

bool can_update(cl_bitfield fields) { return has_all(device_bits(kUpdatableFieldsOfDevice), fields); }
bool command_buffers_run_in_order() {
  return !has_any(device_bits(kRequiredQueueProperties), CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

// The text also lets a device that has the capability refuse the queues.
bool command_buffers_take_several_queues() {
  if (!has_any(device_bits(kBufferCapabilities), 1U << 4)) return false;
  const cl::CommandQueue queues[] = {command_buffer_queue(), command_buffer_queue()};
  const cl_command_queue handles[] = {queues[0](), queues[1]()};
  cl_int error = kUnwrittenError;
  void* made = UNDER(kSetUp, ext::clCreateCommandBufferKHR(2, handles, nullptr, &error));
  if (error == CL_SUCCESS) ext::clReleaseCommandBufferKHR(made);
  return error != kIncompatibleQueue;
}

bool command_buffers_run_out_of_order() {
  const bool has_query = device().command_buffer_version >= CL_MAKE_VERSION(0, 9, 6);
  return device().has(feature::out_of_order) &&
         (has_query ? has_any(device_bits(kSupportedQueueProperties), CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
                    : has_any(device_bits(kBufferCapabilities), 1U << 3));
}

cl::CommandQueue command_buffer_queue(bool out_of_order) {
  const cl_bitfield properties =
      device_bits(kRequiredQueueProperties) | (out_of_order ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
  return make_queue(context(), device().id, properties);
}

CommandBuffer::CommandBuffer(Options options) {
  std::vector<cl_command_queue> handles;
  while (handles.size() < options.queue_count)
    handles.push_back(queues_.emplace_back(command_buffer_queue(options.out_of_order))());
  const cl_properties is_mutable[] = {kBufferFlags, 1U << 1, 0};
  handle_ = create(kSetUp, ext::clCreateCommandBufferKHR, handles.size(), handles.data(),
                   options.is_mutable ? is_mutable : nullptr);
}

CommandBuffer::~CommandBuffer() { UNDER(kSetUp, ext::clReleaseCommandBufferKHR(handle_)); }

cl_int CommandBuffer::copy(void* destination, const void* source, size_t size, const Recording& how) const {
  return record_svm(ext::clCommandSVMMemcpyKHR, ext::clCommandSVMMemcpyKHR_094, handle_, how, destination, source,
                    size);
}

cl_int CommandBuffer::fill(void* pointer, const void* pattern, size_t pattern_size, size_t size,
                           const Recording& how) const {
  return record_svm(ext::clCommandSVMMemFillKHR, ext::clCommandSVMMemFillKHR_094, handle_, how, pointer, pattern,
                    pattern_size, size);
}

cl_int CommandBuffer::launch(const Kernel& kernel, const Recording& how) const {
  const size_t group = kernel.group_size();
  return ext::clCommandNDRangeKernelKHR(handle_, how.queue, how.properties, kernel.handle(), 1, nullptr, &group, &group,
                                        how.wait_count, how.wait_list, how.sync_point, how.handle);
}

cl_int CommandBuffer::launch_updatable(const Kernel& kernel, cl_bitfield fields, MutableCommand& command) const {
  const cl_properties properties[] = {kUpdatableFields, fields, 0};
  return launch(kernel, {.properties = properties, .handle = &command});
}

cl_int CommandBuffer::finalize() const { return ext::clFinalizeCommandBufferKHR(handle_); }

cl_int CommandBuffer::update(const MutableUpdate& change) const {
  rule_out_reproducer("the log does not hold the structures of clUpdateMutableCommandsKHR");
  const cl_uint is_dispatch = 0;
  const void* changes[] = {&change};
  return ext::clUpdateMutableCommandsKHR(handle_, 1, &is_dispatch, changes);
}

cl_int CommandBuffer::run() const {
  // The inputs were written on another queue. A blocking write that returns early is not the command buffer's fault.
  cl_int error = clFinish(queue());
  if (error == CL_SUCCESS) error = ext::clEnqueueCommandBufferKHR(0, nullptr, handle_, 0, nullptr, nullptr);
  return error == CL_SUCCESS ? clFinish(own_queue()) : error;
}

}  // namespace usvm
