#include "base/formats/baseline.hpp"

#include <algorithm>

#include "base/formats/lines.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace usvm {
namespace {

constexpr size_t kLargestBaseline = size_t{16} << 20;
constexpr size_t kMostKeptLines = 10'000;
constexpr std::string_view kHeadings[] = {
    "", "[known failures]", "[intermittent]", "[skip]", "[same device]", "[inventory]", "[end]"};

void check_format_line(std::string_view line) {
  const std::vector<std::string> words = words_of(lower_case(line));
  if (joined(words, " ") == kBaselineHeading) return;
  if (words.size() == 2 && kBaselineHeading.starts_with(words[0] + " ")) {
    refuse("the format version is {}, and this release reads \"{}\"; use a newer usvm", excerpt(words[1]),
           kBaselineHeading);
  }
  refuse("this is not a baseline: it should begin with \"{}\"", kBaselineHeading);
}

Section parse_heading(std::string_view line) {
  const std::string_view heading = trimmed(line.substr(0, line.find('#')));
  if (heading.ends_with(']')) {
    const std::string name = joined(words_of(lower_case(heading.substr(1, heading.size() - 2))), " ");
    const auto* found = std::ranges::find(kHeadings, "[" + name + "]");
    if (found != std::end(kHeadings)) return static_cast<Section>(found - kHeadings);
  }
  refuse("{} is no section; expected [known failures], [intermittent], [skip] or [same device]", excerpt(heading));
}

Entry parse_entry(Section section, size_t number, std::string_view line) {
  if (section == Section::None || section == Section::End)
    refuse("\"{}\" is in no section; put it under one such as [skip]", excerpt(line));
  const size_t colon = line.find(':');
  const std::string_view patterns = trimmed(line.substr(0, colon));
  const std::string_view reason = colon == line.npos ? "" : trimmed(line.substr(colon + 1));
  if (patterns.empty() || reason.empty()) refuse("expected \"PATTERN: reason\", not \"{}\"", excerpt(line));
  Entry entry{.section = section, .reason = one_line(valid_utf8(reason)), .line_number = number};
  if (section == Section::SameDevice) {
    entry.subject = lower_case(patterns);
    return entry;
  }
  for (const std::string& word : words_of(lower_case(patterns))) {
    if (word != "*") check_name(std::string_view(word).substr(0, word.size() - (word.ends_with('*') ? 1 : 0)));
    std::string& field = word.find('.') == word.npos ? entry.subject : entry.requirement;
    if (!field.empty()) refuse("an entry takes one requirement, one pattern for cases, or one of each");
    field = word;
  }
  if (entry.subject.empty() && entry.requirement.empty()) refuse("the entry has no pattern");
  if (section == Section::Skip && !entry.requirement.empty())
    refuse("[skip] takes tests and cases, and {} is a requirement", entry.requirement);
  return entry;
}

// An id that only the inventory knows is from another release of the suite; any other unknown id is a slip.
void check_requirements_exist(const Baseline& baseline) {
  std::set<std::string, std::less<>> ids;
  for (const Requirement& known : all_requirements()) ids.emplace(known.id);
  if (baseline.inventory) {
    std::set<const CaseState*> states;
    for (const auto& [name, state] : baseline.inventory->cases) states.insert(state.get());
    for (const CaseState* state : states) {
      for (const std::string& id : state->violates) ids.insert(lower_case(id));
      for (const std::string& id : state->checks) ids.insert(lower_case(id));
    }
  }
  for (const Entry& entry : baseline.entries) {
    if (entry.requirement.empty()) continue;
    const auto nearest = ids.lower_bound(std::string_view(entry.requirement).substr(0, entry.requirement.find('*')));
    if (nearest == ids.end() || !matches_pattern(entry.requirement, *nearest))
      refuse("{}:{}: there is no requirement {}", baseline.path, entry.line_number, entry.requirement);
  }
}

// Looks up each pattern that could match, the most exact first, so that a long list of cases costs no more than a
// short.
std::vector<const Entry*> entries_naming(const Baseline& baseline, std::string_view case_name) {
  std::vector<const Entry*> found;
  auto look_up = [&](const std::string& pattern) {
    const auto [first, last] = baseline.entries_by_subject.equal_range(pattern);
    for (auto each = first; each != last; ++each) found.push_back(&baseline.entries[each->second]);
  };
  std::string name = lower_case(case_name);
  look_up(name);
  look_up(std::string(test_of(name)));
  for (name += '*'; name.size() > 1; name.erase(name.size() - 2, 1)) look_up(name);
  look_up("*");
  return found;
}

bool names_requirement(const Entry& entry, std::string_view requirement) {
  return entry.requirement.empty() || matches_pattern(entry.requirement, requirement);
}

}  // namespace

