#include "tools/gate/update.hpp"

#include <algorithm>

#include "base/formats/lines.hpp"
#include "base/text.hpp"
#include "tools/gate/judge.hpp"

namespace usvm {
namespace {

// Patterns and their reasons, by section.
using Additions = std::map<Section, std::map<std::string, std::string>>;

Additions entries_needed(const Baseline& old, const Run& run) {
  Additions additions;
  auto add = [&](Section section, const std::string& pattern, const std::string& seen) {
    const std::string first_line = excerpt(trimmed(seen.substr(0, seen.find('\n'))), 120);
    additions[section].try_emplace(pattern, formatted("{} ({})", kUnreviewed, first_line));
  };
  for (const CaseResult& result : run.cases) {
    if (result.ending == Ending::Excused && old.find(Section::Skip, result.name) == nullptr) {
      add(Section::Skip, result.name, result.reason);
    }
    for (const std::string& requirement : state_of(result).failures()) {
      if (old.find(Section::Intermittent, result.name, requirement) != nullptr) continue;
      const std::string seen = describe_failure(result, requirement);
      if (vanished_on_retry(result)) {
        add(Section::Intermittent, std::string(trimmed(requirement + " " + result.name)), seen);
      } else if (old.find(Section::KnownFailures, result.name, requirement) == nullptr) {
        add(Section::KnownFailures, requirement.empty() ? std::string(test_of(result.name)) : requirement, seen);
      }
    }
  }
  return additions;
}

// A known failure that is gone must not excuse its return. What a person wrote about it stays, as a comment.
std::vector<KeptLine> without_stale_entries(const Baseline& old, const Inventory& inventory) {
  std::map<size_t, const Entry*> stale;
  for (const Entry* entry : stale_entries(old, inventory)) {
    if (entry->section == Section::KnownFailures) stale[entry->line_number] = entry;
  }
  std::vector<KeptLine> lines;
  for (KeptLine line : old.kept_lines) {
    if (const auto found = stale.find(line.number); found != stale.end()) {
      if (!found->second->reviewed()) continue;
      line.text.insert(0, "# no longer fails: ");
    }
    lines.push_back(std::move(line));
  }
  return lines;
}

void insert_entries(std::vector<KeptLine>& lines, Section section, const std::map<std::string, std::string>& entries) {
  // After the section's last entry: comments below that are likely to be about what follows.
  auto last = std::find_if(lines.rbegin(), lines.rend(), [&](const KeptLine& line) {
    return line.section == section && !line.text.empty() && !line.text.starts_with('#');
  });
  std::vector<KeptLine> added;
  if (last == lines.rend()) {
    last = lines.rbegin();
    if (!lines.back().text.empty()) added.push_back({"", 0, lines.back().section});
    added.push_back({std::string(heading_of(section)), 0, section});
  }
  for (const auto& [pattern, reason] : entries) added.push_back({formatted("{}: {}", pattern, reason), 0, section});
  lines.insert(last.base(), added.begin(), added.end());
}

}  // namespace

std::string updated_baseline(const Baseline& old, const Results& results) {
  if (!results.gaps.empty())
    refuse("{} is left as it was, since a baseline needs a complete run, and {}", old.path, results.gaps.front());
  const Inventory inventory = inventory_of(results.run);
  std::vector<KeptLine> lines = without_stale_entries(old, inventory);
  for (const auto& [section, entries] : entries_needed(old, results.run)) insert_entries(lines, section, entries);
  while (lines.back().text.empty()) lines.pop_back();

  std::string text;
  for (const KeptLine& line : lines) text.append(line.text).append("\n");
  return formatted("{}\n{}\n{}\n{}{}\n", text, heading_of(Section::Inventory), kInventoryWarning,
                   format_inventory(inventory), heading_of(Section::End));
}

}  // namespace usvm
