// The functions of functions.ini, and what their parameters mean.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/unified_svm.h"
#include "generated/functions.hpp"

namespace usvm {

using ContextCallback = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);
using BuildCallback = void(CL_CALLBACK*)(cl_program, void*);
using EventCallback = void(CL_CALLBACK*)(cl_event, cl_int, void*);
using FreeCallback = void(CL_CALLBACK*)(cl_command_queue, cl_uint, void*[], void*);

enum class Group : std::uint8_t { Core, Ext, Note };
enum class Role : std::uint8_t { Value, In, Bytes, List, Out, Memory, Freed };

struct Parameter {
  std::string_view type;
  std::string_view element;  // the type of what it points to, if the call reads or writes that; otherwise its own
  std::string_view set;      // of constants or names; by default the element's type
  Role role;
  int counted_by;  // the parameter that gives its length, or -1
  size_t fixed_count;
  size_t width;  // of an element

  size_t count(std::span<const std::uint64_t> arguments) const {
    return counted_by < 0 ? fixed_count : arguments[counted_by];
  }
};

struct Signature {
  std::string_view name;
  Group group;
  Parameter result;
  std::vector<Parameter> parameters;

  bool is_query() const { return name.starts_with("clGet"); }
  bool is_wait() const { return name == "clFinish" || name == "clFlush" || name == "clWaitForEvents"; }
  bool counts_references() const { return name.starts_with("clRe"); }
};

// Indexed by Function.
std::span<const Signature> all_signatures();
inline const Signature& signature_of(Function function) { return all_signatures()[static_cast<size_t>(function)]; }

struct Constant {
  std::string_view set;
  std::uint64_t value;
  std::string_view name;
};

std::span<const Constant> all_constants();
// As C spells it: a name from the set, flags joined by |, or a number.
std::string constant_name(std::string_view set, std::uint64_t value);

// An error code starts with this value, to show a driver that never writes it.
inline constexpr cl_int kUnwrittenError = 0x5EED;
// Any call may give one of these, and it breaks no rule by that.
inline bool is_shortage(cl_int code) {
  return code == CL_OUT_OF_RESOURCES || code == CL_OUT_OF_HOST_MEMORY || code == CL_MEM_OBJECT_ALLOCATION_FAILURE;
}
// "CL_INVALID_VALUE (-30)".
std::string error_name(cl_int code);

}  // namespace usvm
