#include <algorithm>
#include <map>

#include "base/catalogue/catalogue.hpp"
#include "base/formats/lines.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"
#include "tools/commands.hpp"
#include "tools/report/writer.hpp"

namespace usvm {
namespace {

// The names of the tests that declare each requirement. Only the test program knows them; without it there are none.
std::map<std::string, std::vector<std::string>> tests_by_requirement() {
  std::map<std::string, std::vector<std::string>> tests;
  const os::ProgramResult listing =
      os::run_program({os::installed_path("bin/test_unified_svm"), "--list-requirements"});
  print_warning(listing.errors);
  for (const std::string& line : split(listing.output, '\n')) {
    const std::vector<std::string> words = split(line, ' ');
    for (size_t index = 1; index < words.size(); ++index) tests[words[index]].push_back(words[0]);
  }
  return tests;
}

std::string explained(const Requirement& row, std::span<const std::string> tests) {
  constexpr std::string_view kStandings[] = {
      "binding, from the ratified specification", "binding, from the draft's normative text",
      "binding, from the draft's notes and issues or the working group's comments",
      "unsettled, so it is observed and never failed", "tried only with --probe-undefined, and never failed"};
  std::string text = formatted("{}\n{}\n", row.id, wrapped(row.statement, "  "));
  auto add = [&](std::string_view name, std::string_view words) {
    if (!words.empty()) text += wrapped(words, formatted("  {:<12}", name));
  };
  add("Standing:", formatted("{}: {}", describe_standing(row), kStandings[static_cast<size_t>(row.standing)]));
  add("Source:", row.source);
  add("Applies:",
      formatted("{} (a verdict for {})", describe_needs(row.needs), row.per_type ? "each type" : "the whole device"));
  add("Tests:", joined(tests, ", "));
  add("Unobserved:", row.unobserved);
  for (const std::string& id : split(row.readings, ' ')) {
    const Reading& reading = *std::ranges::find(all_readings(), id, &Reading::id);
    text += "\n" + wrapped(reading.title, "  ");
    add("Problem:", reading.problem);
    add("Reading:", reading.reading);
  }
  return text;
}

// As in C++, where fill.zero-size is fill_zero_size.
std::string loosely_spelt(std::string_view id) {
  std::string spelling = lower_case(trimmed(id));
  std::ranges::replace_if(
      spelling, [](char letter) { return letter == '.' || letter == '-'; }, '_');
  return spelling;
}

std::string listed(const std::function<bool(const Requirement&)>& is_wanted) {
  std::string text;
  for (const Requirement& row : all_requirements()) {
    if (is_wanted(row)) text += wrapped(row.statement, formatted("{:<36} ", row.id));
  }
  return text;
}

}  // namespace

int run_explain(const std::string& name) {
  const std::string wanted = loosely_spelt(name);
  auto tests = tests_by_requirement();
  for (const Requirement& row : all_requirements()) {
    if (loosely_spelt(row.id) != wanted) continue;
    print_text(explained(row, tests[std::string(row.id)]));
    return 0;
  }
  const std::string test = wanted.substr(0, wanted.find("__"));
  const std::string members = listed([&](const Requirement& row) {
    return row.area == wanted || std::ranges::count(tests[std::string(row.id)], test) > 0;
  });
  if (!members.empty()) {
    print_text(members);
    return 0;
  }
  std::vector<std::string> near;
  for (const Requirement& row : all_requirements()) {
    const bool mentions = loosely_spelt(formatted("{} {}", row.id, row.statement)).find(wanted) != std::string::npos;
    if (mentions || wanted.starts_with(formatted("{}_", row.area))) near.emplace_back(row.id);
  }
  refuse("there is no requirement, area or test \"{}\"\n{}", excerpt(name),
         near.empty() ? "" : wrapped(joined(near, ", "), "perhaps: "));
}

}  // namespace usvm
