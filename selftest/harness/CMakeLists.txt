usvm_unit_tests(harness_tests usvm_registry)
# Not the whole runner, which has a main of its own.
target_sources(harness_tests PRIVATE "${PROJECT_SOURCE_DIR}/test_common/runner/watchdog.cpp")
add_test(NAME selftest.harness COMMAND harness_tests)
