// The commands on buffers and images, held back like every other.
#include <algorithm>

#include "layers/model/driver_work.hpp"

namespace usvm::model {
namespace {

// A fill's pattern or colour, copied because the caller may reuse it.
class Pattern {
 public:
  Pattern(const void* bytes, size_t size) : is_given_(bytes != nullptr) {
    if (is_given_) std::memcpy(bytes_.data(), bytes, std::min(size, bytes_.size()));
  }
  operator const void*() const { return is_given_ ? bytes_.data() : nullptr; }

 private:
  alignas(std::max_align_t) std::array<std::uint8_t, kLargestTypeSize> bytes_{};
  bool is_given_;
};

// What a command reads and what it writes; null for the host's memory.
struct Direction {
  cl_mem from;
  cl_mem to;
  size_t bytes;
  const void* host = nullptr;
};

// The bytes in a region of a buffer or an image.
size_t bytes_in(cl_mem /*object*/, size_t size) { return size; }
size_t bytes_in(cl_mem object, const size_t* region) {
  const HeldMemory held = hold_memory(object);
  if (region == nullptr || held.object == nullptr) return 0;
  const bool is_buffer = info<cl_mem_object_type>(next.clGetMemObjectInfo, object, CL_MEM_TYPE) == CL_MEM_OBJECT_BUFFER;
  return region[0] * region[1] * region[2] *
         (is_buffer ? 1 : info<size_t>(next.clGetImageInfo, object, CL_IMAGE_ELEMENT_SIZE));
}

// Calls the driver's function later, with `arguments` between the queue and the wait list.
template <auto Function, class... Arguments>
cl_int defer(const Submission& call, Direction direction, Arguments... arguments) {
  const Issue issue = [=](cl_command_queue real, WaitList wait_list) {
    return (next.*Function)(real, arguments..., wait_list.count, wait_list.events, nullptr);
  };
  if (const cl_int status = call.check()) return status;
  if (const cl_int status = rehearse(*call.queue(), issue)) return status;
  return call.submit(
      [issue, &queue = *call.queue(), from = hold_memory(direction.from), to = hold_memory(direction.to),
       on_host = ModelAllocation::holding(direction.host), enqueued = next_ticket()](bool) {
        if (on_host != nullptr) on_host->drop_reservations_after(enqueued);
        DeviceAccess access(*queue.context, *queue.device);
        access.open_for_transfer("a buffer command", from.region, false);
        access.open_for_transfer("a buffer command", to.region, true);
        return perform(queue, issue);
      },
      direction.bytes);
}

constexpr Direction towards(cl_command_type type, cl_mem object, size_t bytes, const void* host) {
  const bool reads =
      type == CL_COMMAND_READ_BUFFER || type == CL_COMMAND_READ_BUFFER_RECT || type == CL_COMMAND_READ_IMAGE;
  return reads ? Direction{object, nullptr, bytes, host} : Direction{nullptr, object, bytes, host};
}

template <auto Function, cl_command_type Type, class Host>
cl_int CL_API_CALL move_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                               Host* host, cl_uint count, const cl_event* events, cl_event* event) {
  return defer<Function>({queue, Type, blocking, {count, events}, event}, towards(Type, buffer, size, host), buffer,
                         CL_FALSE, offset, size, host);
}

template <auto Function, cl_command_type Type, class Host>
cl_int CL_API_CALL move_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t* origin,
                                  const size_t* host_origin, const size_t* region, size_t row, size_t slice,
                                  size_t host_row, size_t host_slice, Host* host, cl_uint count, const cl_event* events,
                                  cl_event* event) {
  return defer<Function>({queue, Type, blocking, {count, events}, event},
                         towards(Type, buffer, bytes_in(buffer, region), host), buffer, CL_FALSE, Triple(origin),
                         Triple(host_origin), Triple(region), row, slice, host_row, host_slice, host);
}

template <auto Function, cl_command_type Type, class Host>
cl_int CL_API_CALL move_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin,
                              const size_t* region, size_t row, size_t slice, Host* host, cl_uint count,
                              const cl_event* events, cl_event* event) {
  return defer<Function>({queue, Type, blocking, {count, events}, event},
                         towards(Type, image, bytes_in(image, region), host), image, CL_FALSE, Triple(origin),
                         Triple(region), row, slice, host);
}

size_t kept(size_t number) { return number; }
Triple kept(const size_t* values) { return values; }

// The copies that take three numbers or triples.
template <auto Function, cl_command_type Type, class First, class Second, class Third>
cl_int CL_API_CALL copy_objects(cl_command_queue queue, cl_mem from, cl_mem to, First first, Second second, Third third,
                                cl_uint count, const cl_event* events, cl_event* event) {
  size_t bytes = bytes_in(Type == CL_COMMAND_COPY_BUFFER_TO_IMAGE ? to : from, third);
  if constexpr (Type == CL_COMMAND_COPY_IMAGE_TO_BUFFER) bytes = bytes_in(from, second);
  return defer<Function>({queue, Type, CL_FALSE, {count, events}, event}, {from, to, bytes}, from, to, kept(first),
                         kept(second), kept(third));
}

