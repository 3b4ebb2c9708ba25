#include "test_conformance/consistency/aliases.hpp"

#include <utility>

namespace usvm::scenario {
namespace {

constexpr size_t kLargeAllocation = 2 * MiB + 3 * kFieldSize;
// Aligned for any data type, and for nothing larger.
constexpr size_t kInteriorOffset = 3 * 128;

size_t device_number(cl_device_info name) { return query_value<cl_uint>(clGetDeviceInfo, device().id, name); }

Range shared_window() {
  const size_t alignment = device_number(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
  const size_t begin = std::clamp(alignment, kRowSize, kFieldSize / 2);
  return {begin, kFieldSize - begin};
}

bool divides(size_t divisor, size_t number) { return divisor != 0 && number % divisor == 0; }

}  // namespace

Pixels::Pixels(Name image, Range range) {
  const size_t unit = is_flat(image) ? kRowSize : kPixelSize;
  region[0] = kRowSize / kPixelSize;
  origin[is_flat(image)] = range.offset / unit;
  region[is_flat(image)] = range.size / unit;
}

Aliases::Aliases(Size size)
    : memory_(type(), size == Size::Small ? kFieldSize : kLargeAllocation),
      field_(Allocation::borrow(type(), memory_.at(memory_.size() - kFieldSize), kFieldSize)),
      window_(shared_window()) {}

Aliases::~Aliases() { settle(); }

bool Aliases::offers(Name name) const {
  if (name == Name::SubBuffer) {
    return divides(device_number(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, start_of(name) - memory_.begin());
  }
  if (!is_image(name)) return true;
  if (!device().has(feature::images) || memory_.size() != kFieldSize) return false;
  // The alignments are 0 on a device that cannot make a 2D image from a buffer.
  return name != Name::Image2d || (divides(device_number(CL_DEVICE_IMAGE_PITCH_ALIGNMENT) * kPixelSize, kRowSize) &&
                                   divides(device_number(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT) * kPixelSize,
                                           reinterpret_cast<std::uintptr_t>(memory_.begin())));
}

std::uint8_t* Aliases::start_of(Name name) const {
  if (name == Name::SubBuffer) return field_.at(window_.offset);
  return name == Name::InnerPointer || name == Name::InteriorBuffer ? field_.at(kInteriorOffset) : memory_.begin();
}

cl_mem Aliases::create_image(Name name, cl_int& error) {
  const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc shape = {CL_MEM_OBJECT_IMAGE1D_BUFFER, kFieldSize / kPixelSize};
  if (is_flat(name)) shape = {CL_MEM_OBJECT_IMAGE2D, kRowSize / kPixelSize, kFieldSize / kRowSize, 0, 0, kRowSize};
  const bool is_direct = name == Name::ImageOnPointer;
  if (!is_direct) shape.buffer = object(Name::Buffer);
  begin_step("clCreateImage");
  return clCreateImage(context(), CL_MEM_READ_WRITE | (is_direct ? CL_MEM_USE_HOST_PTR : 0), &format, &shape,
                       is_direct ? memory_.begin() : nullptr, &error);
}

cl_mem Aliases::create(Name name, cl_int& error) {
  if (is_image(name)) return create_image(name, error);
  const size_t origin = start_of(name) - memory_.begin();
  const cl_buffer_region part = {origin, memory_.size() - origin};
  cl_mem parent = name == Name::SubBuffer ? object(Name::Buffer) : nullptr;
  // That these can be made is another requirement.
  std::optional<SetupScope> setup;
  if (type().origin == Origin::CoreAlloc && name != Name::InteriorBuffer) setup.emplace();
  begin_step(parent != nullptr ? "clCreateSubBuffer" : "clCreateBuffer");
  cl_mem made = parent != nullptr ? clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &part, &error)
                                  : clCreateBuffer(context(), CL_MEM_USE_HOST_PTR, part.size, start_of(name), &error);
  if (setup) finish_step(error);
  return made;
}

cl_mem Aliases::object(Name name) {
  if (is_pointer(name)) return nullptr;
  if (!objects_.contains(name)) {
    cl_int error = kUnwrittenError;
    cl_mem made = create(name, error);
    insist(is_image(name) ? "clCreateImage" : name == Name::SubBuffer ? "clCreateSubBuffer" : "clCreateBuffer", error);
    objects_[name]() = made;
  }
  return objects_[name]();
}

Mapping::Mapping(Aliases& aliases, Name name, Range range, cl_map_flags flags, const Slot& slot)
    : queue_(slot.queue),
      object_(aliases.object(name)),
      size_(range.size),
      row_size_(is_flat(name) ? kRowSize : size_) {
  if (object_ == nullptr) {
    address_ = aliases.field().at(range.offset);
    ATTEMPT(clEnqueueSVMMap, queue_, slot.may_block, flags, address_, size_, slot.count(), slot.list(), slot.event);
    return;
  }
  const char* function = is_image(name) ? "clEnqueueMapImage" : "clEnqueueMapBuffer";
  const Pixels pixels(name, range);
  cl_int error = kUnwrittenError;
  begin_step(function);
  address_ = is_image(name)
                 ? clEnqueueMapImage(queue_, object_, slot.may_block, flags, pixels.origin, pixels.region, &row_pitch_,
                                     nullptr, slot.count(), slot.list(), slot.event, &error)
                 : clEnqueueMapBuffer(queue_, object_, slot.may_block, flags, aliases.offset_in(name, range.offset),
                                      size_, slot.count(), slot.list(), slot.event, &error);
  insist(function, error);
}

Mapping::~Mapping() {
  if (address_ == nullptr) return;
  settle();
  enqueue_unmap({queue_});
}

void Mapping::store(const std::uint8_t* bytes) const {
  for (size_t row = 0; row < size_ / row_size_; ++row) {
    std::copy_n(bytes + row * row_size_, row_size_, static_cast<std::uint8_t*>(address_) + row * row_pitch_);
  }
}

void Mapping::load(std::uint8_t* bytes) const {
  for (size_t row = 0; row < size_ / row_size_; ++row) {
    std::copy_n(static_cast<const std::uint8_t*>(address_) + row * row_pitch_, row_size_, bytes + row * row_size_);
  }
}

cl_int Mapping::enqueue_unmap(const Slot& slot) {
  void* address = std::exchange(address_, nullptr);
  return object_ == nullptr
             ? clEnqueueSVMUnmap(slot.queue, address, slot.count(), slot.list(), slot.event)
             : clEnqueueUnmapMemObject(slot.queue, object_, address, slot.count(), slot.list(), slot.event);
}

void Mapping::unmap(const Slot& slot) {
  const char* function = object_ == nullptr ? "clEnqueueSVMUnmap" : "clEnqueueUnmapMemObject";
  begin_step(function);
  insist(function, enqueue_unmap(slot));
}

}  // namespace usvm::scenario
