// A kind of memory that cases run on.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "test_common/base/unified_svm.h"
#include "test_common/results/run.hpp"

namespace usvm {

enum class Origin : std::uint8_t { Table, CoreAlloc, Malloc };

struct SvmType : TypeDescription {
  Origin origin = Origin::Table;
  cl_svm_mem_flags core_flags = 0;

  bool has(Capabilities wanted) const { return has_all(capabilities, wanted); }
  bool has(Feature wanted) const { return features.contains(wanted.name); }
  cl_uint type_index() const { return static_cast<cl_uint>(index); }
};

// The ways in which a test can reach memory, in order of preference.
enum class Route : std::uint8_t { Host, Map, Copy, Kernel };
enum class Direction : std::uint8_t { Read, Write };

std::string_view name_of(Route route);
std::string_view name_of(Direction direction);

// The routes that are legal for memory with these capabilities, allocated with these access flags.
std::vector<Route> legal_routes(Capabilities capabilities, cl_svm_alloc_access_flags_khr access, Direction direction);

// Whether it has a route in each direction, so that a test can know its contents.
bool is_checkable(Capabilities capabilities, cl_svm_alloc_access_flags_khr access = 0);

// The entries of the extension's table that are not 0, then whichever of core_coarse, core_fine and malloc exist.
std::vector<SvmType> svm_types(std::span<const Capabilities> table, cl_device_svm_capabilities core,
                               const FeatureSet& device_features);

// Ordinary memory, as any device knows it: one side of a copy, and nothing more.
const SvmType& host_memory();

}  // namespace usvm