std::string_view heading_of(Section section) { return kHeadings[static_cast<size_t>(section)]; }

const Entry* Baseline::find(Section section, std::string_view case_name, std::string_view requirement) const {
  const Entry* found = nullptr;
  for (const Entry* entry : entries_naming(*this, case_name)) {
    if (entry->section != section || !names_requirement(*entry, requirement)) continue;
    if (entry->reviewed()) return entry;
    found = entry;
  }
  return found;
}

std::set<const Entry*> stale_entries(const Baseline& baseline, const Inventory& inventory) {
  std::set<const Entry*> stale;
  for (const Entry& entry : baseline.entries) {
    if (entry.section != Section::SameDevice) stale.insert(&entry);
  }
  for (const auto& [name, state] : inventory.cases) {
    const std::set<std::string> failures = state->failures();
    for (const Entry* entry : entries_naming(baseline, name)) {
      auto is_named = [entry](const std::string& requirement) { return names_requirement(*entry, requirement); };
      if (entry->section != Section::KnownFailures || std::ranges::any_of(failures, is_named)) stale.erase(entry);
    }
  }
  return stale;
}

Baseline parse_baseline(const std::string& path, std::string_view contents) {
  Baseline baseline{.path = path};
  Section section = Section::None;
  bool recognised = false;
  size_t last_line = 0;
  for_each_line(path, contents, [&](size_t number, std::string_view line) {
    last_line = number;
    const bool in_inventory = section == Section::Inventory;
    if (line.empty() || line.starts_with('#')) {
      if (line == kInventoryWarning || (line.empty() && section >= Section::Inventory)) return;
    } else if (!recognised) {
      check_format_line(line);
      recognised = true;
    } else if (line.starts_with('[')) {
      section = parse_heading(line);
      if (in_inventory != (section == Section::End)) refuse("[end] must close [inventory]");
      if (section == Section::End) return check_inventory(*baseline.inventory);
      if (section == Section::Inventory) {
        if (baseline.inventory) refuse("a second [inventory]");
        baseline.inventory = Inventory{};
        return;
      }
    } else if (in_inventory) {
      return parse_inventory_line(line, *baseline.inventory);
    } else {
      const Entry& entry = baseline.entries.emplace_back(parse_entry(section, number, line));
      baseline.entries_by_subject.emplace(entry.subject.empty() ? "*" : entry.subject, baseline.entries.size() - 1);
    }
    if (baseline.kept_lines.size() == kMostKeptLines)
      refuse("more than the limit of {} entries and comments", kMostKeptLines);
    baseline.kept_lines.push_back({std::string(line), number, section});
  });
  if (section == Section::Inventory)
    refuse("{}:{}: the file is cut short: the inventory has no [end]", path, last_line);
  if (!recognised) baseline.kept_lines.push_back({std::string(kBaselineHeading), 0, Section::None});
  check_requirements_exist(baseline);
  return baseline;
}

Baseline read_baseline(const std::string& path) { return parse_baseline(path, os::read_file(path, kLargestBaseline)); }

}  // namespace usvm
