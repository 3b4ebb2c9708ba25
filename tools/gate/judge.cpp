#include "tools/gate/judge.hpp"

#include <algorithm>

#include "base/formats/conclusion.hpp"
#include "base/formats/lines.hpp"
#include "base/text.hpp"

namespace usvm {
namespace {

// Gathers the cases that have the same thing said of them.
class Remarks {
 public:
  explicit Remarks(const Results& results) : header_(results.run.header) {
    for (const std::string& gap : results.gaps) add(Concern::Run, gap);
  }

  Remark& add(Concern concern, const std::string& what) {
    const auto [found, is_new] = positions_.try_emplace({concern, what}, all_.size());
    if (is_new) all_.push_back({concern, what});
    return all_[found->second];
  }

  void add(Concern concern, const std::string& what, const CaseResult& result, std::string evidence = {}) {
    Remark& remark = add(concern, what);
    if (remark.cases.empty() && concern != Concern::Harmless) {
      remark.evidence = std::move(evidence);
      remark.rerun = rerun_command(header_, result);
    }
    remark.cases.push_back(result.name);
  }

  std::vector<Remark> sorted() && {
    std::ranges::stable_sort(all_, {}, &Remark::concern);
    return std::move(all_);
  }

 private:
  const RunHeader& header_;
  std::vector<Remark> all_;
  std::map<std::pair<Concern, std::string>, size_t> positions_;
};

// "violation of fill.pattern", "intermittent crash in fill.pattern", "set-up failure"
std::string name_failure(const CaseResult& result, const std::string& requirement) {
  constexpr std::string_view kEndings[] = {"failure", "set-up failure", "crash", "hang", "illegal access", "failure"};
  const std::string_view ending = kEndings[static_cast<size_t>(result.ending)];
  const std::string_view how = vanished_on_retry(result) ? "intermittent " : "";
  if (requirement.empty()) return formatted("{}{}", how, ending);
  if (result.ending == Ending::Completed) return formatted("{}violation of {}", how, requirement);
  return formatted("{}violation of {} ({})", how, requirement, ending);
}

void add_obstacle(Remarks& remarks, const CaseResult& result) {
  remarks.add(Concern::Run, "not run: " + result.obstacle.substr(0, result.obstacle.find('\n')), result, result.reason);
}

std::string some_rows(const std::vector<const Row*>& rows, Verdict verdict) {
  constexpr size_t kShown = 5;
  std::string text;
  for (const Row* row : std::span(rows).first(std::min(rows.size(), kShown))) {
    const Cell& cell = *std::ranges::find(row->cells, verdict, &Cell::verdict);
    text += formatted("{}{}{}: {}\n", row->id, cell.type == kWholeDevice ? "" : " on ",
                      cell.type == kWholeDevice ? "" : cell.type, excerpt(cell.detail, 160));
  }
  return rows.size() > kShown ? text + formatted("and {} more; usvm report lists them", rows.size() - kShown) : text;
}

class Comparison {
 public:
  Comparison(const Results& results, const Baseline& baseline)
      : results_(results),
        baseline_(baseline),
        before_(*baseline.inventory),
        now_(inventory_of(results.run)),
        remarks_(results) {
    for (const CaseResult& result : results.run.cases) {
      for (const Finding& finding : result.findings) {
        if (was_checked(finding.verdict)) checked_.emplace(finding.requirement, joined(result.types, " "));
      }
    }
  }

  Judgement judge() && {
    // Against another device's baseline, differences between cases would be noise.
    if (is_same_device()) {
      compare_types();
      for (const CaseResult& result : results_.run.cases) compare_case(result);
      find_missing_cases();
      review_entries();
    }
    return {std::move(remarks_).sorted(), std::move(accepted_)};
  }

 private:
  bool is_same_device() {
    auto same = [this](std::string_view what, const std::string& was, const std::string& is) {
      if (was != is)
        remarks_.add(Concern::Run, formatted("another {}: \"{}\", but the baseline has \"{}\"", what, is, was));
      return was == is;
    };
    const bool accepted_name = std::ranges::any_of(baseline_.entries, [this](const Entry& entry) {
      return entry.section == Section::SameDevice && matches_pattern(entry.subject, now_.device);
    });
    const bool same_provider = same("provider", before_.provider, now_.provider);
    const bool same_driver = same("driver", before_.platform, now_.platform);
    const bool same_device = accepted_name || same("device", before_.device, now_.device);
    for (const std::string& option : words_of(before_.options)) {
      if (now_.options.find(option) != std::string::npos) continue;
      remarks_.add(Concern::Run, formatted("the baseline is from a run with {}, and this run is without", option));
    }
    auto note = [this](std::string_view what, const std::string& was, const std::string& is) {
      if (was != is) remarks_.add(Concern::Harmless, formatted("the {} version went from {} to {}", what, was, is));
    };
    note("driver's", before_.driver_version, now_.driver_version);
    note("suite's", before_.suite_version, now_.suite_version);
    return same_provider && same_driver && same_device;
  }

