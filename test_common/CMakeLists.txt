find_file(USVM_ICD_HEADER CL/cl_icd.h HINTS ${OpenCL_INCLUDE_DIRS} REQUIRED)
usvm_generate(generate_door.py OUTPUTS functions.hpp signatures.inc constants.inc door.inc loader_entries.inc
              INPUTS "${CMAKE_CURRENT_SOURCE_DIR}/calls/functions.ini" "${USVM_ICD_HEADER}")

# It does not link OpenCL. It defines the functions itself, so a call that is not in functions.ini does not link.
add_library(
  usvm_harness STATIC "${USVM_GENERATED}/functions.hpp"
  calls/c_file.cpp calls/call_log.cpp calls/diagnosis.cpp calls/door.cpp calls/layers.cpp calls/names.cpp calls/pace.cpp
  calls/signature.cpp calls/transcript.cpp check/case_result.cpp check/data.cpp check/host_access.cpp check/recorder.cpp check/subcases.cpp
  registry/plan.cpp registry/registry.cpp runner/console.cpp runner/devices.cpp runner/execution.cpp
  runner/options.cpp runner/reproducers.cpp runner/run.cpp runner/supervisor.cpp
  runner/watchdog.cpp runner/worker.cpp svm/access.cpp svm/allocation.cpp svm/device.cpp svm/kernel.cpp
  svm/platform.cpp svm/programs.cpp svm/region.cpp svm/session.cpp svm/svm_type.cpp)
target_link_libraries(usvm_harness PUBLIC usvm_formats usvm_kernels PRIVATE usvm_model_file CLI11::CLI11
                                                                            nlohmann_json::nlohmann_json)
