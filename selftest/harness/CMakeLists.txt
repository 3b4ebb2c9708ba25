usvm_unit_tests(harness_tests
                SOURCES call_log_test.cpp checks_test.cpp data_test.cpp plan_test.cpp subcases_test.cpp
                        watchdog_test.cpp
                LIBRARIES usvm_harness)
add_test(NAME selftest.harness COMMAND harness_tests)
