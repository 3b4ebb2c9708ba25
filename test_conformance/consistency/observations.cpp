#include "test_conformance/consistency/observations.hpp"

namespace usvm::scenario {

void Observations::add(const Trial& trial, bool arrived) {
  Record& record = records_[trial.subject];
  for (Choices* choices : {&record.tried, arrived ? &record.tried : &record.failed}) {
    choices->writers.emplace(name_of(trial.writer));
    choices->orders.emplace(name_of(trial.order));
    choices->readers.emplace(name_of(trial.reader));
  }
}

void Observations::add(Name subject, const Refusal& refusal) {
  std::string& words = records_[subject].refusal;
  if (words.empty()) words = refusal.in_words();
}

std::string Observations::Record::in_words(std::string_view yes, std::string_view no) const {
  if (tried.orders.empty()) return refusal;
  std::string words(failed.orders.empty() ? yes : no);
  std::vector<std::string> limits;
  auto limit = [&](std::string_view what, const auto& some, const auto& all) {
    if (some.empty() || some == all) return;
    limits.push_back(formatted("{} by {}", what, joined(std::vector(some.begin(), some.end()), " or ")));
  };
  limit("written", failed.writers, tried.writers);
  limit("ordered", failed.orders, tried.orders);
  limit("read", failed.readers, tried.readers);
  if (!limits.empty()) words += " when " + joined(limits, " and ");
  return refusal.empty() ? words : formatted("{}, except that {}", words, refusal);
}

void Observations::observe_as(RequirementId id, std::string_view yes, std::string_view no) const {
  std::map<std::string, std::vector<std::string>> subjects;
  for (const auto& [name, record] : records_) {
    // A row on the whole device has one cell for all types.
    subjects[record.in_words(yes, no)].emplace_back(requirement(id).per_type ? name_of(name) : type().label);
  }
  for (const auto& [words, names] : subjects) observe(id, formatted("{}: {}", joined(names, ", "), words));
}

}  // namespace usvm::scenario
