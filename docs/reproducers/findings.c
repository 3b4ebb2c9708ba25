// Faults that a single run shows. See ../driver-findings.md.
//   cc findings.c -lOpenCL -lpthread && [PLATFORM=NVIDIA] ./a.out [NAME]
#include "support.h"

#include <pthread.h>
#include <stdint.h>

// Or a later one.
static int has_version(const char* number) {
  char text[1024];
  SETUP(clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof text, text, NULL));
  return strncmp(text + strlen("OpenCL "), number, strlen(number)) >= 0;
}

static cl_kernel kernel_from(const char* source) {
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  alarm(60);  // for a slow compiler
  SETUP(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
  cl_kernel kernel = clCreateKernel(program, "test", NULL);
  NEED(kernel != NULL);
  return kernel;
}

// It never follows its argument, so any value is harmless.
static cl_kernel new_kernel(void) { return kernel_from("kernel void test(global int* pointer) {}"); }

static cl_int launch(cl_kernel kernel) {
  const size_t one = 1;
  const cl_int error = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL);
  return error == CL_SUCCESS ? clFinish(queue) : error;
}

static cl_mem new_buffer(cl_mem_flags flags, void* pointer) {
  cl_mem buffer = clCreateBuffer(context, flags, SIZE, pointer, NULL);
  NEED(buffer != NULL);
  return buffer;
}

static cl_event user_event(cl_context in, cl_int status) {
  cl_event event = clCreateUserEvent(in, NULL);
  NEED(event != NULL);
  if (status != CL_SUBMITTED) SETUP(clSetUserEventStatus(event, status));
  return event;
}

static cl_event foreign_event(void) {
  return user_event(clCreateContext(NULL, 1, &device, NULL, NULL, NULL), CL_COMPLETE);
}

static cl_int migrate(const void* pointer, size_t size, cl_mem_migration_flags flags) {
  return clEnqueueSVMMigrateMem(queue, 1, &pointer, &size, flags, 0, NULL, NULL);
}

static void arg_switch_kind(void) {
  cl_kernel kernel = new_kernel();
  cl_mem buffer = new_buffer(CL_MEM_READ_WRITE, NULL);
  SETUP(clSetKernelArgSVMPointer(kernel, 0, svm));
  SETUP(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  EXPECT(CL_SUCCESS, launch(kernel));
}

static void arg_system_launch(void) {
  NEED(!has_system_svm());
  cl_kernel kernel = new_kernel();
  if (clSetKernelArgSVMPointer(kernel, 0, host) != CL_INVALID_ARG_VALUE) EXPECT(CL_INVALID_OPERATION, launch(kernel));
}

static void arg_bad_index(void) {
  cl_kernel kernel = new_kernel();
  EXPECT(CL_INVALID_ARG_INDEX, clSetKernelArgSVMPointer(kernel, CL_UINT_MAX, svm));
}

static void clone_null_buffer(void) {
  cl_kernel kernel = new_kernel();
  cl_mem buffer = new_buffer(CL_MEM_READ_WRITE, NULL);
  SETUP(clSetKernelArg(kernel, 0, sizeof buffer, NULL));
  EXPECT(CL_SUCCESS, launch(clCloneKernel(kernel, NULL)));
}

static void execinfo_on_second_device(void) {
  cl_device_id devices[2];
  cl_uint count = 0;
  SETUP(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
  NEED(count >= 2);
  NEED(context = clCreateContext(NULL, 2, devices, NULL, NULL, NULL));
  device = devices[1];
  void* listed = clSVMAlloc(context, CL_MEM_READ_WRITE, SIZE, 0);
  EXPECT(CL_SUCCESS, clSetKernelExecInfo(new_kernel(), CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof listed, &listed));
}

static void execinfo_bad_size(void) {
  cl_kernel kernel = new_kernel();
  const cl_bool off = CL_FALSE;
  EXPECT(CL_INVALID_VALUE, clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 1, &svm));
  EXPECT(CL_INVALID_VALUE, clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, 1, &off));
}

static void execinfo_null_value(void) {
  EXPECT(CL_INVALID_VALUE, clSetKernelExecInfo(new_kernel(), CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof svm, NULL));
}

