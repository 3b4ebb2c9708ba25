#include "layers/bridge/stand_in.hpp"

#include <algorithm>
#include <atomic>

#include "layers/extension/handle_table.hpp"

namespace usvm::bridge {
namespace {

struct NotedArgument {
  enum class Kind : std::uint8_t { kUnset, kValue, kSizeOnly, kPointer };
  Kind kind = Kind::kUnset;
  std::string value;
  size_t size = 0;
  const void* pointer = nullptr;

  bool is_null_pointer() const { return kind == Kind::kPointer && pointer == nullptr; }
};

struct KernelNotes {
  std::vector<NotedArgument> arguments;
  std::vector<void*> listed;
  bool has_stale_list = false;  // in the driver, where it may name memory that has been freed
};

std::atomic<bool> takes_notes = false;
auto& kernel_notes = *new HandleTable<cl_kernel, KernelNotes>;

// No other thread may set up the same kernel, so nothing comes between the two steps.
template <class Change>
void change_notes(cl_kernel kernel, Change change) {
  if (!takes_notes.load(std::memory_order_relaxed)) return;
  auto apply = [&](KernelNotes& notes) { return change(notes), true; };
  if (kernel_notes.update(kernel, apply)) return;
  kernel_notes.set(kernel, {});
  kernel_notes.update(kernel, apply);
}

template <class Change>
void change_argument(cl_kernel kernel, cl_uint index, Change change) {
  constexpr cl_uint kMostArguments = 1 << 16;  // a driver may have accepted an index that it should not
  if (index >= kMostArguments) return;
  change_notes(kernel, [&](KernelNotes& notes) {
    notes.arguments.resize(std::max<size_t>(notes.arguments.size(), index + 1));
    change(notes.arguments[index]);
  });
}

cl_int CL_API_CALL set_plain_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  const cl_int status = next.clSetKernelArg(kernel, index, size, value);
  if (status != CL_SUCCESS) return status;
  change_argument(kernel, index, [&](NotedArgument& argument) {
    argument.kind = value == nullptr ? NotedArgument::Kind::kSizeOnly : NotedArgument::Kind::kValue;
    argument.size = size;
    if (value != nullptr) argument.value.assign(static_cast<const char*>(value), size);
  });
  return status;
}

cl_int repeat_argument(cl_kernel kernel, cl_uint index, const NotedArgument& argument) {
  using enum NotedArgument::Kind;
  if (argument.is_null_pointer()) return next.clSetKernelArg(kernel, index, sizeof(cl_mem), nullptr);
  if (argument.kind == kPointer) return next.clSetKernelArgSVMPointer(kernel, index, argument.pointer);
  if (argument.kind == kUnset) return CL_INVALID_KERNEL_ARGS;
  return next.clSetKernelArg(kernel, index, argument.size, argument.kind == kValue ? argument.value.data() : nullptr);
}

bool needs_stand_in(cl_kernel kernel) {
  bool found = false;
  if (!takes_notes.load(std::memory_order_relaxed)) return found;
  kernel_notes.update(kernel, [&](const KernelNotes& notes) {
    found = notes.has_stale_list || std::ranges::any_of(notes.arguments, &NotedArgument::is_null_pointer);
    return true;
  });
  return found;
}

// Null if the kernel's set-up cannot be repeated, and then the driver says what is wrong with it.
cl_kernel make_stand_in(cl_kernel kernel) {
  const KernelNotes notes = kernel_notes.find(kernel);
  size_t length = 0;
  next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, nullptr, &length);
  std::string name(length, '\0');
  next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, length, name.data(), nullptr);

  cl_int status = CL_SUCCESS;
  cl_kernel stand_in =
      next.clCreateKernel(info<cl_program>(next.clGetKernelInfo, kernel, CL_KERNEL_PROGRAM), name.c_str(), &status);
  for (cl_uint index = 0; status == CL_SUCCESS && index < notes.arguments.size(); ++index) {
    status = repeat_argument(stand_in, index, notes.arguments[index]);
  }
  if (status == CL_SUCCESS && !notes.listed.empty()) {
    status = next.clSetKernelExecInfo(stand_in, CL_KERNEL_EXEC_INFO_SVM_PTRS, std::span(notes.listed).size_bytes(),
                                      notes.listed.data());
  }
  if (status == CL_SUCCESS) return stand_in;
  if (stand_in != nullptr) next.clReleaseKernel(stand_in);
  return nullptr;
}

// For clEnqueueNDRangeKernel and clEnqueueTask.
template <auto Entry, class... Rest>
cl_int CL_API_CALL launch_or_stand_in(cl_command_queue queue, cl_kernel kernel, Rest... rest) {
  cl_kernel stand_in = needs_stand_in(kernel) ? make_stand_in(kernel) : nullptr;
  const cl_int status = (next.*Entry)(queue, stand_in != nullptr ? stand_in : kernel, rest...);
  if (stand_in != nullptr) next.clReleaseKernel(stand_in);
  return status;
}

}  // namespace

void expect_stand_ins() { takes_notes = true; }

void note_pointer_argument(cl_kernel kernel, cl_uint index, const void* pointer) {
  change_argument(kernel, index, [&](NotedArgument& argument) {
    argument.kind = NotedArgument::Kind::kPointer;
    argument.pointer = pointer;
  });
}

void note_pointer_list(cl_kernel kernel, std::span<void* const> pointers) {
  change_notes(kernel, [&](KernelNotes& notes) {
    notes.listed.assign(pointers.begin(), pointers.end());
    notes.has_stale_list &= pointers.empty();
  });
}

void note_stale_list(cl_kernel kernel) {
  change_notes(kernel, [](KernelNotes& notes) { notes.has_stale_list |= !notes.listed.empty(); });
}

void copy_notes(cl_kernel source, cl_kernel clone) {
  if (takes_notes) kernel_notes.set(clone, kernel_notes.find(source));
}

void forget_notes(cl_kernel kernel) { kernel_notes.erase(kernel); }

void install_stand_ins(cl_icd_dispatch& table) {
  table.clSetKernelArg = set_plain_argument;
  table.clEnqueueNDRangeKernel = launch_or_stand_in<&cl_icd_dispatch::clEnqueueNDRangeKernel>;
  table.clEnqueueTask = launch_or_stand_in<&cl_icd_dispatch::clEnqueueTask>;
}

}  // namespace usvm::bridge
