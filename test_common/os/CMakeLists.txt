usvm_library(usvm_os)
target_link_libraries(usvm_os PUBLIC usvm_base)
