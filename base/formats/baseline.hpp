// A baseline: entries that people edit, then a generated inventory. docs/formats.md describes the text.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/formats/inventory.hpp"

namespace usvm {

inline constexpr std::string_view kBaselineHeading = "usvm-baseline 1";
inline constexpr std::string_view kInventoryWarning = "# Written by usvm gate --update. Edit only the part above.";
// Begins the reason of an entry that --update added, until a person replaces it.
inline constexpr std::string_view kUnreviewed = "UNREVIEWED";

enum class Section : std::uint8_t { None, KnownFailures, Intermittent, Skip, SameDevice, Inventory, End };

// With its brackets.
std::string_view heading_of(Section section);

struct Entry {
  Section section;
  std::string requirement;  // a pattern; empty for any
  std::string subject;      // a pattern for cases, or in [same device] for the device's name; empty for any
  std::string reason;
  size_t line_number;

  bool reviewed() const { return !reason.starts_with(kUnreviewed); }
};

// A line of the part that people edit, or a comment from anywhere. --update writes these back.
struct KeptLine {
  std::string text;
  size_t number;
  Section section;
};

struct Baseline {
  std::string path;
  std::vector<Entry> entries;
  std::multimap<std::string, size_t> entries_by_subject;
  std::vector<KeptLine> kept_lines;
  std::optional<Inventory> inventory;

  // The entry of a section that covers a case or one of its failures, a reviewed one for choice; or null.
  const Entry* find(Section section, std::string_view case_name, std::string_view requirement = {}) const;
};

// Both throw std::runtime_error with the file, the line and the cause.
Baseline read_baseline(const std::string& path);
Baseline parse_baseline(const std::string& path, std::string_view contents);

// The known failures that cover no failure of the inventory, and the other entries that name no case of it.
std::set<const Entry*> stale_entries(const Baseline& baseline, const Inventory& inventory);

}  // namespace usvm
