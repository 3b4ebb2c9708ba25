// The fixed text of a C reproducer, with each note of functions.ini as a C function.
#pragma once

#include <string_view>

namespace usvm {

inline constexpr std::string_view kCUsage = R"(
Build and run: cc FILE.c -lOpenCL && ./a.out [PLATFORM_INDEX [DEVICE_INDEX]]
It exits with 0 if the driver is right. The fault makes it exit with 1, or die of a signal.
If it cannot get as far as trying, it says why and exits with 77.)";

inline constexpr std::string_view kCStart = R"(#define _DEFAULT_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Skips the driver's exit handlers, which could wait for commands that will never run.
#define QUIT(status, ...) (fprintf(stderr, __VA_ARGS__), _exit(status))
#define NEED(condition) ((condition) ? (void)0 : QUIT(77, "Cannot run: line %d failed (last error %d).\n", __LINE__, error))
#define NEED_SUCCESS(...) NEED((error = __VA_ARGS__) == CL_SUCCESS)
#define EXPECT(...) ((__VA_ARGS__) ? (void)0 : QUIT(1, "FAULT at line %d: not true: %s (last error %d).\n", __LINE__, #__VA_ARGS__, error))
#define UNWRITTEN 0x5EED

cl_int error;
int argument_count;
char** arguments;
cl_platform_id platform;

cl_platform_id chosen_platform(cl_uint index) {
  cl_platform_id all[64] = {0};
  NEED_SUCCESS(clGetPlatformIDs(64, all, NULL));
  return platform = all[(argument_count > 1 ? (cl_uint)atoi(arguments[1]) : index) % 64];
}
)";

// A part goes into the file if one of its names is used.
struct CPart {
  std::string_view names;
  std::string_view code;
};

