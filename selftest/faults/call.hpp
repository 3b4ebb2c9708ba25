// One intercepted call, in a form that is the same for every function.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "layers/base/layer.hpp"
#include "selftest/faults/history.hpp"

namespace usvm::faults {

using layer::next;

// Bits, so that `Copy | Fill` names both.
enum Api : std::uint64_t {
  PlatformInfo = 1ULL << 0,
  DeviceInfo = 1ULL << 1,
  FunctionAddress = 1ULL << 2,
  Alloc = 1ULL << 3,
  CoreAlloc = 1ULL << 4,
  Free = 1ULL << 5,
  CoreFree = 1ULL << 6,
  PointerInfo = 1ULL << 7,
  Suggest = 1ULL << 8,
  EnqueueFree = 1ULL << 9,
  Copy = 1ULL << 10,
  CopyWithProperties = 1ULL << 11,
  Fill = 1ULL << 12,
  Map = 1ULL << 13,
  Unmap = 1ULL << 14,
  Migrate = 1ULL << 15,
  Launch = 1ULL << 16,
  Marker = 1ULL << 17,
  Barrier = 1ULL << 18,
  Finish = 1ULL << 19,
  Wait = 1ULL << 20,
  EventInfo = 1ULL << 21,
  ProfilingInfo = 1ULL << 22,
  SetCallback = 1ULL << 23,
  CreateProgram = 1ULL << 24,
  CreateKernel = 1ULL << 25,
  Clone = 1ULL << 26,
  SetPointer = 1ULL << 27,
  SetValue = 1ULL << 28,
  ExecInfo = 1ULL << 29,
  CreateBuffer = 1ULL << 30,
  CreateSubBuffer = 1ULL << 31,
  CreateImage = 1ULL << 32,
  MemoryInfo = 1ULL << 33,
  MapBuffer = 1ULL << 34,
  UnmapBuffer = 1ULL << 35,
  RecordCopy = 1ULL << 36,
  RecordFill = 1ULL << 37,
  RecordLaunch = 1ULL << 38,
  UpdateRecorded = 1ULL << 39,
  RunRecorded = 1ULL << 40,
};
inline constexpr std::uint64_t kSvmCommands = EnqueueFree | Copy | CopyWithProperties | Fill | Map | Unmap | Migrate;
inline constexpr std::uint64_t kCommands = kSvmCommands | Launch | Marker | Barrier | MapBuffer | UnmapBuffer;

// A callable that is never destroyed. Hundreds of std::function objects would take minutes to compile.
template <class Result>
class Function {
 public:
  template <class Body>
  explicit Function(Body body)
      : body_(new Body(body)),
        invoke_([](void* kept, Call& call) -> Result { return (*static_cast<Body*>(kept))(call); }) {}
  Result operator()(Call& call) const { return invoke_(body_, call); }

 private:
  void* body_;
  Result (*invoke_)(void*, Call&);
};

using Condition = Function<bool>;
// Stands in for the call: it may change it, `run()` it any number of times, and change the outcome.
using Effect = Function<void>;

using FreeCallback = void(CL_CALLBACK*)(cl_command_queue, cl_uint, void**, void*);
using EventCallback = void(CL_CALLBACK*)(cl_event, cl_int, void*);

struct Call {
  // Goes through the remaining effects, then down.
  void run();
  bool is(std::uint64_t apis) const { return (api & apis) != 0; }
  bool succeeded() const { return status == CL_SUCCESS; }
  // What a query has written; a dummy if it wrote nothing.
  template <class Value>
  Value& answer() const {
    static thread_local Value dummy;
    return succeeded() && value != nullptr && capacity >= sizeof(Value) ? *static_cast<Value*>(value) : dummy;
  }
  // The value of an allocation property, or null.
  const cl_properties* property(cl_properties wanted) const;
  size_t offset() const { return target->offset_of(pointer); }
  std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(pointer); }

  Api api;

  // The parameters; intercept.cpp says which function fills which. The context and device also follow from a queue.
  cl_platform_id platform;
  cl_context context;
  cl_device_id device;
  cl_command_queue queue;
  cl_program program;
  cl_kernel kernel;
  cl_mem memory;
  cl_event subject;
  void* command_buffer;
  Byte* pointer;
  const Byte* source;  // or a fill's pattern, an argument's value, a region, a format
  const void* details;
  const char* text;
  size_t size;
  size_t width;  // of a pattern
  size_t start;
  cl_bitfield flags;  // or the required capabilities
  cl_bitfield desired;
  cl_uint name;
  cl_uint index;
  cl_uint alignment;
  const cl_properties* properties;
  cl_uint count;
  void** pointers;
  const size_t* sizes;
  cl_uint dimensions;
  const size_t* global_offset;
  const size_t* global_size;
  const size_t* local_size;
  void (*callback)();
  void* user_data;
  cl_bool blocking;
  cl_uint wait_count;
  const cl_event* wait_list;
  cl_event* event;
  cl_uint sync_count;
  const cl_uint* sync_list;
  cl_uint* sync_point;
  void** mutable_handle;
  size_t capacity;
  void* value;
  size_t* size_out;
  cl_uint* index_out;
  cl_int* status_out;

  // The outcome.
  cl_int status;
  Byte* result;

  // What the history says, as of before the call.
  Allocation* target;  // holds `pointer`, or lies under `memory`; never null
  Allocation* origin;  // holds `source`; never null
  KernelState* state;  // never null
  std::vector<Use> uses;
  const Use* use;           // the one that `using_memory` is asking about
  std::vector<Use> picked;  // those that it chose

  std::span<const Effect> effects;
  const Effect* state_change;  // runs once the history has noted the call
  void (*down)(Call&);
};

// A query of fixed size, past the faults. Yields a zero if it fails.
template <class Value, class Query, class Handle>
Value true_info(Query query, Handle handle, cl_uint name) {
  Value value{};
  return handle != nullptr && query(handle, name, sizeof value, &value, nullptr) == CL_SUCCESS ? value : Value{};
}

// The same for an array.
template <class Value, class Query, class Handle>
std::vector<Value> true_list(Query query, Handle handle, cl_uint name) {
  size_t size = 0;
  if (handle == nullptr || query(handle, name, 0, nullptr, &size) != CL_SUCCESS) return {};
  std::vector<Value> values(size / sizeof(Value));
  query(handle, name, size, values.data(), nullptr);
  return values;
}

}  // namespace usvm::faults
