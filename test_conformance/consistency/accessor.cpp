#include "test_conformance/consistency/accessor.hpp"

namespace usvm::scenario {

bool may_access(Aliases& aliases, AccessPath path, Name name, Direction direction) {
  if (!aliases.offers(name) || (path == AccessPath::Kernel && is_flat(name))) return false;
  if (path == AccessPath::Map && !is_pointer(name)) return true;
  // Commands on a memory object need of the memory what a kernel needs.
  const bool is_command_on_object = !is_pointer(name) && (path == AccessPath::Copy || path == AccessPath::Transfer);
  return aliases.field().allows(is_command_on_object ? AccessPath::Kernel : path, direction);
}

Accessor::Accessor(Aliases& aliases, Staging& staging, AccessPath path, Name name, Direction direction)
    : aliases_(aliases), staging_(staging), path_(path), name_(name), object_(aliases.object(name)) {
  if (path != AccessPath::Kernel) return;
  const bool writes = direction == Direction::Write;
  const Kernel& kernel =
      kernel_.emplace(!is_image(name) ? kernel::copy_bytes : (writes ? kernel::write_pixels : kernel::read_pixels));
  SETUP(writes ? kernel.set(CopyKernel::kSource, staging.source_buffer)
               : kernel.set(CopyKernel::kDestination, staging.sink_buffer));
  const cl_uint index = writes ? CopyKernel::kDestination : CopyKernel::kSource;
  SETUP(is_pointer(name) ? kernel.set(index, aliases.start_of(name)) : kernel.set(index, object_));
}

size_t Accessor::granule() const {
  if (is_flat(name_)) return kRowSize;
  return is_image(name_) || path_ == AccessPath::Fill ? kPixelSize : 1;
}

cl_int Accessor::launch(size_t size, const Enqueue& how) const {
  return kernel_->enqueue(how, is_image(name_) ? size / kPixelSize : 1);
}

cl_int Accessor::fill(Range range, const std::uint8_t* pattern, const Enqueue& how) const {
  if (is_pointer(name_)) return svm_fill(how, aliases_.field().at(range.offset), {pattern, kPixelSize}, range.size);
  if (!is_image(name_))
    return enqueue(how, clEnqueueFillBuffer, object_, pattern, kPixelSize, aliases_.offset_in(name_, range.offset),
                   range.size);
  const Pixels pixels(name_, range);
  const cl_uint colour[] = {pattern[0], pattern[1], pattern[2], pattern[3]};
  return enqueue(how, clEnqueueFillImage, object_, colour, pixels.origin, pixels.region);
}

cl_int Accessor::copy_in(Range range, size_t from, const Enqueue& how) const {
  const std::uint8_t* bytes = staging_.source.begin() + from;
  if (is_pointer(name_)) return svm_copy(how, aliases_.field().at(range.offset), bytes, range.size);
  cl_mem buffer = staging_.source_buffer();
  if (is_image(name_)) {
    const Pixels pixels(name_, range);
    return path_ == AccessPath::Copy
               ? enqueue(how, clEnqueueCopyBufferToImage, buffer, object_, from, pixels.origin, pixels.region)
               : enqueue(how, clEnqueueWriteImage, object_, how.blocking, pixels.origin, pixels.region, 0, 0, bytes);
  }
  const size_t offset = aliases_.offset_in(name_, range.offset);
  return path_ == AccessPath::Copy
             ? enqueue(how, clEnqueueCopyBuffer, buffer, object_, from, offset, range.size)
             : enqueue(how, clEnqueueWriteBuffer, object_, how.blocking, offset, range.size, bytes);
}

cl_int Accessor::copy_out(Range range, const Enqueue& how) const {
  std::uint8_t* bytes = staging_.sink.begin();
  if (is_pointer(name_)) return svm_copy(how, bytes, aliases_.field().at(range.offset), range.size);
  cl_mem buffer = staging_.sink_buffer();
  if (is_image(name_)) {
    const Pixels pixels(name_, range);
    return path_ == AccessPath::Copy
               ? enqueue(how, clEnqueueCopyImageToBuffer, object_, buffer, pixels.origin, pixels.region, 0)
               : enqueue(how, clEnqueueReadImage, object_, how.blocking, pixels.origin, pixels.region, 0, 0, bytes);
  }
  const size_t offset = aliases_.offset_in(name_, range.offset);
  return path_ == AccessPath::Copy
             ? enqueue(how, clEnqueueCopyBuffer, object_, buffer, offset, 0, range.size)
             : enqueue(how, clEnqueueReadBuffer, object_, how.blocking, offset, range.size, bytes);
}

void Accessor::write(Range range, const Enqueue& how) {
  const Blame blame = aliases_.blame();
  const size_t from = rng().below(staging_.source.size() - range.size) / kPixelSize * kPixelSize;
  const std::uint8_t* bytes = staging_.source.begin() + from;
  const Data data = path_ == AccessPath::Fill ? repeated({bytes, kPixelSize}, range.size)
                                              : staging_.source.first_contents().slice(from, range.size);
  aliases_.field().should_hold(range.offset, data);
  switch (path_) {
    case AccessPath::Host:
      return write_by(blame, path_, aliases_.field(), range.offset, data);
    case AccessPath::Map: {
      const cl_map_flags flags = rng().below(2) == 0 ? CL_MAP_WRITE : CL_MAP_WRITE_INVALIDATE_REGION;
      Mapping mapping(aliases_, name_, range, flags, {.queue = how.queue, .blocking = true});
      mapping.store(data);
      return mapping.unmap(how);
    }
    case AccessPath::Kernel:
      SETUP(kernel_->set_range(from, aliases_.offset_in(name_, range.offset), range.size));
      return ATTEMPT(blame, launch(range.size, how));
    case AccessPath::Fill:
      return ATTEMPT(blame, fill(range, bytes, how));
    case AccessPath::Copy:
    case AccessPath::Transfer:
      return ATTEMPT(blame, copy_in(range, from, how));
  }
}

Data Accessor::expected_window() const {
  Data expected = Data::undefined(aliases_.window().size);
  expected.overwrite(judged_.offset - aliases_.window().offset,
                     aliases_.field().expected(judged_.offset, judged_.size));
  return expected;
}

void Accessor::start_reading(Range judged, const Enqueue& how) {
  const Range window = aliases_.window();
  reading_queue_ = how.queue;
  judged_ = judged;
  if (path_ == AccessPath::Host) {  // perhaps in a callback
    difference_ = compare(aliases_.field().at(window.offset), expected_window());
  } else if (path_ == AccessPath::Map) {
    mapping_.emplace(aliases_, name_, window, CL_MAP_READ, how);
  } else if (path_ == AccessPath::Kernel) {
    SETUP(kernel_->set_range(aliases_.offset_in(name_, window.offset), 0, window.size));
    ATTEMPT(aliases_.blame(), launch(window.size, how));
  } else {
    ATTEMPT(aliases_.blame(), copy_out(window, how));
  }
}

std::optional<Difference> Accessor::finish_reading() {
  if (path_ == AccessPath::Host) return difference_;
  ATTEMPT(aliases_.blame(), clFinish(reading_queue_));
  if (path_ == AccessPath::Map) {
    difference_ = mapping_->compare(expected_window());
    mapping_->unmap({reading_queue_});
    ATTEMPT(aliases_.blame(), clFinish(reading_queue_));
    return difference_;
  }
  if (path_ == AccessPath::Kernel || (path_ == AccessPath::Copy && !is_pointer(name_)))
    SETUP(enqueue({reading_queue_}, clEnqueueReadBuffer, staging_.sink_buffer(), CL_TRUE, 0, aliases_.window().size,
                  staging_.sink.begin()));
  return compare(staging_.sink.begin(), expected_window());
}

}  // namespace usvm::scenario
