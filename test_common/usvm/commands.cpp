#include "test_common/usvm/commands.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <stdexcept>

#include "test_common/base/text.hpp"
#include "test_common/os/files.hpp"

namespace usvm {

void print_text(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::runtime_error(formatted("cannot write the output: {}", std::strerror(errno)));
  }
}

void print_warning(std::string_view message) { std::fputs(indented(message, "usvm: ").c_str(), stderr); }

void refuse_to_overwrite(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (os::same_file(output, input)) throw std::runtime_error(formatted("will not write over the input {}", input));
  }
}

}  // namespace usvm
