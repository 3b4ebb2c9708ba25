# The test program reads baselines too, for their skip list, and needs nothing else of the gate.
add_library(usvm_baseline STATIC baseline.cpp inventory.cpp skip_list.cpp)
target_link_libraries(usvm_baseline PUBLIC usvm_results)
