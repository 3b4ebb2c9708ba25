#include "test_conformance/support/sizes.hpp"
#include "test_conformance/support/tables.hpp"

namespace usvm {
namespace {

// The other workers are killed, so that a driver which cannot shut down costs this one case.
USVM_TEST(driver_exit, "A program that has used SVM can release everything and exit", whole_device().in(Stage::Exit)) {
  for (const SvmType* each : some_types({})) const Region used(*each, kPage);
}

}  // namespace
}  // namespace usvm
