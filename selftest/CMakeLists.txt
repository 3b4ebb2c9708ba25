find_package(GTest REQUIRED)

# A GoogleTest program.
function(usvm_unit_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE USVM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/selftest/bin")
endfunction()

add_subdirectory(faults)
add_subdirectory(harness)
add_subdirectory(layers)
add_subdirectory(readers)
add_subdirectory(unruly)

# A suite with one test: the example in the manual.
set(manual "${PROJECT_SOURCE_DIR}/docs/contributing.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${manual}")
file(READ "${manual}" example)
string(REGEX REPLACE ".*```cpp\n([^`]*)```.*" "\\1" example "${example}")
file(CONFIGURE OUTPUT example.cpp CONTENT "@example@" @ONLY)
add_executable(example_suite "${CMAKE_CURRENT_BINARY_DIR}/example.cpp" "${PROJECT_SOURCE_DIR}/test_common/runner/main.cpp")
target_link_libraries(example_suite PRIVATE usvm_harness)

# Drivers leak, the suite shows crashes itself, and C reproducers load the layers with no sanitizer of their own.
set(sanitizers "ASAN_OPTIONS=detect_leaks=0:handle_segv=0:allocator_may_return_null=1:verify_asan_link_order=0")

# Each of these drives the built programs.
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  string(REGEX REPLACE "^test_" "selftest." name ${name})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${script})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "USVM_BUILD=${PROJECT_BINARY_DIR};${sanitizers}" TIMEOUT 900)
endforeach()
