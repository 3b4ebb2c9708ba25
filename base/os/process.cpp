#include "base/os/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <ctime>

#include "base/text.hpp"

namespace usvm::os {
namespace {

constexpr int kInterrupts[] = {SIGINT, SIGTERM, SIGHUP};
constexpr size_t kPipeCapacity = 1 << 16;
// A Child finds its line and its shared memory under these numbers, and this variable tells it to look.
constexpr int kLineDescriptor = 3;
constexpr int kMemoryDescriptor = 4;
constexpr const char* kChildVariable = "USVM_WORKER";
volatile std::sig_atomic_t interrupt_seen = 0;

void require(bool succeeded, std::string_view action) {
  if (!succeeded) refuse("cannot {}: {}", action, std::strerror(errno));
}

struct Ends {
  Descriptor parent;
  Descriptor child;
};

Ends make_pipe() {
  int ends[2];
  require(pipe2(ends, O_CLOEXEC) == 0, "make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Ends make_socket_pair() {
  int ends[2];
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0, "make a socket pair");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Stream stream_from(Descriptor descriptor) {
  fcntl(descriptor.number(), F_SETFL, O_NONBLOCK);
  return Stream(std::move(descriptor));
}

Descriptor make_shared_file(size_t size) {
  Descriptor file(memfd_create("usvm", MFD_CLOEXEC));
  require(file.is_open() && ftruncate(file.number(), static_cast<off_t>(size + page_size())) == 0,
          "make shared memory");
  return file;
}

// The program gets `descriptors` as its numbers 1, 2 and so on. posix_spawn could not make it die with its parent.
pid_t spawn(const char* path, const std::vector<std::string>& words, std::vector<int> descriptors) {
  std::vector<char*> arguments;
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  const pid_t parent = getpid();
  const pid_t pid = fork();
  require(pid >= 0, "start a process");
  if (pid != 0) return pid;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  if (descriptors.size() >= kLineDescriptor) setenv(kChildVariable, "1", 1);
  descriptors.insert(descriptors.begin(), open("/dev/null", O_RDONLY | O_CLOEXEC));
  for (int& each : descriptors) each = fcntl(each, F_DUPFD_CLOEXEC, kMemoryDescriptor + 1);  // out of each other's way
  for (int number = 0; number < std::ssize(descriptors); ++number) dup2(descriptors[number], number);
  execv(path, arguments.data());
  std::fprintf(stderr, "cannot run %s: %s\n", arguments[0], std::strerror(errno));
  _exit(127);
}

ExitStatus status_from(int raw) {
  return WIFSIGNALED(raw) ? ExitStatus{.signal = WTERMSIG(raw)} : ExitStatus{.code = WEXITSTATUS(raw)};
}

pollfd readable(const Descriptor& descriptor) { return {descriptor.number(), POLLIN, 0}; }

}  // namespace

bool ExitStatus::is_for_lack_of_resources(bool ran_out_of_memory) const {
  return signal == SIGXCPU || signal == SIGXFSZ || (signal == SIGKILL && ran_out_of_memory);
}

std::string ExitStatus::describe() const {
  return signal == 0 ? formatted("exited with status {}", code)
                     : formatted("was killed by signal {} ({})", signal, strsignal(signal));
}

std::string Stream::take() {
  if (!descriptor_.is_open()) return {};
  char block[kPipeCapacity];
  const ssize_t count = read(descriptor_.number(), block, sizeof block);
  if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) descriptor_ = Descriptor();
  return {block, static_cast<size_t>(std::max<ssize_t>(count, 0))};
}

std::optional<ParentLine> ParentLine::inherited(size_t shared_size) {
  if (!take_environment_variable(kChildVariable)) return std::nullopt;
  setpgid(0, 0);
  prctl(PR_SET_NAME, program_invocation_short_name);  // or it would be called "exe"
  const rlimit no_core_files{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_files);
  std::setvbuf(stdout, nullptr, _IONBF, 0);  // a crash must not lose the driver's last words
  fcntl(kLineDescriptor, F_SETFD, FD_CLOEXEC);
  const Descriptor file(kMemoryDescriptor);
  ParentLine line;
  line.shared_ = (new Pages(shared_size, file.number()))->begin();
  return line;
}

void ParentLine::send(std::string_view bytes) const {
  std::fflush(nullptr);  // so that what the driver printed arrives first
  if (!write_all(kLineDescriptor, bytes)) _exit(1);
}

std::optional<std::string> ParentLine::receive() {
  while (unread_.find('\n') == std::string::npos) {
    char block[4096];
    const ssize_t count = read(kLineDescriptor, block, sizeof block);
    if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
    if (count > 0) unread_.append(block, count);
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

Child::Child(const std::vector<std::string>& words, size_t shared_size)
    : shared_file_(make_shared_file(shared_size)), shared_(shared_size, shared_file_.number()) {
  Ends line = make_socket_pair();
  Ends output = make_pipe();
  pid_ = spawn("/proc/self/exe", words,
               {output.child.number(), output.child.number(), line.child.number(), shared_file_.number()});
  setpgid(pid_, pid_);  // on both sides, so that it holds before either goes on
  messages_ = stream_from(std::move(line.parent));
  output_ = stream_from(std::move(output.parent));
  exit_notice_ = Descriptor(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
}

Child::~Child() {
  kill();
  // A process stuck inside a kernel driver cannot be killed, so the wait has a limit.
  const double deadline = monotonic_seconds() + 5;
  while (!exit_status() && monotonic_seconds() < deadline) {
    pollfd ended = readable(exit_notice_);
    poll(&ended, 1, 2);
  }
}

void Child::kill() const {
  if (::kill(-pid_, SIGKILL) != 0 && !status_) ::kill(pid_, SIGKILL);  // it may not have its group yet
}

void Child::send(std::string_view bytes) const {
  // A child that has died shows in its exit status.
  ::send(messages_.descriptor().number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

std::optional<ExitStatus> Child::exit_status() {
  int raw = 0;
  if (!status_ && waitpid(pid_, &raw, WNOHANG) == pid_) status_ = status_from(raw);
  return status_;
}

void wait_for_any(std::span<Child* const> children, double seconds) {
  std::vector<pollfd> watched;
  for (const Child* child : children) {
    watched.push_back(readable(child->messages_.descriptor()));
    watched.push_back(readable(child->output_.descriptor()));
    watched.push_back(readable(child->exit_notice_));
  }
  poll(watched.data(), watched.size(), static_cast<int>(seconds * 1000));
}

ProgramResult run_program(const std::vector<std::string>& words) {
  Ends output = make_pipe();
  Ends errors = make_pipe();
  const pid_t pid = spawn(words[0].c_str(), words, {output.child.number(), errors.child.number()});
  output.child = Descriptor();
  errors.child = Descriptor();
  Stream streams[] = {stream_from(std::move(output.parent)), stream_from(std::move(errors.parent))};
  ProgramResult result;
  while (streams[0].descriptor().is_open() || streams[1].descriptor().is_open()) {
    pollfd watched[] = {readable(streams[0].descriptor()), readable(streams[1].descriptor())};
    poll(watched, 2, -1);
    result.output += streams[0].take();
    result.errors += streams[1].take();
  }
  int raw = 0;
  while (waitpid(pid, &raw, 0) < 0) require(errno == EINTR, "wait for a process");
  result.status = status_from(raw);
  return result;
}

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = [](int) { interrupt_seen = 1; };
  for (int number : kInterrupts) sigaction(number, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // were it ignored, exit statuses would be lost
}

bool interrupted() { return interrupt_seen != 0; }

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

void set_environment_variable(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

std::optional<std::string> take_environment_variable(const char* name) {
  std::optional<std::string> value = environment_variable(name);
  unsetenv(name);
  return value;
}

unsigned usable_cpu_count() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

bool output_is_terminal() { return isatty(STDOUT_FILENO) != 0; }

double monotonic_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::string utc_timestamp() {
  const std::time_t now = std::time(nullptr);
  char text[32];
  return {text, std::strftime(text, sizeof text, "%FT%TZ", std::gmtime(&now))};
}

}  // namespace usvm::os
