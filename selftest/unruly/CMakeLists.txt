usvm_layer(usvm_unruly unruly.cpp)

add_library(usvm_hollow_driver MODULE hollow_driver.cpp)
target_link_libraries(usvm_hollow_driver PRIVATE usvm_options)
set_target_properties(usvm_hollow_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/usvm")

# A layer that refuses to start, and a driver that takes the loader's place and whose handles point to nothing.
add_library(usvm_refusing MODULE refusing_layer.cpp)
add_library(usvm_plain_driver MODULE plain_driver.cpp)
foreach(target usvm_refusing usvm_plain_driver)
  target_link_libraries(${target} PRIVATE usvm_options)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/usvm"
                                             CXX_VISIBILITY_PRESET default)
endforeach()
