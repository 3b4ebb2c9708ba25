// As much of cl_khr_command_buffer as SVM needs. Its signatures change between versions, and headers have only one.
#pragma once

#include <optional>

#include "test_common/registry/test.hpp"

namespace usvm {

using SyncPoint = cl_uint;
using MutableCommand = void*;

namespace updatable {
inline constexpr cl_bitfield kArguments = 1U << 3;
inline constexpr cl_bitfield kExecInfo = 1U << 4;
}  // namespace updatable

// The parameters that every recording function takes.
struct Recording {
  std::optional<void*> buffer;  // by default, the one whose function is called
  cl_command_queue queue = nullptr;
  const cl_properties* properties = nullptr;
  cl_uint wait_count = 0;
  const SyncPoint* wait_list = nullptr;
  SyncPoint* sync_point = nullptr;
  MutableCommand* handle = nullptr;
};

// cl_mutable_dispatch_arg_khr and cl_mutable_dispatch_exec_info_khr.
struct MutableSetting {
  cl_uint index_or_name;
  size_t size;
  const void* value;
};

// cl_mutable_dispatch_config_khr.
struct MutableUpdate {
  MutableCommand command = nullptr;
  cl_uint argument_count = 0;
  cl_uint svm_argument_count = 0;
  cl_uint exec_info_count = 0;
  cl_uint dimensions = 1;  // as recorded, since early versions do not take 0
  const MutableSetting* arguments = nullptr;
  const MutableSetting* svm_arguments = nullptr;
  const MutableSetting* exec_infos = nullptr;
  const size_t* ranges[3] = {};
};

bool can_update(cl_bitfield fields);
bool command_buffers_run_out_of_order();
bool command_buffers_run_in_order();
bool command_buffers_take_several_queues();
// With the properties that command buffers need on this device.
cl::CommandQueue command_buffer_queue(bool out_of_order = false);

class CommandBuffer {
 public:
  struct Options {
    bool is_mutable = false;
    bool out_of_order = false;
    size_t queue_count = 1;
  };

  explicit CommandBuffer(Options options);
  CommandBuffer() : CommandBuffer(Options{}) {}
  CommandBuffer(const CommandBuffer&) = delete;
  ~CommandBuffer();

  cl_command_queue own_queue() const { return queues_.front()(); }

  cl_int copy(void* destination, const void* source, size_t size, const Recording& how = {}) const;
  cl_int fill(void* pointer, const void* pattern, size_t pattern_size, size_t size, const Recording& how = {}) const;
  cl_int launch(const Kernel& kernel, const Recording& how = {}) const;
  cl_int launch_updatable(const Kernel& kernel, cl_bitfield fields, MutableCommand& command) const;
  cl_int finalize() const;
  cl_int update(const MutableUpdate& change) const;
  // Enqueues it, and waits.
  cl_int run() const;

 private:
  std::vector<cl::CommandQueue> queues_;
  void* handle_ = nullptr;
};

}  // namespace usvm
