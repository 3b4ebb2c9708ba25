#include "test_conformance/consistency/aliases.hpp"

#include <utility>

#include "test_conformance/consistency/image_memory.hpp"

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

bool wants_image(Name subject) { return is_image_on_buffer(subject) && device().has(feature::images); }

Allocation allocate_for(Name subject, Size size) {
  if (size == Size::Large)
    return {type(), std::min(kLargeAllocation, device().max_allocation / kFieldSize * kFieldSize)};
  return wants_image(subject) ? allocate_for_image(kFieldSize) : Allocation(type(), kFieldSize);
}

[[noreturn]] void throw_refusal(cl_int code) {
  end_case_at_shortage();
  end_all_blame();
  throw Refusal{progress().log.at(start_of_checked_calls())->signature().name, code};
}

}  // namespace

void judge_attempt(Blame blame, cl_int code) {
  if (code == CL_SUCCESS) return;
  if (blame.is_set_up() || blame.is_binding()) end_case_unless(expect_success(blame, code));
  throw_refusal(code);
}

Pixels::Pixels(Name image, Range range) {
  const size_t unit = is_flat(image) ? kRowSize : kPixelSize;
  region[0] = kRowSize / kPixelSize;
  origin[is_flat(image)] = range.offset / unit;
  region[is_flat(image)] = range.size / unit;
}

Aliases::Aliases(Blame blame, Size size, Name subject)
    : blame_(blame),
      memory_(allocate_for(subject, size)),
      field_(Allocation::borrow(type(), memory_.at(memory_.size() - kFieldSize), kFieldSize)),
      window_(shared_window()),
      can_back_image_(wants_image(subject) && can_back_image(memory_)) {}

Aliases::~Aliases() { settle(); }

bool Aliases::offers(Name name) const {
  if (name == Name::SubBuffer) {
    return divides(device_number(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, start_of(name) - memory_.begin());
  }
  if (!is_image(name)) return true;
  if (!device().has(feature::images) || memory_.size() != kFieldSize) return false;
  if (is_image_on_buffer(name) && !can_back_image_) return false;
  // The alignment is 0 on a device that cannot make a 2D image from a buffer.
  return name != Name::Image2d || divides(device_number(CL_DEVICE_IMAGE_PITCH_ALIGNMENT) * kPixelSize, kRowSize);
}

std::uint8_t* Aliases::start_of(Name name) const {
  if (name == Name::SubBuffer) return field_.at(window_.offset);
  return name == Name::InnerPointer || name == Name::InteriorBuffer ? field_.at(kInteriorOffset) : memory_.begin();
}

cl_mem Aliases::create_image(Name name) {
  const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc shape = {CL_MEM_OBJECT_IMAGE1D_BUFFER, kFieldSize / kPixelSize};
  if (is_flat(name)) shape = {CL_MEM_OBJECT_IMAGE2D, kRowSize / kPixelSize, kFieldSize / kRowSize, 0, 0, kRowSize};
  const bool is_direct = name == Name::ImageOnPointer;
  if (!is_direct) shape.buffer = object(Name::Buffer);
  cl_int error = kUnwrittenError;
  cl_mem made = UNDER(blame_, clCreateImage(context(), CL_MEM_READ_WRITE | (is_direct ? CL_MEM_USE_HOST_PTR : 0),
                                            &format, &shape, is_direct ? memory_.begin() : nullptr, &error));
  if (error != CL_SUCCESS) throw_refusal(error);
  return made;
}

cl_mem Aliases::create_buffer(Name name) {
  const size_t origin = start_of(name) - memory_.begin();
  const cl_buffer_region part = {origin, memory_.size() - origin};
  cl_mem parent = name == Name::SubBuffer ? object(Name::Buffer) : nullptr;
  // That these can be made is another requirement.
  const Blame blame = type().origin == Origin::CoreAlloc && name != Name::InteriorBuffer ? kSetUp : blame_;
  cl_int error = kUnwrittenError;
  cl_mem made = UNDER(blame, parent != nullptr
                                 ? clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &part, &error)
                                 : clCreateBuffer(context(), CL_MEM_USE_HOST_PTR, part.size, start_of(name), &error));
  judge_attempt(blame, error);
  return made;
}

cl_mem Aliases::object(Name name) {
  if (is_pointer(name)) return nullptr;
  if (!objects_.contains(name))
    objects_.emplace(name, cl::Memory(is_image(name) ? create_image(name) : create_buffer(name), false));
  return objects_[name]();
}

Mapping::Mapping(Aliases& aliases, Name name, Range range, cl_map_flags flags, const Enqueue& how)
    : blame_(aliases.blame()),
      queue_(how.queue),
      object_(aliases.object(name)),
      size_(range.size),
      row_size_(is_flat(name) ? kRowSize : size_) {
  if (object_ == nullptr) {
    ATTEMPT(blame_, svm_map(how, flags, aliases.field().at(range.offset), size_));
    address_ = aliases.field().at(range.offset);
    return;
  }
  const Pixels pixels(name, range);
  cl_int error = kUnwrittenError;
  void* mapped = UNDER(
      blame_, is_image(name)
                  ? clEnqueueMapImage(queue_, object_, how.blocking, flags, pixels.origin, pixels.region, &row_pitch_,
                                      nullptr, how.wait_count, how.wait_list, how.event, &error)
                  : clEnqueueMapBuffer(queue_, object_, how.blocking, flags, aliases.offset_in(name, range.offset),
                                       size_, how.wait_count, how.wait_list, how.event, &error));
  judge_attempt(blame_, error);
  address_ = static_cast<std::uint8_t*>(mapped);
}

Mapping::~Mapping() {
  if (address_ == nullptr) return;
  settle();
  enqueue_unmap({queue_});
}

void Mapping::store(const Data& data) const {
  for (size_t row = 0; row < size_ / row_size_; ++row)
    UNDER(blame_, usvm::store(address_ + row * row_pitch_, data.slice(row * row_size_, row_size_)));
}

std::optional<Difference> Mapping::compare(const Data& expected) const {
  std::optional<Difference> difference;
  for (size_t row = 0; row < size_ / row_size_ && !difference; ++row)
    difference = UNDER(blame_, usvm::compare(address_ + row * row_pitch_, expected.slice(row * row_size_, row_size_)));
  return difference;
}

cl_int Mapping::enqueue_unmap(const Enqueue& how) {
  void* address = std::exchange(address_, nullptr);
  return object_ == nullptr ? svm_unmap(how, address) : enqueue(how, clEnqueueUnmapMemObject, object_, address);
}

void Mapping::unmap(const Enqueue& how) { ATTEMPT(blame_, enqueue_unmap(how)); }

}  // namespace usvm::scenario
