#include "test_common/gate/skip_list.hpp"

#include "test_common/gate/baseline.hpp"

namespace usvm {

std::vector<SkipEntry> read_skip_list(const std::string& path) {
  std::vector<SkipEntry> skips;
  for (const Entry& entry : read_baseline(path).entries) {
    if (entry.section == Section::Skip) skips.push_back({entry.subject, entry.reason});
  }
  return skips;
}

}  // namespace usvm
