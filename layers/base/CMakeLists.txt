add_library(usvm_layer_base OBJECT layer.cpp)
target_link_libraries(usvm_layer_base PUBLIC usvm_base)

# A loader layer, built where the programs look for it. It must not link the loader: calls go down through `next`.
function(usvm_layer name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE usvm_layer_base)
  target_link_options(${name} PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/layers/base/exports.map")
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/usvm")
endfunction()