static void execinfo_bad_name(void) {
  EXPECT(CL_INVALID_VALUE, clSetKernelExecInfo(new_kernel(), 0, sizeof svm, &svm));
}

static void execinfo_system_unsupported(void) {
  NEED(!has_system_svm());
  cl_kernel kernel = new_kernel();
  const cl_bool on = CL_TRUE;
  EXPECT(CL_INVALID_OPERATION, clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, sizeof on, &on));
}

static void* _Atomic pointer_to_free;

static void CL_CALLBACK note_free(cl_command_queue on, cl_uint count, void* pointers[], void* data) {
  (void)on, (void)count, (void)data;
  pointer_to_free = pointers[0];
}

static void free_list_not_copied(void) {
  void* list[] = {svm};
  cl_event gate = user_event(context, CL_SUBMITTED);
  SETUP(clEnqueueSVMFree(queue, 1, list, note_free, NULL, 1, &gate, NULL));
  NEED(list[0] = clSVMAlloc(context, CL_MEM_READ_WRITE, SIZE, 0));
  SETUP(clSetUserEventStatus(gate, CL_COMPLETE));
  SETUP(clFinish(queue));
  while (pointer_to_free == NULL) usleep(1000);
  EXPECT((intptr_t)svm, (intptr_t)pointer_to_free);
}

static void failed_dependency(void) {
  cl_event failed = user_event(context, -1);
  EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
         clEnqueueSVMMemcpy(queue, CL_TRUE, host, svm, 64, 1, &failed, NULL));
}

static void* fail_soon(void* event) {
  usleep(100000);
  clSetUserEventStatus(event, -1);
  return NULL;
}

static void copy_after_failing_event(cl_event* event) {
  cl_event failing = user_event(context, CL_SUBMITTED);
  pthread_t thread;
  NEED(pthread_create(&thread, NULL, fail_soon, failing) == 0);
  EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
         clEnqueueSVMMemcpy(queue, CL_TRUE, host, svm, 64, 1, &failing, event));
  pthread_join(thread, NULL);
}

static void failing_dependency(void) { copy_after_failing_event(&(cl_event){NULL}); }
static void failing_dependency_no_event(void) { copy_after_failing_event(NULL); }

static void wait_list_null_entry(void) {
  cl_event none = NULL;
  EXPECT(CL_INVALID_EVENT_WAIT_LIST, clEnqueueSVMMemcpy(queue, CL_FALSE, svm, host, 64, 1, &none, NULL));
}

static void unmap_foreign_event(void) {
  cl_event foreign = foreign_event();
  SETUP(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, svm, 64, 0, NULL, NULL));
  EXPECT(CL_INVALID_CONTEXT, clEnqueueSVMUnmap(queue, svm, 1, &foreign, NULL));
}

static void unmap_with_event(void) {
  cl_event event = NULL;
  SETUP(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, svm, 64, 0, NULL, NULL));
  EXPECT(CL_SUCCESS, clEnqueueSVMUnmap(queue, svm, 0, NULL, &event));
}

