// The OpenCL headers, plus whatever of cl_khr_unified_svm the installed ones lack.
#pragma once

#include <CL/cl.h>
#include <CL/cl_ext.h>

#ifndef cl_khr_unified_svm
#define USVM_DECLARES_EXTENSION 1
#define CL_KHR_UNIFIED_SVM_EXTENSION_NAME "cl_khr_unified_svm"

using cl_svm_capabilities_khr = cl_bitfield;
using cl_svm_alloc_access_flags_khr = cl_bitfield;
using cl_svm_free_flags_khr = cl_bitfield;
using cl_svm_alloc_properties_khr = cl_properties;
using cl_svm_free_properties_khr = cl_properties;
using cl_svm_pointer_info_khr = cl_uint;

#define CL_PLATFORM_SVM_TYPE_CAPABILITIES_KHR 0x0909
#define CL_DEVICE_SVM_TYPE_CAPABILITIES_KHR 0x1077
#define CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR 0x11BB

#define CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR 0x2078
#define CL_SVM_ALLOC_ACCESS_FLAGS_KHR 0x2079
#define CL_SVM_ALLOC_ALIGNMENT_KHR 0x207A

#define CL_SVM_ALLOC_ACCESS_HOST_NOREAD_KHR (1 << 0)
#define CL_SVM_ALLOC_ACCESS_HOST_NOWRITE_KHR (1 << 1)
#define CL_SVM_ALLOC_ACCESS_DEVICE_NOREAD_KHR (1 << 8)
#define CL_SVM_ALLOC_ACCESS_DEVICE_NOWRITE_KHR (1 << 9)

#define CL_SVM_INFO_TYPE_INDEX_KHR 0x2088
#define CL_SVM_INFO_CAPABILITIES_KHR 0x2089
#define CL_SVM_INFO_PROPERTIES_KHR 0x208A
#define CL_SVM_INFO_ACCESS_FLAGS_KHR 0x208B
#define CL_SVM_INFO_BASE_PTR_KHR 0x419B
#define CL_SVM_INFO_SIZE_KHR 0x419C
#define CL_SVM_INFO_ASSOCIATED_DEVICE_HANDLE_KHR 0x419D
#endif

// Headers of version 0.9.0 lack the atom size.
#ifndef CL_DEVICE_SVM_CONCURRENT_ACCESS_ATOM_SIZE_KHR
#define CL_DEVICE_SVM_CONCURRENT_ACCESS_ATOM_SIZE_KHR 0x1078
#endif

namespace usvm {

// The extension's functions, which a program finds by name. Any of them may be missing.
struct ExtensionFunctions {
  void*(CL_API_CALL* clSVMAllocWithPropertiesKHR)(cl_context, const cl_svm_alloc_properties_khr*, cl_uint type_index,
                                                  size_t size, cl_int* error) = nullptr;
  cl_int(CL_API_CALL* clSVMFreeWithPropertiesKHR)(cl_context, const cl_svm_free_properties_khr*, cl_svm_free_flags_khr,
                                                  void* pointer) = nullptr;
  cl_int(CL_API_CALL* clGetSVMPointerInfoKHR)(cl_context, cl_device_id, const void* pointer, cl_svm_pointer_info_khr,
                                              size_t size, void* value, size_t* size_out) = nullptr;
  cl_int(CL_API_CALL* clGetSVMSuggestedTypeIndexKHR)(cl_context, cl_svm_capabilities_khr required,
                                                     cl_svm_capabilities_khr desired,
                                                     const cl_svm_alloc_properties_khr*, size_t size,
                                                     cl_uint* index) = nullptr;
  // Added in 0.9.1.
  cl_int(CL_API_CALL* clEnqueueSVMMemcpyWithPropertiesKHR)(cl_command_queue, const cl_properties*, cl_bool blocking,
                                                           void* destination, const void* source, size_t size,
                                                           cl_uint wait_count, const cl_event* wait_list,
                                                           cl_event* event) = nullptr;

  // `find` maps a function's name to its address, or to null.
  template <class Find>
  static ExtensionFunctions found_by(Find find) {
    ExtensionFunctions all;
    auto load = [&]<class Function>(Function& function, const char* name) {
      function = reinterpret_cast<Function>(find(name));
    };
    load(all.clSVMAllocWithPropertiesKHR, "clSVMAllocWithPropertiesKHR");
    load(all.clSVMFreeWithPropertiesKHR, "clSVMFreeWithPropertiesKHR");
    load(all.clGetSVMPointerInfoKHR, "clGetSVMPointerInfoKHR");
    load(all.clGetSVMSuggestedTypeIndexKHR, "clGetSVMSuggestedTypeIndexKHR");
    load(all.clEnqueueSVMMemcpyWithPropertiesKHR, "clEnqueueSVMMemcpyWithPropertiesKHR");
    return all;
  }
};

}  // namespace usvm
