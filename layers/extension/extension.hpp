// cl_khr_unified_svm as a layer provides it: the queries, the new functions and their errors. A provider says which
// types there are and supplies the memory.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "layers/base/layer.hpp"
#include "layers/extension/allocations.hpp"
#include "layers/extension/devices.hpp"

namespace usvm::extension {

using CopyFunction = decltype(cl_icd_dispatch::clEnqueueSVMMemcpy);

class Provider {
 public:
  virtual const char* name() const = 0;
  // Null where the layer leaves the platform, or the device's platform, alone.
  virtual const Platform* platform(cl_platform_id handle) = 0;
  virtual const Device* device(cl_device_id handle) = 0;
  // Memory for a request that is known to be valid, or no allocation if there is none to be had.
  virtual Allocation allocate(Request request, size_t size) = 0;
  // A clEnqueueSVMMemcpy that gives every listed error, whatever the driver's does.
  virtual CopyFunction checked_copy() const = 0;

  // The rest are choices that the draft leaves open.
  // The error when `allocate` has given nothing. `associated` may be null.
  virtual cl_int allocation_error(const Context& /*context*/, cl_device_id /*associated*/, size_t /*size*/) const {
    return CL_OUT_OF_RESOURCES;
  }
  // The work of clSVMFreeWithPropertiesKHR.
  virtual void free_on_host(const Allocation& allocation) { free_allocation(allocation); }
  // What clGetSVMPointerInfoKHR describes for a pointer that is in no live allocation.
  virtual Allocation find_freed(const void* /*pointer*/, const Context& /*context*/) const { return {}; }
  virtual bool suggests_for(const Request& /*request*/) const { return true; }

 protected:
  ~Provider() = default;
};

// Puts the extension on top of what `table` holds.
void install(cl_icd_dispatch& table, Provider& provider);

Provider& provider();
// The table as `install` found it.
extern cl_icd_dispatch below;

// Counts a call in whose answer the driver had no say, and passes the answer on.
cl_int answered_alone(cl_int status);

// A query of fixed size. Yields a zero if it fails.
template <class Value, class Query, class Handle>
Value info(Query query, Handle handle, cl_uint name) {
  Value value{};
  return query(handle, name, sizeof(Value), &value, nullptr) == CL_SUCCESS ? value : Value{};
}

// A query that yields an array. Empty if it fails.
template <class Value, class Query, class Handle>
std::vector<Value> info_list(Query query, Handle handle, cl_uint name) {
  size_t size = 0;
  if (query(handle, name, 0, nullptr, &size) != CL_SUCCESS) return {};
  std::vector<Value> values(size / sizeof(Value));
  if (!values.empty() && query(handle, name, size, values.data(), nullptr) != CL_SUCCESS) return {};
  return values;
}

template <class Query, class Handle>
std::string info_text(Query query, Handle handle, cl_uint name) {
  std::vector<char> text = info_list<char>(query, handle, name);
  text.push_back('\0');
  return text.data();
}

inline cl_int reply_text(const layer::InfoReply& reply, const std::string& text) {
  return reply.bytes(text.c_str(), text.size() + 1);
}

// clCreateKernelsInProgram, with a call of `note` for each kernel that it makes.
template <class Note>
cl_int for_kernels_in_program(cl_program program, cl_uint capacity, cl_kernel* kernels, cl_uint* count_out, Note note) {
  cl_uint own_count = 0;
  cl_uint* count = count_out != nullptr ? count_out : &own_count;
  const cl_int status = layer::next.clCreateKernelsInProgram(program, capacity, kernels, count);
  if (status != CL_SUCCESS || kernels == nullptr) return status;
  for (cl_kernel kernel : std::span(kernels, *count)) note(kernel);
  return status;
}

// Ends a function that reports through `errcode_ret`.
template <class Result = std::nullptr_t>
Result with_status(cl_int* status_out, cl_int status, Result result = nullptr) {
  if (status_out != nullptr) *status_out = status;
  return result;
}

}  // namespace usvm::extension