cl_int CL_API_CALL copy_rectangle(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* from_origin,
                                  const size_t* to_origin, const size_t* region, size_t from_row, size_t from_slice,
                                  size_t to_row, size_t to_slice, cl_uint count, const cl_event* events,
                                  cl_event* event) {
  return defer<&cl_icd_dispatch::clEnqueueCopyBufferRect>(
      {queue, CL_COMMAND_COPY_BUFFER_RECT, CL_FALSE, {count, events}, event}, {from, to, bytes_in(from, region)}, from,
      to, Triple(from_origin), Triple(to_origin), Triple(region), from_row, from_slice, to_row, to_slice);
}

cl_int CL_API_CALL fill_buffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size,
                               size_t offset, size_t size, cl_uint count, const cl_event* events, cl_event* event) {
  return defer<&cl_icd_dispatch::clEnqueueFillBuffer>({queue, CL_COMMAND_FILL_BUFFER, CL_FALSE, {count, events}, event},
                                                      {nullptr, buffer, size}, buffer, Pattern(pattern, pattern_size),
                                                      pattern_size, offset, size);
}

cl_int CL_API_CALL fill_image(cl_command_queue queue, cl_mem image, const void* colour, const size_t* origin,
                              const size_t* region, cl_uint count, const cl_event* events, cl_event* event) {
  const bool is_depth =
      info<cl_image_format>(next.clGetImageInfo, image, CL_IMAGE_FORMAT).image_channel_order == CL_DEPTH;
  return defer<&cl_icd_dispatch::clEnqueueFillImage>(
      {queue, CL_COMMAND_FILL_IMAGE, CL_FALSE, {count, events}, event}, {nullptr, image, bytes_in(image, region)},
      image, Pattern(colour, is_depth ? sizeof(cl_float) : sizeof(cl_float4)), Triple(origin), Triple(region));
}

// There is one real device, so nothing moves.
cl_int CL_API_CALL migrate_objects(cl_command_queue queue, cl_uint object_count, const cl_mem* objects,
                                   cl_mem_migration_flags flags, cl_uint count, const cl_event* events,
                                   cl_event* event) {
  const Submission call(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, CL_FALSE, {count, events}, event);
  if (const cl_int status = call.check()) return status;
  const cl_int status = rehearse(*call.queue(), [&](cl_command_queue real, WaitList wait_list) {
    return next.clEnqueueMigrateMemObjects(real, object_count, objects, flags, wait_list.count, wait_list.events,
                                           nullptr);
  });
  return status != CL_SUCCESS ? status : call.submit(nullptr);
}

}  // namespace

void install_buffer_commands(cl_icd_dispatch& table) {
  using Table = cl_icd_dispatch;
  table.clEnqueueReadBuffer = move_buffer<&Table::clEnqueueReadBuffer, CL_COMMAND_READ_BUFFER>;
  table.clEnqueueWriteBuffer = move_buffer<&Table::clEnqueueWriteBuffer, CL_COMMAND_WRITE_BUFFER>;
  table.clEnqueueReadBufferRect = move_rectangle<&Table::clEnqueueReadBufferRect, CL_COMMAND_READ_BUFFER_RECT>;
  table.clEnqueueWriteBufferRect = move_rectangle<&Table::clEnqueueWriteBufferRect, CL_COMMAND_WRITE_BUFFER_RECT>;
  table.clEnqueueReadImage = move_image<&Table::clEnqueueReadImage, CL_COMMAND_READ_IMAGE>;
  table.clEnqueueWriteImage = move_image<&Table::clEnqueueWriteImage, CL_COMMAND_WRITE_IMAGE>;
  table.clEnqueueCopyBuffer = copy_objects<&Table::clEnqueueCopyBuffer, CL_COMMAND_COPY_BUFFER>;
  table.clEnqueueCopyImage = copy_objects<&Table::clEnqueueCopyImage, CL_COMMAND_COPY_IMAGE>;
  table.clEnqueueCopyImageToBuffer = copy_objects<&Table::clEnqueueCopyImageToBuffer, CL_COMMAND_COPY_IMAGE_TO_BUFFER>;
  table.clEnqueueCopyBufferToImage = copy_objects<&Table::clEnqueueCopyBufferToImage, CL_COMMAND_COPY_BUFFER_TO_IMAGE>;
  table.clEnqueueCopyBufferRect = copy_rectangle;
  table.clEnqueueFillBuffer = fill_buffer;
  table.clEnqueueFillImage = fill_image;
  table.clEnqueueMigrateMemObjects = migrate_objects;
}

}  // namespace usvm::model
