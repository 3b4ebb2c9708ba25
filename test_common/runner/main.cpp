#include <cstdio>

#include "base/text.hpp"
#include "test_common/calls/progress.hpp"
#include "test_common/runner/devices.hpp"
#include "test_common/runner/execution.hpp"
#include "test_common/runner/run.hpp"

namespace usvm {
namespace {

bool perform(int count, char** arguments) {
  const std::optional<Options> options = parse_options(count, arguments);
  if (!options) return true;
  if (const std::optional<os::ParentLine> supervisor = os::ParentLine::inherited(sizeof(Progress)))
    serve(*options, *supervisor);
  if (options->list_requirements) {
    for (const auto& [test, ids] : declared_requirements(options->selection))
      std::printf("%s %s\n", test.c_str(), joined(ids, " ").c_str());
    return true;
  }
  if (options->list) {
    for (const Test* test : options->selection.tests()) std::printf("\t%s\n", std::string(test->name).c_str());
    return true;
  }

  if (options->list_devices) {
    std::fputs(list_devices(*options).c_str(), stdout);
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
