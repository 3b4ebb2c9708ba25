// Buffers and images, and which SVM they are made from.
#include "layers/model/driver_work.hpp"
#include "layers/model/limits.hpp"

namespace usvm::model {
namespace {

// Bit 15 of a later text of the draft.
constexpr Capabilities kCreateBuffer = 1U << 15;

struct KnownMemory {
  bool is_known = false;
  bool is_buffer = false;
  Region region;
  std::shared_ptr<_cl_mem> original;  // for which this is a stand-in, and which answers its queries
  std::shared_ptr<Charge> charge;
};
auto& known_memory = *new HandleTable<cl_mem, KnownMemory>;

cl_mem remember_memory(cl_mem handle, bool is_buffer, Region region, std::shared_ptr<_cl_mem> original = nullptr) {
  if (handle == nullptr) return nullptr;
  known_memory.set(handle, {true, is_buffer, std::move(region), std::move(original)});
  next.clSetMemObjectDestructorCallback(
      handle, [](cl_mem gone, void*) { known_memory.erase(gone); }, nullptr);
  return handle;
}

// Whether the new types may be used here is undecided, so only what is sure to work is accepted.
cl_int check_host_pointer(cl_context context, const Region& region, bool is_kept) {
  const ModelAllocation& allocation = *region.allocation;
  if (region.size > allocation.room_from(region.pointer)) return CL_INVALID_BUFFER_SIZE;
  const Capabilities enough = is_kept ? kCreateBuffer | can::SystemAllocated : can::HostRead | can::HostMap;
  const bool is_usable = allocation.is_core() || has_any(allocation.any_capabilities(), enough);
  return is_usable && (!is_kept || allocation.context->handle == context) ? CL_SUCCESS : CL_INVALID_HOST_PTR;
}

template <class Create>
cl_mem create_on_pointer(cl_context context, cl_mem_flags flags, void* pointer, size_t size, bool is_buffer,
                         cl_int* status, Create create) {
  const bool is_kept = has_any(flags, CL_MEM_USE_HOST_PTR);
  Region region{ModelAllocation::holding(pointer), pointer, size};
  if (region.allocation == nullptr || !has_any(flags, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) {
    return remember_memory(create(), is_buffer, {});
  }
  if (!is_buffer) region.size = region.allocation->room_from(pointer);
  if (const cl_int error = check_host_pointer(context, region, is_kept)) return with_status(status, error);
  region.allocation->map(pointer, region.size, CL_MAP_READ | CL_MAP_WRITE, MapRoute::kBuffer, Ticket{0});
  cl_mem made = create();
  region.allocation->unmap(pointer, MapRoute::kBuffer);
  return remember_memory(made, is_buffer, is_kept ? region : Region{});
}

// An old edition lists no error for a buffer that is larger than the SVM under it. Using it is still illegal.
template <class Create>
cl_mem create_oversized(cl_mem_flags flags, const Region& region, Create create) {
  const bool is_kept = has_any(flags, CL_MEM_USE_HOST_PTR);
  return remember_memory(create(flags & ~(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR), nullptr), true,
                         is_kept ? region : Region{});
}

// `create` makes the driver's call with the given flags and pointer.
template <class Create>
cl_mem create_buffer(cl_context handle, cl_mem_flags flags, size_t size, void* pointer, cl_int* status, Create create) {
  const auto context = find_context(handle);
  if (context == nullptr) return with_status(status, CL_INVALID_CONTEXT);
  if (every_device(*context, [&](const ModelDevice& device) { return size > max_allocation(device); })) {
    return with_status(status, CL_INVALID_BUFFER_SIZE);
  }
  const Region region{ModelAllocation::holding(pointer), pointer, size};
  const bool is_from_svm = region.allocation != nullptr && has_any(flags, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
  if (is_from_svm && size > region.allocation->room_from(pointer) && every_device_predates(*context, "3.0")) {
    return create_oversized(flags, region, create);
  }
  std::shared_ptr<Charge> charge;
  if (!is_from_svm || !has_any(flags, CL_MEM_USE_HOST_PTR)) {
    charge = Charge::take(deciding_device(*context), size);
    if (charge == nullptr) return with_status(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  }
  cl_mem made = create_on_pointer(handle, flags, pointer, size, true, status, [&] { return create(flags, pointer); });
  known_memory.update(made, [&](KnownMemory& known) {
    known.charge = charge;
    return true;
  });
  return made;
}

// For the functions that came with OpenCL 3.0.
bool lacks_memory_properties(cl_context handle) {
  const auto context = find_context(handle);
  return context != nullptr && every_device_predates(*context, "3.0");
}

cl_int check_image(cl_context handle, const cl_image_desc* description) {
  const auto context = find_context(handle);
  if (context == nullptr || description == nullptr) return CL_SUCCESS;  // the driver reports these
  const bool is_on_svm = known_memory.find(description->buffer).region.allocation != nullptr;
  if (is_on_svm && deciding_device(*context).awkward.no_images_on_svm) return CL_INVALID_OPERATION;
  return check_image_limits(*context, *description);
}

// PoCL 3.1 crashes when it fills, copies or writes a 1D buffer image, but takes a plain 1D image in its place.
cl_mem make_stand_in(cl_context context, cl_mem image, const void* pointer) {
  const auto flags = info<cl_mem_flags>(next.clGetMemObjectInfo, image, CL_MEM_FLAGS) | CL_MEM_USE_HOST_PTR;
  const auto format = info<cl_image_format>(next.clGetImageInfo, image, CL_IMAGE_FORMAT);
  const cl_image_desc line{CL_MEM_OBJECT_IMAGE1D, info<size_t>(next.clGetImageInfo, image, CL_IMAGE_WIDTH)};
  return next.clCreateImage(context, flags, &format, &line, const_cast<void*>(pointer), nullptr);
}

template <class Create>
cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_desc* description, void* pointer,
                    cl_int* status, Create create) {
  if (const cl_int error = check_image(context, description)) return with_status(status, error);
  if (description == nullptr || description->buffer == nullptr) {
    return create_on_pointer(context, flags, pointer, 0, false, status, create);
  }
  cl_mem image = create();
  const Region region = known_memory.find(description->buffer).region;
  const bool needs_stand_in = image != nullptr && region.allocation != nullptr &&
                              the_platform().crashes_on_buffer_images &&
                              description->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
  cl_mem stand_in = needs_stand_in ? make_stand_in(context, image, region.pointer) : nullptr;
  if (stand_in == nullptr) return remember_memory(image, false, region);
  return remember_memory(stand_in, false, region, adopt(image, next.clReleaseMemObject));
}

cl_mem CL_API_CALL create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type, const void* details,
                                     cl_int* status) {
  cl_mem made = next.clCreateSubBuffer(parent, flags, type, details, status);
  if (made == nullptr) return nullptr;
  Region region = known_memory.find(parent).region;
  if (region.allocation != nullptr) {
    const auto& part = *static_cast<const cl_buffer_region*>(details);
    region.pointer = static_cast<const std::uint8_t*>(region.pointer) + part.origin;
    region.size = part.size;
  }
  return remember_memory(made, true, std::move(region));
}

cl_int CL_API_CALL get_memory_info(cl_mem handle, cl_mem_info name, size_t capacity, void* value, size_t* size_out) {
  const KnownMemory known = known_memory.find(handle);
  const InfoReply reply{capacity, value, size_out};
  const bool is_on_svm = known.is_buffer && known.region.allocation != nullptr;
  if (known.is_known && name == CL_MEM_USES_SVM_POINTER) return reply.one<cl_bool>(is_on_svm ? CL_TRUE : CL_FALSE);
  if (is_on_svm && name == CL_MEM_HOST_PTR) return reply.one(known.region.pointer);
  if (known.original != nullptr && name != CL_MEM_REFERENCE_COUNT) handle = known.original.get();
  return next.clGetMemObjectInfo(handle, name, capacity, value, size_out);
}

cl_int CL_API_CALL get_image_info(cl_mem handle, cl_image_info name, size_t capacity, void* value, size_t* size_out) {
  const KnownMemory known = known_memory.find(handle);
  return next.clGetImageInfo(known.original != nullptr ? known.original.get() : handle, name, capacity, value,
                             size_out);
}

}  // namespace

HeldMemory hold_memory(cl_mem handle) {
  KnownMemory known = known_memory.find(handle);
  if (!known.is_known) return {};
  return {hold(handle, next.clRetainMemObject, next.clReleaseMemObject), std::move(known.region)};
}

void install_buffers(cl_icd_dispatch& table) {
  table.clCreateBuffer = [](cl_context context, cl_mem_flags flags, size_t size, void* pointer, cl_int* status) {
    return create_buffer(context, flags, size, pointer, status, [&](cl_mem_flags real_flags, void* real_pointer) {
      return next.clCreateBuffer(context, real_flags, size, real_pointer, status);
    });
  };
  table.clCreateBufferWithProperties = [](cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                                          size_t size, void* pointer, cl_int* status) -> cl_mem {
    if (lacks_memory_properties(context)) return with_status(status, CL_INVALID_OPERATION);
    return create_buffer(context, flags, size, pointer, status, [&](cl_mem_flags real_flags, void* real_pointer) {
      return next.clCreateBufferWithProperties(context, properties, real_flags, size, real_pointer, status);
    });
  };
  table.clCreateImage = [](cl_context context, cl_mem_flags flags, const cl_image_format* format,
                           const cl_image_desc* description, void* pointer, cl_int* status) {
    return create_image(context, flags, description, pointer, status,
                        [&] { return next.clCreateImage(context, flags, format, description, pointer, status); });
  };
  table.clCreateImageWithProperties = [](cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                                         const cl_image_format* format, const cl_image_desc* description, void* pointer,
                                         cl_int* status) -> cl_mem {
    if (lacks_memory_properties(context)) return with_status(status, CL_INVALID_OPERATION);
    return create_image(context, flags, description, pointer, status, [&] {
      return next.clCreateImageWithProperties(context, properties, flags, format, description, pointer, status);
    });
  };
  table.clCreateImage2D = [](auto... all) { return remember_memory(next.clCreateImage2D(all...), false, {}); };
  table.clCreateImage3D = [](auto... all) { return remember_memory(next.clCreateImage3D(all...), false, {}); };
  table.clCreatePipe = [](auto... all) { return remember_memory(next.clCreatePipe(all...), false, {}); };
  table.clCreateSubBuffer = create_sub_buffer;
  table.clGetMemObjectInfo = get_memory_info;
  table.clGetImageInfo = get_image_info;
}

}  // namespace usvm::model
