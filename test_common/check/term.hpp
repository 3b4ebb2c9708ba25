// A value in a check. It knows how a C program gets the same value, so a check that fails can be written in C.
//
//   expect(id, returned(pointer) % 64 == 0, ...)
#pragma once

#include <concepts>

#include "base/text.hpp"
#include "test_common/calls/progress.hpp"
#include "test_common/calls/transcript.hpp"

namespace usvm {

// For messages: the name of a handle or an address.
inline std::string shown(const void* pointer) {
  return pointer == nullptr ? "NULL" : mark_value(reinterpret_cast<std::uintptr_t>(pointer));
}

struct Term {
  // These two are for what the test expects.
  Term(std::integral auto number) : value(number), text(constant_name("", value)) {}
  Term(const void* pointer)
      : value(reinterpret_cast<std::uintptr_t>(pointer)),
        text(pointer == nullptr ? "0" : formatted("(uintptr_t)({})", shown(pointer))),
        is_pointer(true) {}
  // For what the driver did: `in_c` gives the same in a reproducer, and `if_wrong` is the symptom of a wrong value.
  Term(const Term& seen, std::string in_c, Symptom if_wrong = Symptom::WrongAnswer)
      : value(seen.value),
        text((seen.is_pointer ? "(uintptr_t)" : "") + in_c),
        is_pointer(seen.is_pointer),
        symptom(if_wrong) {}

  std::uint64_t value;
  std::string text;
  bool is_pointer = false;
  Symptom symptom = Symptom::None;  // None if it does not depend on the driver
  bool is_compound = false;

  std::string operand() const { return is_compound ? "(" + text + ")" : text; }
  std::string shown_value() const {
    if (is_pointer) return shown(reinterpret_cast<const void*>(value));
    return value > 0xFF ? formatted("{0} ({0:#x})", value) : std::to_string(value);
  }

#define USVM_OPERATOR(sign)                                                                                      \
  friend Term operator sign(const Term& a, const Term& b) {                                                      \
    Term joint(a.value sign b.value, a.operand() + " " #sign " " + b.operand(), std::max(a.symptom, b.symptom)); \
    joint.is_compound = true;                                                                                    \
    return joint;                                                                                                \
  }
  USVM_OPERATOR(==)
  USVM_OPERATOR(!=)
  USVM_OPERATOR(<)
  USVM_OPERATOR(<=)
  USVM_OPERATOR(+)
  USVM_OPERATOR(-)
  USVM_OPERATOR(%)
  USVM_OPERATOR(&)
  USVM_OPERATOR(&&)
  USVM_OPERATOR(||)
#undef USVM_OPERATOR
};

// The pointer that the latest call returned.
inline Term returned(const void* pointer) { return {pointer, mark_result(progress().log.end())}; }

// A variable, or an element of a query's answer, whose address was given to an earlier call.
template <class T>
Term written(const T& variable) {
  return {variable, mark_output(progress().log.end(), &variable, sizeof(T))};
}

// A value in a HostMemory.
template <class T>
Term stored_at(const T* place) {
  return {*place, formatted("*(uint{}_t*)({})", 8 * sizeof(T), shown(place)), Symptom::WrongData};
}

}  // namespace usvm
