// What one run on one device found. A results file holds exactly this; docs/formats.md describes it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/capabilities.hpp"
#include "base/catalogue/catalogue.hpp"

namespace usvm {

enum class Provider : std::uint8_t { None, Driver, Bridge, Model, Layer };

// In rising precedence: where several cases speak of one cell of the matrix, the last of these wins.
enum class Verdict : std::uint8_t { NotApplicable, NotRun, Inconclusive, Observed, Holds, Violated };

enum class Outcome : std::uint8_t { Pass, Fail, Skip };

enum class Ending : std::uint8_t {
  Completed,
  SetupFailed,  // it could not be carried out
  Crash,
  Hang,
  IllegalAccess,  // the model caught the suite itself breaking a rule
  Excused,        // on the skip list
};

// What a failed case did when it ran again in a clean worker.
enum class Retry : std::uint8_t { NotRetried, Repeats, Intermittent, FollowsCase };

std::string_view name_of(Provider provider);
std::string_view name_of(Verdict verdict);
std::string_view name_of(Outcome outcome);
std::string_view name_of(Ending ending);
std::string_view name_of(Retry retry);

// How a failure showed, and the calls that led to it. Any part may be empty.
struct Diagnosis {
  std::string symptom;     // crash, hang, wrong data, wrong order, wrong answer or wrong code
  std::string function;    // of OpenCL, or what the host was doing
  std::string calls;       // a line each
  std::string backtrace;   // of a crash
  std::string reproducer;  // the path of a C program, or "none, because ..."
  std::uint64_t failed_subcases = 0;

  bool empty() const { return symptom.empty(); }
};

// All that one case has to say of one requirement.
struct Finding {
  std::string requirement;
  Verdict verdict = Verdict::NotRun;
  std::string detail;   // expected against actual, what was seen, or why not; may have several lines
  std::string subcase;  // the first that failed
  std::uint64_t checks = 0;
  bool bridge_alone = false;  // the driver had no say in any of the checks
  Diagnosis diagnosis;        // of a violation
};

struct CaseResult {
  std::string name;
  std::string test;
  std::vector<std::string> types;  // labels: none, one, or a source and a destination
  Outcome outcome = Outcome::Skip;
  Ending ending = Ending::Completed;
  std::string reason;  // why it was skipped, or did not complete
  std::vector<Finding> findings;
  std::string output;  // what the driver printed
  std::string rerun;   // for a failure
  Retry retry = Retry::NotRetried;
  std::string follows;  // with Retry::FollowsCase, the failed case that ran before it
  double seconds = 0;
  Diagnosis diagnosis;   // of an early end that no requirement answers for
  std::string obstacle;  // what the device or the machine lacked, so that the case could not check all that it should

  // Nobody is to blame, and the run does not pass.
  bool could_not_run() const { return outcome == Outcome::Skip && !obstacle.empty(); }
};

struct TypeDescription {
  std::string label;
  int index = -1;  // in the extension's table; -1 for memory from clSVMAlloc or malloc
  Capabilities capabilities = 0;
  FeatureSet features;  // capability names included
};

struct DeviceDescription {
  std::string platform;
  std::string platform_version;
  std::string name;
  std::string vendor;
  std::string version;
  std::string driver_version;
  std::string kind;  // cpu, gpu, accelerator or custom
  Provider provider = Provider::None;
  FeatureSet features;
  std::vector<TypeDescription> types;
};

struct RunHeader {
  std::string suite_version;
  std::string draft_commit;
  std::string started;  // ISO 8601, UTC
  std::string command;  // followed by a case's name, it reruns that case
  std::uint64_t seed = 0;
  bool core_only = false;
  bool wimpy = false;
  bool thorough = false;
  bool probe_undefined = false;
  bool filtered = false;  // by names, exclusions, a subcase or a soak; the skip list does not count
  unsigned shard = 1;     // from 1
  unsigned shard_count = 1;
  DeviceDescription device;
  std::string notice;                                            // why nothing, or nothing of the extension, could run
  std::vector<std::string> cases;                                // planned for this shard
  std::uint64_t cases_in_all_shards = 0;                         // to tell shards of one plan from those of another
  std::map<std::string, std::string> idle_tests;                 // tests with no case on this device, and why
  std::map<std::string, std::vector<std::string>> requirements;  // those that each test declares
};

struct RunEnd {
  bool interrupted = false;
  double seconds = 0;
};

struct Run {
  RunHeader header;
  std::vector<CaseResult> cases;
  std::optional<RunEnd> end;  // absent if the file was cut short
};

}  // namespace usvm
