#include "test_conformance/consistency/party.hpp"

namespace usvm::scenario {

Staging::Staging()
    : source(random_bytes(4 * kFieldSize)),
      sink(random_bytes(kFieldSize)),
      source_buffer(make_buffer(Data(source))),
      sink_buffer(make_buffer(Data(sink))) {}

bool may_act(Aliases& aliases, Actor actor, Name name, Direction direction) {
  if (!aliases.offers(name)) return false;
  auto allows = [&](Route route) { return aliases.field().allows(route, direction); };
  switch (actor) {
    case Actor::Host:
      return allows(Route::Host);
    case Actor::Map:
      return !is_pointer(name) || allows(Route::Map);
    case Actor::Kernel:
      return allows(Route::Kernel) && !is_flat(name);
    case Actor::Fill:  // whether ordinary memory can be filled is a requirement of its own
      return allows(Route::Kernel) && !type().has(can::SystemAllocated);
    case Actor::Copy:
    case Actor::Transfer:
      return allows(is_pointer(name) ? Route::Copy : Route::Kernel);
  }
  return false;
}

Party::Party(Aliases& aliases, Staging& staging, Actor actor, Name name, Direction direction)
    : aliases_(aliases), staging_(staging), actor_(actor), name_(name), object_(aliases.object(name)) {
  if (actor != Actor::Kernel) return;
  const bool writes = direction == Direction::Write;
  const Kernel& kernel =
      kernel_.emplace(!is_image(name) ? kernel::copy_bytes : (writes ? kernel::write_pixels : kernel::read_pixels));
  SETUP(writes ? kernel.set(CopyKernel::kSource, staging.source_buffer)
               : kernel.set(CopyKernel::kDestination, staging.sink_buffer));
  const cl_uint index = writes ? CopyKernel::kDestination : CopyKernel::kSource;
  SETUP(is_pointer(name) ? kernel.set(index, aliases.start_of(name)) : kernel.set(index, object_));
}

size_t Party::granule() const {
  if (is_flat(name_)) return kRowSize;
  return is_image(name_) || actor_ == Actor::Fill ? kPixelSize : 1;
}

void Party::launch(size_t from, size_t to, size_t size, const Slot& slot) const {
  SETUP(kernel_->set_range(from, to, size));
  const size_t items = is_image(name_) ? size / kPixelSize : 1;
  begin_step("clEnqueueNDRangeKernel");
  insist("clEnqueueNDRangeKernel", kernel_->enqueue({items, slot.queue, {slot.list(), slot.count()}, slot.event}));
}

void Party::fill(Range range, const std::uint8_t* pattern, const Slot& slot) const {
  if (is_pointer(name_)) {
    ATTEMPT(clEnqueueSVMMemFill, slot.queue, aliases_.field().at(range.offset), pattern, kPixelSize, range.size,
            slot.count(), slot.list(), slot.event);
  } else if (is_image(name_)) {
    const Pixels pixels(name_, range);
    const cl_uint colour[] = {pattern[0], pattern[1], pattern[2], pattern[3]};
    ATTEMPT(clEnqueueFillImage, slot.queue, object_, colour, pixels.origin, pixels.region, slot.count(), slot.list(),
            slot.event);
  } else {
    ATTEMPT(clEnqueueFillBuffer, slot.queue, object_, pattern, kPixelSize, aliases_.offset_in(name_, range.offset),
            range.size, slot.count(), slot.list(), slot.event);
  }
}

void Party::copy_in(Range range, size_t from, const Slot& slot) const {
  const std::uint8_t* bytes = &staging_.source[from];
  const size_t offset = aliases_.offset_in(name_, range.offset);
  const Pixels pixels(name_, range);
  if (is_pointer(name_)) {
    ATTEMPT(clEnqueueSVMMemcpy, slot.queue, CL_FALSE, aliases_.field().at(range.offset), bytes, range.size,
            slot.count(), slot.list(), slot.event);
  } else if (is_image(name_) && actor_ == Actor::Copy) {
    ATTEMPT(clEnqueueCopyBufferToImage, slot.queue, staging_.source_buffer(), object_, from, pixels.origin,
            pixels.region, slot.count(), slot.list(), slot.event);
  } else if (is_image(name_)) {
    ATTEMPT(clEnqueueWriteImage, slot.queue, object_, CL_FALSE, pixels.origin, pixels.region, 0, 0, bytes, slot.count(),
            slot.list(), slot.event);
  } else if (actor_ == Actor::Copy) {
    ATTEMPT(clEnqueueCopyBuffer, slot.queue, staging_.source_buffer(), object_, from, offset, range.size, slot.count(),
            slot.list(), slot.event);
  } else {
    ATTEMPT(clEnqueueWriteBuffer, slot.queue, object_, CL_FALSE, offset, range.size, bytes, slot.count(), slot.list(),
            slot.event);
  }
}

void Party::copy_out(Range range, const Slot& slot) const {
  std::uint8_t* bytes = staging_.sink.data();
  const size_t offset = aliases_.offset_in(name_, range.offset);
  const Pixels pixels(name_, range);
  if (is_pointer(name_)) {
    ATTEMPT(clEnqueueSVMMemcpy, slot.queue, slot.may_block, bytes, aliases_.field().at(range.offset), range.size,
            slot.count(), slot.list(), nullptr);
  } else if (is_image(name_) && actor_ == Actor::Copy) {
    ATTEMPT(clEnqueueCopyImageToBuffer, slot.queue, object_, staging_.sink_buffer(), pixels.origin, pixels.region, 0,
            slot.count(), slot.list(), nullptr);
  } else if (is_image(name_)) {
    ATTEMPT(clEnqueueReadImage, slot.queue, object_, slot.may_block, pixels.origin, pixels.region, 0, 0, bytes,
            slot.count(), slot.list(), nullptr);
  } else if (actor_ == Actor::Copy) {
    ATTEMPT(clEnqueueCopyBuffer, slot.queue, object_, staging_.sink_buffer(), offset, 0, range.size, slot.count(),
            slot.list(), nullptr);
  } else {
    ATTEMPT(clEnqueueReadBuffer, slot.queue, object_, slot.may_block, offset, range.size, bytes, slot.count(),
            slot.list(), nullptr);
  }
}

void Party::write(Range range, const Slot& slot) {
  const size_t from = rng().below(staging_.source.size() - range.size) / kPixelSize * kPixelSize;
  const ByteView bytes(&staging_.source[from], range.size);
  Region& field = aliases_.field();
  field.should_hold(range.offset, actor_ == Actor::Fill ? repeated(bytes.first(kPixelSize), range.size) : Data(bytes));
  switch (actor_) {
    case Actor::Host:
      begin_step("a write by the host");
      std::copy_n(bytes.data(), range.size, field.at(range.offset));
      return;
    case Actor::Map: {
      const cl_map_flags flags = rng().below(2) == 0 ? CL_MAP_WRITE : CL_MAP_WRITE_INVALIDATE_REGION;
      Mapping mapping(aliases_, name_, range, flags, {.queue = slot.queue, .may_block = CL_TRUE});
      mapping.store(bytes.data());
      return mapping.unmap(slot);
    }
    case Actor::Kernel:
      return launch(from, aliases_.offset_in(name_, range.offset), range.size, slot);
    case Actor::Fill:
      return fill(range, bytes.data(), slot);
    case Actor::Copy:
    case Actor::Transfer:
      return copy_in(range, from, slot);
  }
}

void Party::start_reading(const Slot& slot) {
  const Range window = aliases_.window();
  reading_queue_ = slot.queue;
  if (actor_ == Actor::Host) {
    std::copy_n(aliases_.field().at(window.offset), window.size, staging_.sink.data());
  } else if (actor_ == Actor::Map) {
    mapping_.emplace(aliases_, name_, window, CL_MAP_READ, slot);
  } else if (actor_ == Actor::Kernel) {
    launch(aliases_.offset_in(name_, window.offset), 0, window.size, slot);
  } else {
    copy_out(window, slot);
  }
}

const std::uint8_t* Party::finish_reading() {
  std::uint8_t* bytes = staging_.sink.data();
  if (actor_ != Actor::Host) ATTEMPT(clFinish, reading_queue_);
  if (actor_ == Actor::Map) {
    mapping_->load(bytes);
    mapping_->unmap({reading_queue_});
    ATTEMPT(clFinish, reading_queue_);
  } else if (actor_ == Actor::Kernel || (actor_ == Actor::Copy && !is_pointer(name_))) {
    SETUP(clEnqueueReadBuffer(reading_queue_, staging_.sink_buffer(), CL_TRUE, 0, aliases_.window().size, bytes, 0,
                              nullptr, nullptr));
  }
  return bytes;
}

}  // namespace usvm::scenario
