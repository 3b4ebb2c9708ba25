#include "base/formats/records.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace usvm {

// An enumeration is written as its name. An unknown name is an error, never a default.
#define USVM_JSON_BY_NAME(Enum, last)                                              \
  static void to_json(nlohmann::json& json, Enum value) { json = name_of(value); } \
  static void from_json(const nlohmann::json& json, Enum& value) {                 \
    const auto& name = json.get_ref<const std::string&>();                         \
    for (int each = 0; each <= static_cast<int>(Enum::last); ++each) {             \
      value = static_cast<Enum>(each);                                             \
      if (name_of(value) == name) return;                                          \
    }                                                                              \
    refuse("\"{}\" is no {}", name, lower_case(#Enum));                            \
  }

// The fields in the parentheses are left out when they are empty, and files of release 0.1.0 never have them.
#define USVM_LIST(...) __VA_ARGS__
#define USVM_TO_OPTIONAL(field)         \
  if (!nlohmann_json_t.field.empty()) { \
    NLOHMANN_JSON_TO(field)             \
  }
#define USVM_FROM_OPTIONAL(field)         \
  if (nlohmann_json_j.contains(#field)) { \
    NLOHMANN_JSON_FROM(field)             \
  }
#define USVM_JSON_WITH_OPTIONAL(Type, optional, ...)                                    \
  static void to_json(nlohmann::json& nlohmann_json_j, const Type& nlohmann_json_t) {   \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))            \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(USVM_TO_OPTIONAL, USVM_LIST optional))     \
  }                                                                                     \
  static void from_json(const nlohmann::json& nlohmann_json_j, Type& nlohmann_json_t) { \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__))          \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(USVM_FROM_OPTIONAL, USVM_LIST optional))   \
  }

USVM_JSON_BY_NAME(Provider, Layer)
USVM_JSON_BY_NAME(Verdict, Violated)
USVM_JSON_BY_NAME(Outcome, Skip)
USVM_JSON_BY_NAME(Ending, Excused)
USVM_JSON_BY_NAME(Retry, FollowsCase)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Diagnosis, symptom, function, calls, backtrace, reproducer, failed_subcases)
USVM_JSON_WITH_OPTIONAL(Finding, (diagnosis), requirement, verdict, detail, subcase, checks, bridge_alone)
USVM_JSON_WITH_OPTIONAL(CaseResult, (diagnosis, obstacle), name, test, types, outcome, ending, reason, findings, output,
                        rerun, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TypeDescription, label, index, capabilities, features)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceDescription, platform, platform_version, name, vendor, version, driver_version,
                                   kind, provider, features, types)
USVM_JSON_WITH_OPTIONAL(RunHeader, (requirements), suite_version, draft_commit, started, command, seed, core_only,
                        wimpy, thorough, probe_undefined, filtered, shard, shard_count, device, notice, cases,
                        cases_in_all_shards, idle_tests)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RetryRecord, name, retry, follows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunEnd, interrupted, seconds)

namespace {

constexpr const char* kFormatName = "usvm-results";
constexpr const char* kRecordKinds[] = {"run", "case", "retry", "end"};

RunHeader decode_header(const nlohmann::json& json) {
  if (json.at("format") != kFormatName) refuse("this is not a results file of this suite");
  const int version = json.at("format_version").get<int>();
  if (version != kResultsVersion)
    refuse("the format version is {}, and this release reads {}; use a newer usvm", version, kResultsVersion);
  return json.get<RunHeader>();
}

}  // namespace

std::string encode_record(const Record& record) {
  nlohmann::json json = std::visit([](const auto& body) { return nlohmann::json(body); }, record);
  json["record"] = kRecordKinds[record.index()];
  if (std::holds_alternative<RunHeader>(record)) {
    json["format"] = kFormatName;
    json["format_version"] = kResultsVersion;
  }
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

Record decode_record(std::string_view line) {
  try {
    const auto json = nlohmann::json::parse(line);
    const auto& kind = json.at("record").get_ref<const std::string&>();
    if (kind == "run") return decode_header(json);
    if (kind == "case") return json.get<CaseResult>();
    if (kind == "retry") return json.get<RetryRecord>();
    if (kind == "end") return json.get<RunEnd>();
    refuse("\"{}\" is no kind of record", kind);
  } catch (const nlohmann::json::exception& error) {
    const std::string message = error.what();
    throw std::runtime_error(message.substr(message.find("] ") + 2));  // after the library's own code for it
  }
}

}  // namespace usvm
