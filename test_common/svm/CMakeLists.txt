usvm_library(usvm_svm)
target_link_libraries(usvm_svm PUBLIC usvm_check usvm_kernels OpenCL::OpenCL)
set_target_properties(usvm_svm PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
