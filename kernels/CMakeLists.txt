file(GLOB kernels CONFIGURE_DEPENDS *.cl)

set(atomics atomics_legacy_32.cl atomics_legacy_64.cl atomics_legacy_64_extended.cl atomics_modern_32.cl
            atomics_modern_64.cl atomics_modern_64_extended.cl)
usvm_generate(generate_atomics.py OUTPUTS ${atomics} atomic_table.inc INPUTS "${CMAKE_CURRENT_SOURCE_DIR}/atomics.ini")
list(TRANSFORM atomics PREPEND "${PROJECT_BINARY_DIR}/generated/")
list(APPEND kernels ${atomics})

usvm_generate(generate_kernels.py OUTPUTS kernel_ids.hpp kernel_files.cpp INPUTS ${kernels})
usvm_library(usvm_kernels "${PROJECT_BINARY_DIR}/generated/kernel_files.cpp")
target_link_libraries(usvm_kernels PUBLIC usvm_options)
