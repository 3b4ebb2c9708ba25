# Every file in areas/ is a list of faults, and needs no mention anywhere else.
file(GLOB sources CONFIGURE_DEPENDS *.cpp areas/*.cpp)
list(FILTER sources EXCLUDE REGEX "/list_faults.cpp$")
add_library(usvm_fault_objects OBJECT ${sources})
target_link_libraries(usvm_fault_objects PUBLIC usvm_base usvm_os)
target_compile_options(usvm_fault_objects PRIVATE -O0)
set_target_properties(usvm_fault_objects PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

usvm_layer(usvm_faults)
target_link_libraries(usvm_faults PRIVATE usvm_fault_objects)

add_executable(list_faults list_faults.cpp)
target_link_libraries(list_faults PRIVATE usvm_fault_objects usvm_layer_base)
