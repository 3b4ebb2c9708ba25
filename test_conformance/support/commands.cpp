#include "test_conformance/support/commands.hpp"

#include <utility>

#include "test_conformance/support/free_callback.hpp"
#include "test_conformance/support/pointer_facts.hpp"
#include "test_conformance/support/timing.hpp"

namespace usvm {
namespace {

using enum Command;

struct CommandFacts {
  std::string_view name;
  cl_command_type event_type;
  Condition needs;
};

const CommandFacts& facts_of(Command command) {
  static const Condition source(can::SingleAddressSpace | can::DeviceRead);
  static const Condition destination(can::SingleAddressSpace | can::DeviceWrite);
  static const Condition allocated = !feature::malloc;
  static const CommandFacts kFacts[] = {
      {"copy-in", CL_COMMAND_SVM_MEMCPY, destination},
      {"copy-out", CL_COMMAND_SVM_MEMCPY, source},
      {"copy-within", CL_COMMAND_SVM_MEMCPY, source & destination},
      {"copy-on-host", CL_COMMAND_SVM_MEMCPY, {}},
      {"fill", CL_COMMAND_SVM_MEMFILL, allocated & can::DeviceWrite},
      {"map", CL_COMMAND_SVM_MAP, feature::mappable},
      {"unmap", CL_COMMAND_SVM_UNMAP, feature::mappable},
      {"migrate-to-device", CL_COMMAND_SVM_MIGRATE_MEM, feature::migratable},
      {"migrate-to-host", CL_COMMAND_SVM_MIGRATE_MEM, feature::migratable},
      {"free", CL_COMMAND_SVM_FREE, allocated},
      {"free-with-callback", CL_COMMAND_SVM_FREE, {}},
      {"empty-copy", CL_COMMAND_SVM_MEMCPY, Condition(feature::copyable) & feature::ext},
      {"null-copy", CL_COMMAND_SVM_MEMCPY, feature::ext},
      {"empty-fill", CL_COMMAND_SVM_MEMFILL, allocated & can::DeviceWrite & feature::ext},
      {"null-fill", CL_COMMAND_SVM_MEMFILL, feature::ext},
      {"empty-free", CL_COMMAND_SVM_FREE, feature::ext},
      {"null-free", CL_COMMAND_SVM_FREE, feature::ext},
      {"null-migrate", CL_COMMAND_SVM_MIGRATE_MEM, Condition(feature::opencl_21) & feature::ext},
      {"launch", CL_COMMAND_NDRANGE_KERNEL, can::DeviceRead | can::DeviceWrite}};
  return kFacts[static_cast<size_t>(command)];
}

bool is_about_data(Command command) {
  const cl_command_type kind = event_type_of(command);
  return kind == CL_COMMAND_SVM_MEMCPY || kind == CL_COMMAND_SVM_MEMFILL || command == RunKernel;
}

cl_int copy_with(const cl_properties* properties, const Enqueue& how, void* destination, const void* source,
                 size_t size) {
  return ext().clEnqueueSVMMemcpyWithPropertiesKHR(how.queue, properties, how.blocking, destination, source, size,
                                                   how.wait_count, how.wait_list, how.event);
}

}  // namespace

std::string_view name_of(Command command) { return facts_of(command).name; }
cl_command_type event_type_of(Command command) { return facts_of(command).event_type; }

Axis<Command> commands(std::vector<Command> wanted) {
  std::erase_if(wanted, [](Command command) { return !applies(facts_of(command).needs); });
  return axis("command", std::move(wanted));
}

Axis<Command> svm_commands(std::initializer_list<Command> more) {
  std::vector all{CopyIn, CopyOut,         CopyWithin,    Fill, Map,
                  Unmap,  MigrateToDevice, MigrateToHost, Free, FreeWithCallback};
  all.insert(all.end(), more);
  return commands(all);
}

Axis<Command> blocking_commands() { return commands({CopyIn, CopyOut, CopyWithin, Map}); }

cl_int plain_copy(const Enqueue& how, void* destination, const void* source, size_t size) {
  return clEnqueueSVMMemcpy(how.queue, how.blocking, destination, source, size, how.wait_count, how.wait_list,
                            how.event);
}

cl_int copy_with_null_properties(const Enqueue& how, void* destination, const void* source, size_t size) {
  return copy_with(nullptr, how, destination, source, size);
}

cl_int copy_with_empty_properties(const Enqueue& how, void* destination, const void* source, size_t size) {
  const cl_properties empty[] = {0};
  return copy_with(empty, how, destination, source, size);
}

// Commands read from the first half of `memory_` or `host_`, and write to the second.
CommandBench::CommandBench(CopyFunction copy, size_t size)
    : copy_(copy), size_(size), host_(host_memory(), 2 * size), memory_(type(), 2 * size) {}

CommandBench::~CommandBench() {
  const SetupScope setup;
  settle();
  if (is_mapped_) clEnqueueSVMUnmap(memory_.home().queue(), memory_.begin(), 0, nullptr, nullptr);
  // A late callback would be taken for the next case's.
  if (awaits_callback_) wait_until([] { return !free_calls().empty(); });
}

void CommandBench::clean_up() {
  if (std::exchange(is_pending_, false)) settle();
  if (std::exchange(awaits_callback_, false)) wait_until([] { return !free_calls().empty(); });
  if (std::exchange(is_mapped_, false)) {
    STEP(clEnqueueSVMUnmap(queue(), memory_.begin(), 0, nullptr, nullptr));
    STEP(clFinish(queue()));
  }
  forget_free_calls();
}

void CommandBench::choose(Command command) {
  const SetupScope setup;
  clean_up();
  command_ = command;
  pattern_ = random_bytes(8);
  if (command == Unmap) {
    STEP(clEnqueueSVMMap(queue(), CL_TRUE, CL_MAP_READ, memory_.begin(), size_, 0, nullptr, nullptr));
    is_mapped_ = true;
  }
  if ((command == Free || command == FreeWithCallback) && !victim_)
    victim_pointer_ = victim_.emplace(type(), 64).begin();
  if (command == RunKernel) {
    STEP(kernel_.emplace().set_all(memory_.begin(), memory_.begin()));
    STEP(kernel_->set_range(0, size_, size_));
  }
}

void CommandBench::prepare(Command command) {
  choose(command);
  if (is_about_data(command)) host_.scramble();
  if ((is_about_data(command) || command == Map) && type().has(feature::checkable)) memory_.scramble();
}

cl_int CommandBench::call(const Enqueue& how) {
  const auto [where, count, list, event, blocking] = how;
  void* none = nullptr;
  const void* range = command_ == NullMigrate ? nullptr : memory_.begin();
  const cl_mem_migration_flags to_host = command_ == MigrateToHost ? CL_MIGRATE_MEM_OBJECT_HOST : 0;
  switch (command_) {
    case CopyIn:
      return copy_(how, memory_.at(size_), host_.begin(), size_);
    case CopyOut:
      return copy_(how, host_.at(size_), memory_.begin(), size_);
    case CopyWithin:
      return copy_(how, memory_.at(size_), memory_.begin(), size_);
    case CopyOnHost:
      return copy_(how, host_.at(size_), host_.begin(), size_);
    case EmptyCopy:
      return type().has(can::DeviceWrite) ? copy_(how, memory_.begin(), host_.begin(), 0)
                                          : copy_(how, host_.begin(), memory_.begin(), 0);
    case NullCopy:
      return copy_(how, nullptr, nullptr, 0);
    case Fill:
    case EmptyFill:
    case NullFill:
      return clEnqueueSVMMemFill(where, command_ == NullFill ? nullptr : memory_.at(size_), pattern_.data(),
                                 pattern_.size(), command_ == Fill ? size_ : 0, count, list, event);
    case Map:
      return clEnqueueSVMMap(where, blocking, CL_MAP_READ, memory_.begin(), size_, count, list, event);
    case Unmap:
      return clEnqueueSVMUnmap(where, memory_.begin(), count, list, event);
    case MigrateToDevice:
    case MigrateToHost:
    case NullMigrate:
      return clEnqueueSVMMigrateMem(where, 1, &range, range == nullptr ? nullptr : &size_, to_host, count, list, event);
    case Free:
    case FreeWithCallback:
      return clEnqueueSVMFree(where, 1, &victim_pointer_, command_ == Free ? nullptr : note_free, nullptr, count, list,
                              event);
    case EmptyFree:
      return clEnqueueSVMFree(where, 0, nullptr, nullptr, nullptr, count, list, event);
    case NullFree:
      return clEnqueueSVMFree(where, 1, &none, nullptr, nullptr, count, list, event);
    case RunKernel:
      return kernel_->enqueue({.queue = where, .wait_list = {list, count}, .event = event});
  }
  return CL_INVALID_OPERATION;
}

cl_int CommandBench::enqueue(const Enqueue& how) {
  const cl_int error = call(how);
  if (error != CL_SUCCESS) return error;
  is_pending_ = true;
  if (command_ == Map || command_ == Unmap) is_mapped_ = command_ == Map;
  awaits_callback_ = command_ == FreeWithCallback && how.queue != nullptr;
  if (command_ == Free) {
    victim_->release();
    victim_.reset();
  }
  return error;
}

cl_int CommandBench::enqueue_malformed(const Enqueue& how) {
  const auto [where, count, list, event, blocking] = how;
  const void* range = memory_.begin();
  is_pending_ = true;
  switch (event_type_of(command_)) {
    case CL_COMMAND_SVM_MEMCPY:
      return command_ == CopyWithin ? copy_(how, memory_.at(1), memory_.begin(), 2)
                                    : copy_(how, host_.at(1), host_.begin(), 2);
    case CL_COMMAND_SVM_MEMFILL:
      return clEnqueueSVMMemFill(where, memory_.at(size_), pattern_.data(), 4, 6, count, list, event);
    case CL_COMMAND_SVM_MAP:
      return clEnqueueSVMMap(where, blocking, CL_MAP_READ, memory_.begin(), 0, count, list, event);
    case CL_COMMAND_SVM_UNMAP:
      return clEnqueueSVMUnmap(where, nullptr, count, list, event);
    case CL_COMMAND_SVM_MIGRATE_MEM:
      return clEnqueueSVMMigrateMem(where, 0, &range, nullptr, 0, count, list, event);
    default:
      return clEnqueueSVMFree(where, 0, &victim_pointer_, nullptr, nullptr, count, list, event);
  }
}

void CommandBench::expect_memory(RequirementId id) {
  if (!is_about_data(command_)) return;
  expect_contents(id, host_);
  if (type().has(feature::checkable)) expect_contents(id, memory_);
}

void CommandBench::expect_no_effect(RequirementId id) {
  if (command_ == Free) expect_alive(id, victim_pointer_);
  if (command_ == FreeWithCallback) expect(id, free_calls().empty(), "the callback came too early");
  expect_memory(id);
}

void CommandBench::change_source() {
  // By a command, since nothing promises that one which is already enqueued sees a later store by the host.
  const bool reads_svm = command_ == CopyOut || command_ == CopyWithin || command_ == RunKernel || command_ == Map;
  if (reads_svm && memory_.allows(Route::Copy, Direction::Write)) memory_.write(0, noise(size_), Route::Copy);
}

void CommandBench::expect_effect(RequirementId id) {
  const bool is_checkable = type().has(feature::checkable);
  if (command_ == CopyIn) memory_.should_hold(size_, host_.expected(0, size_));
  if (command_ == CopyOut && !is_checkable) return;
  if (command_ == CopyOut) host_.should_hold(size_, memory_.expected(0, size_));
  if (command_ == CopyWithin || command_ == RunKernel) memory_.should_hold(size_, memory_.expected(0, size_));
  if (command_ == CopyOnHost) host_.should_hold(size_, host_.expected(0, size_));
  if (command_ == Fill) memory_.should_hold(size_, repeated(pattern_, size_));
  if (command_ == Map && is_checkable) expect_bytes(id, memory_.begin(), memory_.expected(0, size_));
  if (command_ == Free) expect_freed(id, victim_pointer_);
  if (command_ == FreeWithCallback) await_free_call(id);
  expect_memory(id);
}

}  // namespace usvm
