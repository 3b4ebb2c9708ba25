// A kind of memory that cases run on.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/formats/run.hpp"
#include "base/unified_svm.h"

namespace usvm {

enum class Origin : std::uint8_t { Table, CoreAlloc, Malloc };

struct SvmType : TypeDescription {
  Origin origin = Origin::Table;
  cl_svm_mem_flags core_flags = 0;

  bool has(Capabilities wanted) const { return has_all(capabilities, wanted); }
  bool has(Feature wanted) const { return features.contains(wanted.name); }
  cl_uint type_index() const { return static_cast<cl_uint>(index); }
};

// The ways in which a test can reach memory. The first four move any bytes, and are in order of preference. A transfer
// reads or writes a memory object; on a pointer it is a copy.
enum class AccessPath : std::uint8_t { Host, Map, Copy, Kernel, Fill, Transfer };
enum class Direction : std::uint8_t { Read, Write };

std::string_view name_of(AccessPath path);
std::string_view name_of(Direction direction);

// Those of the first four that are legal for memory with these capabilities, allocated with these access flags.
std::vector<AccessPath> legal_paths(Capabilities capabilities, cl_svm_alloc_access_flags_khr access,
                                    Direction direction);

// Filling memory from malloc is a requirement of its own, so no other test relies on it.
bool is_fillable(const SvmType& type, cl_svm_alloc_access_flags_khr access = 0);

// Whether it has a path in each direction, so that a test can know its contents.
bool is_checkable(Capabilities capabilities, cl_svm_alloc_access_flags_khr access = 0);

// The entries of the extension's table that are not 0, then whichever of core_coarse, core_fine and malloc exist.
std::vector<SvmType> svm_types(std::span<const Capabilities> table, cl_device_svm_capabilities core,
                               const FeatureSet& device_features);

// Ordinary memory, as any device knows it: one side of a copy, and nothing more.
const SvmType& host_memory();

}  // namespace usvm
