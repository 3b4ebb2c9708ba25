// What memory must hold, in terms that a C file can spell out.
#pragma once

#include <vector>

#include "test_common/programs/suspects.hpp"

namespace usvm::programs {

// A byte of a script's memory. Memory 0 is NULL.
struct Place {
  size_t memory = 0;
  size_t offset = 0;

  Place operator+(size_t more) const { return {memory, offset + more}; }
};

// Data comes from one table of noise, of a prime length. It starts with zeros, which drivers like to treat specially.
inline constexpr size_t kNoiseLength = 65521;
inline constexpr size_t kLeadingZeros = 128;

// A stretch of known bytes, which repeats a cycle: part of the table, or the bytes of an address.
struct Piece {
  size_t offset = 0;
  size_t size = 0;
  size_t start = 0;  // in the table
  size_t period = kNoiseLength;
  size_t phase = 0;
  bool is_address = false;
  Place address;
  Suspects witnessed = 0;  // what is shown to hold if these bytes turn out right
};

Piece noise_piece(size_t size, size_t seed);
Piece address_piece(Place address);

struct Range {
  size_t offset = 0;
  size_t size = 0;

  size_t end() const { return offset + size; }
  bool overlaps(Range other) const { return offset < other.end() && other.offset < end(); }
};

// Bytes that no piece covers are undefined.
class Contents {
 public:
  // With offsets from the range's start.
  std::vector<Piece> slice(Range range) const;
  void overwrite(Range range, const std::vector<Piece>& pieces, Suspects witnessed);
  // The first run of known bytes in the range; it may be empty.
  Range known_within(Range range) const;

 private:
  std::vector<Piece> pieces_;  // in order
};

}  // namespace usvm::programs
