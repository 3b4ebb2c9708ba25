#include "tools/gate/output.hpp"

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "base/formats/conclusion.hpp"
#include "base/formats/lines.hpp"
#include "base/text.hpp"

namespace usvm {
namespace {

std::string describe_remark(const Remark& remark) {
  constexpr size_t kCasesShown = 3;
  constexpr size_t kEvidenceLines = 6;
  std::string line = remark.what;
  if (!remark.cases.empty()) {
    const size_t shown = std::min(remark.cases.size(), kCasesShown);
    line += ": " + joined(std::span(remark.cases).first(shown), ", ");
    if (remark.cases.size() > shown) line += formatted(" and {} more", remark.cases.size() - shown);
  }
  std::string text = indented(one_line(line), "  ");
  const std::vector<std::string> evidence = split(remark.evidence, '\n');
  for (const std::string& each : std::span(evidence).first(std::min(evidence.size(), kEvidenceLines))) {
    text += indented(excerpt(each, 240), "      ");
  }
  return remark.rerun.empty() ? text : text + indented("rerun: " + remark.rerun, "      ");
}

std::string count_cases(const Run& run, const Judgement& judgement) {
  auto with = [&](Outcome outcome) { return std::ranges::count(run.cases, outcome, &CaseResult::outcome); };
  const auto excused = std::ranges::count(run.cases, Ending::Excused, &CaseResult::ending);
  return formatted("{}: {} passed, {} failed ({} known), {} skipped ({} on the skip list)",
                   counted(run.cases.size(), "case"), with(Outcome::Pass), with(Outcome::Fail),
                   judgement.accepted.size(), with(Outcome::Skip), excused);
}

// XML 1.0 has no way to write most control characters, U+FFFE or U+FFFF.
std::string xml_text(std::string_view foreign) {
  std::string text = indented(valid_utf8(foreign), "");
  for (const char* banned : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) text = replaced(text, banned, "\xEF\xBF\xBD");
  return std::string(trimmed(text));
}

class JunitSuite {
 public:
  explicit JunitSuite(pugi::xml_node suite) : suite_(suite) {}

  static void set(pugi::xml_node node, const char* name, std::string_view value) {
    node.append_attribute(name) = xml_text(value).c_str();
  }

  pugi::xml_node add_case(std::string_view test, std::string_view name, double seconds) {
    pugi::xml_node node = suite_.append_child("testcase");
    set(node, "classname", test);
    set(node, "name", name);
    set(node, "time", formatted("{:.3f}", seconds));
    ++counts_["tests"];
    return node;
  }

  void fail(pugi::xml_node node, std::string_view message, std::string_view detail) {
    pugi::xml_node failure = node.append_child("failure");
    set(failure, "message", message);
    failure.text() = xml_text(detail).c_str();
    ++counts_["failures"];
  }

  void skip(pugi::xml_node node, std::string_view message) {
    set(node.append_child("skipped"), "message", message);
    ++counts_["skipped"];
  }

  void write_counts() {
    for (const auto& [name, count] : counts_) {
      suite_.append_attribute(name.c_str()) = count;
      suite_.parent().append_attribute(name.c_str()) = count;
    }
  }

 private:
  pugi::xml_node suite_;
  std::map<std::string, unsigned> counts_{{"tests", 0}, {"failures", 0}, {"errors", 0}, {"skipped", 0}};
};

void add_properties(pugi::xml_node suite, const RunHeader& header) {
  pugi::xml_node list = suite.append_child("properties");
  const std::pair<const char*, std::string_view> properties[] = {{"device", header.device.name},
                                                                 {"platform", header.device.platform},
                                                                 {"driver_version", header.device.driver_version},
                                                                 {"provider", name_of(header.device.provider)},
                                                                 {"suite_version", header.suite_version}};
  for (const auto& [name, value] : properties) {
    pugi::xml_node property = list.append_child("property");
    JunitSuite::set(property, "name", name);
    JunitSuite::set(property, "value", value);
  }
}

}  // namespace

std::string describe_run(const Results& results, const Judgement& judgement) {
  const DeviceDescription& device = results.run.header.device;
  return formatted("Device: {}\nExtension provided by: {}\n{}\n", describe_device(device),
                   describe_provider(device.provider), count_cases(results.run, judgement));
}

std::string describe_remarks(const Judgement& judgement) {
  constexpr std::string_view kTitles[] = {"The run cannot pass", "The driver's failures and changes",
                                          "Failures in cases that are new to the baseline, so no regressions", "Notes"};
  constexpr size_t kRemarksShown = 20;
  std::string text;
  for (size_t concern = 0; concern < std::size(kTitles); ++concern) {
    size_t count = 0;
    for (const Remark& remark : judgement.remarks) {
      if (remark.concern != static_cast<Concern>(concern)) continue;
      if (count == 0) text += formatted("\n{}:\n", kTitles[concern]);
      if (++count <= kRemarksShown) text += describe_remark(remark);
    }
    if (count > kRemarksShown) text += formatted("  and {} more\n", count - kRemarksShown);
  }
  return text;
}

std::string junit_xml(const Results& results, const Judgement& judgement) {
  const RunHeader& header = results.run.header;
  pugi::xml_document document;
  pugi::xml_node node = document.append_child("testsuites").append_child("testsuite");
  JunitSuite::set(node, "name",
                  formatted("cl_khr_unified_svm on {}, provided by {}", describe_device(header.device),
                            describe_provider(header.device.provider)));
  JunitSuite::set(node, "time", formatted("{:.3f}", results.run.end.value_or(RunEnd{}).seconds));
  add_properties(node, header);
  JunitSuite suite(node);

  std::map<std::string_view, std::vector<std::string>> complaints;  // by case
  std::string about_the_run;
  for (const Remark& remark : judgement.remarks) {
    if (remark.concern == Concern::Harmless) continue;
    const std::string what =
        (remark.concern == Concern::NewCase ? "in a case new to the baseline: " : "") + remark.what;
    for (const std::string& name : remark.cases) complaints[name].push_back(what);
    if (remark.cases.empty()) about_the_run += describe_remark(remark);
  }
  const pugi::xml_node whole_run = suite.add_case("gate", "run_and_device", 0);
  if (!about_the_run.empty()) suite.fail(whole_run, about_the_run.substr(0, about_the_run.find('\n')), about_the_run);

  for (const CaseResult& result : results.run.cases) {
    pugi::xml_node entry = suite.add_case(result.test, result.name, result.seconds);
    if (const auto complaint = complaints.extract(result.name)) {
      std::string detail;
      for (const std::string& id : state_of(result).failures())
        detail += id + "\n" + describe_failure(result, id) + "\n";
      suite.fail(entry, joined(complaint.mapped(), "; "), detail + "rerun: " + rerun_command(header, result));
      if (!result.output.empty()) entry.append_child("system-out").text() = xml_text(result.output).c_str();
    } else if (const auto known = judgement.accepted.find(result.name); known != judgement.accepted.end()) {
      suite.skip(entry, "known failure: " + known->second);
    } else if (result.outcome != Outcome::Pass) {
      suite.skip(entry, result.outcome == Outcome::Fail ? "failed, and was not judged" : result.reason);
    }
  }
  for (const auto& [missing, what] : complaints) {
    suite.fail(suite.add_case(test_of(missing), missing, 0), joined(what, "; "), "");
  }
  suite.write_counts();
  std::ostringstream xml;
  document.save(xml, "  ");
  return std::move(xml).str();
}

}  // namespace usvm
