#include "base/formats/reader.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "base/formats/lines.hpp"
#include "base/formats/records.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace usvm {
namespace {

constexpr size_t kLargestResults = size_t{256} << 20;
constexpr size_t kLongestRecord = size_t{16} << 20;
constexpr size_t kMostTypes = 512;
constexpr unsigned kMostShards = 10'000;

// Builds a run from its records, and refuses those that contradict each other.
class RunBuilder {
 public:
  explicit RunBuilder(Run& run) : run_(run) {}

  bool started() const { return started_; }

  void add(Record record) {
    const bool is_header = std::holds_alternative<RunHeader>(record);
    if (started_ && is_header) refuse("a second run begins here; give each run or shard a file of its own");
    if (!started_ && !is_header) refuse("the first record must describe the run");
    if (run_.end) refuse("a record follows the end of the run");
    started_ = true;
    std::visit([this](auto& body) { take(std::move(body)); }, record);
  }

 private:
  void take(RunHeader header) {
    if (header.shard < 1 || header.shard > header.shard_count || header.shard_count > kMostShards)
      refuse("there is no shard {} of {} (at most {})", header.shard, header.shard_count, kMostShards);
    if (header.device.types.size() > kMostTypes) refuse("more types than the limit of {}", kMostTypes);
    for (const TypeDescription& type : header.device.types) {
      check_name(type.label);
      if (!labels_.insert(type.label).second) refuse("two types are called {}", type.label);
    }
    std::ranges::for_each(header.cases, check_name);
    run_.header = std::move(header);
  }

  void take(CaseResult result) {
    check_name(result.name);
    check_name(result.test);
    if (result.types.size() > 2) refuse("{} has more than two types", result.name);
    for (const std::string& label : result.types) {
      if (!labels_.contains(label)) refuse("the device has no type called \"{}\"", excerpt(label));
    }
    // Under an open row, even a crash is only an observation.
    const bool observed = std::ranges::count(result.findings, Verdict::Observed, &Finding::verdict) != 0;
    bool went_wrong = result.ending != Ending::Completed && result.ending != Ending::Excused && !observed;
    for (const Finding& finding : result.findings) {
      check_name(finding.requirement);
      if (finding.requirement.find('.') == std::string::npos) refuse("{} is no requirement", finding.requirement);
      went_wrong |= finding.verdict == Verdict::Violated;
    }
    if (went_wrong && result.outcome != Outcome::Fail)
      refuse("{} went wrong, yet its outcome is {}", result.name, name_of(result.outcome));
    if (result.ending == Ending::Excused && result.outcome != Outcome::Skip)
      refuse("{} was excused, yet its outcome is {}", result.name, name_of(result.outcome));
    if (!positions_.emplace(result.name, run_.cases.size()).second) refuse("{} is recorded twice", result.name);
    run_.cases.push_back(std::move(result));
  }

  void take(RetryRecord record) {
    const auto found = positions_.find(record.name);
    if (found == positions_.end()) refuse("a retry of \"{}\", which has not run", excerpt(record.name));
    run_.cases[found->second].retry = record.retry;
    run_.cases[found->second].follows = std::move(record.follows);
  }

  void take(RunEnd end) { run_.end = end; }

  Run& run_;
  bool started_ = false;
  std::unordered_set<std::string> labels_;
  std::unordered_map<std::string, size_t> positions_;
};

Results parse_shard(const std::string& path, std::string_view contents) {
  Results results{.path = path};
  RunBuilder builder(results.run);
  size_t last_line = 0;
  bool broken_off = false;
  for_each_line(path, contents, [&](size_t number, std::string_view line) {
    if (line.empty()) return;
    last_line = number;
    if (line.size() > kLongestRecord) refuse("longer than the limit of {} MiB", kLongestRecord >> 20);
    Record record;
    try {
      record = decode_record(valid_utf8(line));
    } catch (const std::runtime_error& error) {
      if (!builder.started()) refuse("cannot read this as results of test_unified_svm: {}", error.what());
      // A run that is killed while it writes leaves part of a line, with no newline after it.
      const std::string_view rest = contents.substr(line.data() - contents.data());
      broken_off = !results.run.end && rest.find_first_of("\r\n") == rest.npos;
      if (broken_off) return;
      throw;
    }
    builder.add(std::move(record));
  });
  if (!builder.started()) refuse("{}:1: the file is empty", path);

  const std::string place = formatted("{}:{}", excerpt(path, 4096), last_line);
  if (!results.run.end) {
    results.gaps.push_back(formatted("the run was cut short: {}: {}", place,
                                     broken_off ? "the file ends within a record" : "no end record follows"));
  } else if (results.run.end->interrupted) {
    results.gaps.push_back(formatted("the run was cut short: {}: it was interrupted", place));
  }
  return results;
}

bool same_plan(const RunHeader& a, const RunHeader& b) {
  auto key = [](const RunHeader& run) {
    return std::tie(run.suite_version, run.seed, run.core_only, run.wimpy, run.thorough, run.probe_undefined,
                    run.filtered, run.shard_count, run.cases_in_all_shards, run.device.platform, run.device.name,
                    run.device.driver_version, run.device.provider, run.device.features);
  };
  auto same_type = [](const TypeDescription& x, const TypeDescription& y) {
    return x.label == y.label && x.capabilities == y.capabilities;
  };
  return key(a) == key(b) && std::ranges::equal(a.device.types, b.device.types, same_type);
}

// The files of one run.
class Shards {
 public:
  explicit Shards(Results first) : whole_(std::move(first)), present_{whole_.run.header.shard} {}

