// The JSON Lines form of a run. Workers use it too, to speak to the supervisor.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "base/formats/run.hpp"

namespace usvm {

inline constexpr int kResultsVersion = 1;

// Follows the record of a failed case, once that case has been run again.
struct RetryRecord {
  std::string name;
  Retry retry = Retry::NotRetried;
  std::string follows;
};

using Record = std::variant<RunHeader, CaseResult, RetryRecord, RunEnd>;

// One line, with its newline. Bytes that are not UTF-8 are replaced.
std::string encode_record(const Record& record);
// Throws std::runtime_error, which says what is wrong with the line.
Record decode_record(std::string_view line);

}  // namespace usvm
