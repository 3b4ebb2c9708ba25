// Faults in recording SVM commands, for cl_khr_command_buffer 0.9.5 or later. See ../driver-findings.md.
//   cc command_buffers.c -lOpenCL && [PLATFORM=Portable] ./a.out [NAME]
#include "support.h"

// Declared here, since the signatures in the installed headers may be those of another version.
static cl_int (*record_copy)(void* buffer, cl_command_queue, const cl_properties*, void* to, const void* from,
                             size_t size, cl_uint wait_count, const cl_uint* wait_list, cl_uint* point, void** handle);
static cl_int (*record_fill)(void* buffer, cl_command_queue, const cl_properties*, void* to, const void* pattern,
                             size_t pattern_size, size_t size, cl_uint wait_count, const cl_uint* wait_list,
                             cl_uint* point, void** handle);

static int has_current_signatures(void) {
  cl_name_version extensions[256] = {0};
  SETUP(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof extensions, extensions, NULL));
  for (int each = 0; each < 256; ++each) {
    if (strcmp(extensions[each].name, "cl_khr_command_buffer") == 0)
      return extensions[each].version >= CL_MAKE_VERSION(0, 9, 5);
  }
  return 0;
}

static void* new_recording(void) {
  NEED(has_current_signatures());
  void* (*create)(cl_uint, const cl_command_queue*, const cl_properties*, cl_int*) = NULL;
  NEED(create = clGetExtensionFunctionAddressForPlatform(platform, "clCreateCommandBufferKHR"));
  NEED(record_copy = clGetExtensionFunctionAddressForPlatform(platform, "clCommandSVMMemcpyKHR"));
  NEED(record_fill = clGetExtensionFunctionAddressForPlatform(platform, "clCommandSVMMemFillKHR"));
  void* buffer = create(1, &queue, NULL, NULL);
  NEED(buffer != NULL);
  return buffer;
}

static void record_bad_property(void) {
  void* buffer = new_recording();
  const cl_properties unknown[] = {0x7FF0, 1, 0};
  EXPECT(CL_INVALID_VALUE, record_copy(buffer, NULL, unknown, svm + 64, svm, 64, 0, NULL, NULL, NULL));
}

static void record_mutable_handle(void) {
  void* buffer = new_recording();
  void* handle = NULL;
  EXPECT(CL_INVALID_VALUE, record_copy(buffer, NULL, NULL, svm + 64, svm, 64, 0, NULL, NULL, &handle));
}

static void record_system_copy(void) {
  NEED(has_system_svm());
  void* buffer = new_recording();
  EXPECT(CL_SUCCESS, record_copy(buffer, NULL, NULL, host + 64, host, 64, 0, NULL, NULL, NULL));
}

static void record_system_fill(void) {
  NEED(has_system_svm());
  void* buffer = new_recording();
  EXPECT(CL_SUCCESS, record_fill(buffer, NULL, NULL, host, "x", 1, 64, 0, NULL, NULL, NULL));
}

int main(int argc, char** argv) {
  const Finding findings[] = {FINDING(record_bad_property), FINDING(record_mutable_handle), FINDING(record_system_copy),
                              FINDING(record_system_fill)};
  return run_findings(findings, sizeof findings / sizeof *findings, argc > 1 ? argv[1] : NULL);
}
