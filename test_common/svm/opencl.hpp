// The C++ bindings, which only own objects here, and typed queries.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_MINIMUM_OPENCL_VERSION 200  // no binding that depends on it is called
#include <CL/opencl.hpp>
#include <string>
#include <vector>

#include "test_common/check/checks.hpp"

namespace usvm {

inline void require_answer(cl_int error, cl_uint name) {
  if (error != CL_SUCCESS)
    fail_setup(formatted("the query {} gave {}", constant_name("query", name), error_name(error)));
}

// `query_value<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_...)` and the like. A query that fails ends the case, or
// outside a case the run.
template <class T, class Function>
T query_value(Function function, auto subject, cl_uint name) {
  T value{};
  require_answer(function(subject, name, sizeof(T), &value, nullptr), name);
  return value;
}

// With `error`, a failure is the caller's to judge.
template <class T, class Function>
std::vector<T> query_array(Function function, auto subject, cl_uint name, cl_int* error = nullptr) {
  constexpr size_t kMostBytes = 1 << 24;  // more can only be garbage
  size_t size = 0;
  cl_int code = function(subject, name, 0, nullptr, &size);
  size = code == CL_SUCCESS ? std::min(size, kMostBytes) : 0;
  std::vector<T> values(size / sizeof(T) + 1);
  if (size != 0) code = function(subject, name, size, values.data(), nullptr);
  error == nullptr ? require_answer(code, name) : void(*error = code);
  values.resize(code == CL_SUCCESS ? size / sizeof(T) : 0);
  return values;
}

std::string query_text(auto function, auto subject, cl_uint name, cl_int* error = nullptr) {
  std::vector<char> letters = query_array<char>(function, subject, name, error);
  letters.push_back('\0');
  return letters.data();
}

}  // namespace usvm