  bool lacks(const RunHeader& shard) const {
    return !present_.contains(shard.shard) && same_plan(whole_.run.header, shard);
  }

  void add(Results shard) {
    auto append = [](auto& to, auto& from) { std::ranges::move(from, std::back_inserter(to)); };
    Run& run = whole_.run;
    present_.insert(shard.run.header.shard);
    append(run.header.cases, shard.run.header.cases);
    append(run.cases, shard.run.cases);
    append(whole_.gaps, shard.gaps);
    run.header.idle_tests.merge(shard.run.header.idle_tests);
    if (run.end && shard.run.end) {
      run.end->seconds += shard.run.end->seconds;
      run.end->interrupted |= shard.run.end->interrupted;
    } else {
      run.end.reset();
    }
  }

  Results join() && {
    const RunHeader& header = whole_.run.header;
    std::vector<std::string>& gaps = whole_.gaps;
    // Workers finish in any order; what is made from a run should not depend on it.
    std::ranges::sort(whole_.run.cases, {}, &CaseResult::name);
    const auto twice = std::ranges::adjacent_find(whole_.run.cases, {}, &CaseResult::name);
    if (twice != whole_.run.cases.end()) refuse("{}: two shards of this run both hold {}", whole_.path, twice->name);

    std::vector<std::string> absent;
    for (unsigned shard = 1; shard <= header.shard_count; ++shard) {
      if (!present_.contains(shard)) absent.push_back(std::to_string(shard));
    }
    if (!absent.empty()) {
      gaps.push_back(formatted("missing shard {} of {}", excerpt(joined(absent, ", ")), header.shard_count));
    } else if (header.cases.size() < header.cases_in_all_shards) {
      gaps.push_back(formatted("the plan lists {} of its {} cases", header.cases.size(), header.cases_in_all_shards));
    }

    std::vector<std::string> unfinished;
    std::ranges::copy_if(header.cases, std::back_inserter(unfinished), [&](const std::string& name) {
      return !std::ranges::binary_search(whole_.run.cases, name, {}, &CaseResult::name);
    });
    if (!unfinished.empty()) {
      gaps.push_back(
          formatted("no result for {}, such as {}", counted(unfinished.size(), "planned case"), unfinished[0]));
    }
    if (header.filtered) gaps.emplace_back("the run was filtered to some of the tests");
    if (header.wimpy) gaps.emplace_back("the run was wimpy");
    if (std::ranges::all_of(whole_.run.cases, [](const CaseResult& each) { return each.outcome == Outcome::Skip; })) {
      gaps.push_back("the run is empty: no case passed or failed" +
                     (header.notice.empty() ? "" : formatted(" ({})", excerpt(header.notice, 400))));
    }
    return std::move(whole_);
  }

 private:
  Results whole_;
  std::set<unsigned> present_;
};

}  // namespace

std::vector<Results> read_results(const std::vector<std::string>& paths) {
  std::vector<Shards> runs;
  for (const std::string& path : paths) {
    Results shard = parse_shard(path, os::read_file(path, kLargestResults));
    const auto run = std::ranges::find_if(runs, [&](const Shards& each) { return each.lacks(shard.run.header); });
    if (run == runs.end()) {
      runs.emplace_back(std::move(shard));
    } else {
      run->add(std::move(shard));
    }
  }
  std::vector<Results> joined_runs;
  for (Shards& run : runs) joined_runs.push_back(std::move(run).join());
  return joined_runs;
}

Results parse_results(const std::string& path, std::string_view contents) {
  return Shards(parse_shard(path, contents)).join();
}

}  // namespace usvm
