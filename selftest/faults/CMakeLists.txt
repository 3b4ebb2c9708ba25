add_library(
  usvm_fault_objects OBJECT
  areas/allocation.cpp areas/atomics.cpp areas/buffers.cpp areas/command_buffers.cpp areas/commands.cpp
  areas/consistency.cpp areas/enqueued_free.cpp areas/histories.cpp areas/kernels.cpp areas/mapping.cpp
  areas/pointer_queries.cpp areas/tables.cpp areas/transfers.cpp conditions.cpp device_memory.cpp effects.cpp
  fault.cpp history.cpp intercept.cpp sequence.cpp)
target_link_libraries(usvm_fault_objects PUBLIC usvm_base)

usvm_layer(usvm_faults)
target_link_libraries(usvm_faults PRIVATE usvm_fault_objects)

add_executable(list_faults list_faults.cpp)
target_link_libraries(list_faults PRIVATE usvm_fault_objects usvm_layer_base)
