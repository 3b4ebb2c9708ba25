// The C++ bindings, which only own objects here, and typed queries.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_MINIMUM_OPENCL_VERSION 200  // no binding that depends on it is called
#include <CL/opencl.hpp>
#include <string>
#include <vector>

#include "test_common/base/unified_svm.h"

namespace usvm {

// `query_value<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_...)` and the like; each gives an empty value if the query
// fails.
template <class T, class Function, class... Subject>
T query_value(Function function, Subject... subject) {
  T value{};
  return function(subject..., sizeof(T), &value, nullptr) == CL_SUCCESS ? value : T{};
}

template <class T, class Function, class... Subject>
std::vector<T> query_array(Function function, Subject... subject) {
  constexpr size_t kMostBytes = 1 << 24;  // more can only be garbage
  size_t size = 0;
  if (function(subject..., 0, nullptr, &size) != CL_SUCCESS || size > kMostBytes) return {};
  std::vector<T> values(size / sizeof(T) + 1);
  if (function(subject..., size, values.data(), nullptr) != CL_SUCCESS) return {};
  values.pop_back();
  return values;
}

template <class Function, class... Subject>
std::string query_text(Function function, Subject... subject) {
  std::vector<char> letters = query_array<char>(function, subject...);
  letters.push_back('\0');
  return letters.data();
}

}  // namespace usvm
