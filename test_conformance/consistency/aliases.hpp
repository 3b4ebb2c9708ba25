// One allocation, and the names by which commands can reach it.
#pragma once

#include <map>

#include "generated/scenario_words.hpp"
#include "test_conformance/support/sizes.hpp"

// A call that the scenario cannot do without. What its failure means depends on the requirement's standing.
#define ATTEMPT(function, ...) \
  (::usvm::begin_step(#function), ::usvm::scenario::insist(#function, function(__VA_ARGS__)))

namespace usvm::scenario {

struct Refusal {
  const char* function;
  cl_int code;
};

inline void insist(const char* function, cl_int code) {
  if (code != CL_SUCCESS) throw Refusal{function, code};
}

// Scenarios play in the last bytes of an allocation, since a driver may forget all but its start.
inline constexpr size_t kFieldSize = 8 * KiB;
inline constexpr size_t kPixelSize = 4;
inline constexpr size_t kRowSize = 1 * KiB;

// Part of the field.
struct Range {
  size_t offset;
  size_t size;
};

inline bool is_pointer(Name name) { return name == Name::Pointer || name == Name::InnerPointer; }
inline bool is_flat(Name name) { return name == Name::Image2d || name == Name::ImageOnPointer; }
inline bool is_image(Name name) { return name == Name::Image || is_flat(name); }

// A range as the image functions take it.
struct Pixels {
  Pixels(Name image, Range range);
  size_t origin[3] = {0, 0, 0};
  size_t region[3] = {1, 1, 1};
};

class Aliases {
 public:
  explicit Aliases(Size size);
  ~Aliases();

  Region& field() { return field_; }
  // The part of the field that every name covers.
  Range window() const { return window_; }
  bool offers(Name name) const;

  // A memory object is made when it is first asked for.
  cl_mem object(Name name);
  // Where a name starts, and how far from there a byte of the field is.
  std::uint8_t* start_of(Name name) const;
  size_t offset_in(Name name, size_t offset) const { return field_.at(offset) - start_of(name); }

 private:
  cl_mem create(Name name, cl_int& error);
  cl_mem create_image(Name name, cl_int& error);

  Allocation memory_;
  Region field_;
  Range window_;
  std::map<Name, cl::Memory> objects_;
};

// Where a command goes, and what it waits for.
struct Slot {
  cl_command_queue queue;
  cl_event after = nullptr;
  cl_event* event = nullptr;
  cl_bool may_block = CL_FALSE;

  cl_uint count() const { return after != nullptr ? 1 : 0; }
  const cl_event* list() const { return after != nullptr ? &after : nullptr; }
};

// A range that is mapped by the function that suits the name.
class Mapping {
 public:
  Mapping(Aliases& aliases, Name name, Range range, cl_map_flags flags, const Slot& slot);
  Mapping(const Mapping&) = delete;
  ~Mapping();

  void store(const std::uint8_t* bytes) const;
  void load(std::uint8_t* bytes) const;
  void unmap(const Slot& slot);

 private:
  cl_int enqueue_unmap(const Slot& slot);

  cl_command_queue queue_;
  cl_mem object_;
  size_t size_;
  size_t row_size_;
  size_t row_pitch_ = 0;
  void* address_ = nullptr;
};

}  // namespace usvm::scenario
