// Does the driver conform? The gate and the report give the same answer, from here.
#pragma once

#include <string>
#include <vector>

#include "base/formats/matrix.hpp"

namespace usvm {

enum class Conformance : std::uint8_t {
  Conforms,
  Violates,
  Unproven,      // nothing is violated, but something was not checked
  NotTheDriver,  // the extension is emulated or absent, so the question does not arise
};

// A violated requirement, or the cases of one test that failed without violating any.
struct Defect {
  std::string_view requirement;  // empty for the second kind
  std::string_view test;         // empty for the first
  std::vector<std::string> types;
  std::vector<Evidence> evidence;  // in the second kind, without findings
};

struct Conclusion {
  Conformance conformance;
  std::vector<Defect> defects;
  // Binding requirements, each counted once, by Row::verdict.
  std::vector<const Row*> holding, violated, unchecked, inconclusive;
  size_t excused_cases = 0;
  bool has_usable_type = false;
};

Conclusion conclude(const Results& results, const Matrix& matrix);

// Completes "The extension is provided by ...".
std::string_view describe_provider(Provider provider);
// "Name (Platform, driver 1.2)"
std::string describe_device(const DeviceDescription& device);

}  // namespace usvm
