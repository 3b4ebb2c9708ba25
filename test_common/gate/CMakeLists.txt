# The test program reads baselines too, for their skip list, and needs nothing else of the gate.
add_library(usvm_baseline STATIC baseline.cpp inventory.cpp skip_list.cpp)
target_link_libraries(usvm_baseline PUBLIC usvm_results)

# Static, so that usvm is one file to copy.
find_library(PUGIXML_LIBRARY NAMES libpugixml.a REQUIRED)
find_path(PUGIXML_INCLUDE_DIR pugixml.hpp REQUIRED)
add_library(usvm_gate STATIC judge.cpp output.cpp update.cpp)
target_include_directories(usvm_gate SYSTEM PRIVATE ${PUGIXML_INCLUDE_DIR})
target_link_libraries(usvm_gate PUBLIC usvm_baseline PRIVATE ${PUGIXML_LIBRARY})
set_target_properties(usvm_baseline usvm_gate PROPERTIES UNITY_BUILD ON)