static void unmap_does_not_wait(void) {
  SETUP(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, svm, 64, 0, NULL, NULL));
  cl_event gate = user_event(context, CL_SUBMITTED);
  cl_event marker = NULL;
  SETUP(clEnqueueSVMUnmap(queue, svm, 1, &gate, NULL));
  SETUP(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
  SETUP(clFlush(queue));
  sleep(1);
  cl_int status = CL_QUEUED;
  SETUP(clGetEventInfo(marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
  EXPECT(0, status == CL_COMPLETE);
}

static void copy_overlap_on_host(void) {
  EXPECT(CL_MEM_COPY_OVERLAP, clEnqueueSVMMemcpy(queue, CL_TRUE, host + 1, host, 2, 0, NULL, NULL));
}

static void expect_no_event(cl_event event) {
  EXPECT(0, (intptr_t)event);
  if (event == NULL) return;
  cl_uint count = 0;
  const cl_int error = clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, NULL);
  printf("  clGetEventInfo on it gives %d, and a reference count of %u\n", error, count);
}

static void refused_copy_gives_event(void) {
  cl_event foreign = foreign_event();
  cl_event event = NULL;
  EXPECT(CL_INVALID_CONTEXT, clEnqueueSVMMemcpy(queue, CL_FALSE, svm, host, 64, 1, &foreign, &event));
  expect_no_event(event);
}

static void refused_migration_gives_event(void) {
  const void* pointer = svm;
  cl_event none = NULL;
  cl_event event = NULL;
  EXPECT(CL_INVALID_EVENT_WAIT_LIST, clEnqueueSVMMigrateMem(queue, 1, &pointer, NULL, 0, 1, &none, &event));
  expect_no_event(event);
}

static void fill_null_pattern(void) {
  EXPECT(CL_INVALID_VALUE, clEnqueueSVMMemFill(queue, svm, NULL, 1, 64, 0, NULL, NULL));
}

static void map_bad_flags(void) {
  const cl_map_flags contradictory = CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION;
  EXPECT(CL_INVALID_VALUE, clEnqueueSVMMap(queue, CL_TRUE, contradictory, svm, 64, 0, NULL, NULL));
  EXPECT(CL_INVALID_VALUE, clEnqueueSVMMap(queue, CL_TRUE, 1 << 20, svm + 128, 64, 0, NULL, NULL));
}

static void migrate_after_held_unmap(void) {
  char seen = 0;
  SETUP(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, svm, SIZE, 0, NULL, NULL));
  memset(svm, 7, SIZE);
  cl_event gate = user_event(context, CL_SUBMITTED);
  SETUP(clEnqueueSVMUnmap(queue, svm, 1, &gate, NULL));
  SETUP(migrate(svm, SIZE, CL_MIGRATE_MEM_OBJECT_HOST));
  SETUP(clSetUserEventStatus(gate, CL_COMPLETE));
  SETUP(clEnqueueSVMMemcpy(queue, CL_TRUE, &seen, svm, 1, 0, NULL, NULL));
  EXPECT(7, seen);
}

static void migrate_too_long(void) { EXPECT(CL_INVALID_VALUE, migrate(svm, SIZE + 1, 0)); }
static void migrate_bad_flags(void) {
  NEED(has_version("3.1"));
  EXPECT(CL_INVALID_VALUE, migrate(svm, SIZE, 1 << 2));
}

static void migrate_wraps_around(void) {
  NEED(migrate(svm, SIZE + 1, 0) != CL_SUCCESS);  // a driver that checks nothing might really try
  EXPECT(CL_INVALID_VALUE, migrate(svm + 64, SIZE_MAX - 31, 0));
}

// For a driver that reads a variable which it never set.
__attribute__((noinline)) static void leave_garbage_on_stack(void) {
  volatile char garbage[16384];
  for (size_t index = 0; index < sizeof garbage; ++index) garbage[index] = 0x5A;
}

static void refused_migration_crashes(void) {
  const void* pointer = svm;
  const size_t size = SIZE;
  for (cl_uint waits = 0; waits < 2; ++waits) {
    leave_garbage_on_stack();
    const cl_int error = clEnqueueSVMMigrateMem(queue, 1, &pointer, &size, 0, waits, NULL, NULL);
    EXPECT(waits == 0 ? CL_SUCCESS : CL_INVALID_EVENT_WAIT_LIST, error);
  }
}

static void alloc_foreign_flag(void) { EXPECT(0, (intptr_t)clSVMAlloc(context, CL_MEM_USE_HOST_PTR, SIZE, 0)); }

static void buffer_too_large(void) {
  NEED(has_version("3.0"));
  void* small = clSVMAlloc(context, CL_MEM_READ_WRITE, 100, 0);
  cl_int error = CL_SUCCESS;
  clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 101, small, &error);
  EXPECT(CL_INVALID_BUFFER_SIZE, error);
}

static cl_bool uses_svm_pointer(cl_mem object) {
  cl_bool answer = CL_FALSE;
  SETUP(clGetMemObjectInfo(object, CL_MEM_USES_SVM_POINTER, sizeof answer, &answer, NULL));
  return answer;
}

static void sub_buffer_queries(void) {
  const cl_buffer_region start = {0, 1024};
  cl_mem part = clCreateSubBuffer(new_buffer(CL_MEM_USE_HOST_PTR, svm), 0, CL_BUFFER_CREATE_TYPE_REGION, &start, NULL);
  void* host_pointer = NULL;
  SETUP(clGetMemObjectInfo(part, CL_MEM_HOST_PTR, sizeof host_pointer, &host_pointer, NULL));
  EXPECT(CL_TRUE, uses_svm_pointer(part));
  EXPECT((intptr_t)svm, (intptr_t)host_pointer);
}

