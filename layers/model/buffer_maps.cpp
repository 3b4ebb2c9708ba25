// Mapping buffers and images. The enqueue must yield the address although the command has not run. On a CPU that
// address is the object's own memory, so a mapping that is undone at once finds it.
#include "layers/model/driver_work.hpp"

namespace usvm::model {
namespace {

// Makes the driver's blocking call.
using DriverMap = std::function<void*(cl_command_queue, cl_map_flags, cl_int* status)>;

struct ObjectMapping {
  HeldMemory memory;
  DriverMap map;
  cl_map_flags flags;
  void* pointer = nullptr;
  Region part;  // of the SVM under the object
  Ticket enqueued = next_ticket();

  // Maps and unmaps, which also updates any second copy that the driver keeps of a host pointer's memory.
  cl_int visit(Queue& queue, cl_map_flags visit_flags, void*& address) const {
    return queue.on_driver([&](cl_command_queue real) {
      cl_int status = CL_SUCCESS;
      address = map(real, visit_flags, &status);
      return status != CL_SUCCESS
                 ? status
                 : next.clEnqueueUnmapMemObject(real, memory.object.get(), address, 0, nullptr, nullptr);
    });
  }

  cl_int begin(Queue& queue) const {
    void* address = nullptr;
    if (part.allocation == nullptr) return visit(queue, flags, address);
    part.allocation->map(part.pointer, part.size, flags, MapRoute::kBuffer, enqueued);
    return CL_SUCCESS;
  }

  cl_int end(Queue& queue) const {
    void* address = nullptr;
    if (part.allocation != nullptr) part.allocation->unmap(part.pointer, MapRoute::kBuffer);
    if (part.allocation != nullptr || flags == CL_MAP_READ) return CL_SUCCESS;
    return visit(queue, CL_MAP_WRITE_INVALIDATE_REGION, address);
  }
};

// Those whose unmap has not been enqueued.
std::mutex object_mappings_mutex;
auto& object_mappings = *new std::multimap<std::pair<cl_mem, void*>, ObjectMapping>;

void* map_object(const Submission& call, ObjectMapping mapping, std::optional<size_t> buffer_bytes,
                 cl_int* status_out) {
  cl_int status = first_error({call.check(), check_map_flags(mapping.flags)});
  if (status == CL_SUCCESS && mapping.memory.object == nullptr) status = CL_INVALID_MEM_OBJECT;
  if (status != CL_SUCCESS) return with_status(status_out, status);
  // Earlier commands may still need the contents.
  const cl_map_flags keeping = mapping.flags == CL_MAP_WRITE_INVALIDATE_REGION ? CL_MAP_WRITE : mapping.flags;
  if (const cl_int error = mapping.visit(*call.queue(), keeping, mapping.pointer))
    return with_status(status_out, error);

  mapping.part = mapping.memory.region;
  if (buffer_bytes) {
    mapping.part = {mapping.part.allocation, mapping.pointer, *buffer_bytes};
  } else if (mapping.part.allocation != nullptr) {
    mapping.flags = CL_MAP_READ | CL_MAP_WRITE;  // the whole image is opened, so none of it may be lost or restored
  }
  status = call.submit([mapping, &queue = *call.queue()](bool) { return mapping.begin(queue); },
                       in_whole_pages(call.device(), buffer_bytes.value_or(0), mapping.pointer));
  if (status != CL_SUCCESS) return with_status(status_out, status);
  const std::lock_guard lock(object_mappings_mutex);
  object_mappings.emplace(std::pair(mapping.memory.object.get(), mapping.pointer), mapping);
  return with_status(status_out, CL_SUCCESS, mapping.pointer);
}

void* CL_API_CALL map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                             size_t size, cl_uint count, const cl_event* events, cl_event* event, cl_int* status) {
  auto map = [=](cl_command_queue real, cl_map_flags real_flags, cl_int* real_status) {
    return next.clEnqueueMapBuffer(real, buffer, CL_TRUE, real_flags, offset, size, 0, nullptr, nullptr, real_status);
  };
  return map_object({queue, CL_COMMAND_MAP_BUFFER, blocking, {count, events}, event}, {hold_memory(buffer), map, flags},
                    size, status);
}

void* CL_API_CALL map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                            const size_t* origin, const size_t* region, size_t* row_pitch, size_t* slice_pitch,
                            cl_uint count, const cl_event* events, cl_event* event, cl_int* status) {
  if (row_pitch == nullptr) return with_status(status, CL_INVALID_VALUE);
  const auto pitches = std::make_shared<std::optional<std::array<size_t, 2>>>();
  auto map = [=, origin = Triple(origin), region = Triple(region)](cl_command_queue real, cl_map_flags real_flags,
                                                                   cl_int* real_status) {
    std::array<size_t, 2> found{};
    void* pointer = next.clEnqueueMapImage(real, image, CL_TRUE, real_flags, origin, region, &found[0], &found[1], 0,
                                           nullptr, nullptr, real_status);
    if (!*pitches) *pitches = found;
    return pointer;
  };
  void* pointer = map_object({queue, CL_COMMAND_MAP_IMAGE, blocking, {count, events}, event},
                             {hold_memory(image), map, flags}, std::nullopt, status);
  if (pointer != nullptr) *row_pitch = (**pitches)[0];
  if (pointer != nullptr && slice_pitch != nullptr) *slice_pitch = (**pitches)[1];
  return pointer;
}

cl_int CL_API_CALL unmap_object(cl_command_queue queue, cl_mem object, void* pointer, cl_uint count,
                                const cl_event* events, cl_event* event) {
  const Submission call(queue, CL_COMMAND_UNMAP_MEM_OBJECT, CL_FALSE, {count, events}, event);
  if (const cl_int status = call.check()) return status;
  if (hold_memory(object).object == nullptr) return CL_INVALID_MEM_OBJECT;
  std::unique_lock lock(object_mappings_mutex);
  auto entry = object_mappings.extract({object, pointer});
  lock.unlock();
  if (entry.empty()) return CL_INVALID_VALUE;
  return call.submit(
      [mapping = std::move(entry.mapped()), &owner = *call.queue()](bool) { return mapping.end(owner); });
}

}  // namespace

void install_buffer_maps(cl_icd_dispatch& table) {
  table.clEnqueueMapBuffer = map_buffer;
  table.clEnqueueMapImage = map_image;
  table.clEnqueueUnmapMemObject = unmap_object;
}

}  // namespace usvm::model
