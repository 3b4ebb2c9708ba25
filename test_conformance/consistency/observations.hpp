// Sums up the hand-overs of an open or undefined row in a few words.
#pragma once

#include <set>

#include "test_conformance/consistency/aliases.hpp"

namespace usvm::scenario {

// What one hand-over tried. Its subject is the name that the row asks about.
struct Trial {
  Name subject;
  AccessPath writer;
  Order order;
  AccessPath reader;
};

class Observations {
 public:
  void add(const Trial& trial, bool arrived);
  void add(Name subject, const Refusal& refusal);
  // One observation for each group of subjects that fared alike.
  void observe_as(RequirementId id, std::string_view yes, std::string_view no) const;

 private:
  struct Choices {
    std::set<std::string> writers, orders, readers;
  };
  struct Record {
    Choices tried;
    Choices failed;
    std::string refusal;

    std::string in_words(std::string_view yes, std::string_view no) const;
  };

  std::map<Name, Record> records_;
};

}  // namespace usvm::scenario
