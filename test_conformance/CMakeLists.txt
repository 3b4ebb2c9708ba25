file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(usvm_tests OBJECT ${sources})
target_link_libraries(usvm_tests PUBLIC usvm_runner)
# Names outside a test's body must therefore be unique in this folder.
set_target_properties(usvm_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 14)
# Tests spend their time in the driver and in test_common, so optimising them would only slow the build.
target_compile_options(usvm_tests PRIVATE -O0)
# Except for the host's side of a race: unoptimised, every atomic is sequentially consistent whatever it asks for.
set_source_files_properties(consistency/host_side.cpp PROPERTIES COMPILE_OPTIONS -O2)

# The linker keeps the first copy of each inline function, so optimised objects go first.
add_executable(test_unified_svm $<TARGET_OBJECTS:usvm_check> $<TARGET_OBJECTS:usvm_svm> $<TARGET_OBJECTS:usvm_results>
                                $<TARGET_OBJECTS:usvm_tests>)
target_link_libraries(test_unified_svm PRIVATE usvm_runner)
install(TARGETS test_unified_svm)

set(USVM_CONFORMANCE_ARGUMENTS "" CACHE STRING "More arguments for the conformance test, as a list: a device, --bridge")
add_test(NAME conformance COMMAND test_unified_svm --require-extension ${USVM_CONFORMANCE_ARGUMENTS})
set_tests_properties(conformance PROPERTIES LABELS conformance)
file(COPY opencl_conformance_tests_unified_svm.csv DESTINATION "${PROJECT_BINARY_DIR}/share/usvm")
install(FILES opencl_conformance_tests_unified_svm.csv DESTINATION share/usvm)
