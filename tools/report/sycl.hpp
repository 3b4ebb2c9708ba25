// What of SYCL's unified shared memory a device can carry. The mapping is expected/sycl.ini.
#pragma once

#include <string>
#include <vector>

#include "base/formats/matrix.hpp"

namespace usvm {

struct SyclNeed {
  std::string_view name;
  std::string_view title;
  std::string_view types;  // for unmet_need; empty for an operation
  std::string_view requirements;

  bool is_aspect() const { return !types.empty(); }
};

struct Readiness {
  const SyclNeed* need;
  // Holds, or the gravest verdict in the way, or NotApplicable if the device has no type for it.
  Verdict verdict = Verdict::NotApplicable;
  std::string detail;
  const Row* obstacle = nullptr;  // the first requirement in the way

  // "ready", "blocked", "not shown" or "unavailable"
  std::string_view word() const;
};

// The aspects, then the operations.
std::vector<Readiness> sycl_readiness(const DeviceDescription& device, const Matrix& matrix);

}  // namespace usvm
