// Faults in mapping and migration.
#include "selftest/faults/vocabulary.hpp"

namespace usvm::faults {
namespace {

const Condition mapping = on(Map) && !null_pointer && !zero_size && of(kSvm);
const Condition map_for_reading = mapping && flagged(CL_MAP_READ);
const Condition map_for_writing = mapping && IF(c.flags != CL_MAP_READ);
const Condition unmapped = IF(c.target->open_maps == 0);
const Condition is_mapped = !unmapped;
const Condition mappable = IF(has_all(c.target->capabilities, can::HostMap));
const Condition writable = IF(has_all(c.target->capabilities, can::DeviceWrite) && c.target->access == 0);
const Rule* const at_the_unmap = with(on(Unmap), undo_mapped());

// The map shows zeros from so many bytes into its range.
Effect show_zeros(size_t from_offset) {
  return LOCAL_INSTEAD(Sequence steps(c); steps.zero(c.pointer + from_offset, c.size - from_offset); steps.run());
}

// The rest of the last cache line goes with the mapped range.
void spoil_line_after_unmap(Call& call) {
  const size_t end = call.offset() + call.target->map_size;
  const size_t line_end = std::min((end + 63) / 64 * 64, call.target->size);
  Sequence steps(call);
  steps.run();
  if (end < line_end) steps.zero(call.target->base + end, line_end - end);
}

const Faults map_faults = {
    {"map.contents/blocking-returns-early", kStrict, mapping&& blocking&& busy_queue&& of(kAnyFine), return_early()},
    {"map.contents/fine-map-skips-the-queue", kStrict, mapping&& busy_queue&& of(kAnyFine), jump_the_queue()},
    {"map.contents/write-map-fetches-nothing", kAnywhere,
     mapping&& IF(c.flags == CL_MAP_WRITE) && unmapped&& writable&& of(kAnyCoarse), show_zeros(0)},
    {"map.contents/only-1-MiB-fetched", kAnywhere, map_for_reading&& size_above(MiB) && unmapped&& writable,
     show_zeros(MiB)},
    {"map.contents/interior-range-not-fetched", kAnywhere,
     map_for_reading&& interior&& unmapped&& writable&& of(Coarse), show_zeros(0)},
    {"map.contents/non-blocking-not-fetched", kAnywhere,
     map_for_reading && !blocking && unmapped && writable && of(CoreCoarse), show_zeros(0)},
    {"map.contents/fill-not-seen-by-a-second-map", kAnywhere,
     moving(Fill) && using_memory(of(kAnyCoarse) && IF(c.target->maps > 0)), hold_writes(),
     with(on(Copy | Fill | Launch), write_back())},
    {"map.contents/kernel-writes-not-fetched", kAnywhere, on(Launch) && using_memory(of(Coarse)), hold_writes(),
     with(on(Copy | Fill | Launch), write_back())},
    {"map.write-back/read-with-write-is-read-only", kAnywhere,
     mapping&& flagged(CL_MAP_READ | CL_MAP_WRITE) && of(kAnyCoarse), lose_mapped(), at_the_unmap},
    {"map.write-back/invalidating-map-lost", kAnywhere,
     mapping&& flagged(CL_MAP_WRITE_INVALIDATE_REGION) && of(CoreCoarse), lose_mapped(), at_the_unmap},
    {"map.write-back/interior-range-lost", kAnywhere, map_for_writing&& interior&& of(Coarse), lose_mapped(),
     at_the_unmap},
    {"map.write-back/only-4-MiB-written", kAnywhere, map_for_writing&& size_above(4 * MiB) && of(kAnyCoarse),
     lose_mapped(4 * MiB), at_the_unmap},
    {"map.write-back/third-map-lost", kAnywhere, map_for_writing&& IF(c.target->maps == 2) && of(kAnyCoarse),
     lose_mapped(), at_the_unmap},
    {"map.write-back/invalidates-the-whole-allocation", kAnywhere,
     mapping&& flagged(CL_MAP_WRITE_INVALIDATE_REGION) && unmapped&& writable&& IF(c.size < c.target->size),
     INSTEAD(Sequence steps(c); steps.zero(c.target->base, c.target->size); steps.run())},
    {"map.write-back/rest-of-the-line-spoilt", kAnywhere,
     on(Unmap) && of(kAnyCoarse) && writable&& IF(c.target->open_maps == 1 && c.target->map_flags != CL_MAP_READ),
     INSTEAD(spoil_line_after_unmap(c))},
    {"map.write-back/second-open-map-refused", kAnywhere, map_for_writing&& is_mapped&& of(kAnyCoarse),
     refuse(CL_INVALID_OPERATION)},
    {"map.device-read-while-read-mapped/launch-refused", kAnywhere,
     on(Launch) && using_memory(of(kAnyCoarse) && is_mapped), refuse(CL_INVALID_OPERATION)},
    {"map.device-read-while-read-mapped/copy-dropped", kAnywhere,
     moving(Copy) && from(kAnyCoarse) && IF(c.origin->open_maps > 0), ignore()},
    {"map.fine-stays-usable/kernel-writes-lost", kAnywhere, on(Launch) && using_memory(of(kAnyFine) && is_mapped),
     lose_writes()},
    {"map.fine-stays-usable/unmap-restores-the-old-bytes", kAnywhere,
     mapping&& IF(c.flags == CL_MAP_READ) && of(kAnyFine), lose_mapped(), at_the_unmap},
    {"map.null-pointer/accepted", kAnywhere, on(Map) && null_pointer, ignore()},
    {"map.zero-size/accepted-on-fine-memory", kAnywhere, on(Map) && zero_size&& of(kAnyFine), ignore()},
    {"map.bad-flags/write-with-invalidate-accepted", kStrict,
     mapping&& IF(c.flags == (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)), BEFORE(c.flags = CL_MAP_WRITE)},
    {"map.bad-flags/unknown-bits-ignored", kAnywhere, mapping&& IF(c.flags > 7),
     BEFORE(c.flags = (c.flags & 7) != 0 ? c.flags & 7 : CL_MAP_READ)},
    {"map.not-mappable/host-type-accepted", kAnywhere, mapping&& of(Host) && !mappable, ignore()},
    {"map.not-mappable/interior-pointer-accepted", kAnywhere, mapping&& interior && !mappable, ignore()},
    {"unmap.null-pointer/accepted", kAnywhere, on(Unmap) && null_pointer, ignore()},
    {"unmap.not-mappable/shared-type-accepted", kAnywhere, on(Unmap) && of(Shared) && !mappable, ignore()},
};

const Condition migrating = on(Migrate) && IF(c.count != 0 && c.pointers != nullptr);
const Condition keeping = migrating && !flagged(CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
const Condition discarding = migrating && flagged(CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
const Condition to_host = flagged(CL_MIGRATE_MEM_OBJECT_HOST);

size_t entry_size(const Call& call) { return call.sizes != nullptr ? call.sizes[call.use->position] : 0; }

const Condition whole_entry = IF(entry_size(c) == 0);
const Condition overrunning_entry = IF(entry_size(c) > c.target->room_from(c.pointer));

bool has_null_entry_of(const Call& call, bool is_sized) {
  for (cl_uint index = 0; index < call.count; ++index) {
    if (call.pointers[index] == nullptr && (call.sizes != nullptr && call.sizes[index] != 0) == is_sized) return true;
  }
  return false;
}

const Faults migration_faults = {
    {"migrate.keeps-contents/shared-to-host-wiped", kAnywhere, keeping&& to_host&& using_memory(of(Shared)), wipe()},
    {"migrate.keeps-contents/later-entries-wiped", kAnywhere, keeping&& using_memory(IF(c.use->position > 0)), wipe()},
    {"migrate.keeps-contents/only-2-MiB-kept", kAnywhere, keeping&& using_memory(IF(c.target->size > 2 * MiB)),
     wipe(2 * MiB)},
    {"migrate.keeps-contents/bytes-after-a-part-wiped", kAnywhere,
     keeping&& using_memory(!whole_entry && IF(entry_size(c) < c.target->room_from(c.pointer))),
     INSTEAD(c.use = &c.picked[0]; wipe(c.use->allocation->offset_of(c.use->pointer) + entry_size(c))(c))},
    {"migrate.keeps-contents/second-migration-wipes", kAnywhere,
     keeping&& using_memory(IF(has_any(c.target->touched_by, Migrate))), wipe()},
    {"migrate.keeps-contents/device-type-refused", kAnywhere, keeping&& to_host&& using_memory(of(Device)),
     refuse(CL_INVALID_VALUE)},
    {"migrate.keeps-contents/wiped-on-the-second-device", kTwoDevices, keeping&& second_device&& using_memory(of(kSvm)),
     wipe()},
    {"migrate.content-undefined/refused-with-host-flag", kAnywhere, discarding&& to_host, refuse(CL_INVALID_VALUE)},

    {"migrate.whole-allocation/interior-pointer-refused", kAnywhere, migrating&& using_memory(whole_entry&& interior),
     refuse(CL_INVALID_VALUE)},
    {"migrate.whole-allocation/size-zero-refused", kAnywhere,
     migrating&& IF(c.sizes != nullptr) && using_memory(whole_entry), refuse(CL_INVALID_VALUE)},
    {"migrate.null-entry/refused-without-sizes", kAnywhere,
     migrating&& IF(c.sizes == nullptr && has_null_entry_of(c, false)), refuse(CL_INVALID_VALUE)},
    {"migrate.null-entry/refused-when-alone", kAnywhere, migrating&& IF(c.uses.empty() && has_null_entry_of(c, false)),
     refuse(CL_INVALID_VALUE)},
    {"migrate.empty-list/zero-count-accepted", kAnywhere, on(Migrate) && IF(c.count == 0 && c.pointers != nullptr),
     ignore()},
    {"migrate.bad-flags/ignored", kAnywhere, migrating&& IF(c.flags > 3), BEFORE(c.flags &= 3)},
    {"migrate.out-of-range/offset-not-counted", kAnywhere,
     migrating&& using_memory(overrunning_entry&& IF(entry_size(c) <= c.target->size)), ignore()},
    {"migrate.out-of-range/only-the-first-checked", kAnywhere,
     migrating&& using_memory(overrunning_entry&& IF(c.use->position > 0)), ignore()},
    {"migrate.out-of-range/null-with-a-size-accepted", kAnywhere, migrating&& IF(has_null_entry_of(c, true)), ignore()},
};

}  // namespace
}  // namespace usvm::faults
