#include "base/formats/inventory.hpp"

#include <algorithm>

#include "base/formats/lines.hpp"
#include "base/text.hpp"

namespace usvm {
namespace {

constexpr std::string_view kStatusNames[] = {"pass", "inconclusive", "skip",  "not-run", "excused",
                                             "fail", "setup-failed", "crash", "hang",    "illegal-access"};

constexpr std::pair<std::string_view, std::string Inventory::*> kInventoryFields[] = {
    {"platform", &Inventory::platform}, {"device", &Inventory::device},   {"driver", &Inventory::driver_version},
    {"provider", &Inventory::provider}, {"options", &Inventory::options}, {"suite", &Inventory::suite_version}};

constexpr size_t kMostWordsInALine = 1000;

Status status_of(const CaseResult& result) {
  if (result.outcome == Outcome::Pass) return Status::Pass;  // however an open row's probe ended
  switch (result.ending) {
    case Ending::SetupFailed:
      return Status::SetupFailed;
    case Ending::Crash:
      return Status::Crash;
    case Ending::Hang:
      return Status::Hang;
    case Ending::IllegalAccess:
      return Status::IllegalAccess;
    case Ending::Excused:
      return Status::Excused;
    case Ending::Completed:
      break;
  }
  if (result.outcome != Outcome::Skip) return Status::Fail;
  if (result.could_not_run()) return Status::NotRun;
  const bool undecided = std::ranges::count(result.findings, Verdict::Inconclusive, &Finding::verdict) > 0;
  return undecided ? Status::Inconclusive : Status::Skip;
}

std::string requirement_lists(const CaseState& state) {
  std::string text;
  for (const auto& [word, ids] : {std::pair{" violates", &state.violates}, std::pair{" checks", &state.checks}}) {
    if (!ids->empty()) text += word;
    for (const std::string& id : *ids) text += " " + id;
  }
  return text;
}

// "fill__{device,host}" for several cases of one test.
std::string folded_names(const std::vector<std::string>& names) {
  if (names.size() == 1) return names.front();
  const size_t shared = test_of(names.front()).size() + 2;
  std::vector<std::string> endings;
  for (const std::string& name : names) endings.push_back(name.substr(shared));
  return formatted("{}{{{}}}", names.front().substr(0, shared), joined(endings, ","));
}

std::vector<std::string> unfolded_names(std::string_view word) {
  const size_t brace = word.find('{');
  if (brace == word.npos || !word.ends_with('}')) return {std::string(word)};
  check_name(word.substr(0, brace));
  std::vector<std::string> names = split(word.substr(brace + 1, word.size() - brace - 2), ',');
  for (std::string& name : names) name.insert(0, word.substr(0, brace));
  return names;
}

void parse_cases(Status status, const std::vector<std::string>& words, Inventory& inventory) {
  const auto state = std::make_shared<CaseState>(CaseState{status});
  std::set<std::string>* list = nullptr;
  for (const std::string& word : std::span(words).subspan(2)) {
    const std::string keyword = lower_case(word);
    if (keyword == "checks" || keyword == "violates") {
      list = keyword == "checks" ? &state->checks : &state->violates;
    } else if (list == nullptr || word.find('.') == word.npos) {
      refuse("expected checks, violates or a requirement, not \"{}\"", excerpt(word));
    } else {
      check_name(word);
      list->insert(word);
    }
  }
  if (!state->violates.empty() && !state->failed()) refuse("only a failed case violates anything");
  for (const std::string& name : unfolded_names(words[1])) {
    check_name(name);
    if (!inventory.cases.emplace(name, state).second) throw std::runtime_error(name + " is listed twice");
  }
}

void parse_type(const std::vector<std::string>& words, Inventory& inventory) {
  Capabilities capabilities = 0;
  for (const std::string& word : std::span(words).subspan(2)) {
    const std::optional<Capabilities> bit = capability_named(word);
    if (!bit) refuse("\"{}\" is no capability", excerpt(word));
    capabilities |= *bit;
  }
  check_name(words[1]);
  if (!inventory.types.emplace(words[1], capabilities).second) throw std::runtime_error(words[1] + " is listed twice");
}

}  // namespace

std::string_view name_of(Status status) { return kStatusNames[static_cast<size_t>(status)]; }

std::set<std::string> CaseState::failures() const {
  return failed() && violates.empty() ? std::set<std::string>{""} : violates;
}

CaseState state_of(const CaseResult& result) {
  CaseState state{status_of(result)};
  for (const Finding& finding : result.findings) {
    const Requirement* known = find_requirement(finding.requirement);
    const bool checked = finding.verdict == Verdict::Holds || finding.verdict == Verdict::Inconclusive;
    if (finding.verdict == Verdict::Violated) state.violates.insert(finding.requirement);
    if (checked && (known == nullptr || known->binding())) state.checks.insert(finding.requirement);
  }
  return state;
}

Inventory inventory_of(const Run& run) {
  const RunHeader& header = run.header;
  Inventory inventory{.platform = header.device.platform,
                      .device = header.device.name,
                      .driver_version = header.device.driver_version,
                      .provider = std::string(name_of(header.device.provider)),
                      .options = formatted("{}{}", header.thorough ? "--thorough " : "",
                                           header.probe_undefined ? "--probe-undefined" : ""),
                      .suite_version = header.suite_version};
  for (const auto& [key, field] : kInventoryFields) inventory.*field = std::string(trimmed(one_line(inventory.*field)));
  for (const TypeDescription& type : header.device.types) inventory.types[type.label] = type.capabilities;
  for (const CaseResult& result : run.cases)
    inventory.cases[result.name] = std::make_shared<CaseState>(state_of(result));
  return inventory;
}

std::string format_inventory(const Inventory& inventory) {
  std::string text;
  auto add_line = [&](std::string_view key, std::string_view rest) {
    text.append(key).append(rest.empty() ? "" : " ").append(rest).append("\n");
  };
  for (const auto& [key, field] : kInventoryFields) add_line(key, inventory.*field);
  for (const auto& [label, capabilities] : inventory.types) {
    add_line("type " + label, joined(capability_names(capabilities), " "));
  }

  // A failure has a line to itself, so that it stands out in a review. Other cases share one if they are alike.
  std::map<std::tuple<bool, std::string_view, Status, std::string>, std::vector<std::string>> lines;
  for (const auto& [name, state] : inventory.cases) {
    const bool folds = !state->failed() && test_of(name).size() + 2 < name.size() && !test_of(name).empty();
    const std::string_view group = std::string_view(name).substr(0, folds ? test_of(name).size() + 2 : name.npos);
    lines[{!state->failed(), group, state->status, requirement_lists(*state)}].push_back(name);
  }
  for (const auto& [key, names] : lines)
    add_line(name_of(std::get<Status>(key)), folded_names(names) + std::get<3>(key));
  return text;
}

void parse_inventory_line(std::string_view line, Inventory& inventory) {
  const std::vector<std::string> words = words_of(line);
  const std::string key = words.empty() ? "" : lower_case(words.front());
  for (const auto& [name, field] : kInventoryFields) {
    if (key != name) continue;
    inventory.*field = trimmed(one_line(valid_utf8(line.substr(key.size()))));
    return;
  }
  const auto* status = std::ranges::find(kStatusNames, key);
  if (words.size() < 2 || (key != "type" && status == std::end(kStatusNames)))
    refuse("\"{}\" is no line of an inventory; entries go above [inventory]", excerpt(line));
  if (words.size() > kMostWordsInALine) refuse("over {} words", kMostWordsInALine);
  if (key == "type") return parse_type(words, inventory);
  parse_cases(static_cast<Status>(status - kStatusNames), words, inventory);
}

void check_inventory(const Inventory& inventory) {
  if (inventory.provider.empty() || inventory.cases.empty())
    refuse("the inventory lacks its provider or its cases; delete it and run usvm gate --update");
}

std::string_view test_of(std::string_view case_name) { return case_name.substr(0, case_name.find("__")); }

std::vector<std::string> words_of(std::string_view text) { return split(one_line(text), ' '); }

}  // namespace usvm
