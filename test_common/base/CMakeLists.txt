usvm_library(usvm_base)
target_link_libraries(usvm_base PUBLIC usvm_options)
