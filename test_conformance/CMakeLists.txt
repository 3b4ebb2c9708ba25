file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(test_unified_svm ${sources})
target_link_libraries(test_unified_svm PRIVATE usvm_runner)
target_precompile_headers(test_unified_svm PRIVATE "${PROJECT_SOURCE_DIR}/test_common/registry/test.hpp")
# Tests spend their time in the driver and in test_common, so optimising them would only slow the build.
target_compile_options(test_unified_svm PRIVATE -O0)
# Except for the host's side of a race: unoptimised, every atomic is sequentially consistent whatever it asks for.
set_source_files_properties(consistency/host_side.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
install(TARGETS test_unified_svm)
