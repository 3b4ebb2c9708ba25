// The SVM commands behind one interface, for the rules that they all share.
#pragma once

#include <map>
#include <optional>

#include "test_conformance/support/sizes.hpp"
#include "test_conformance/support/timing.hpp"

namespace usvm {

enum class Command : std::uint8_t {
  CopyIn,
  CopyOut,
  CopyWithin,
  CopyOnHost,
  Fill,
  Map,
  Unmap,
  MigrateToDevice,
  MigrateToHost,
  Free,
  FreeWithCallback,
  // Forms that the extension makes legal.
  EmptyCopy,
  NullCopy,
  EmptyFill,
  NullFill,
  EmptyFree,
  NullFree,
  NullMigrate,
  // Not an SVM command.
  RunKernel,
};

std::string_view name_of(Command command);
cl_command_type event_type_of(Command command);

// Those of `wanted` that are legal on the case's type.
Axis<Command> commands(std::vector<Command> wanted);
Axis<Command> svm_commands(std::initializer_list<Command> more = {});
Axis<Command> blocking_commands();

using CopyFunction = cl_int (*)(const Enqueue& how, void* destination, const void* source, size_t size);

cl_int copy_with_null_properties(const Enqueue& how, void* destination, const void* source, size_t size);
cl_int copy_with_empty_properties(const Enqueue& how, void* destination, const void* source, size_t size);

// Memory of the case's type, on which one command after another can be tried.
class CommandFixture {
 public:
  explicit CommandFixture(CopyFunction copy = svm_copy, size_t size = kPage);
  ~CommandFixture();

  // Makes a command the next one, whatever became of the last.
  void choose(Command command);
  // Likewise, with fresh data so that its effect can be checked.
  void prepare(Command command);
  cl_int enqueue(const Enqueue& how);
  // With a parameter of the command's own made invalid, in a way that is harmless if the driver overlooks it.
  cl_int enqueue_malformed(const Enqueue& how);

  // For a command that is held back on another queue than the session's first. The host may not touch its memory then,
  // so commands write new data there. That shows later if it has read or written too early.
  void expect_no_effect(RequirementId id);
  // Nothing may write memory once its map is enqueued, so a map gets earlier work instead, behind the same hold.
  void enqueue_earlier_work(cl_command_queue held);
  void expect_effect(RequirementId id);
  HoldTimer& hold_timer(Command command) { return hold_timers_[command]; }

 private:
  cl_int call(const Enqueue& how);
  void clean_up();

  CopyFunction copy_;
  size_t size_;
  Bytes pattern_;
  Region host_;
  Region memory_;
  std::optional<Allocation> to_free_;
  void* freed_pointer_ = nullptr;
  const void* migrated_[2] = {memory_.begin(), nullptr};  // a driver may read its list late
  std::optional<CopyKernel> kernel_;
  Command command_ = Command::Fill;
  std::map<Command, HoldTimer> hold_timers_;
  bool is_pending_ = false;
  bool is_mapped_ = false;
  bool awaits_callback_ = false;
};

}  // namespace usvm
