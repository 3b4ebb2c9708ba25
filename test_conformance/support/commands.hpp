// The SVM commands behind one interface, for the rules that they all share.
#pragma once

#include <optional>

#include "test_conformance/support/sizes.hpp"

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

  // These use only the session's first queue, so the command may be pending on another.
  void expect_no_effect(RequirementId id);
  void expect_effect(RequirementId id);
  // Shows up a command that read its source too early.
  void change_source();

 private:
  cl_int call(const Enqueue& how);
  void expect_memory(RequirementId id);
  void clean_up();

  CopyFunction copy_;
  size_t size_;
  Bytes pattern_;
  Region host_;
  Region memory_;
  std::optional<Allocation> to_free_;
  void* freed_pointer_ = nullptr;
  std::optional<CopyKernel> kernel_;
  Command command_ = Command::Fill;
  bool is_pending_ = false;
  bool is_mapped_ = false;
  bool awaits_callback_ = false;
};

}  // namespace usvm
