#include "base/formats/lines.hpp"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace usvm {

void for_each_line(const std::string& path, std::string_view contents,
                   const std::function<void(size_t number, std::string_view line)>& read) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (contents.starts_with(kByteOrderMark)) contents.remove_prefix(kByteOrderMark.size());
  for (size_t number = 1; !contents.empty(); ++number) {
    const auto is_break = [](char letter) { return letter == '\n' || letter == '\r'; };
    const std::string_view line(contents.begin(), std::ranges::find_if(contents, is_break));
    contents.remove_prefix(line.size());
    contents.remove_prefix(contents.starts_with("\r\n") ? 2 : std::min<size_t>(contents.size(), 1));
    try {
      if (line.find('\0') != line.npos) refuse("a NUL byte: the file is damaged, or not UTF-8 text");
      read(number, trimmed(line));
    } catch (const std::runtime_error& error) {
      refuse("{}:{}: {}", path, number, excerpt(error.what(), 300));
    }
  }
}

std::string valid_utf8(std::string_view bytes) {
  if (std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; })) return std::string(bytes);
  const std::string quoted = nlohmann::json(bytes).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return nlohmann::json::parse(quoted).get<std::string>();
}

std::string excerpt(std::string_view text, size_t limit) {
  return one_line(valid_utf8(text.substr(0, limit))) + (text.size() > limit ? "..." : "");
}

void check_name(std::string_view name) {
  constexpr size_t kLongestName = 200;
  auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '.' || letter == '-';
  };
  if (name.empty() || name.size() > kLongestName || name.front() == '-' || !std::ranges::all_of(name, is_plain))
    refuse("\"{}\" is not a name: expected 1 to {} letters, digits or _ . -", excerpt(name), kLongestName);
}

std::string counted(size_t count, std::string_view noun) {
  return formatted("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace usvm
