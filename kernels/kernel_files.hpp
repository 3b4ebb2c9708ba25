// The OpenCL C in this folder, embedded in the binary. `kernel::` has an id for each kernel in it.
//
// Comment lines at the top of a file say how to build it:
//   // dialect: modern    as OpenCL C 2.0 or 3.0, instead of 1.2
//   // needs: images      only on devices with these features, as in a requirement's `needs`
//   // batched: no        only when a case asks for it, because few runs do
//
// A failure shows the line of comment above each kernel that it uses.
//
// vec_type_hint keeps CPU compilers from vectorising a kernel, which would double the time that a build takes.
#pragma once

#include <span>
#include <string_view>

namespace usvm {

struct KernelFile {
  std::string_view name;
  std::string_view source;
  std::string_view needs;
  bool modern;
  bool batched;
};

struct KernelId {
  size_t file;
  const char* name;
};

std::span<const KernelFile> all_kernel_files();

}  // namespace usvm

#include "generated/kernel_ids.hpp"
