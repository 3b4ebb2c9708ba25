#include <cstdio>

#include "test_common/base/text.hpp"
#include "test_common/runner/devices.hpp"
#include "test_common/runner/layers.hpp"
#include "test_common/runner/run.hpp"

namespace usvm {
namespace {

bool perform(int count, char** arguments) {
  const std::optional<Options> options = parse_options(count, arguments);
  if (!options) return true;
  if (options->list) {
    for (const Test* test : options->selection.tests()) std::printf("\t%s\n", std::string(test->name).c_str());
    return true;
  }
  insist_on_layer_support(*options, arguments);
  if (options->list_devices) {
    request_layers(*options);
    std::fputs(list_devices().c_str(), stdout);
    std::fputs(indented(unregistered_drivers(), "").c_str(), stderr);
    return true;
  }
  if (!options->list_cases) return run_suite(*options);
  list_cases(*options);
  return true;
}

}  // namespace
}  // namespace usvm

int main(int count, char** arguments) {
  try {
    return usvm::perform(count, arguments) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "test_unified_svm: %s\n", std::string(usvm::trimmed(error.what())).c_str());
    return 1;
  }
}
