add_library(usvm_layer_base OBJECT base/layer.cpp)
target_link_libraries(usvm_layer_base PUBLIC usvm_base)

add_library(
  usvm_extension STATIC
  extension/allocations.cpp extension/checks.cpp extension/contexts.cpp extension/extension.cpp
  extension/functions.cpp extension/queries.cpp)
target_link_libraries(usvm_extension PUBLIC usvm_base)

usvm_layer(
  usvm_bridge
  bridge/bridge.cpp bridge/commands.cpp bridge/driver.cpp bridge/events.cpp bridge/kernels.cpp bridge/memory.cpp
  bridge/stand_in.cpp bridge/translation.cpp)
target_link_libraries(usvm_bridge PRIVATE usvm_extension)

usvm_layer(
  usvm_model
  model/allocation.cpp model/budget.cpp model/buffer_commands.cpp model/buffer_maps.cpp model/buffers.cpp
  model/calls.cpp model/contexts.cpp model/device_access.cpp model/devices.cpp model/driver_work.cpp model/events.cpp
  model/frees.cpp model/kernels.cpp model/language.cpp model/limits.cpp model/model.cpp model/pool.cpp
  model/programs.cpp model/queues.cpp model/releases.cpp model/rules.cpp model/scheduler.cpp model/svm.cpp
  model/traps.cpp model/view.cpp)
target_link_libraries(usvm_model PRIVATE usvm_extension usvm_model_file)

install(TARGETS usvm_bridge usvm_model LIBRARY DESTINATION lib/usvm)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/expected/models" DESTINATION share/usvm)