static cl_mem image_on(cl_mem buffer) {
  const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
  const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 16, .buffer = buffer};
  cl_mem image = clCreateImage(context, 0, &format, &shape, NULL, NULL);
  NEED(image != NULL);
  return image;
}

static void image_uses_svm(void) { EXPECT(CL_FALSE, uses_svm_pointer(image_on(new_buffer(CL_MEM_USE_HOST_PTR, svm)))); }

static void need_aligned_svm(void) {
  cl_uint pixels = 0;
  SETUP(clGetDeviceInfo(device, CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, sizeof pixels, &pixels, NULL));
  NEED(pixels == 0 || (uintptr_t)svm % (4 * pixels) == 0);
}

static void image_on_svm_read(void) {
  need_aligned_svm();
  for (int on_svm = 0; on_svm < 2; ++on_svm) {
    printf("  %s\n", on_svm ? "on SVM" : "on an ordinary buffer");
    cl_mem image = image_on(on_svm ? new_buffer(CL_MEM_USE_HOST_PTR, svm) : new_buffer(CL_MEM_READ_WRITE, NULL));
    const size_t origin[] = {4, 0, 0};
    const size_t region[] = {8, 1, 1};
    EXPECT(CL_SUCCESS, clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, host, 0, NULL, NULL));
  }
}

static void image_on_svm_launch(void) {
  need_aligned_svm();
  for (int on_svm = 0; on_svm < 2; ++on_svm) {
    printf("  %s\n", on_svm ? "on SVM" : "on an ordinary buffer");
    cl_kernel kernel = kernel_from("kernel void test(write_only image1d_buffer_t to) { write_imageui(to, 0, 1); }");
    cl_mem image = image_on(on_svm ? new_buffer(CL_MEM_USE_HOST_PTR, svm) : new_buffer(CL_MEM_READ_WRITE, NULL));
    SETUP(clSetKernelArg(kernel, 0, sizeof image, &image));
    EXPECT(CL_SUCCESS, launch(kernel));
  }
}

static void buffer_image_fill(void) {
  cl_mem image = image_on(new_buffer(CL_MEM_READ_WRITE, NULL));
  const size_t origin[] = {0, 0, 0};
  const size_t region[] = {16, 1, 1};
  EXPECT(CL_SUCCESS, clEnqueueFillImage(queue, image, host, origin, region, 0, NULL, NULL));
  EXPECT(CL_SUCCESS, clFinish(queue));
}

int main(int argc, char** argv) {
  const Finding findings[] = {
      FINDING(arg_switch_kind),
      FINDING(arg_system_launch),
      FINDING(arg_bad_index),
      FINDING(clone_null_buffer),
      FINDING(execinfo_on_second_device),
      FINDING(execinfo_bad_size),
      FINDING(execinfo_null_value),
      FINDING(execinfo_bad_name),
      FINDING(execinfo_system_unsupported),
      FINDING(free_list_not_copied),
      FINDING(failed_dependency),
      FINDING(failing_dependency),
      FINDING(failing_dependency_no_event),
      FINDING(wait_list_null_entry),

      FINDING(unmap_foreign_event),
      FINDING(unmap_with_event),
      FINDING(unmap_does_not_wait),
      FINDING(copy_overlap_on_host),
      FINDING(refused_copy_gives_event),
      FINDING(refused_migration_gives_event),
      FINDING(fill_null_pattern),
      FINDING(map_bad_flags),
      FINDING(migrate_after_held_unmap),
      FINDING(migrate_too_long),
      FINDING(migrate_bad_flags),
      FINDING(migrate_wraps_around),
      FINDING(refused_migration_crashes),
      FINDING(alloc_foreign_flag),
      FINDING(buffer_too_large),
      FINDING(sub_buffer_queries),
      FINDING(image_uses_svm),
      FINDING(image_on_svm_read),
      FINDING(image_on_svm_launch),
      FINDING(buffer_image_fill),
  };
  return run_findings(findings, sizeof findings / sizeof *findings, argc > 1 ? argv[1] : NULL);
}
