// Spells logged calls as C. Traces, failures and reproducers all get their text from here.
#pragma once

#include <set>

#include "test_common/calls/call_log.hpp"
#include "test_common/calls/names.hpp"

namespace usvm {

// A listing leaves out casts, and shortens what is long.
enum class Style : std::uint8_t { Listing, C };

struct Line {
  LoggedCall call;
  std::string declarations;  // that C needs first
  std::string variable;      // for the result, if that is a handle or an address
  std::string expression;
  std::string outcome;
  std::set<std::string> uses;  // names
  std::set<std::string> makes;
  bool is_on_host_memory = false;  // a note about ordinary memory

  // With its outcome and a newline. Empty for a note that only a C program needs.
  std::string listed() const;
};

// Text may hold these marks, which a Transcript later replaces with names.
std::string mark_value(std::uint64_t address_or_handle);
// The latest call so far to return a pointer, and the latest to write to this variable.
std::string mark_result(size_t position);
std::string mark_output(size_t position, const void* variable, size_t size);

class Transcript {
 public:
  Transcript(Style style, const std::string& type_labels);

  Line add(const LoggedCall& call);
  // A value that the latest call returned is not named after that call, since a check may be comparing the two.
  std::string without_marks(std::string_view text);
  // The first thing so far that C could not name; usually empty.
  const std::string& unnamed() const { return unnamed_; }

 private:
  std::string argument(const Parameter& parameter, size_t index);
  std::string value(const Parameter& parameter, std::uint64_t number);
  std::string handle(std::string_view stem, std::uint64_t number);
  std::string address(std::uint64_t number, size_t size);
  std::optional<std::string> known(std::uint64_t number, size_t position = SIZE_MAX);
  std::string array(std::string_view element, std::vector<std::string> items) const;
  std::string input(const Parameter& parameter, std::string_view data);
  std::string untyped(std::string_view data, bool is_pattern);
  std::string properties(const Parameter& parameter, std::string_view data);
  std::string output(const Parameter& parameter, size_t index);
  void name_result();
  std::string used(const std::string& name) { return *line_.uses.insert(name).first; }

  Style style_;
  std::vector<std::string> type_labels_;
  Names names_;
  std::vector<MemoryName> outputs_;
  std::map<size_t, std::string> results_;  // by position
  Line line_;
  std::string unnamed_;
};

}  // namespace usvm
