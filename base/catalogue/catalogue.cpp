#include "base/catalogue/catalogue.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/text.hpp"

namespace usvm {
namespace {

struct FeatureMeaning {
  std::string_view name;
  std::string_view meaning;
};

#include "generated/catalogue_tables.inc"

// Capability names speak for themselves.
std::string meaning_of(std::string_view feature) {
  const auto* found = std::ranges::find(kFeatureMeanings, feature, &FeatureMeaning::name);
  return std::string(found == std::end(kFeatureMeanings) ? feature : found->meaning);
}

std::string in_words(const std::vector<std::string>& alternatives) {
  std::vector<std::string> wanted;
  std::vector<std::string> unwanted;
  for (const std::string& word : alternatives) {
    if (word.starts_with('!')) {
      unwanted.push_back(meaning_of(word.substr(1)));
    } else {
      wanted.push_back(meaning_of(word));
    }
  }
  if (unwanted.empty()) return "needs " + joined(wanted, " or ");
  return "not for " + joined(unwanted, " with ") + (wanted.empty() ? "" : " without " + joined(wanted, " or "));
}

}  // namespace

std::span<const Requirement> all_requirements() { return kRequirements; }
std::span<const Reading> all_readings() { return kReadings; }
std::span<const Area> all_areas() { return kAreas; }
const Requirement& requirement(RequirementId id) { return kRequirements[id.index]; }

const Requirement* find_requirement(std::string_view id) {
  static const auto by_id = [] {
    std::unordered_map<std::string_view, const Requirement*> rows;
    for (const Requirement& row : kRequirements) rows.emplace(row.id, &row);
    return rows;
  }();
  const auto found = by_id.find(id);
  return found == by_id.end() ? nullptr : found->second;
}

std::string_view name_of(Standing standing) {
  constexpr std::string_view kNames[] = {"core", "draft", "intent", "open", "undefined"};
  return kNames[static_cast<size_t>(standing)];
}

std::string describe_standing(const Requirement& row) {
  if (row.standing == Standing::Core) return formatted("core since {}", row.since);
  return row.standing == Standing::Intent ? "intent, not yet required by the normative text"
                                          : std::string(name_of(row.standing));
}

std::string describe_needs(std::string_view needs) {
  std::vector<std::string> clauses = split(needs, ' ');
  for (std::string& clause : clauses) clause = in_words(split(clause, '|'));
  return clauses.empty() ? "always" : joined(clauses, "; ");
}

std::optional<std::string> unmet_need(std::string_view needs, const FeatureSet& device, const FeatureSet& type) {
  auto is_met = [&](std::string_view word) {
    const bool negated = word.starts_with('!');
    word.remove_prefix(negated ? 1 : 0);
    return (device.contains(word) || type.contains(word)) != negated;
  };
  for (const std::string& clause : split(needs, ' ')) {
    const std::vector<std::string> alternatives = split(clause, '|');
    if (std::ranges::none_of(alternatives, is_met)) return in_words(alternatives);
  }
  return std::nullopt;
}

}  // namespace usvm
