// What a platform, its devices and a context of them offer.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/capabilities.hpp"
#include "layers/base/layer.hpp"

namespace usvm::extension {

// That of long16, which bounds alignments and fill patterns.
inline constexpr size_t kLargestTypeSize = 128;

struct Platform {
  std::vector<Capabilities> types;
  bool has_copy_function = true;  // clEnqueueSVMMemcpyWithPropertiesKHR, which makes the version 0.9.1
};

struct Device {
  const Platform* platform = nullptr;
  std::vector<Capabilities> types;  // as many as the platform has
  cl_device_svm_capabilities core = 0;
  std::vector<size_t> atom_sizes;  // one for the device, or one for each type
  bool has_extension = false;
  size_t largest_type_size = kLargestTypeSize;

  bool has_svm() const { return has_extension || core != 0; }
  // Whether it can use memory from malloc.
  bool has_system_svm() const;
};

// What all who support a type have in common: the intersection of the entries that are not 0.
constexpr Capabilities in_common(Capabilities one, Capabilities other) {
  return one == 0 || other == 0 ? one | other : one & other;
}

struct Context {
  struct Member {
    cl_device_id handle;
    const Device* device;
  };

  cl_context handle = nullptr;
  std::vector<Member> members;

  const Platform& platform() const { return *members.front().device->platform; }
  // Null if it is not in the context.
  const Device* device(cl_device_id wanted) const;
  // What the devices that support the type have in common.
  Capabilities capabilities(size_t type_index) const;
  // The core SVM bits that any of the devices has.
  cl_device_svm_capabilities core() const;
  size_t largest_type_size() const;
  bool has_extension() const;
  bool has_svm() const { return has_extension() || core() != 0; }
  bool has_system_svm() const;
};

// Null for an invalid handle, and on a platform that the layer leaves alone. A context that gets the handle of a
// released one gets a new record.
std::shared_ptr<const Context> find_context(cl_context handle);
std::shared_ptr<const Context> context_of(cl_command_queue queue);
std::shared_ptr<const Context> context_of(cl_kernel kernel);

void install_contexts(cl_icd_dispatch& table);
void install_queries(cl_icd_dispatch& table);

}  // namespace usvm::extension
