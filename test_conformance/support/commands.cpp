#include "test_conformance/support/commands.hpp"

#include <utility>

#include "test_conformance/support/free_callback.hpp"
#include "test_conformance/support/pointer_facts.hpp"

namespace usvm {
namespace {

using enum Command;

struct CommandFacts {
  std::string_view name;
  cl_command_type event_type;
  Condition needs;
};

const CommandFacts& facts_of(Command command) {
  static const Condition source(can::SingleAddressSpace & can::DeviceRead);
  static const Condition destination(can::SingleAddressSpace & can::DeviceWrite);

  static const CommandFacts kFacts[] = {{"copy-in", CL_COMMAND_SVM_MEMCPY, destination},
                                        {"copy-out", CL_COMMAND_SVM_MEMCPY, source},
                                        {"copy-within", CL_COMMAND_SVM_MEMCPY, source & destination},
                                        {"copy-on-host", CL_COMMAND_SVM_MEMCPY, {}},
                                        {"fill", CL_COMMAND_SVM_MEMFILL, feature::fillable},
                                        {"map", CL_COMMAND_SVM_MAP, feature::mappable},
                                        {"unmap", CL_COMMAND_SVM_UNMAP, feature::mappable},
                                        {"migrate-to-device", CL_COMMAND_SVM_MIGRATE_MEM, feature::migratable},
                                        {"migrate-to-host", CL_COMMAND_SVM_MIGRATE_MEM, feature::migratable},
                                        {"free", CL_COMMAND_SVM_FREE, !feature::malloc},
                                        {"free-with-callback", CL_COMMAND_SVM_FREE, {}},
                                        {"empty-copy", CL_COMMAND_SVM_MEMCPY, feature::copyable & feature::ext},
                                        {"null-copy", CL_COMMAND_SVM_MEMCPY, feature::ext},
                                        {"empty-fill", CL_COMMAND_SVM_MEMFILL, feature::fillable & feature::ext},
                                        {"null-fill", CL_COMMAND_SVM_MEMFILL, feature::ext},
                                        {"empty-free", CL_COMMAND_SVM_FREE, feature::ext},
                                        {"null-free", CL_COMMAND_SVM_FREE, feature::ext},
                                        {"null-migrate", CL_COMMAND_SVM_MIGRATE_MEM, feature::opencl_21 & feature::ext},
                                        {"launch", CL_COMMAND_NDRANGE_KERNEL, can::DeviceRead & can::DeviceWrite}};
  return kFacts[static_cast<size_t>(command)];
}

bool is_about_data(Command command) {
  const cl_command_type kind = event_type_of(command);
  return kind == CL_COMMAND_SVM_MEMCPY || kind == CL_COMMAND_SVM_MEMFILL || command == RunKernel;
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

cl_int copy_with_null_properties(const Enqueue& how, void* destination, const void* source, size_t size) {
  return enqueue(how, ext::clEnqueueSVMMemcpyWithPropertiesKHR, nullptr, how.blocking, destination, source, size);
}

cl_int copy_with_empty_properties(const Enqueue& how, void* destination, const void* source, size_t size) {
  const cl_properties empty[] = {0};
  return enqueue(how, ext::clEnqueueSVMMemcpyWithPropertiesKHR, empty, how.blocking, destination, source, size);
}

// Commands read from the first half of `memory_` or `host_`, and write to the second.
CommandFixture::CommandFixture(CopyFunction copy, size_t size)
    : copy_(copy), size_(size), host_(host_memory(), 2 * size), memory_(type(), 2 * size) {}

CommandFixture::~CommandFixture() {
  settle();
  if (is_mapped_) svm_unmap({memory_.home().queue()}, memory_.begin());
  // A late callback would be taken for the next case's.
  if (awaits_callback_) await_free_call(kSetUp);
}

void CommandFixture::clean_up() {
  if (std::exchange(is_pending_, false)) settle();
  if (std::exchange(awaits_callback_, false)) await_free_call(kSetUp);
  if (std::exchange(is_mapped_, false)) {
    SETUP(svm_unmap({}, memory_.begin()));
    SETUP(clFinish(queue()));
  }
}

void CommandFixture::choose(Command command) {
  clean_up();
  command_ = command;
  if (command == FreeWithCallback) forget_free_calls();
  pattern_ = random_bytes(8);
  if (command == Unmap) {
    SETUP(svm_map({.blocking = true}, CL_MAP_READ, memory_.begin(), size_));
    is_mapped_ = true;
  }
  if ((command == Free || command == FreeWithCallback) && !to_free_)
    freed_pointer_ = to_free_.emplace(type(), 64).begin();
  if (command == RunKernel) {
    SETUP(kernel_.emplace().set_all(memory_.begin(), memory_.begin()));
    SETUP(kernel_->set_range(0, size_, size_));
  }
}

void CommandFixture::prepare(Command command) {
  choose(command);
  if (is_about_data(command)) host_.scramble();
  if ((is_about_data(command) || command == Map) && type().has(feature::checkable)) memory_.scramble();
}

cl_int CommandFixture::call(const Enqueue& how) {
  void* none = nullptr;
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
      return svm_fill(how, command_ == NullFill ? nullptr : memory_.at(size_), pattern_, command_ == Fill ? size_ : 0);
    case Map:
      return svm_map(how, CL_MAP_READ, memory_.begin(), size_);
    case Unmap:
      return svm_unmap(how, memory_.begin());
    case MigrateToDevice:
    case MigrateToHost:
      return usvm::enqueue(how, clEnqueueSVMMigrateMem, 1, migrated_, &size_, to_host);
    case NullMigrate:
      return usvm::enqueue(how, clEnqueueSVMMigrateMem, 1, migrated_ + 1, nullptr, 0);
    case Free:
    case FreeWithCallback:
      return usvm::enqueue(how, clEnqueueSVMFree, 1, &freed_pointer_, command_ == Free ? nullptr : note_free, nullptr);
    case EmptyFree:
      return usvm::enqueue(how, clEnqueueSVMFree, 0, nullptr, nullptr, nullptr);
    case NullFree:
      return usvm::enqueue(how, clEnqueueSVMFree, 1, &none, nullptr, nullptr);
    case RunKernel:
      return kernel_->enqueue(how);
  }
  return CL_INVALID_OPERATION;
}

cl_int CommandFixture::enqueue(const Enqueue& how) {
  const cl_int error = call(how);
  if (error != CL_SUCCESS) return error;
  is_pending_ = true;
  if (command_ == Map || command_ == Unmap) is_mapped_ = command_ == Map;
  awaits_callback_ = command_ == FreeWithCallback && how.queue != nullptr;
  if (command_ == Free) {
    to_free_->release();
    to_free_.reset();
  }
  return error;
}

cl_int CommandFixture::enqueue_malformed(const Enqueue& how) {
  is_pending_ = true;
  switch (event_type_of(command_)) {
    case CL_COMMAND_SVM_MEMCPY:
      return command_ == CopyWithin ? copy_(how, memory_.at(1), memory_.begin(), 2)
                                    : copy_(how, host_.at(1), host_.begin(), 2);
    case CL_COMMAND_SVM_MEMFILL:
      return svm_fill(how, memory_.at(size_), ByteView(pattern_).first(4), 6);
    case CL_COMMAND_SVM_MAP:
      return svm_map(how, CL_MAP_READ, memory_.begin(), 0);
    case CL_COMMAND_SVM_UNMAP:
      return svm_unmap(how, nullptr);
    case CL_COMMAND_SVM_MIGRATE_MEM:
      return usvm::enqueue(how, clEnqueueSVMMigrateMem, 0, migrated_, nullptr, 0);
    default:
      return usvm::enqueue(how, clEnqueueSVMFree, 0, &freed_pointer_, nullptr, nullptr);
  }
}

void CommandFixture::expect_no_effect(RequirementId id) {
  if (command_ == Free) expect_alive(id, freed_pointer_);
  if (command_ == FreeWithCallback) expect(id, count_of_free_calls() == 0, "the callback came too early");
  const bool uses_memory =
      command_ == CopyIn || command_ == CopyOut || command_ == CopyWithin || command_ == Fill || command_ == RunKernel;
  if (uses_memory && type().has(can::DeviceWrite)) {
    memory_.write(0, noise(2 * size_), type().has(can::SingleAddressSpace) ? AccessPath::Copy : AccessPath::Kernel);
  } else if (command_ == CopyOut || command_ == CopyOnHost) {
    host_.write(size_, noise(size_), AccessPath::Copy);
  }
}

void CommandFixture::enqueue_earlier_work(cl_command_queue held) {
  if (command_ != Map || !memory_.allows(AccessPath::Copy, Direction::Write)) return;
  SETUP(svm_copy({held}, memory_.begin(), host_.begin(), size_));
  is_pending_ = true;
  memory_.should_hold(0, host_.expected(0, size_));
}

void CommandFixture::expect_effect(RequirementId id) {
  const bool is_checkable = type().has(feature::checkable);
  if (command_ == CopyIn) memory_.should_hold(size_, host_.expected(0, size_));
  if (command_ == CopyOut && !is_checkable) return;
  if (command_ == CopyOut) host_.should_hold(size_, memory_.expected(0, size_));
  if (command_ == CopyWithin || command_ == RunKernel) memory_.should_hold(size_, memory_.expected(0, size_));
  if (command_ == CopyOnHost) host_.should_hold(size_, host_.expected(0, size_));
  if (command_ == Fill) memory_.should_hold(size_, repeated(pattern_, size_));
  if (command_ == Map && is_checkable) expect_bytes(id, memory_.begin(), memory_.expected(0, size_));
  if (command_ == Free) expect_freed(id, freed_pointer_);
  if (command_ == FreeWithCallback) await_free_call(id);
  if (!is_about_data(command_)) return;
  expect_contents(id, host_);
  if (is_checkable) expect_contents(id, memory_);
}

}  // namespace usvm
