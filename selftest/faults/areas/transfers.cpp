// Faults in copies and fills.
#include "selftest/faults/vocabulary.hpp"

namespace usvm::faults {
namespace {

std::uintptr_t source_address(const Call& call) { return reinterpret_cast<std::uintptr_t>(call.source); }

// Both sides have so many bytes beyond the range, within an allocation.
Condition slack(size_t bytes) {
  return LOCAL_IF(c.target->room_from(c.pointer) >= c.size + bytes &&
                  c.origin->room_from(c.source) >= c.size + bytes) &&
         of(kSvm);
}

// The part from `chunk` on is done apart, and `spoil` changes it.
Effect in_two_parts(size_t chunk, void (*spoil)(Call& rest, const Call& whole)) {
  return Effect([=](Call& call) {
    Call first = call;
    Call rest = call;
    first.size = chunk;
    rest.size -= chunk;
    rest.pointer += chunk;
    if (call.is(Copy)) rest.source += chunk;
    spoil(rest, call);
    Sequence steps(call);
    steps.run(first);
    steps.run(rest);
  });
}

Effect with_pattern(void (*change)(std::vector<Byte>&)) {
  return LOCAL_BEFORE(std::vector<Byte> pattern(c.source, c.source + c.width); change(pattern);
                      c.source = pattern.data());
}

// The caller's pattern is read only when the command runs.
void fill_late(Call& call) {
  auto staged = std::make_shared<std::vector<Byte>>(call.size);
  Sequence steps(call);
  steps.on_host([staged, pattern = call.source, width = call.width] {
    for (size_t index = 0; index < staged->size(); ++index) (*staged)[index] = pattern[index % width];
  });
  steps.copy(call.pointer, staged->data(), call.size);
  steps.on_host([staged] {});
}

// The event completes while the bytes are still in a staging buffer.
void download_to_staging(Call& call) {
  auto staged = std::make_shared<std::vector<Byte>>(call.size);
  Sequence steps(call);
  steps.copy(staged->data(), call.source, call.size);
  steps.on_host([staged] {});
}

void write_to_source(Call& call) {
  volatile Byte* first = const_cast<Byte*>(call.source);
  *first = *first;
}

const Condition copying = moving(Copy);

const Faults copy_faults = {
    {"memcpy.svm/device-to-shared-loses-a-byte", kAnywhere, copying&& from(Device) && of(Shared), BEFORE(--c.size)},
    {"memcpy.svm/host-type-to-core-is-dropped", kAnywhere, copying&& from(Host) && of(CoreCoarse), ignore()},
    {"memcpy.svm/odd-tail-lost-above-4-KiB", kAnywhere, copying&& size_above(4 * KiB) && IF(c.size % 4 != 0),
     BEFORE(c.size -= c.size % 4)},
    {"memcpy.svm/tail-lost-above-2-MiB", kAnywhere, copying&& size_above(2 * MiB) && of(Device) && from(Plain),
     BEFORE(c.size -= c.size % (2 * MiB))},
    {"memcpy.svm/stops-at-32-MiB", kAnywhere, copying&& size_above(32 * MiB), BEFORE(c.size = 32 * MiB)},
    {"memcpy.svm/download-stops-at-16-MiB", kAnywhere, copying&& size_above(16 * MiB) && from(kAnyCoarse) && of(Plain),
     BEFORE(c.size = 16 * MiB)},
    {"memcpy.svm/second-64-KiB-chunk-restarts", kAnywhere, copying&& size_above(64 * KiB) && from(kSvm) && of(kSvm),
     in_two_parts(64 * KiB, [](Call& rest, const Call& whole) { rest.source = whole.source; })},
    {"memcpy.svm/byte-skipped-at-1-MiB", kAnywhere, copying&& size_above(MiB + 1) && of(Host),
     in_two_parts(MiB, [](Call& rest, const Call&) { ++rest.pointer, ++rest.source, --rest.size; })},
    {"memcpy.svm/size-rounded-up-to-words", kAnywhere, copying&& from(kSvm) && IF(c.size % 4 != 0) && slack(3),
     BEFORE(c.size += 4 - c.size % 4)},
    {"memcpy.svm/source-rounded-down-to-words", kAnywhere, copying&& from(Device) && IF(source_address(c) % 4 != 0),
     BEFORE(c.source -= source_address(c) % 4)},
    {"memcpy.svm/unlike-misalignments", kAnywhere,
     copying&& from(kSvm) && of(kSvm) &&
         IF(c.address() % 4 != 0 && source_address(c) % 4 != 0 && c.address() % 4 != source_address(c) % 4),
     BEFORE(--c.size)},
    {"memcpy.svm/destination-offset-cut-to-16-bits", kAnywhere, copying&& IF(c.offset() >= 64 * KiB),
     BEFORE(c.pointer = c.target->base + c.offset() % (64 * KiB))},
    {"memcpy.svm/within-one-allocation-dropped", kAnywhere, copying&& of(kSvm) && IF(c.target == c.origin), ignore()},
    {"memcpy.svm/single-byte-dropped", kAnywhere, copying&& IF(c.size == 1) && of(Fine), ignore()},
    {"memcpy.svm/whole-pages-lose-the-last", kAnywhere,
     copying&& size_above(4 * KiB) && IF(c.size % (4 * KiB) == 0) && from(Shared), BEFORE(c.size -= 4 * KiB)},
    {"memcpy.svm/read-only-source-crashes", kAnywhere, copying&& from(Plain) && of(Device), BEFORE(write_to_source(c))},
    {"memcpy.svm/non-blocking-upload-crashes", kAnywhere, copying && !blocking && from(Plain) && of(Host), crash()},
    {"memcpy.svm/short-on-the-second-device", kTwoDevices, copying&& second_device, BEFORE(--c.size)},
    {"memcpy.svm/short-on-out-of-order-queues", kAnywhere, copying&& out_of_order, BEFORE(--c.size)},
    {"memcpy.svm/every-50th-dropped", kAnywhere, copying&& from(kSvm) && of(kSvm) && every(50), ignore()},
    {"memcpy.svm/dropped-at-a-reused-address", kRealHeap,
     copying&& from(kSvm) && reused_address&& IF(c.target->predecessor->size < c.offset() + c.size), ignore()},
    {"memcpy.host-to-host/refused", kDiscrete, copying&& from(Plain) && of(Plain), refuse(CL_INVALID_VALUE)},
    {"memcpy.host-to-host/stops-at-1-MiB", kAnywhere, copying&& from(Plain) && of(Plain) && size_above(MiB),
     BEFORE(c.size = MiB)},
    {"enqueue.waits/host-to-host-copy-does-not", kAnywhere,
     copying&& from(Plain) && of(Plain) && (busy_queue || held_back), jump_the_queue()},
    {"memcpy.capabilities/source-must-be-writable", kOneWay,
     copying&& from(kSvm) && IF(!has_all(c.origin->capabilities, can::DeviceWrite)), refuse(CL_INVALID_OPERATION)},
    {"memcpy.capabilities/destination-must-be-readable", kOneWay,
     copying&& of(kSvm) && IF(!has_all(c.target->capabilities, can::DeviceRead)), refuse(CL_INVALID_OPERATION)},
    {"memcpy.capabilities/device-to-host-type-refused", kAnywhere, copying&& from(Device) && of(Host),
     refuse(CL_INVALID_VALUE)},
    {"memcpy.completion/blocking-into-shared-returns-early", kStrict, copying&& blocking&& of(Shared), return_early()},
    {"memcpy.completion/blocking-with-event-returns-early", kStrict, copying&& blocking&& with_event, return_early()},
    {"memcpy.completion/blocking-above-1-MiB-returns-early", kStrict, copying&& blocking&& size_above(MiB),
     return_early()},
    {"memcpy.completion/slow-blocking-copy-returns-early", kAnywhere,
     copying&& blocking&& from(Plain) && of(Plain) && busy_queue, return_early_but_slowly()},
    {"memcpy.completion/event-completes-before-the-download", kAnywhere,
     copying && !blocking && with_event && of(Plain) && from(Device), INSTEAD(download_to_staging(c))},
    {"memcpy.null-dst/accepted", kAnywhere, on(Copy) && null_pointer && !zero_size && from(Device), ignore()},
    {"memcpy.null-src/crash", kAnywhere, on(Copy) && null_source && !zero_size && of(Host), crash()},
    {"memcpy.null-zero-size/null-source-refused", kAnywhere, on(Copy) && zero_size&& null_source && !null_pointer,
     refuse(CL_INVALID_VALUE)},
    {"memcpy.null-zero-size/both-null-overlap", kAnywhere, on(Copy) && zero_size&& null_source&& null_pointer,
     refuse(CL_MEM_COPY_OVERLAP)},
    {"memcpy.null-zero-size-core/accepted", kNoExtension, on(Copy) && zero_size&& null_pointer, ignore()},
    {"memcpy.zero-size/skips-its-wait-list", kAnywhere, on(Copy) && zero_size&& held_back, drop_waits()},
    {"memcpy.zero-size/is-a-marker", kAnywhere, on(Copy) && zero_size&& with_event, report_type(CL_COMMAND_MARKER)},
    {"memcpy.zero-size/gives-no-event", kAnywhere, on(Copy) && zero_size&& with_event, BEFORE(c.event = nullptr)},
    {"memcpy.zero-size/same-pointer-overlaps", kAnywhere,
     on(Copy) && zero_size && !null_pointer && IF(c.pointer == c.source), refuse(CL_MEM_COPY_OVERLAP)},
    {"memcpy.overlap/backward-accepted", kAnywhere, on(Copy) && overlapping&& IF(c.pointer < c.source), ignore()},
    {"memcpy.overlap/one-byte-accepted", kAnywhere, on(Copy) && overlapping&& IF(c.source + c.size - 1 == c.pointer),
     ignore()},
    {"memcpy.overlap/same-range-accepted", kAnywhere, on(Copy) && overlapping&& IF(c.pointer == c.source), ignore()},
    {"memcpy.overlap/adjoining-refused", kAnywhere, copying&& IF(c.pointer + c.size == c.source),
     refuse(CL_MEM_COPY_OVERLAP)},
    {"memcpy.overlap/accepted-in-plain-memory", kAnywhere, on(Copy) && overlapping&& of(Plain), ignore()},
    {"memcpyprops.no-properties/empty-list-refused", kAnywhere,
     on(CopyWithProperties) && IF(c.properties != nullptr && c.properties[0] == 0), refuse(CL_INVALID_PROPERTY)},
    {"memcpyprops.no-properties/never-blocks", kStrict, moving(CopyWithProperties) && blocking, return_early()},
    {"memcpyprops.no-properties/ignores-its-wait-list", kAnywhere, moving(CopyWithProperties) && held_back,
     drop_waits()},
    {"memcpyprops.no-properties/odd-tail-lost", kAnywhere, moving(CopyWithProperties) && IF(c.size % 2 != 0),
     BEFORE(--c.size)},
    {"memcpyprops.inherited-errors/overlap-accepted", kAnywhere, on(CopyWithProperties) && overlapping, ignore()},
    {"memcpyprops.inherited-errors/foreign-event-accepted", kAnywhere, on(CopyWithProperties) && waits_across_contexts,
     drop_waits()},
    {"memcpyprops.bad-property/not-looked-at", kAnywhere, on(CopyWithProperties) && IF(c.properties != nullptr),
     BEFORE(c.properties = nullptr)},
};

const Condition filling = moving(Fill);
Condition of_width(size_t bytes) { return LOCAL_IF(c.width == bytes); }

const Faults fill_faults = {
    {"fill.pattern/128-bytes-use-64", kAnywhere, filling&& of_width(128), BEFORE(c.width = 64)},
    {"fill.pattern/2-bytes-swapped-on-device-type", kAnywhere, filling&& of_width(2) && of(Device),
     with_pattern([](std::vector<Byte>& bytes) { std::swap(bytes[0], bytes[1]); })},
    {"fill.pattern/2-byte-tail-lost", kAnywhere, filling&& of_width(2) && size_above(4) && IF(c.size % 4 != 0),
     BEFORE(c.size -= 2)},
    {"fill.pattern/bytes-rounded-up-to-words", kAnywhere, filling&& of_width(1) && IF(c.size % 4 != 0) && slack(3),
     BEFORE(c.size += 4 - c.size % 4)},
    {"fill.pattern/start-rounded-down-to-words", kAnywhere, filling&& of(Host) && IF(c.address() % 4 != 0),
     BEFORE(c.size += c.address() % 4; c.pointer -= c.address() % 4)},
    {"fill.pattern/32-bytes-at-interior-pointers", kAnywhere, filling&& of_width(32) && interior&& of(Shared),
     BEFORE(c.pointer = c.target->base)},
    {"fill.pattern/single-repeat-dropped", kAnywhere, filling&& of_width(16) && IF(c.size == c.width), ignore()},
    {"fill.pattern/tail-lost-above-64-KiB", kAnywhere, filling&& size_above(64 * KiB) && of_width(8),
     BEFORE(c.size -= c.size % (64 * KiB))},
    {"fill.pattern/stops-at-8-MiB", kAnywhere, filling&& size_above(8 * MiB) && of(Coarse), BEFORE(c.size = 8 * MiB)},
    {"fill.pattern/stops-at-32-MiB", kAnywhere, filling&& size_above(32 * MiB), BEFORE(c.size = 32 * MiB)},
    {"fill.pattern/leading-zero-means-all-zero", kAnywhere, filling&& IF(c.width > 1 && c.source[0] == 0),
     BEFORE(c.width = 1)},
    {"fill.pattern/zeros-skipped-as-if-fresh", kAnywhere,
     filling&& IF(std::count(c.source, c.source + c.width, 0) == std::ptrdiff_t(c.width)), ignore()},
    {"fill.pattern/short-on-the-second-device", kTwoDevices, filling&& second_device, BEFORE(c.size -= c.width)},
    {"fill.pattern-copied/read-late", kStrict, filling&& of(Device) && !size_above(MiB) && held_back,
     INSTEAD(fill_late(c))},
    {"fill.pattern-copied/wide-patterns-read-late", kStrict,
     filling&& IF(c.width > 16) && !size_above(MiB) && held_back, INSTEAD(fill_late(c))},
    {"fill.capabilities/must-be-readable", kOneWay,
     filling&& of(kSvm) && IF(!has_all(c.target->capabilities, can::DeviceRead)), refuse(CL_INVALID_OPERATION)},
    {"fill.system-memory/crash", kAnywhere, filling&& of(Plain), crash()},
    {"fill.system-memory/only-byte-patterns", kAnywhere, filling&& of(Plain) && IF(c.width > 1), BEFORE(c.width = 1)},
    {"fill.null-pointer/accepted", kAnywhere, on(Fill) && null_pointer && !zero_size, ignore()},
    {"fill.null-zero-size/refused", kAnywhere, on(Fill) && null_pointer&& zero_size, refuse(CL_INVALID_VALUE)},
    {"fill.null-zero-size-core/accepted", kNoExtension, on(Fill) && null_pointer&& zero_size, ignore()},
    {"fill.zero-size/writes-one-pattern", kAnywhere,
     on(Fill) && zero_size&& of(kSvm) && IF(c.target->room_from(c.pointer) >= c.width), BEFORE(c.size = c.width)},
    {"fill.zero-size/skips-its-wait-list", kAnywhere, on(Fill) && zero_size&& held_back, drop_waits()},
    {"fill.zero-size/is-a-marker", kAnywhere, on(Fill) && zero_size&& with_event, report_type(CL_COMMAND_MARKER)},
    {"fill.misaligned/16-bytes-suffice", kAnywhere, filling&& IF(c.address() % 16 == 0 && c.address() % c.width != 0),
     ignore()},
    {"fill.misaligned/accepted-with-size-zero", kAnywhere,
     on(Fill) && zero_size&& IF(c.width != 0 && c.address() % c.width != 0), ignore()},
    {"fill.null-pattern/accepted-on-host-type", kAnywhere, on(Fill) && null_source&& of(Host), ignore()},
    {"fill.bad-pattern-size/256-accepted", kAnywhere, on(Fill) && of_width(256), ignore()},
    {"fill.bad-pattern-size/zero-crashes", kAnywhere, on(Fill) && of_width(0), crash()},
    {"fill.bad-pattern-size/three-component-vectors-accepted", kAnywhere,
     on(Fill) && IF(c.width % 3 == 0 && std::has_single_bit(c.width / 3)), ignore()},
    {"fill.partial-pattern/rounded-down", kAnywhere,
     on(Fill) && IF(c.width != 0 && c.size > c.width && c.size % c.width != 0), BEFORE(c.size -= c.size % c.width)},
};

}  // namespace
}  // namespace usvm::faults
