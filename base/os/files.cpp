#include "base/os/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "base/text.hpp"

namespace usvm::os {
namespace {

[[noreturn]] void fail_to(std::string_view action, const std::string& path, int error = errno) {
  refuse("cannot {} {}: {}", action, path, std::strerror(error));
}

}  // namespace

Descriptor::~Descriptor() {
  if (is_open()) close(number_);
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

GrowingFile::GrowingFile(std::string path)
    : path_(std::move(path)), file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (!file_.is_open()) fail_to("write", path_);
}

void GrowingFile::append(std::string_view bytes) {
  if (!write_all(file_.number(), bytes)) fail_to("write", path_);
}

std::string read_file(const std::string& path, size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file.is_open() || fstat(file.number(), &status) != 0) fail_to("read", path);
  std::string contents;
  char block[1 << 16];
  while (std::max<size_t>(contents.size(), status.st_size) <= limit) {
    const ssize_t count = read(file.number(), block, sizeof block);
    if (count == 0) return contents;
    if (count < 0 && errno != EINTR) fail_to("read", path);
    if (count > 0) contents.append(block, count);
  }
  refuse("{} is larger than the limit of {} MiB", path, limit >> 20);
}

void replace_file(const std::string& path, std::string_view contents) {
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) return GrowingFile(path).append(contents);  // a pipe or a device

  const std::string target = exists ? std::filesystem::canonical(path).string() : path;
  const std::string draft = formatted("{}.{}.tmp", target, getpid());
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file.is_open()) fail_to("write", path);
  if (exists) fchmod(file.number(), old.st_mode);
  if (!write_all(file.number(), contents) || fsync(file.number()) != 0 || rename(draft.c_str(), target.c_str()) != 0) {
    const int error = errno;
    unlink(draft.c_str());
    fail_to("write", path, error);
  }
}

bool file_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool same_file(const std::string& a, const std::string& b) {
  std::error_code either_is_missing;
  return std::filesystem::equivalent(a, b, either_is_missing);
}

void make_folders(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) fail_to("create the folder", path, error.value());
}

std::string absolute_path(const std::string& path) { return std::filesystem::absolute(path).lexically_normal(); }

std::string installed_path(std::string_view relative) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / relative;
}

}  // namespace usvm::os
