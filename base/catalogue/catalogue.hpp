// The requirements, as generated from expected/, and the conditions under which each applies.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

namespace usvm {

inline constexpr std::string_view kDraftCommit = "a4e884b3cb85266ce07feb83bdbc6a840e5acba7";

// What a check cites: one of the generated constants in `req`.
struct RequirementId {
  std::uint16_t index;
  friend auto operator<=>(RequirementId, RequirementId) = default;
};

// A property of a device or type: one of the generated constants in `feature`.
struct Feature {
  std::string_view name;
};

enum class Standing : std::uint8_t { Core, Draft, Intent, Open, Undefined };

struct Requirement {
  std::string_view id;
  std::string_view area;
  std::string_view statement;
  std::string_view source;
  std::string_view since;       // of a core row: the first edition, or version of another extension, that has it
  std::string_view needs;       // when it applies, for unmet_need
  std::string_view readings;    // ids, separated by spaces
  std::string_view unobserved;  // why no program can show an open or undefined row
  Standing standing;
  bool per_type;  // otherwise it is about the whole device

  bool binding() const { return standing < Standing::Open; }
};

struct Reading {
  std::string_view id;
  std::string_view title;
  std::string_view problem;
  std::string_view reading;
};

struct Area {
  std::string_view id;
  std::string_view title;
};

std::span<const Requirement> all_requirements();
std::span<const Reading> all_readings();
std::span<const Area> all_areas();
const Requirement& requirement(RequirementId id);
// Null for an id that this version does not know.
const Requirement* find_requirement(std::string_view id);
std::string_view name_of(Standing standing);
// For a finding: "core since 2.0", "draft", "intent, not yet required by the normative text".
std::string describe_standing(const Requirement& row);

// Feature and capability names.
using FeatureSet = std::set<std::string, std::less<>>;

// All of `needs` in words: "needs DEVICE_WRITE; not for memory from malloc".
std::string describe_needs(std::string_view needs);
// The first clause of `needs` that neither set meets, in words: "needs HOST_WRITE or HOST_MAP".
std::optional<std::string> unmet_need(std::string_view needs, const FeatureSet& device, const FeatureSet& type = {});

}  // namespace usvm

#include "generated/catalogue_ids.hpp"
