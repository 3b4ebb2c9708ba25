#include "layers/model/limits.hpp"

namespace usvm::model {
namespace {

// The least that the embedded profile allows.
constexpr size_t kEmbeddedParameterBytes = 256;
constexpr cl_ulong kEmbeddedLocalBytes = 1024;
constexpr cl_ulong kEmbeddedConstantBytes = 1024;
constexpr cl_uint kEmbeddedConstantArguments = 4;
constexpr size_t kEmbeddedImageSide = 2048;

template <class Value>
Value real_value(cl_device_info name) {
  return info<Value>(next.clGetDeviceInfo, the_platform().real_device, name);
}

std::optional<cl_int> reply_without_images(cl_device_info name, const InfoReply& reply) {
  switch (name) {
    case CL_DEVICE_IMAGE_SUPPORT:
    case CL_DEVICE_MAX_READ_IMAGE_ARGS:
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_SAMPLERS:
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
    case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT:
      return reply.one(cl_uint{0});
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH:
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE:
      return reply.one(size_t{0});
    default:
      return {};
  }
}

std::optional<cl_int> reply_embedded(cl_device_info name, const InfoReply& reply) {
  switch (name) {
    case CL_DEVICE_PROFILE:
      return reply_text(reply, "EMBEDDED_PROFILE");
    case CL_DEVICE_MAX_PARAMETER_SIZE:
      return reply.one(kEmbeddedParameterBytes);
    case CL_DEVICE_LOCAL_MEM_SIZE:
      return reply.one(kEmbeddedLocalBytes);
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE:
      return reply.one(kEmbeddedConstantBytes);
    case CL_DEVICE_MAX_CONSTANT_ARGS:
      return reply.one(kEmbeddedConstantArguments);
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH:
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
      return reply.one(kEmbeddedImageSide);
    default:
      return {};
  }
}

std::optional<cl_int> reply_group_limit(size_t most, cl_device_info name, const InfoReply& reply) {
  if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE) return reply.one(std::min(most, real_value<size_t>(name)));
  if (name != CL_DEVICE_MAX_WORK_ITEM_SIZES) return {};
  auto sizes = info_list<size_t>(next.clGetDeviceInfo, the_platform().real_device, name);
  for (size_t& size : sizes) size = std::min(size, most);
  return reply.all(sizes);
}

}  // namespace

std::optional<cl_int> reply_limit(const ModelDevice& device, cl_device_info name, const InfoReply& reply) {
  const Awkward& awkward = device.awkward;
  if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE && awkward.max_allocation != 0)
    return reply.one<cl_ulong>(awkward.max_allocation);
  if (name == CL_DEVICE_GLOBAL_MEM_SIZE && awkward.global_memory != 0)
    return reply.one<cl_ulong>(awkward.global_memory);
  if (name == CL_DEVICE_MAX_COMPUTE_UNITS && awkward.one_compute_unit) return reply.one(cl_uint{1});
  if (name == CL_DEVICE_QUEUE_ON_HOST_PROPERTIES && awkward.no_out_of_order) {
    return reply.one(cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE});
  }
  std::optional<cl_int> status;
  if (awkward.no_images) status = reply_without_images(name, reply);
  if (!status && awkward.embedded) status = reply_embedded(name, reply);
  if (!status && awkward.max_work_group_size != 0) status = reply_group_limit(awkward.max_work_group_size, name, reply);
  return status;
}

size_t max_group_size(const ModelDevice& device, cl_kernel kernel) {
  size_t real = 0;
  next.clGetKernelWorkGroupInfo(kernel, the_platform().real_device, CL_KERNEL_WORK_GROUP_SIZE, sizeof real, &real,
                                nullptr);
  const std::uint64_t most = device.awkward.max_work_group_size;
  return most != 0 ? std::min<std::uint64_t>(real, most) : real;
}

bool fits_embedded_device(const LaunchNeeds& needs) {
  return needs.parameter_bytes <= kEmbeddedParameterBytes && needs.local_bytes <= kEmbeddedLocalBytes &&
         needs.constant_arguments <= kEmbeddedConstantArguments &&
         needs.largest_constant_buffer <= kEmbeddedConstantBytes;
}

cl_int check_image_limits(const Context& context, const cl_image_desc& description) {
  if (every_device_has(context, &Awkward::no_images)) return CL_INVALID_OPERATION;
  const bool has_depth = description.image_type == CL_MEM_OBJECT_IMAGE3D;
  const bool has_height = has_depth || description.image_type == CL_MEM_OBJECT_IMAGE2D ||
                          description.image_type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  const size_t side = std::max(
      {description.image_width, has_height ? description.image_height : 0, has_depth ? description.image_depth : 0});
  return side > kEmbeddedImageSide && every_device_has(context, &Awkward::embedded) ? CL_INVALID_IMAGE_SIZE
                                                                                    : CL_SUCCESS;
}

}  // namespace usvm::model
