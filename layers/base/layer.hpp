// What every loader layer here stands on: the entry points, and the way down to the driver.
#pragma once

#include <CL/cl_icd.h>

#include <cstring>
#include <span>

#include "base/unified_svm.h"

namespace usvm::layer {

// The next layer down, or the driver. An entry that the loader lacks is null.
extern cl_icd_dispatch next;

// Each layer defines these two. `table` arrives as a copy of `next`; the layer replaces what it intercepts.
extern const char* const kName;
void install(cl_icd_dispatch& table);

// The three trailing parameters of every clGet*Info function.
struct InfoReply {
  size_t capacity;
  void* value;
  size_t* size_out;

  cl_int bytes(const void* data, size_t size) const {
    if (value != nullptr && capacity < size) return CL_INVALID_VALUE;
    if (value != nullptr && size != 0) std::memcpy(value, data, size);
    if (size_out != nullptr) *size_out = size;
    return CL_SUCCESS;
  }
  template <class T>
  cl_int one(const T& answer) const {
    return bytes(&answer, sizeof(T));
  }
  template <class Range>
  cl_int all(const Range& answers) const {
    return bytes(std::data(answers), std::span(answers).size_bytes());
  }
};

}  // namespace usvm::layer
