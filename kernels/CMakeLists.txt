set(kernels arguments.cl copy_bytes.cl images.cl indirect.cl program_scope.cl)
list(TRANSFORM kernels PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")

set(atomics atomics_legacy_32.cl atomics_legacy_64.cl atomics_legacy_64_extended.cl atomics_modern_32.cl
            atomics_modern_64.cl atomics_modern_64_extended.cl atomics_group_32.cl atomics_group_64.cl
            atomics_group_64_extended.cl)
usvm_generate(generate_atomics.py OUTPUTS ${atomics} atomic_table.inc INPUTS "${CMAKE_CURRENT_SOURCE_DIR}/atomics.ini")
list(TRANSFORM atomics PREPEND "${USVM_GENERATED}/")
list(APPEND kernels ${atomics})

set(scenarios contention.cl hand_overs.ini litmus.cl litmus.ini plans.h)
list(TRANSFORM scenarios PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/scenarios/")
set(races contend_legacy.cl contend_device.cl contend_all_devices.cl litmus_all_devices.cl litmus_one_device.cl)
usvm_generate(generate_scenarios.py OUTPUTS ${races} host_side.inc litmus_table.inc scenario_tests.inc scenario_words.hpp
              INPUTS ${scenarios} ${USVM_CATALOGUE})
list(TRANSFORM races PREPEND "${USVM_GENERATED}/")
list(APPEND kernels ${races})

usvm_generate(generate_kernels.py OUTPUTS kernel_ids.hpp kernel_files.cpp INPUTS ${kernels})
add_library(usvm_kernels STATIC "${USVM_GENERATED}/kernel_files.cpp")
target_link_libraries(usvm_kernels PUBLIC usvm_options)
