// What the reproducers share: a context, checks, and a process for each finding.
#ifndef USVM_REPRODUCERS_SUPPORT_H
#define USVM_REPRODUCERS_SUPPORT_H

#define _DEFAULT_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 4096, CANNOT_RUN = 77, SECONDS = 5 };

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static char* svm;  // SIZE bytes, coarse-grain
static _Alignas(128) char host[SIZE];
static int fault_showed;

// Leaves by _exit, since a driver's exit handlers may wait for commands that will never run.
#define NEED(condition) ((condition) ? (void)0 : (printf("  needs %s\n", #condition), _exit(CANNOT_RUN)))
#define SETUP(call) NEED((call) == CL_SUCCESS)
// Names the call first, in case it never returns.
#define EXPECT(expected, actual) (printf("  %s\n", #actual), compare(#expected, (expected), (actual)))
#define FINDING(function) \
  { #function, function }

typedef struct {
  const char* name;
  void (*show)(void);
} Finding;

static void compare(const char* name, long long expected, long long actual) {
  printf("    expected %s (%lld), actual %lld\n", name, expected, actual);
  fault_showed |= expected != actual;
}

static cl_command_queue new_queue(cl_context in, cl_device_id on, cl_command_queue_properties bits) {
  const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, bits, 0};
  cl_command_queue made = clCreateCommandQueueWithProperties(in, on, properties, NULL);
  NEED(made != NULL);
  return made;
}

static int has_system_svm(void) {
  cl_device_svm_capabilities bits = 0;
  SETUP(clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof bits, &bits, NULL));
  return (bits & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0;
}

// The first device of the first platform whose name contains $PLATFORM.
static void open_device(void) {
  const char* wanted = getenv("PLATFORM");
  cl_platform_id all[16];
  cl_uint count = 0;
  SETUP(clGetPlatformIDs(16, all, &count));
  char text[1024];
  for (cl_uint index = 0; index < count && index < 16 && platform == NULL; ++index) {
    SETUP(clGetPlatformInfo(all[index], CL_PLATFORM_NAME, sizeof text, text, NULL));
    if (wanted == NULL || strstr(text, wanted) != NULL) platform = all[index];
  }
  NEED(platform != NULL);
  printf("%s", text);
  SETUP(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  SETUP(clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof text, text, NULL));
  printf(" %s\n", text);
  NEED(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
  queue = new_queue(context, device, 0);
  NEED(svm = clSVMAlloc(context, CL_MEM_READ_WRITE, SIZE, 0));
}

static int run_in_child(const Finding* finding) {
  printf("%s on ", finding->name);
  const pid_t child = fork();
  if (child == 0) {
    alarm(SECONDS);
    open_device();
    finding->show();
    _exit(fault_showed);
  }
  int status = 0;
  NEED(child > 0 && waitpid(child, &status, 0) == child);
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 1;
  const char* verdict = code == 0 ? "no fault" : code == CANNOT_RUN ? "cannot run" : "FAULT";
  if (WIFSIGNALED(status)) verdict = WTERMSIG(status) == SIGALRM ? "FAULT (hang)" : "FAULT (crash)";
  printf("%s: %s\n\n", finding->name, verdict);
  return code;
}

// Runs the named finding, or all. Gives 1 if a fault showed, and 77 if nothing could run.
static int run_findings(const Finding* findings, size_t count, const char* name) {
  setvbuf(stdout, NULL, _IONBF, 0);
  int worst = CANNOT_RUN;
  int is_known = 0;
  for (size_t index = 0; index < count; ++index) {
    if (name != NULL && strcmp(name, findings[index].name) != 0) continue;
    is_known = 1;
    const int code = run_in_child(&findings[index]);
    if (code != CANNOT_RUN && worst != 1) worst = code != 0;
  }
  if (is_known) return worst;
  fprintf(stderr, "No finding is called '%s'. There are:\n", name);
  for (size_t index = 0; index < count; ++index) fprintf(stderr, "  %s\n", findings[index].name);
  return 2;
}

#endif
