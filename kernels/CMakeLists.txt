file(GLOB kernels CONFIGURE_DEPENDS *.cl)

set(atomics atomics_legacy_32.cl atomics_legacy_64.cl atomics_legacy_64_extended.cl atomics_modern_32.cl
            atomics_modern_64.cl atomics_modern_64_extended.cl)
usvm_generate(generate_atomics.py OUTPUTS ${atomics} atomic_table.inc INPUTS "${CMAKE_CURRENT_SOURCE_DIR}/atomics.ini")
list(TRANSFORM atomics PREPEND "${PROJECT_BINARY_DIR}/generated/")
list(APPEND kernels ${atomics})

file(GLOB scenarios CONFIGURE_DEPENDS scenarios/*)
file(GLOB_RECURSE catalogue CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/expected/*.ini")
set(races contend_legacy.cl contend_all_devices.cl litmus_all_devices.cl litmus_one_device.cl)
usvm_generate(generate_scenarios.py OUTPUTS ${races} host_side.inc litmus_table.inc scenario_tests.inc scenario_words.hpp
              INPUTS ${scenarios} ${catalogue})
list(TRANSFORM races PREPEND "${PROJECT_BINARY_DIR}/generated/")
list(APPEND kernels ${races})
add_custom_target(usvm_scenarios DEPENDS ${races})

usvm_generate(generate_kernels.py OUTPUTS kernel_ids.hpp kernel_files.cpp INPUTS ${kernels})
usvm_library(usvm_kernels "${PROJECT_BINARY_DIR}/generated/kernel_files.cpp")
target_link_libraries(usvm_kernels PUBLIC usvm_options)
add_dependencies(usvm_kernels usvm_scenarios)
