// Names for the handles and addresses in a log, so that no text depends on where the driver put things.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace usvm {

struct MemoryName {
  enum Kind : std::uint8_t { Svm, Mapping, Host, Unknown };

  std::string name;
  Kind kind;
  std::uint64_t begin;
  std::uint64_t size;
  size_t position;  // of the call that made it

  bool contains(std::uint64_t address) const { return address - begin < size; }
  // "device0", "device0 + 64" or "device0 - 1".
  std::string expression_for(std::uint64_t address) const;
};

class Names {
 public:
  // "queue0", then "queue1".
  std::string next(std::string_view stem);

  void add_memory(MemoryName memory) { live_.push_back(std::move(memory)); }
  void free_memory(std::uint64_t begin, bool is_mapping);
  // The newest memory that holds the address, of those made before `position`.
  const MemoryName* live_memory(std::uint64_t address, size_t position = SIZE_MAX) const;
  // Or else memory that held it until lately, or that it borders on.
  const MemoryName* any_memory(std::uint64_t address, size_t position = SIZE_MAX) const;

  std::map<std::uint64_t, std::string> handles;

 private:
  std::map<std::string, size_t, std::less<>> counts_;
  std::vector<MemoryName> live_;
  std::deque<MemoryName> freed_;  // the newest first
};

}  // namespace usvm
