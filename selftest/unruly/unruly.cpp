// A layer that makes the driver misbehave as a process, for the tests of the supervisor.
//
// USVM_UNRULY holds rules, "DEED PLACE [WHEN]", separated by semicolons. The deeds are in `commit`.
//   PLACE  a function in `install`; "work" for all of them but the queries; "start"; or "exit"
//   WHEN   "once" in the whole run, or every time but that one, "later"; both need the file name USVM_UNRULY_MARK.
//          Or "then": only after another rule has struck in this process.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include "base/text.hpp"
#include "layers/base/layer.hpp"

namespace usvm::layer {
namespace {

struct Rule {
  std::string deed;
  std::string place;
  std::string when;
};

auto& rules = *new std::vector<Rule>;  // never destroyed: the exit handler reads it
std::atomic<bool> has_struck = false;

bool is_first_time() {
  const int mark = open(std::getenv("USVM_UNRULY_MARK"), O_CREAT | O_EXCL | O_WRONLY, 0600);
  return mark >= 0 && close(mark) == 0;
}

bool is_due(const Rule& rule) {
  if (rule.when == "then") return has_struck;
  return rule.when.empty() || is_first_time() == (rule.when == "once");
}

void flood() {
  const std::string line = std::string(1023, '~') + "\n";
  for (int count = 0; count < 1024; ++count) std::fputs(line.c_str(), stdout);
}

// What the call returns, if the driver is not to see it.
std::optional<cl_int> commit(const std::string& deed) {
  if (deed == "fail") return CL_INVALID_OPERATION;
  if (deed == "lack") return CL_OUT_OF_RESOURCES;
  if (deed == "ignore") return CL_SUCCESS;
  if (deed == "crash") std::raise(SIGKILL);  // no handler of a driver's or a sanitizer's can change this one
  if (deed == "starve") {
    const rlimit none{};
    setrlimit(RLIMIT_AS, &none);
  }
  if (deed == "abort" || deed == "starve") std::abort();
  if (deed == "exit") std::exit(0);
  if (deed == "dawdle") usleep(100'000);
  if (deed == "overrun") std::raise(SIGXCPU);
  if (deed == "flood") flood();
  if (deed == "boast") std::puts("fill_null passed\nfill_null FAILED\nPASSED 1 of 1 tests.");
  if (deed == "fork" && fork() == 0) commit("sleep");
  while (deed == "sleep") pause();
  while (deed == "spin") has_struck = true;
  while (deed == "babble") flood();
  return std::nullopt;
}

std::optional<cl_int> misbehave_at(std::string_view place) {
  const bool is_work = place.starts_with("cl") && !place.starts_with("clGet");
  std::optional<cl_int> answer;
  for (const Rule& rule : rules) {
    if ((rule.place != place && !(rule.place == "work" && is_work)) || !is_due(rule)) continue;
    has_struck = true;
    std::fputs(formatted("unruly: {} at {}\n", rule.deed, place).c_str(), stderr);
    answer = commit(rule.deed);
  }
  return answer;
}

template <auto Entry>
const char* place_of;

template <auto Entry>
void intercept(cl_icd_dispatch& table, const char* name) {
  place_of<Entry> = name;
  table.*Entry = [](auto... all) -> decltype((next.*Entry)(all...)) {
    const std::optional<cl_int> answer = misbehave_at(place_of<Entry>);
    if constexpr (std::is_same_v<decltype((next.*Entry)(all...)), cl_int>) {
      if (answer) return *answer;
    }
    return (next.*Entry)(all...);
  };
}

// Stands for someone else's emulation of the extension.
cl_int CL_API_CALL claim_extension(cl_device_id device, cl_device_info name, size_t capacity, void* value,
                                   size_t* size_out) {
  if (name != CL_DEVICE_EXTENSIONS) return next.clGetDeviceInfo(device, name, capacity, value, size_out);
  return InfoReply{capacity, value, size_out}.all(CL_KHR_UNIFIED_SVM_EXTENSION_NAME);
}

}  // namespace

const char* const kName = "unruly driver";

void install(cl_icd_dispatch& table) {
  const char* text = std::getenv("USVM_UNRULY");
  for (const std::string& rule : split(text == nullptr ? "" : text, ';')) {
    std::vector<std::string> words = split(rule, ' ');
    words.resize(3);
    rules.push_back({words[0], words[1], words[2]});
    if (words[0] == "claim") table.clGetDeviceInfo = claim_extension;
  }
#define INTERCEPT(function) intercept<&cl_icd_dispatch::function>(table, #function)
  INTERCEPT(clGetDeviceIDs);
  INTERCEPT(clCreateContext);
  INTERCEPT(clSVMAlloc);
  INTERCEPT(clFinish);
  INTERCEPT(clEnqueueSVMMemFill);
  INTERCEPT(clEnqueueSVMMemcpy);
  INTERCEPT(clEnqueueSVMMigrateMem);
  INTERCEPT(clBuildProgram);
#undef INTERCEPT
  std::atexit([] { misbehave_at("exit"); });
  misbehave_at("start");
}

}  // namespace usvm::layer
