# In a unity build these share translation units, so names outside a test's body must be unique in this folder.
add_executable(
  test_unified_svm "${PROJECT_SOURCE_DIR}/test_common/runner/main.cpp"
  alloc.cpp alloc_errors.cpp arguments.cpp atomics.cpp buffers.cpp capabilities.cpp command_buffer_errors.cpp
  command_buffers.cpp enqueue.cpp enqueue_free.cpp exec_info.cpp fill.cpp free.cpp huge.cpp info.cpp info_protocol.cpp
  lifetime.cpp map.cpp memcpy.cpp memcpy_limits.cpp migrate.cpp nosvm.cpp query.cpp suggest.cpp svmalloc.cpp
  threads.cpp undefined.cpp
  consistency/accessor.cpp consistency/aliases.cpp consistency/buffer_probes.cpp consistency/concurrency.cpp
  consistency/contention.cpp consistency/hand_over.cpp consistency/host_side.cpp consistency/litmus.cpp
  consistency/observations.cpp consistency/race.cpp consistency/scenarios.cpp consistency/shared_pointers.cpp
  random/failure.cpp random/generator.cpp random/interpreter.cpp random/oracle.cpp random/oracle_data.cpp
  random/oracle_kernels.cpp random/oracle_memory.cpp random/random_programs.cpp random/schedule.cpp
  random/shrinker.cpp random/soak.cpp
  support/allocating.cpp support/command_buffer.cpp support/command_checks.cpp support/commands.cpp
  support/free_callback.cpp support/pointer_facts.cpp support/probes.cpp support/round_trip.cpp
  support/sizes.cpp support/timing.cpp)
target_link_libraries(test_unified_svm PRIVATE usvm_harness)
install(TARGETS test_unified_svm)

set(USVM_CONFORMANCE_ARGUMENTS "" CACHE STRING "More arguments for the conformance test, as a list: a device, --bridge")
add_test(NAME conformance COMMAND test_unified_svm --require-extension ${USVM_CONFORMANCE_ARGUMENTS})
set_tests_properties(conformance PROPERTIES LABELS conformance)
file(COPY opencl_conformance_tests_unified_svm.csv DESTINATION "${PROJECT_BINARY_DIR}/share/usvm")
install(FILES opencl_conformance_tests_unified_svm.csv DESTINATION share/usvm)