  void compare_types() {
    for (const auto& [label, was] : before_.types) {
      const auto found = now_.types.find(label);
      if (found == now_.types.end()) {
        remarks_.add(Concern::Driver, formatted("the type {} is missing", label));
        continue;
      }
      if (const Capabilities lost = was & ~found->second) {
        remarks_.add(Concern::Driver, formatted("the type {} lost {}", label, describe_capabilities(lost)));
      }
      if (const Capabilities gained = found->second & ~was) {
        remarks_.add(Concern::Harmless, formatted("the type {} gained {}", label, describe_capabilities(gained)));
      }
    }
    for (const auto& [label, capabilities] : now_.types) {
      if (!before_.types.contains(label)) remarks_.add(Concern::Harmless, formatted("the type {} is new", label));
    }
  }

  void compare_case(const CaseResult& result) {
    const CaseState& now = *now_.cases.at(result.name);
    const auto found = before_.cases.find(result.name);
    const CaseState* before = found == before_.cases.end() ? nullptr : found->second.get();
    if (now.status == Status::Excused) {
      if (baseline_.find(Section::Skip, result.name) == nullptr) {
        remarks_.add(Concern::Driver, "skipped, but not on this baseline's skip list", result, result.reason);
      }
      return;
    }
    if (!judge_failures(result, now, before)) return;
    const bool is_new_obstacle = !result.obstacle.empty() && (before == nullptr || before->status != now.status);
    if (is_new_obstacle) return add_obstacle(remarks_, result);
    if (before == nullptr) return remarks_.add(Concern::Harmless, "not in the baseline yet", result);

    // An intermittent failure may end its case early, so nothing else about that case is steady.
    auto is_unsteady = [&](const CaseState& state) {
      return std::ranges::any_of(state.failures(), [&](const std::string& requirement) {
        return baseline_.find(Section::Intermittent, result.name, requirement) != nullptr;
      });
    };
    if (now.status == Status::Skip && !before->is_left_out()) {
      const char* what = before->failed() ? "a known failure became a skip" : "a pass became a skip";
      remarks_.add(Concern::Driver, what, result, result.reason);
    } else if (!is_unsteady(now) && !is_unsteady(*before)) {
      compare_steady_case(result, now, *before);
    }
  }

  // Whether the baseline allows every failure of the case.
  bool judge_failures(const CaseResult& result, const CaseState& now, const CaseState* before) {
    const std::set<std::string> known = before == nullptr ? std::set<std::string>{} : before->failures();
    const Entry* excuse = nullptr;
    bool allowed = true;
    for (const std::string& requirement : now.failures()) {
      excuse = baseline_.find(Section::Intermittent, result.name, requirement);
      if (excuse != nullptr) continue;
      std::string what = name_failure(result, requirement);
      if (!known.contains(requirement)) {
        what.insert(0, before == nullptr ? "" : "new ");
      } else if (vanished_on_retry(result)) {
        what += ", which the baseline does not list under [intermittent]";
      } else if (before->status != now.status) {
        what += formatted(", which the baseline has as \"{}\"", name_of(before->status));
      } else {
        excuse = baseline_.find(Section::KnownFailures, result.name, requirement);
        if (excuse != nullptr) continue;
        what += ", which no entry under [known failures] covers";
      }
      remarks_.add(before == nullptr ? Concern::NewCase : Concern::Driver, what, result,
                   describe_failure(result, requirement));
      allowed = false;
    }
    if (allowed && excuse != nullptr) accepted_[result.name] = excuse->reason;
    return allowed;
  }

