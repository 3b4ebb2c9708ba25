// Child processes, and this process's environment.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/os/files.hpp"
#include "base/os/memory.hpp"

namespace usvm::os {

struct ExitStatus {
  int code = 0;
  int signal = 0;  // 0 if the process exited by itself

  // "exited with status 3", or "was killed by signal 11 (Segmentation fault)".
  std::string describe() const;
  // Whether the system ended it for using too much, given whether it has run out of memory meanwhile.
  bool is_for_lack_of_resources(bool ran_out_of_memory) const;
};

// What a child and its own children are doing at this moment.
struct Activity {
  bool runnable = false;
  bool stopped = false;  // by a debugger or by job control
  double cpu_seconds = 0;
};

// How many processes the system has killed for lack of memory since it started.
std::uint64_t out_of_memory_kills();

// One end of a pipe or socket that never blocks the reader.
class Stream {
 public:
  Stream() = default;
  explicit Stream(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

  // What has arrived, up to the size of a full pipe. The stream closes itself at its end.
  std::string take();
  const Descriptor& descriptor() const { return descriptor_; }

 private:
  Descriptor descriptor_;
};

// The child's end of what a Child sets up.
class ParentLine {
 public:
  // Nothing unless this process was started as a Child.
  static std::optional<ParentLine> inherited(size_t shared_size);

  void* shared_memory() const { return shared_; }
  void send(std::string_view bytes) const;
  // One line without its newline, or nothing once the parent has hung up.
  std::optional<std::string> receive();

 private:
  void* shared_ = nullptr;
  std::string unread_;
};

// This program, started again. It dies with its parent, and takes its own children along when destroyed.
class Child {
 public:
  // The first word is its name. The shared memory starts as zeros.
  Child(const std::vector<std::string>& words, size_t shared_size);
  Child(const Child&) = delete;
  ~Child();

  void send(std::string_view bytes) const;
  void* shared_memory() const { return shared_.begin(); }
  Stream& messages() { return messages_; }
  Stream& output() { return output_; }  // its standard output and error
  std::optional<ExitStatus> exit_status();
  Activity activity() const;
  void kill() const;

 private:
  Descriptor shared_file_;
  Pages shared_;
  int pid_ = -1;
  Stream messages_;
  Stream output_;
  Descriptor exit_notice_;
  std::optional<ExitStatus> status_;

  friend void wait_for_any(std::span<Child* const> children, double seconds);
};

// Returns when a child has sent or printed something or has ended, on an interrupt, or after `seconds`.
void wait_for_any(std::span<Child* const> children, double seconds);

struct ProgramResult {
  ExitStatus status;
  std::string output;
  std::string errors;
};

// Runs a program to its end. The first word is its path.
ProgramResult run_program(const std::vector<std::string>& words);

// From now on Ctrl-C and its like only set `interrupted`, and a closed pipe only fails the write.
void catch_interrupts();
bool interrupted();

std::optional<std::string> environment_variable(const char* name);
void set_environment_variable(const char* name, const std::string& value);
// Also removes it.
std::optional<std::string> take_environment_variable(const char* name);

unsigned usable_cpu_count();
bool output_is_terminal();
double monotonic_seconds();
std::string utc_timestamp();

}  // namespace usvm::os
