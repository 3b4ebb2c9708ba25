#include "test_common/calls/signature.hpp"

#include "base/text.hpp"

namespace usvm {

std::span<const Signature> all_signatures() {
  // Never destroyed, since objects are still released while the process exits.
  static const auto& signatures = *new std::vector<Signature>{
#include "generated/signatures.inc"
  };
  return signatures;
}

std::span<const Constant> all_constants() {
  static constexpr Constant kConstants[] = {
#include "generated/constants.inc"
  };
  return kConstants;
}

std::string constant_name(std::string_view set, std::uint64_t value) {
  const bool is_mask = set.ends_with("_flags") || set.ends_with("_properties") || set == "cl_bitfield";
  std::vector<std::string> names;
  std::uint64_t rest = value;
  for (const Constant& each : all_constants()) {
    if (each.set != set || (is_mask ? (value & each.value) == 0 : value != each.value)) continue;
    names.emplace_back(each.name);
    rest &= ~each.value;
  }
  if (set == "cl_int" || set == "status") return names.empty() ? std::to_string(static_cast<cl_int>(value)) : names[0];
  const bool is_hex = value != 0 && (is_mask || set == "query" || set == "property" || value >= INT32_MAX);
  if (names.empty() || rest != 0) names.push_back(is_hex ? formatted("{:#x}", rest) : std::to_string(rest));
  return joined(names, " | ");
}

std::string error_name(cl_int code) {
  if (code == kUnwrittenError) return "no error code at all";
  const std::string name = constant_name("cl_int", code);
  if (!name.starts_with("CL_")) return "error " + name;
  return code == CL_SUCCESS ? name : formatted("{} ({})", name, code);
}

}  // namespace usvm
