#include "layers/bridge/bridge.hpp"

namespace usvm::bridge {
namespace {

class Bridge final : public Provider {
 public:
  const char* name() const override { return "bridge"; }
  const Platform* platform(cl_platform_id handle) override { return find_platform(handle); }
  const Device* device(cl_device_id handle) override { return find_device(handle); }
  CopyFunction checked_copy() const override { return checked_copy_function(); }
  Allocation allocate(Request request, size_t size) override { return allocate_from_driver(std::move(request), size); }
};

}  // namespace
}  // namespace usvm::bridge

namespace usvm::layer {

const char* const kName = "usvm bridge: cl_khr_unified_svm from core SVM and Intel USM";

void install(cl_icd_dispatch& table) {
  static bridge::Bridge provider;
  bridge::install_memory(table);
  bridge::install_commands(table);
  bridge::install_kernels(table);
  bridge::install_events(table);
  extension::install(table, provider);
}

}  // namespace usvm::layer
