// Sizes and offsets that sit on both sides of where drivers change course: words, vectors, pages, pools and chunks.
#pragma once

#include "test_common/registry/test.hpp"

namespace usvm {

inline constexpr size_t KiB = 1024;
inline constexpr size_t MiB = 1024 * KiB;
inline constexpr size_t kPage = 4 * KiB;

// Room for any of small_sizes at any of offsets, with bytes to spare behind.
inline constexpr size_t kSmallRoom = 72 * KiB + 3;
Axis<size_t> small_sizes();
Axis<size_t> offsets(std::string_view name = "offset");
// The powers of two up to the largest data type.
Axis<size_t> data_type_sizes(std::string_view name);
inline Axis<size_t> pattern_widths() { return data_type_sizes("width"); }
inline Axis<size_t> alignments() { return data_type_sizes("alignment"); }

inline constexpr size_t kMedium = 2 * MiB;
inline constexpr size_t kLarge = 32 * MiB;
// A size just past `size`, with an odd tail, or as much as a small device allows. Skips the case in a wimpy run.
size_t large_size(size_t size);
// The room that a large size needs for an offset and for guard bytes.
inline constexpr size_t kMargin = 8 * KiB;

}  // namespace usvm
