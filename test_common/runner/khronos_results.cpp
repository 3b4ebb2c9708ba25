#include "test_common/runner/khronos_results.hpp"

#include <nlohmann/json.hpp>

namespace usvm {

std::string khronos_results(const std::string& arguments, const std::map<std::string, Outcome>& tests) {
  nlohmann::json file = {{"cmd", "test_unified_svm"}, {"args", arguments}, {"results", nlohmann::json::object()}};
  for (const auto& [name, outcome] : tests) file["results"][name] = name_of(outcome);
  return file.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace usvm
