// One allocation, and the names by which commands can reach it.
#pragma once

#include <map>

#include "generated/scenario_words.hpp"
#include "test_conformance/support/sizes.hpp"

// As REQUIRE_OK, but under an open row a call that fails throws a Refusal, so that the scenario can try other names.
// So does clCreateImage under any row, since no driver has to make an image on SVM.
#define ATTEMPT(blame, ...) ::usvm::scenario::judge_attempt(blame, UNDER(blame, __VA_ARGS__))

namespace usvm::scenario {

struct Refusal {
  std::string_view function;
  cl_int code;

  std::string in_words() const { return formatted("{} {}", function, acceptance(code)); }
};

void judge_attempt(Blame blame, cl_int code);

// Scenarios use the last bytes of an allocation, since a driver may forget all but its start.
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
inline bool is_image_on_buffer(Name name) { return name == Name::Image || name == Name::Image2d; }

// A range as the image functions take it.
struct Pixels {
  Pixels(Name image, Range range);
  size_t origin[3] = {0, 0, 0};
  size_t region[3] = {1, 1, 1};
};

class Aliases {
 public:
  // `blame` answers for every command on the memory. It is aligned to suit `subject`, if that can be done.
  Aliases(Blame blame, Size size, Name subject = Name::Pointer);
  ~Aliases();

  Blame blame() const { return blame_; }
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
  cl_mem create_buffer(Name name);
  cl_mem create_image(Name name);

  Blame blame_;
  Allocation memory_;
  Region field_;
  Range window_;
  bool can_back_image_;
  std::map<Name, cl::Memory> objects_;
};

// A range that is mapped by the function that suits the name.
class Mapping {
 public:
  Mapping(Aliases& aliases, Name name, Range range, cl_map_flags flags, const Enqueue& how);
  Mapping(const Mapping&) = delete;
  ~Mapping();

  void store(const Data& data) const;
  std::optional<Difference> compare(const Data& expected) const;
  void unmap(const Enqueue& how);

 private:
  cl_int enqueue_unmap(const Enqueue& how);

  Blame blame_;
  cl_command_queue queue_;
  cl_mem object_;
  size_t size_;
  size_t row_size_;
  size_t row_pitch_ = 0;
  std::uint8_t* address_ = nullptr;
};

}  // namespace usvm::scenario
