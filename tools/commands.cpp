#include "tools/commands.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/os/files.hpp"
#include "base/text.hpp"

namespace usvm {

void print_text(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    refuse("cannot write the output: {}", std::strerror(errno));
}

void print_warning(std::string_view message) { std::fputs(indented(message, "usvm: ").c_str(), stderr); }

void refuse_to_overwrite(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (os::same_file(output, input)) refuse("will not write over the input {}", input);
  }
}

}  // namespace usvm
