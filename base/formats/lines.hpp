// Reading a text file line by line, as editors really save it.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace usvm {

// Passes each line, numbered from 1, without the byte order mark or the space around it.
// A std::runtime_error from `read` comes back with "path:line: " before its message.
void for_each_line(const std::string& path, std::string_view contents,
                   const std::function<void(size_t number, std::string_view line)>& read);

// Bytes that are not UTF-8 become U+FFFD.
std::string valid_utf8(std::string_view bytes);

// Foreign text, made fit for a message: one line, cut to about `limit` bytes.
std::string excerpt(std::string_view text, size_t limit = 80);

// Throws unless `name` could be a test, case, type or requirement. Such names need no quoting in any format.
void check_name(std::string_view name);

// "1 case", "2 cases".
std::string counted(size_t count, std::string_view noun);

}  // namespace usvm
