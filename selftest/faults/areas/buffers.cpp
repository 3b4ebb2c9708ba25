// Faults in buffers and images that are made from SVM.
#include "selftest/faults/vocabulary.hpp"

namespace usvm::faults {
namespace {

constexpr cl_mem_info kDeviceAddress = 0x5001;  // CL_MEM_DEVICE_ADDRESS_EXT

const Condition wrapping = on(CreateBuffer) && flagged(CL_MEM_USE_HOST_PTR) && of(kSvm);
const Condition too_large = IF(c.size > c.target->room_from(c.pointer));
const Condition asks_uses_svm = on(MemoryInfo, CL_MEM_USES_SVM_POINTER);
const Condition sub_buffer = IF(true_info<size_t>(next.clGetMemObjectInfo, c.memory, CL_MEM_OFFSET) != 0);
const Condition image = IF(true_info<cl_uint>(next.clGetMemObjectInfo, c.memory, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER);
const Condition through_buffer = via(ByBuffer | BySubBuffer);
const Effect private_copy = BEFORE(c.flags ^= CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);

void start_as_zeros(Call& call) {
  cl_command_queue queue = next.clCreateCommandQueue(call.context, devices_of(call.context)[0], 0, nullptr);
  const Byte zero = 0;
  next.clEnqueueSVMMemFill(queue, call.pointer, &zero, 1, call.size, 0, nullptr, nullptr);
  next.clFinish(queue);
  next.clReleaseCommandQueue(queue);
}

// The image lies on a copy of its buffer.
void detach_image(Call& call) {
  cl_image_desc description = *static_cast<const cl_image_desc*>(call.details);
  const auto size = true_info<size_t>(next.clGetMemObjectInfo, call.memory, CL_MEM_SIZE);
  void* bytes = true_info<void*>(next.clGetMemObjectInfo, call.memory, CL_MEM_HOST_PTR);
  description.buffer = next.clCreateBuffer(call.context, CL_MEM_COPY_HOST_PTR, size, bytes, nullptr);
  call.details = &description;
  call.run();
}

const Faults buffer_faults = {
    {"buffer.create/smaller-size-refused", kAnywhere, wrapping&& IF(c.size < c.target->size),
     refuse(CL_INVALID_BUFFER_SIZE)},
    {"buffer.create/coarse-contents-lost", kAnywhere,
     wrapping && !too_large && of(CoreCoarse) && IF(c.target->open_maps == 0), BEFORE(start_as_zeros(c))},
    {"buffer.too-large/accepted-when-copying", kAnywhere,
     on(CreateBuffer) && flagged(CL_MEM_COPY_HOST_PTR) && too_large, BEFORE(c.size = c.target->room_from(c.pointer))},
    {"buffer.too-large/accepted-within-a-page", kAnywhere, wrapping&& too_large&& IF(c.size - c.target->size < 4 * KiB),
     BEFORE(c.size = c.target->room_from(c.pointer))},
    {"buffer.uses-svm-true/false-for-sub-buffers", kAnywhere, asks_uses_svm&& sub_buffer,
     AFTER(c.answer<cl_bool>() = CL_FALSE)},
    {"buffer.uses-svm-true/false-for-fine-memory", kAnywhere, asks_uses_svm&& of(CoreFine),
     AFTER(c.answer<cl_bool>() = CL_FALSE)},
    {"buffer.uses-svm-false/true-for-images", kAnywhere, asks_uses_svm&& image, AFTER(c.answer<cl_bool>() = CL_TRUE)},
    {"buffer.uses-svm-false/true-for-any-host-pointer", kDiscrete, asks_uses_svm && !image,
     AFTER(c.answer<cl_bool>() = true_info<void*>(next.clGetMemObjectInfo, c.memory, CL_MEM_HOST_PTR) != nullptr)},
    {"buffer.host-pointer/origin-left-out", kAnywhere, on(MemoryInfo, CL_MEM_HOST_PTR) && of(kSvm) && sub_buffer,
     AFTER(c.answer<Byte*>() = c.target->base)},
    {"buffer.host-pointer/private-copy", kAnywhere, wrapping&& of(CoreCoarse), private_copy},
    {"buffer.sub-buffers-across-devices/second-devices-writes-lost", kTwoDevices,
     on(Launch) && second_device&& using_memory(via(BySubBuffer)), lose_writes()},
    {"buffer.device-address-ext/another-address", kNewerPocl, on(MemoryInfo, kDeviceAddress) && of(kSvm),
     AFTER(c.answer<cl_ulong>() += 4 * KiB)},
    {"image.from-buffer/launch-refused", kAnywhere, on(Launch) && using_memory(via(ByImage) && of(CoreFine)),
     refuse(CL_INVALID_KERNEL_ARGS)},
    {"image.from-buffer/private-copy", kAnywhere, on(CreateImage) && of(kSvm) && IF(c.memory != nullptr),
     INSTEAD(detach_image(c))},
    {"alias.1d/private-copy", kAnywhere, wrapping&& of(CoreCoarse), private_copy},
    {"alias.1d/map-misses-writes-through-the-pointer", kAnywhere,
     on(Launch) && using_memory(via(ByPointer) && of(CoreCoarse)), hold_writes(),
     with(on(Copy | Fill | Launch | Map), write_back())},
    {"alias.1d/writes-under-a-buffer-map-lost", kAnywhere,
     on(MapBuffer) && of(CoreCoarse) && IF(c.flags != CL_MAP_READ), lose_mapped(),
     with(on(UnmapBuffer), undo_mapped())},
    {"alias.2e/private-copy", kAnywhere, wrapping&& of(CoreFine), private_copy},
    {"alias.2e/buffer-cached-between-launches", kAnywhere, on(Launch) && using_memory(through_buffer&& of(CoreFine)),
     read_cached(), with(on(Copy | Fill | UnmapBuffer), invalidate())},
    {"alias.2i/buffer-unreachable-while-mapped", kAnywhere,
     on(Launch) && using_memory(through_buffer&& of(CoreFine) && IF(c.target->open_maps > 0)), unreachable()},
};

}  // namespace
}  // namespace usvm::faults
