usvm_library(usvm_runner)
target_link_libraries(usvm_runner PUBLIC usvm_registry usvm_programs PRIVATE usvm_baseline usvm_model_file CLI11::CLI11 nlohmann_json::nlohmann_json)
# The loader that the build found is the fallback for one that ignores layers.
file(REAL_PATH "${OpenCL_LIBRARY}" loader)
cmake_path(GET loader PARENT_PATH loader_folder)
target_compile_definitions(
  usvm_runner PRIVATE USVM_VERSION="${PROJECT_VERSION}"
                      USVM_LOADER_FOLDERS="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}:/usr/lib64:/usr/lib:${loader_folder}")
set_target_properties(usvm_runner PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# These run once, and their libraries are slow to optimise.
set_source_files_properties(options.cpp khronos_results.cpp PROPERTIES COMPILE_OPTIONS -O0)
