usvm_library(usvm_os)
target_link_libraries(usvm_os PUBLIC usvm_base)
set_target_properties(usvm_os PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
