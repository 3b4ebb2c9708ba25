usvm_library(usvm_programs)
target_link_libraries(usvm_programs PUBLIC usvm_svm)
set_target_properties(usvm_programs PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# The driver takes nearly all of the time, so more optimisation would only slow the build.
target_compile_options(usvm_programs PRIVATE -O1)
