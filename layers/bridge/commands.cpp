// Copy, fill, map, unmap and migrate.
#include <cstring>
#include <new>

#include "layers/bridge/bridge.hpp"
#include "layers/bridge/translation.hpp"

namespace usvm::bridge {
namespace {

// With `kCheckAll`, a copy of core memory gets the bridge's checks too.
template <bool kCheckAll>
cl_int CL_API_CALL enqueue_copy(cl_command_queue queue, cl_bool blocking, void* destination, const void* source,
                                size_t size, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Allocation to = find_allocation(destination);
  const Allocation from = find_allocation(source);
  if (kCheckAll || size == 0 || to.needs_translation() || from.needs_translation()) {
    const Translation call(queue, CL_COMMAND_SVM_MEMCPY, blocking, {wait_count, wait_list}, event);
    if (call.applies() && size == 0) return call.run_as_marker(CL_SUCCESS);
    const bool is_usm =
        call.applies() && (to.is_translated_in(call.context()) || from.is_translated_in(call.context()));
    if (is_usm || (kCheckAll && call.applies())) {
      const CopyFunction copy = is_usm ? call.usm().copy : next.clEnqueueSVMMemcpy;
      return call.run(check_copy(call.device(), destination, source, size), [&](cl_event* made) {
        return copy(queue, CL_FALSE, destination, source, size, wait_count, wait_list, made);
      });
    }
  }
  return next.clEnqueueSVMMemcpy(queue, blocking, destination, source, size, wait_count, wait_list, event);
}

void CL_CALLBACK delete_bytes(cl_event /*copy*/, cl_int /*status*/, void* bytes) { delete[] static_cast<char*>(bytes); }

// Core does not clearly let a fill take ordinary memory, but it does let a copy.
cl_int fill_by_copy(cl_command_queue queue, void* destination, std::string_view pattern, size_t size,
                    WaitList wait_list, cl_event* event) {
  std::unique_ptr<char[]> bytes(new (std::nothrow) char[size]);
  if (bytes == nullptr) return CL_OUT_OF_HOST_MEMORY;
  pattern.copy(bytes.get(), pattern.size());
  for (size_t done = pattern.size(); done < size; done *= 2)
    std::memcpy(&bytes[done], bytes.get(), std::min(done, size - done));
  cl_event copy = nullptr;
  const cl_int status = next.clEnqueueSVMMemcpy(queue, CL_FALSE, destination, bytes.get(), size, wait_list.count,
                                                wait_list.events, &copy);
  if (status != CL_SUCCESS) return status;
  next.clSetEventCallback(copy, CL_COMPLETE, delete_bytes, bytes.release());
  event == nullptr ? void(next.clReleaseEvent(copy)) : void(*event = copy);
  return CL_SUCCESS;
}

cl_int CL_API_CALL enqueue_fill(cl_command_queue queue, void* destination, const void* pattern, size_t pattern_size,
                                size_t size, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Allocation to = find_allocation(destination);
  const bool is_ordinary = !to && destination != nullptr;
  if (size == 0 || to.needs_translation() || is_ordinary) {
    const Translation call(queue, CL_COMMAND_SVM_MEMFILL, CL_FALSE, {wait_count, wait_list}, event);
    if (call.applies() &&
        (size == 0 || (is_ordinary ? call.device().has_system_svm() : to.is_translated_in(call.context())))) {
      const cl_int verdict = check_fill(call.device(), destination, pattern, pattern_size, size);
      if (size == 0) return call.run_as_marker(verdict);
      return call.run(verdict, [&](cl_event* made) {
        if (is_ordinary)
          return fill_by_copy(queue, destination, {static_cast<const char*>(pattern), pattern_size}, size,
                              {wait_count, wait_list}, made);
        return call.usm().fill(queue, destination, pattern, pattern_size, size, wait_count, wait_list, made);
      });
    }
  }
  return next.clEnqueueSVMMemFill(queue, destination, pattern, pattern_size, size, wait_count, wait_list, event);
}

// No USM type has HOST_MAP, and every other type has.
bool is_unmappable(cl_command_queue queue, const void* pointer) {
  const Allocation allocation = find_allocation(pointer);
  return allocation.needs_translation() && allocation.origin->context == context_of(queue);
}

cl_int CL_API_CALL enqueue_map(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* pointer, size_t size,
                               cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  if (is_unmappable(queue, pointer)) return answered_alone(CL_INVALID_VALUE);
  return next.clEnqueueSVMMap(queue, blocking, flags, pointer, size, wait_count, wait_list, event);
}

cl_int CL_API_CALL enqueue_unmap(cl_command_queue queue, void* pointer, cl_uint wait_count, const cl_event* wait_list,
                                 cl_event* event) {
  if (is_unmappable(queue, pointer)) return answered_alone(CL_INVALID_VALUE);
  return next.clEnqueueSVMUnmap(queue, pointer, wait_count, wait_list, event);
}

// Only shared USM moves, and nothing can tell whether it did, so a driver that refuses the hint has done no harm.
void hint_usm_migration(const Translation& call, cl_command_queue queue, const Migration& migration, cl_uint index,
                        WaitList wait_list, std::vector<cl_event>& hints) {
  const auto allocation = find_allocation(migration.pointers[index], call.context());
  if (!allocation || call.usm().migrate == nullptr ||
      platform_of(call.context()).sources[allocation.origin->type_index] != Source::kUsmShared) {
    return;
  }
  const bool whole = migration.size(index) == 0;
  cl_event hint = nullptr;
  const cl_int status = call.usm().migrate(
      queue, whole ? allocation.base : migration.pointers[index], whole ? allocation.size : migration.size(index),
      migration.flags & CL_MIGRATE_MEM_OBJECT_HOST, wait_list.count, wait_list.events, &hint);
  if (status == CL_SUCCESS) hints.push_back(hint);
}

// Enqueues the USM entries one by one, and after them the others, or a marker if there are none.
cl_int migrate_in_parts(const Translation& call, cl_command_queue queue, const Migration& migration, WaitList wait_list,
                        cl_event* event) {
  std::vector<const void*> pointers;
  std::vector<size_t> sizes;
  std::vector<cl_event> earlier(wait_list.events, wait_list.events + wait_list.count);
  for (cl_uint index = 0; index < migration.count; ++index) {
    if (call.is_usm(migration.pointers[index])) {
      hint_usm_migration(call, queue, migration, index, wait_list, earlier);
    } else if (!migration.is_blank(index)) {
      pointers.push_back(migration.pointers[index]);
      sizes.push_back(migration.size(index));
    }
  }
  const WaitList all{static_cast<cl_uint>(earlier.size()), earlier.empty() ? nullptr : earlier.data()};
  const cl_int status = pointers.empty()
                            ? next.clEnqueueMarkerWithWaitList(queue, all.count, all.events, event)
                            : next.clEnqueueSVMMigrateMem(queue, static_cast<cl_uint>(pointers.size()), pointers.data(),
                                                          migration.sizes == nullptr ? nullptr : sizes.data(),
                                                          migration.flags, all.count, all.events, event);
  for (cl_event hint : all.all().subspan(wait_list.count)) next.clReleaseEvent(hint);
  return pointers.empty() && all.count == wait_list.count ? answered_alone(status) : status;
}

cl_int CL_API_CALL enqueue_migration(cl_command_queue queue, cl_uint count, const void** pointers, const size_t* sizes,
                                     cl_mem_migration_flags flags, cl_uint wait_count, const cl_event* wait_list,
                                     cl_event* event) {
  const Migration migration{count, pointers, sizes, flags};
  bool is_core = true;
  for (cl_uint index = 0; pointers != nullptr && index < count && is_core; ++index) {
    is_core = !migration.is_blank(index) && !find_allocation(pointers[index]).needs_translation();
  }
  if (!is_core) {
    const Translation call(queue, CL_COMMAND_SVM_MIGRATE_MEM, CL_FALSE, {wait_count, wait_list}, event);
    if (call.applies()) {
      return call.run(check_migration(call.context(), call.device(), migration), [&](cl_event* made) {
        return migrate_in_parts(call, queue, migration, {wait_count, wait_list}, made);
      });
    }
  }
  return next.clEnqueueSVMMigrateMem(queue, count, pointers, sizes, flags, wait_count, wait_list, event);
}

}  // namespace

CopyFunction checked_copy_function() { return enqueue_copy<true>; }

void install_commands(cl_icd_dispatch& table) {
  table.clEnqueueSVMMemcpy = enqueue_copy<false>;
  table.clEnqueueSVMMemFill = enqueue_fill;
  table.clEnqueueSVMMap = enqueue_map;
  table.clEnqueueSVMUnmap = enqueue_unmap;
  table.clEnqueueSVMMigrateMem = enqueue_migration;
}

}  // namespace usvm::bridge
