// Opens memory to one command for as long as it runs.
#pragma once

#include "layers/model/allocation.hpp"

namespace usvm::model {

// Some bytes that a command uses. Without an allocation they are ordinary memory.
struct Region {
  ModelAllocation::Ptr allocation;
  const void* pointer = nullptr;
  size_t size = 0;
};

// What a kernel has been told it may reach.
struct Reach {
  std::vector<ModelAllocation::Ptr> declared;
  bool is_indirect = false;
};

class DeviceAccess {
 public:
  DeviceAccess(const Context& context, const ModelDevice& device) : context_(context), device_(device) {}
  DeviceAccess(const DeviceAccess&) = delete;
  ~DeviceAccess();

  // Reports an illegal access at once. `command` is its subject, such as "a copy".
  void open_for_transfer(std::string_view command, const Region& region, bool writes);
  // Opens as much as the rules allow. With `hide_host`, a kernel that strays into memory the host may use faults too.
  void open_for_kernel(const Reach& reach, bool hide_host);

  // The caller holds memory_mutex.
  static bool is_kernel_running();

 private:
  struct Opened {
    ModelAllocation::Ptr allocation;
    View* view;
    View::WindowId window;
  };

  void declare(const ModelAllocation::Ptr& allocation);
  void hide(const ModelAllocation::Ptr& allocation);

  const Context& context_;
  const ModelDevice& device_;
  std::vector<Opened> opened_;
  std::vector<ModelAllocation::Ptr> hidden_;
  bool is_kernel_ = false;
};

}  // namespace usvm::model