inline constexpr CPart kCParts[] = {
    {"nth_device chosen_device", R"(
cl_device_id nth_device(cl_platform_id of, cl_uint index, cl_device_type type) {
  cl_device_id all[64] = {0};
  NEED_SUCCESS(clGetDeviceIDs(of, type, 64, all, NULL));
  return all[index % 64];
}
#define chosen_device(of, index, type) nth_device(of, argument_count > 2 ? atoi(arguments[2]) : index, type)
)"},
    {"extension", R"(
void* extension(const char* name) {
  void* function = clGetExtensionFunctionAddressForPlatform(platform, name);
  if (function == NULL) QUIT(77, "Cannot run: there is no %s. See the first comment for the layers to load.\n", name);
  return function;
}
)"},
    {"heap_memory blank_answer", R"(
void* heap_memory(size_t size) { return aligned_alloc(128, size / 128 * 128 + 128); }
void* blank_answer(size_t size) { return memset(heap_memory(size + 32), 0xA5, size + 32); }
)"},
    {"stack_memory static_memory", R"(
#define stack_memory(size) ((void*)(((uintptr_t)alloca(size + 128) + 127) / 128 * 128))
#define static_memory(size) ({ static _Alignas(128) unsigned char bytes[size]; bytes; })
)"},
    {"memory_before_guard_page untouchable_memory make_read_only", R"(
#include <sys/mman.h>
void* memory_before_guard_page(size_t size) {
  const size_t page = getpagesize(), room = (size + page - 1) / page * page;
  unsigned char* pages = mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + room, page, PROT_NONE);
  return pages + room - size;
}
void* untouchable_memory(size_t size) {
  static void* page;
  return page != NULL ? page : (page = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}
#define make_read_only(start, size) mprotect(start - (uintptr_t)start % getpagesize(), size, PROT_READ)
)"},
    {"store_pattern expect_pattern", R"(
// The pattern repeats, and starts with its byte number `phase`.
void store_pattern(unsigned char* to, size_t size, const void* pattern, size_t width, size_t phase) {
  for (size_t at = 0; at < size; ++at) to[at] = ((const unsigned char*)pattern)[(phase + at) % width];
}
void expect_pattern(const unsigned char* actual, size_t size, const void* pattern, size_t width, size_t phase) {
  for (size_t at = 0; at < size; ++at) {
    const unsigned char expected = ((const unsigned char*)pattern)[(phase + at) % width], seen = actual[at];
    if (seen != expected) QUIT(1, "FAULT: byte %zu of %zu is %02x, not %02x.\n", at, size, seen, expected);
  }
}
)"},
    {"store_noise expect_noise", R"(
// Fixed random bytes.
enum { NOISE_SIZE = 131071 };
const void* noise(void) {
  static uint64_t words[NOISE_SIZE / 8 + 1];
  for (uint64_t at = words[0] == 0 ? 0 : NOISE_SIZE; at <= NOISE_SIZE / 8; ++at) {
    uint64_t mixed = (at + 1) * 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
    words[at] = mixed ^ mixed >> 31;
  }
  return words;
}
#define store_noise(to, size, phase) store_pattern(to, size, noise(), NOISE_SIZE, phase)
#define expect_noise(actual, size, phase) expect_pattern(actual, size, noise(), NOISE_SIZE, phase)
)"},
    {"load_bytes", R"(
void load_bytes(const volatile unsigned char* from, size_t size) {
  for (size_t at = 0; at < size; ++at) (void)from[at];
}
)"},
    {"is_complete poll_until", R"(
cl_int status_of(cl_event event) {
  cl_int status;
  NEED_SUCCESS(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
  return status;
}
#define is_complete(event) (status_of(event) <= CL_COMPLETE)
#define poll_until(event, status) while (status_of(event) > status) usleep(100)
)"},
    {"set_status_from_thread", R"(
// Sets a user event's status a little later, while the main thread is inside a blocking call.
#include <pthread.h>
pthread_t thread;
cl_int status_to_set;
size_t status_delay;
_Atomic int status_was_set;
void* set_status(void* event) {
  usleep(1000 * status_delay);
  status_was_set = 1;
  clSetUserEventStatus(event, status_to_set);
  return NULL;
}
void set_status_from_thread(cl_event event, cl_int status, size_t milliseconds) {
  status_was_set = 0;
  status_delay = milliseconds;
  status_to_set = status;
  pthread_create(&thread, NULL, set_status, event);
}
#define join_thread() pthread_join(thread, NULL)
)"},
    {"callback forget_callbacks", R"(
// What the callback of clEnqueueSVMFree was given first.
_Atomic int callback_calls;
cl_command_queue callback_queue;
cl_uint callback_count;
void *callback_pointers[64], *callback_user_data;
void CL_CALLBACK callback(cl_command_queue queue, cl_uint count, void* pointers[], void* user_data) {
  if (callback_calls == 0) callback_queue = queue, callback_count = count, callback_user_data = user_data;
  if (callback_calls == 0 && pointers != NULL) memcpy(callback_pointers, pointers, (count < 64 ? count : 64) * sizeof(void*));
  ++callback_calls;
}
#define forget_callbacks() (callback_calls = 0)
#define wait_for_callback() while (callback_calls == 0) usleep(100)
)"},
    {"try_in_new_processes", R"(
// This fault comes and goes. Each child goes on with main, until one of them fails.
#include <sys/wait.h>
void try_in_new_processes(int tries) {
  for (int status; tries > 1 && fork() > 0; --tries) {
    if (wait(&status) > 0 && status != 0) _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
  }
}
)"},
    {"watch_for_hang", R"(
#include <signal.h>
void report_hang(int number) { QUIT(1, "FAULT: signal %d ended a hang.\n", number); }
#define watch_for_hang(seconds) (signal(SIGALRM, report_hang), alarm(seconds))
)"},
    {"sleep_milliseconds exit_normally remark", R"(
#define sleep_milliseconds(count) usleep(1000 * (count))
#define exit_normally() exit(0)
#define remark(text)
)"},
};

}  // namespace usvm
