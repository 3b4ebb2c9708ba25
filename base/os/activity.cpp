// Reads from /proc what a child is doing, and what the system has done.
#include <dirent.h>
#include <unistd.h>

#include <cctype>
#include <fstream>
#include <stdexcept>

#include "base/os/process.hpp"
#include "base/text.hpp"

namespace usvm::os {
namespace {

std::vector<std::string> numbered_entries(const std::string& folder) {
  std::vector<std::string> paths;
  if (DIR* listing = opendir(folder.c_str())) {
    while (const dirent* entry = readdir(listing)) {
      if (std::isdigit(entry->d_name[0]) != 0) paths.push_back(folder + "/" + entry->d_name);
    }
    closedir(listing);
  }
  return paths;
}

// The fields of a stat file that follow the program's name; none if the process has gone.
std::vector<std::string> stat_fields(const std::string& process) {
  try {
    const std::string line = read_file(process + "/stat", 1 << 20);
    return split(line.substr(line.rfind(')') + 1), ' ');
  } catch (const std::runtime_error&) {
    return {};
  }
}

}  // namespace

std::uint64_t out_of_memory_kills() {
  std::ifstream counters("/proc/vmstat");
  std::string name;
  for (std::uint64_t count = 0; counters >> name >> count;) {
    if (name == "oom_kill") return count;
  }
  return 0;
}

Activity Child::activity() const {
  constexpr size_t kState = 0;
  constexpr size_t kGroup = 2;
  constexpr size_t kTimes[] = {11, 12, 13, 14};  // user and system, its own and its finished children's
  Activity activity;
  for (const std::string& process : numbered_entries("/proc")) {
    const std::vector<std::string> fields = stat_fields(process);
    if (fields.size() <= kTimes[3] || fields[kGroup] != std::to_string(pid_)) continue;
    for (size_t time : kTimes)
      activity.cpu_seconds += std::stod(fields[time]) / static_cast<double>(sysconf(_SC_CLK_TCK));
    for (const std::string& thread : numbered_entries(process + "/task")) {
      const std::vector<std::string> thread_fields = stat_fields(thread);
      const std::string state = thread_fields.empty() ? "" : lower_case(thread_fields[kState]);
      activity.runnable |= state == "r";
      activity.stopped |= state == "t";
    }
  }
  return activity;
}

}  // namespace usvm::os
