// Loops over a case's parameters. Each round has a name, for failures and for --subcase, and its own random numbers.
//
//   for (auto [size, offset] : subcases(axis<size_t>("size", {1, 4096}), spread(kOffsets))) ...
#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "test_common/check/random.hpp"

namespace usvm {

// For a value that does not describe itself. Names have no spaces.
template <class T>
struct Named {
  std::string_view name;
  T value;
};

struct AxisShape {
  std::string_view name;
  std::vector<std::string> labels;
  bool is_spread = false;
};

template <class T>
struct Axis {
  AxisShape shape;
  std::vector<T> values;
};

template <class T>
std::string subcase_label(const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? "yes" : "no";
  } else if constexpr (std::is_integral_v<T>) {
    return std::to_string(value);
  } else if constexpr (std::is_enum_v<T>) {
    return std::string(name_of(value));
  } else {
    return std::string(value.name);
  }
}

template <class T>
Axis<T> axis(std::string_view name, std::vector<T> values) {
  Axis<T> made{{name}, std::move(values)};
  for (const T& value : made.values) made.shape.labels.push_back(subcase_label(value));
  return made;
}

inline Axis<bool> yes_no(std::string_view name) { return axis<bool>(name, {false, true}); }
// 0, 1, ... count - 1.
Axis<size_t> counting(std::string_view name, size_t count);

// A spread axis deals its values over the rounds instead of multiplying them, unless the run is thorough.
template <class T>
Axis<T> spread(Axis<T> values) {
  values.shape.is_spread = true;
  return values;
}

// If not, no subcase may count on an earlier one.
bool runs_every_subcase();

class SubcaseWalk {
 public:
  explicit SubcaseWalk(std::vector<const AxisShape*> axes);
  SubcaseWalk(const SubcaseWalk&) = delete;
  ~SubcaseWalk();

  // Enters the next subcase that the run asks for; false after the last.
  bool advance();
  size_t choice(size_t axis) const { return choices_[axis]; }

 private:
  void choose(size_t round);

  std::vector<const AxisShape*> axes_;
  std::vector<size_t> choices_;
  std::string outer_name_;
  std::uint64_t seed_;
  Random outer_random_;
  size_t round_count_ = 1;
  size_t next_round_ = 0;
};

template <class... T>
class Subcases {
 public:
  struct End {};
  struct Cursor {
    Subcases& all;
    bool is_inside;

    auto operator*() const { return all.values(std::index_sequence_for<T...>()); }
    void operator++() { is_inside = all.walk_.advance(); }
    bool operator==(End) const { return !is_inside; }
  };

  explicit Subcases(Axis<T>... axes)
      : axes_(std::move(axes)...),
        walk_(std::apply([](const auto&... each) { return std::vector<const AxisShape*>{&each.shape...}; }, axes_)) {}

  Cursor begin() { return {*this, walk_.advance()}; }
  End end() { return {}; }

 private:
  template <size_t... Index>
  auto values(std::index_sequence<Index...>) const {
    std::tuple<T...> chosen{std::get<Index>(axes_).values[walk_.choice(Index)]...};
    if constexpr (sizeof...(T) == 1) {
      return std::get<0>(chosen);
    } else {
      return chosen;
    }
  }

  std::tuple<Axis<T>...> axes_;
  SubcaseWalk walk_;
};

// Yields a value for one axis, and a tuple for several. Loops may nest.
template <class... T>
Subcases<T...> subcases(Axis<T>... axes) {
  return Subcases<T...>(std::move(axes)...);
}

}  // namespace usvm
