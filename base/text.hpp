// Small string helpers.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace usvm {

std::string vformatted(fmt::string_view format, fmt::format_args arguments);

// fmt::format, compiled once instead of in every file that uses it.
template <class... Arguments>
std::string formatted(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return vformatted(format, fmt::make_format_args(arguments...));
}

// For input or surroundings that the program cannot work with. The message is for the user.
template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw std::runtime_error(vformatted(format, fmt::make_format_args(arguments...)));
}

// Each `from` becomes `to`.
std::string replaced(std::string_view text, std::string_view from, std::string_view to);
std::string joined(std::span<const std::string> parts, std::string_view separator);
// The non-empty pieces between separators.
std::vector<std::string> split(std::string_view text, char separator);
std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
// Whether `pattern` is the name, or is a prefix of it followed by *. Letter case does not count.
bool matches_pattern(std::string_view pattern, std::string_view name);
// Every line with `prefix` before it and a newline after it.
std::string indented(std::string_view text, std::string_view prefix);
// A word that a POSIX shell reads back unchanged.
std::string shell_quoted(std::string_view word);
// Control characters, line breaks included, become spaces, so that foreign text cannot steer a terminal or forge a
// line.
std::string one_line(std::string_view text);

}  // namespace usvm
