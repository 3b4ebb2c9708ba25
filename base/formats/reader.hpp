// Reads results files. Input that cannot be used is a std::runtime_error with the file, the line and the cause.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/formats/run.hpp"

namespace usvm {

// A run, from one file or from its shards.
struct Results {
  std::string path;  // of the first file
  Run run;
  std::vector<std::string> gaps;  // why it is less than a complete run: cut short, filtered, a shard missing...
};

// One entry for each run, in the order given. The shards of a run are joined.
std::vector<Results> read_results(const std::vector<std::string>& paths);
// The same, for one file that is already in memory.
Results parse_results(const std::string& path, std::string_view contents);

}  // namespace usvm
