// Faults that show in only some rounds, more often on a busy machine. See ../driver-findings.md.
//   cc races.c -lOpenCL -lpthread && [PLATFORM=Intel] ./a.out [NAME]
#include "support.h"

#include <pthread.h>
#include <time.h>

// Repeats until a round goes wrong, or the time is up.
static int wrong_rounds(int (*goes_right)(char value)) {
  const time_t end = time(NULL) + SECONDS - 2;
  for (int round = 1; time(NULL) < end; ++round) {
    if (goes_right((char)round)) continue;
    printf("    round %d went wrong\n", round);
    return 1;
  }
  return 0;
}

static int copy_sees_earlier_copy(char value) {
  static char middle[SIZE];
  char seen = 0;
  memset(host, value, SIZE);
  SETUP(clEnqueueSVMMemcpy(queue, CL_FALSE, middle, host, SIZE, 0, NULL, NULL));
  SETUP(clEnqueueSVMMemcpy(queue, CL_TRUE, svm, middle, 16, 0, NULL, NULL));
  SETUP(clEnqueueSVMMemcpy(queue, CL_TRUE, &seen, svm, 1, 0, NULL, NULL));
  return seen == value;
}

static void blocking_copy_reads_early(void) {
  NEED(has_system_svm());
  EXPECT(0, wrong_rounds(copy_sees_earlier_copy));
}

static cl_command_queue second_queue;

static int other_queue_sees_write(char value) {
  char seen = 0;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 1, NULL, NULL);
  SETUP(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 1, &value, 0, NULL, NULL));
  SETUP(clEnqueueReadBuffer(second_queue, buffer, CL_TRUE, 0, 1, &seen, 0, NULL, NULL));
  SETUP(clReleaseMemObject(buffer));
  return seen == value;
}

static void blocking_write_returns_early(void) {
  second_queue = new_queue(context, device, 0);
  EXPECT(0, wrong_rounds(other_queue_sees_write));
}

static int finish_waits_for_copy(char value) {
  cl_event unmapped = NULL;
  SETUP(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, svm, 16, 0, NULL, NULL));
  svm[0] = value;
  SETUP(clEnqueueSVMUnmap(queue, svm, 0, NULL, &unmapped));
  SETUP(clFlush(queue));
  SETUP(clEnqueueSVMMap(second_queue, CL_TRUE, CL_MAP_READ, svm, 16, 1, &unmapped, NULL));
  SETUP(clEnqueueSVMUnmap(second_queue, svm, 0, NULL, NULL));
  SETUP(clEnqueueSVMMemcpy(second_queue, CL_FALSE, host, svm, 16, 0, NULL, NULL));
  SETUP(clFinish(second_queue));
  const char seen = host[0];
  SETUP(clFinish(queue));
  SETUP(clReleaseEvent(unmapped));
  return seen == value;
}

static void sub_device_finish_returns_early(void) {
  const cl_device_partition_property two[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 0, 0};
  cl_device_id parts[2];
  SETUP(clCreateSubDevices(device, two, 2, parts, NULL));
  NEED(context = clCreateContext(NULL, 2, parts, NULL, NULL, NULL));
  NEED(svm = clSVMAlloc(context, CL_MEM_READ_WRITE, SIZE, 0));
  queue = new_queue(context, parts[0], 0);
  second_queue = new_queue(context, parts[1], 0);
  EXPECT(0, wrong_rounds(finish_waits_for_copy));
}

static void* allocate_and_free(void* nothing) {
  for (int round = 0; round < 400; ++round) clSVMFree(context, clSVMAlloc(context, CL_MEM_READ_WRITE, 16, 0));
  return nothing;
}

// The fault is a crash or a hang.
static void alloc_on_threads(void) {
  alarm(12 * SECONDS);  // each call may cross a network
  pthread_t threads[4];
  for (int index = 0; index < 4; ++index) NEED(pthread_create(&threads[index], NULL, allocate_and_free, NULL) == 0);
  for (int index = 0; index < 4; ++index) pthread_join(threads[index], NULL);
}

int main(int argc, char** argv) {
  const Finding findings[] = {FINDING(blocking_copy_reads_early), FINDING(blocking_write_returns_early),
                              FINDING(sub_device_finish_returns_early), FINDING(alloc_on_threads)};
  return run_findings(findings, sizeof findings / sizeof *findings, argc > 1 ? argv[1] : NULL);
}
