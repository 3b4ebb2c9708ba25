// The cases that a baseline excuses from running.
#pragma once

#include <string>
#include <vector>

namespace usvm {

struct SkipEntry {
  std::string pattern;  // a test, a case, or a prefix ending in *
  std::string reason;
};

// The [skip] section of a baseline. Throws std::runtime_error with the file, the line and the cause.
std::vector<SkipEntry> read_skip_list(const std::string& path);

}  // namespace usvm
