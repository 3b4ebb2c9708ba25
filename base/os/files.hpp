// Files. Every failure is a std::runtime_error that names the path and the cause.
#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace usvm::os {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }
  bool is_open() const { return number_ >= 0; }

 private:
  int number_;
};

// False if the bytes could not all be written; errno says why.
bool write_all(int descriptor, std::string_view bytes);

// A file that starts empty and grows without buffering, so that what was appended survives a kill.
class GrowingFile {
 public:
  explicit GrowingFile(std::string path);
  void append(std::string_view bytes);

 private:
  std::string path_;
  Descriptor file_;
};

// Refuses a file of more than `limit` bytes.
std::string read_file(const std::string& path, size_t limit);
// Leaves either the old contents or all of the new.
void replace_file(const std::string& path, std::string_view contents);
bool file_exists(const std::string& path);
// Whether both paths lead to one file that exists.
bool same_file(const std::string& a, const std::string& b);
void make_folders(const std::string& path);
std::string absolute_path(const std::string& path);

// A path under the prefix that this program is installed in, or under its build folder.
std::string installed_path(std::string_view relative);

}  // namespace usvm::os
