usvm_layer(usvm_unruly unruly.cpp)

add_library(usvm_hollow_driver MODULE hollow_driver.cpp)
target_link_libraries(usvm_hollow_driver PRIVATE usvm_options)
set_target_properties(usvm_hollow_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/usvm")

target_compile_options(usvm_unruly PRIVATE -O0)
