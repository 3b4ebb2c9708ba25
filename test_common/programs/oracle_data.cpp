// The oracle's rules for moving data without a kernel.
#include "test_common/programs/oracle.hpp"

namespace usvm::programs {

// `host` is the host's part: a Store or a Compare. Each route completes it and adds it to the script.
bool Oracle::access(const Step& step, Direction direction) {
  const std::optional<Place> place = usable_place(step.memory, step.offset);
  const auto route = static_cast<Route>(step.kind);
  if (!place || route >= Route::Kernel || !allows(place->memory, route, direction)) return false;
  Contents& contents = states_[place->memory].contents;
  Range range{place->offset, std::min<size_t>(step.size, room_at(*place))};

  Call host{.verb = direction == Direction::Read ? Verb::Compare : Verb::Store};
  if (direction == Direction::Read) {
    range = contents.known_within(range);
    host.pieces = contents.slice(range);
  } else if (step.other == 0) {
    host.pieces = {noise_piece(range.size, step.seed)};
  } else {
    const std::optional<Place> address = usable_place(step.other, step.other_offset);
    if (!address || !has(address->memory, can::SingleAddressSpace) || room_at(*place) < sizeof(void*)) return false;
    range.size = sizeof(void*);
    host.pieces = {address_piece(*address)};
  }
  if (range.size == 0) return false;
  host.place = {place->memory, range.offset};
  host.size = range.size;

  constexpr decltype(&Oracle::access_directly) kRoutes[] = {&Oracle::access_directly, &Oracle::access_by_map,
                                                            &Oracle::access_by_copy};
  if (!(this->*kRoutes[step.kind])(step, host)) return false;
  if (direction == Direction::Write) contents.overwrite(range, host.pieces, host.cites);
  return true;
}

bool Oracle::access_directly(const Step& step, Call& host) {
  const size_t memory = host.place.memory;
  host.cites = applicable(memory) & suspect(host.verb == Verb::Store ? req::cap_host_write : req::cap_host_read);
  if (!permits(host.cites, memory)) return false;
  unmap_all(memory, step.habits);
  // Without concurrent access, a device that is busy with other memory may still keep the host away from this.
  has(memory, can::Concurrent) ? schedule_.await(memory, step.habits) : schedule_.finish_all();
  schedule_.add(host);
  return true;
}

bool Oracle::access_by_map(const Step& step, Call& host) {
  const size_t memory = host.place.memory;
  const bool writes = host.verb == Verb::Store;
  const Suspects cites = suspect(writes ? req::map_write_back : req::map_contents);
  if (!permits(cites, memory)) return false;
  const Range range = step.has(habit::kWhole) ? Range{0, room_at({memory})} : Range{host.place.offset, host.size};
  cl_map_flags flags = writes ? CL_MAP_WRITE : CL_MAP_READ;
  const bool has_both_ways = allows(memory, Route::Map, writes ? Direction::Read : Direction::Write);
  if (step.has(habit::kVariant) && has_both_ways) flags = CL_MAP_READ | CL_MAP_WRITE;
  if (writes && range.size == host.size && step.has(habit::kOtherStaging)) flags = CL_MAP_WRITE_INVALIDATE_REGION;

  std::vector<Mapping>& mappings = states_[memory].mappings;
  if (std::ranges::any_of(mappings, [&](const Mapping& open) { return open.range.overlaps(range); })) {
    unmap_all(memory, step.habits);
  }
  // Nothing says that two devices can have one allocation mapped at once.
  if (!mappings.empty() && target_.partner != Partner::SameDevice) unmap_all(memory, step.habits);
  host.cites = enqueue({.verb = Verb::Map,
                        .cites = cites,
                        .place = {memory, range.offset},
                        .size = range.size,
                        .value = flags,
                        .is_blocking = !step.has(habit::kNonBlocking)},
                       step, {memory});
  schedule_.await(memory, step.habits);
  schedule_.add(host);
  mappings.push_back({range, flags != CL_MAP_READ, step.queue, cites});
  if (!step.has(habit::kStayMapped)) unmap_all(memory, step.habits);
  return true;
}

bool Oracle::access_by_copy(const Step& step, Call& host) {
  const Place place = host.place;
  const Place staging{step.has(habit::kOtherStaging) ? 2U : 1U, place.offset % 64};
  const bool writes = host.verb == Verb::Store;
  const bool is_plain = is_buffer(place.memory);
  const Suspects cites = suspect(req::memcpy_svm, !is_plain);
  if (!permits(cites, place.memory) || host.size > room_at(staging)) return false;

  host.place = staging;
  schedule_.await(staging.memory, step.habits);
  // Before a read, so that what an earlier one left there cannot pass for the answer.
  const Call decoy{.verb = Verb::Store, .place = staging, .pieces = {noise_piece(host.size, script_.calls.size())}};
  schedule_.add(writes ? host : decoy);
  const Verb for_buffer = writes ? Verb::WriteBuffer : Verb::ReadBuffer;
  host.cites = enqueue({.verb = is_plain ? for_buffer : Verb::Memcpy,
                        .cites = cites | yield_to_device(place.memory, !writes, step.habits),
                        .place = writes ? place : staging,
                        .other = writes ? staging : place,
                        .size = host.size,
                        .is_blocking = !step.has(habit::kNonBlocking)},
                       step, {place.memory, staging.memory});
  if (writes) return true;
  schedule_.await(staging.memory, step.habits);
  schedule_.add(host);
  return true;
}

bool Oracle::copy(const Step& step) {
  const std::optional<Place> to = usable_place(step.memory, step.offset);
  std::optional<Place> from = usable_place(step.other, step.other_offset);
  if (!to || !from || !is_svm(to->memory) || !is_svm(from->memory)) return false;
  if (!allows(to->memory, Route::Copy, Direction::Write) || !allows(from->memory, Route::Copy, Direction::Read))
    return false;
  const Contents& source = states_[from->memory].contents;
  const Range read = source.known_within({from->offset, std::min<size_t>(step.size, room_at(*to))});
  const Range written{to->offset, read.size};
  from->offset = read.offset;
  if ((read.size == 0) != (step.size == 0) || (to->memory == from->memory && read.overlaps(written))) return false;
  const Suspects with_properties = suspect(req::memcpyprops_no_properties, step.has(habit::kVariant));
  Suspects cites = suspect(read.size == 0 ? req::memcpy_zero_size : req::memcpy_svm);
  if (!permits(cites, to->memory, from->memory)) return false;
  if (permits(with_properties, to->memory, from->memory)) cites |= with_properties;

  cites |= yield_to_device(to->memory, false, step.habits);
  cites |= yield_to_device(from->memory, true, step.habits);
  cites = enqueue({.verb = Verb::Memcpy,
                   .cites = cites,
                   .place = *to,
                   .other = *from,
                   .size = read.size,
                   .value = has_any(cites, with_properties),
                   .is_blocking = !step.has(habit::kNonBlocking)},
                  step, {to->memory, from->memory});
  states_[to->memory].contents.overwrite(written, source.slice(read), cites);
  return true;
}

bool Oracle::fill(const Step& step) {
  const size_t width = size_t{1} << std::min(step.kind, 16U);
  const std::optional<Place> place = usable_place(step.memory, step.offset / width * width);
  if (!place || !is_svm(place->memory) || width > target_.largest_data_type) return false;
  const size_t memory = place->memory;
  const Range range{place->offset, std::min<size_t>(step.size, room_at(*place)) / width * width};
  const RequirementId filling = type_of(memory).origin == Origin::Malloc ? req::fill_system_memory : req::fill_pattern;
  Suspects cites = suspect(range.size == 0 ? req::fill_zero_size : filling);
  if ((range.size == 0) != (step.size == 0) || !permits(cites, memory)) return false;
  if (!allows(memory, Route::Kernel, Direction::Write)) return false;
  const Suspects copied = suspect(req::fill_pattern_copied, step.has(habit::kVariant));
  if (permits(copied, memory)) cites |= copied;

  const Piece pattern{.size = range.size, .start = step.seed % (kNoiseLength - width), .period = width};
  cites = enqueue({.verb = Verb::Fill,
                   .cites = cites | yield_to_device(memory, false, step.habits),
                   .place = *place,
                   .size = range.size,
                   .value = has_any(cites, copied),
                   .pieces = {pattern}},
                  step, {memory});
  if (range.size != 0) states_[memory].contents.overwrite(range, {pattern}, cites);
  return true;
}

bool Oracle::migrate(const Step& step) {
  const bool discards = has_any(step.kind, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
  const bool is_whole = step.has(habit::kWhole);
  Call call{.verb = Verb::Migrate,
            .cites = suspect(discards ? req::migrate_content_undefined : req::migrate_keeps_contents) |
                     suspect(req::migrate_whole_allocation, is_whole),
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

  for (size_t memory : memories) unmap_all(memory, step.habits);
  const Suspects cites = enqueue(std::move(call), step, memories);
  // A driver may move more than it was asked to, so after a discard nothing of the allocation is relied on.
  for (size_t memory : memories) {
    Contents& contents = states_[memory].contents;
    const Range all{0, room_at({memory})};
    contents.overwrite(all, discards ? std::vector<Piece>() : contents.slice(all), cites);
  }
  return true;
}

}  // namespace usvm::programs