  void compare_steady_case(const CaseResult& result, const CaseState& now, const CaseState& before) {
    const bool undecided = std::ranges::count(result.findings, Verdict::Inconclusive, &Finding::verdict) > 0;
    auto verdict_on = [&](const std::string& requirement) {
      const auto finding = std::ranges::find(result.findings, requirement, &Finding::requirement);
      return finding == result.findings.end() ? Verdict::NotRun : finding->verdict;
    };
    const std::set<std::string> failures = now.failures();
    for (const std::string& requirement : before.failures()) {
      if (failures.contains(requirement)) continue;
      const std::string known = requirement.empty() ? "a known failure" : "the known violation of " + requirement;
      if (undecided && !requirement.empty() && verdict_on(requirement) != Verdict::Holds) {
        remarks_.add(Concern::Harmless, known + " was inconclusive this time", result);
      } else {
        remarks_.add(Concern::Driver, known + " is gone (--update records that)", result);
      }
    }
    if (now.status == Status::Pass && before.is_left_out()) {
      remarks_.add(Concern::Harmless, "a skip became a pass", result);
    }
    if (undecided) return;
    const std::string types = joined(result.types, " ");
    for (const std::string& requirement : before.checks) {
      if (checked_.contains({requirement, types})) continue;
      remarks_.add(Concern::Driver, requirement + " is no longer checked", result);
    }
  }

  void find_missing_cases() {
    if (!results_.gaps.empty()) return;  // which already explain them
    for (const auto& [name, state] : before_.cases) {
      if (!now_.cases.contains(name)) remarks_.add(Concern::Driver, "missing from this run").cases.push_back(name);
    }
  }

  void review_entries() {
    const auto unreviewed =
        std::ranges::count_if(baseline_.entries, [](const Entry& each) { return !each.reviewed(); });
    if (unreviewed > 0) {
      remarks_.add(Concern::Harmless,
                   formatted("{} still has {} marked {}", baseline_.path, counted(unreviewed, "reason"), kUnreviewed));
    }
    for (const Entry* entry : stale_entries(baseline_, before_)) {
      remarks_.add(Concern::Harmless,
                   formatted("{}:{}: this entry matches nothing in the inventory", baseline_.path, entry->line_number));
    }
  }

  const Results& results_;
  const Baseline& baseline_;
  const Inventory& before_;
  const Inventory now_;
  Remarks remarks_;
  std::map<std::string, std::string> accepted_;
  std::set<std::pair<std::string_view, std::string>> checked_;  // requirement and types, by whichever case
};

}  // namespace

Judgement judge_alone(const Results& results) {
  const Matrix matrix = build_matrix(results);
  const Conclusion conclusion = conclude(results, matrix);
  Remarks remarks(results);
  if (conclusion.conformance == Conformance::NotTheDriver) {
    remarks.add(Concern::Run, "the run did not test the driver's own cl_khr_unified_svm; gate it with a --baseline");
  } else if (!conclusion.has_usable_type) {
    remarks.add(Concern::Run, "the device has no type of the extension that a kernel can use");
  }
  if (results.gaps.empty() && !conclusion.unchecked.empty()) {
    remarks.add(Concern::Run, counted(conclusion.unchecked.size(), "binding requirement") + " not checked").evidence =
        some_rows(conclusion.unchecked, Verdict::NotRun);
  }
  if (!conclusion.inconclusive.empty()) {
    remarks.add(Concern::Harmless, counted(conclusion.inconclusive.size(), "requirement") + " inconclusive").evidence =
        some_rows(conclusion.inconclusive, Verdict::Inconclusive);
  }
  for (const CaseResult& result : results.run.cases) {
    if (result.ending == Ending::Excused) remarks.add(Concern::Run, "skipped, with no baseline to allow it", result);
    if (result.could_not_run()) add_obstacle(remarks, result);
    for (const std::string& requirement : state_of(result).failures()) {
      remarks.add(Concern::Driver, name_failure(result, requirement), result, describe_failure(result, requirement));
    }
  }
  return {std::move(remarks).sorted()};
}

Judgement judge_against(const Results& results, const Baseline& baseline) {
  return Comparison(results, baseline).judge();
}

bool vanished_on_retry(const CaseResult& result) {
  return result.retry == Retry::Intermittent || result.retry == Retry::FollowsCase;
}

std::string describe_failure(const CaseResult& result, std::string_view requirement) {
  const auto finding = std::ranges::find_if(result.findings, [&](const Finding& each) {
    return each.requirement == requirement && each.verdict == Verdict::Violated;
  });
  const Requirement* row = find_requirement(requirement);
  return (row == nullptr ? "" : describe_standing(*row) + "; ") +
         describe_evidence({&result, finding == result.findings.end() ? nullptr : &*finding}) +
         (result.retry == Retry::FollowsCase ? "\nit passed alone, and failed after " + result.follows : "");
}

}  // namespace usvm
