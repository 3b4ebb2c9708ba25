// The device under test among its neighbours.
#pragma once

#include <vector>

#include "base/layer_interface.hpp"
#include "test_common/svm/device.hpp"

namespace usvm {

struct Platform {
  Device device;               // the one under test
  std::vector<Device> others;  // the rest of the platform's

  const LayerInterface* layer = nullptr;
  Provider provider = Provider::None;

  // The second device of two-device tests; null if they use sub-devices or do not run.
  const Device* peer() const;
  // These may give the device under test itself; null if there is none.
  const Device* device_without_svm() const;
  const Device* device_missing_a_type() const;
  // Another device with the extension, whose entries of 0 are not the same.
  const Device* unlike_device() const;

  std::vector<const Device*> all_devices() const;
  DeviceDescription description() const;
};

std::vector<cl_platform_id> platform_ids();
std::vector<cl_device_id> device_ids(cl_platform_id platform, cl_device_type type);

// Makes a device the one under test in this process.
void open_platform(cl_platform_id platform, cl_device_id device, ExtensionUse use);
const Platform& platform();

}  // namespace usvm
