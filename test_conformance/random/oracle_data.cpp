// The oracle's rules for moving data without a kernel.
#include "test_conformance/random/oracle.hpp"

namespace usvm::programs {

// `host` is the host's part: it stores or compares. Each path completes it and adds it to the script.
bool Oracle::access(const Step& step, Direction direction) {
  const std::optional<Place> place = usable_place(step.memory, step.offset);
  const auto path = static_cast<AccessPath>(step.kind);
  if (!place || path >= AccessPath::Kernel || !allows(place->memory, path, direction)) return false;
  Data& contents = states_[place->memory].contents;
  Range range{place->offset, std::min<size_t>(step.size, room_at(*place))};

  Call host{.function = direction == Direction::Read ? Function::expect_pattern : Function::store_pattern};
  if (direction == Direction::Read) {
    range = known_within(contents, range);
    host.data = contents.slice(range.offset, range.size);
  } else if (step.other == 0) {
    host.data = noise_from(step.seed, range.size);
  } else {
    const std::optional<Place> address = usable_place(step.other, step.other_offset);
    if (!address || !has(address->memory, can::SingleAddressSpace) || room_at(*place) < sizeof(void*)) return false;
    range.size = sizeof(void*);
    host.data = script_.address_of(*address);
  }
  if (range.size == 0) return false;
  host.place = {place->memory, range.offset};
  host.size = range.size;

  constexpr decltype(&Oracle::access_directly) kPaths[] = {&Oracle::access_directly, &Oracle::access_by_map,
                                                           &Oracle::access_by_copy};
  if (!(this->*kPaths[step.kind])(step, host)) return false;
  if (direction == Direction::Write) contents.overwrite(range.offset, host.data.marked(host.cites));
  return true;
}

bool Oracle::access_directly(const Step& step, Call& host) {
  const size_t memory = host.place.memory;
  host.cites =
      applicable(memory) & set_of(host.function == Function::store_pattern ? req::cap_host_write : req::cap_host_read);
  if (!permits(host.cites, memory)) return false;
  unmap_all(memory, step.options);
  // Without concurrent access, a device that is busy with other memory may still keep the host away from this.
  has(memory, can::Concurrent) ? schedule_.await(memory, step.options) : schedule_.finish_all();
  schedule_.add(host);
  return true;
}

bool Oracle::access_by_map(const Step& step, Call& host) {
  const size_t memory = host.place.memory;
  const bool writes = host.function == Function::store_pattern;
  const RequirementSet cites = set_of(writes ? req::map_write_back : req::map_contents);
  if (!permits(cites, memory)) return false;
  const Range range = step.has(option::kWhole) ? Range{0, room_at({memory})} : Range{host.place.offset, host.size};
  cl_map_flags flags = writes ? CL_MAP_WRITE : CL_MAP_READ;
  const bool has_both_ways = allows(memory, AccessPath::Map, writes ? Direction::Read : Direction::Write);
  if (step.has(option::kVariant) && has_both_ways) flags = CL_MAP_READ | CL_MAP_WRITE;
  if (writes && range.size == host.size && step.has(option::kOtherStaging)) flags = CL_MAP_WRITE_INVALIDATE_REGION;

  std::vector<Mapping>& mappings = states_[memory].mappings;
  if (std::ranges::any_of(mappings, [&](const Mapping& open) { return open.range.overlaps(range); })) {
    unmap_all(memory, step.options);
  }
  // Nothing says that two devices can have one allocation mapped at once.
  if (!mappings.empty() && target_.has_two_devices) unmap_all(memory, step.options);
  host.cites = enqueue({.function = Function::clEnqueueSVMMap,
                        .cites = cites,
                        .place = {memory, range.offset},
                        .size = range.size,
                        .value = flags,
                        .is_blocking = !step.has(option::kNonBlocking)},
                       step, {memory});
  schedule_.await(memory, step.options);
  schedule_.add(host);
  mappings.push_back({range, flags != CL_MAP_READ, step.queue, cites});
  if (!step.has(option::kStayMapped)) unmap_all(memory, step.options);
  return true;
}

bool Oracle::access_by_copy(const Step& step, Call& host) {
  const Place place = host.place;
  const Place staging{step.has(option::kOtherStaging) ? 2U : 1U, place.offset % 64};
  const bool writes = host.function == Function::store_pattern;
  const bool is_plain = is_buffer(place.memory);
  const RequirementSet cites = set_of(req::memcpy_svm, !is_plain);
  if (!permits(cites, place.memory) || host.size > room_at(staging)) return false;

  host.place = staging;
  schedule_.await(staging.memory, step.options);
  // Before a read, so that what an earlier one left there cannot pass for the answer.
  const Call decoy{
      .function = Function::store_pattern, .place = staging, .data = noise_from(script_.calls.size(), host.size)};
  schedule_.add(writes ? host : decoy);
  const Function for_buffer = writes ? Function::clEnqueueWriteBuffer : Function::clEnqueueReadBuffer;
  host.cites = enqueue({.function = is_plain ? for_buffer : Function::clEnqueueSVMMemcpy,
                        .cites = cites | yield_to_device(place.memory, !writes, step.options),
                        .place = writes ? place : staging,
                        .other = writes ? staging : place,
                        .size = host.size,
                        .is_blocking = !step.has(option::kNonBlocking)},
                       step, {place.memory, staging.memory});
  if (writes) return true;
  schedule_.await(staging.memory, step.options);
  schedule_.add(host);
  return true;
}

bool Oracle::copy(const Step& step) {
  const std::optional<Place> to = usable_place(step.memory, step.offset);
  std::optional<Place> from = usable_place(step.other, step.other_offset);
  if (!to || !from || !is_svm(to->memory) || !is_svm(from->memory)) return false;
  if (!allows(to->memory, AccessPath::Copy, Direction::Write) ||
      !allows(from->memory, AccessPath::Copy, Direction::Read))
    return false;
  const Data& source = states_[from->memory].contents;
  const Range read = known_within(source, {from->offset, std::min<size_t>(step.size, room_at(*to))});
  const Range written{to->offset, read.size};
  from->offset = read.offset;
  if ((read.size == 0) != (step.size == 0) || (to->memory == from->memory && read.overlaps(written))) return false;
  const RequirementSet with_properties = set_of(req::memcpyprops_no_properties, step.has(option::kVariant));
  RequirementSet cites = set_of(read.size == 0 ? req::memcpy_zero_size : req::memcpy_svm);
  if (!permits(cites, to->memory, from->memory)) return false;
  if (permits(with_properties, to->memory, from->memory)) cites |= with_properties;

  cites |= yield_to_device(to->memory, false, step.options);
  cites |= yield_to_device(from->memory, true, step.options);
  cites = enqueue({.function = Function::clEnqueueSVMMemcpy,
                   .cites = cites,
                   .place = *to,
                   .other = *from,
                   .size = read.size,
                   .value = has_any(cites, with_properties),
                   .is_blocking = !step.has(option::kNonBlocking)},
                  step, {to->memory, from->memory});
  states_[to->memory].contents.overwrite(written.offset, source.slice(read.offset, read.size).marked(cites));
  return true;
}

bool Oracle::fill(const Step& step) {
  const size_t width = size_t{1} << std::min(step.kind, 16U);
  const std::optional<Place> place = usable_place(step.memory, step.offset / width * width);
  if (!place || !is_svm(place->memory) || width > target_.largest_data_type) return false;
  const size_t memory = place->memory;
  const Range range{place->offset, std::min<size_t>(step.size, room_at(*place)) / width * width};
  const RequirementId filling = type_of(memory).origin == Origin::Malloc ? req::fill_system_memory : req::fill_pattern;
  RequirementSet cites = set_of(range.size == 0 ? req::fill_zero_size : filling);
  if ((range.size == 0) != (step.size == 0) || !permits(cites, memory)) return false;
  if (!allows(memory, AccessPath::Kernel, Direction::Write)) return false;
  const RequirementSet copied = set_of(req::fill_pattern_copied, step.has(option::kVariant));
  if (permits(copied, memory)) cites |= copied;

  // Low seeds start with zeros, which drivers like to treat specially.
  Data pattern = noise_from(step.seed, width);
  if (step.seed < kSeedsWithZeros) pattern.overwrite(0, zeros(std::min<size_t>(width, kSeedsWithZeros - step.seed)));
  cites = enqueue({.function = Function::clEnqueueSVMMemFill,
                   .cites = cites | yield_to_device(memory, false, step.options),
                   .place = *place,
                   .size = range.size,
                   .value = has_any(cites, copied),
                   .data = pattern},
                  step, {memory});
  states_[memory].contents.overwrite(range.offset, repeated(pattern.bytes(), range.size).marked(cites));
  return true;
}

bool Oracle::migrate(const Step& step) {
  const bool discards = has_any(step.kind, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
  const bool is_whole = step.has(option::kWhole);
  Call call{.function = Function::clEnqueueSVMMigrateMem,
            .cites = set_of(discards ? req::migrate_content_undefined : req::migrate_keeps_contents) |
                     set_of(req::migrate_whole_allocation, is_whole),
            .value = step.kind & (CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)};
  std::vector<size_t> memories;
  for (const auto& place : {usable_place(step.memory, step.offset), usable_place(step.other, step.other_offset)}) {
    if (!place || !is_svm(place->memory) || std::ranges::count(memories, place->memory) != 0) continue;
    if (!permits(call.cites, place->memory) || script_.memories[place->memory].access != 0) continue;
    memories.push_back(place->memory);
    call.places.push_back(*place);
    call.numbers.push_back(is_whole ? 0 : std::clamp<size_t>(step.size, 1, room_at(*place)));
  }
  if (memories.empty()) return false;

  for (size_t memory : memories) unmap_all(memory, step.options);
  const RequirementSet cites = enqueue(std::move(call), step, memories);
  // A driver may move more than it was asked to, so after a discard nothing of the allocation is relied on.
  for (size_t memory : memories) {
    Data& contents = states_[memory].contents;
    contents = discards ? Data::undefined(contents.size()) : contents.marked(cites);
  }
  return true;
}

}  // namespace usvm::programs
