#include "test_common/programs/contents.hpp"

namespace usvm::programs {

Piece noise_piece(size_t size, size_t seed) {
  return {.size = size, .phase = kLeadingZeros + seed % (kNoiseLength - kLeadingZeros)};
}

Piece address_piece(Place address) {
  return {.size = sizeof(void*), .period = sizeof(void*), .is_address = true, .address = address};
}

std::vector<Piece> Contents::slice(Range range) const {
  std::vector<Piece> inside;
  for (Piece piece : pieces_) {
    const size_t from = std::max(piece.offset, range.offset);
    const size_t to = std::min(piece.offset + piece.size, range.end());
    if (from >= to) continue;
    piece.phase = (piece.phase + from - piece.offset) % piece.period;
    piece.offset = from - range.offset;
    piece.size = to - from;
    inside.push_back(piece);
  }
  return inside;
}

void Contents::overwrite(Range range, const std::vector<Piece>& pieces, Suspects witnessed) {
  std::vector<Piece> all = slice({0, range.offset});
  for (const Piece& piece : pieces) {
    all.push_back(piece);
    all.back().offset += range.offset;
    all.back().witnessed = witnessed;
  }
  for (const Piece& piece : slice({range.end(), SIZE_MAX - range.end()})) {
    all.push_back(piece);
    all.back().offset += range.end();
  }
  pieces_ = std::move(all);
}

Range Contents::known_within(Range range) const {
  Range known{range.offset, 0};
  for (const Piece& piece : slice(range)) {
    if (known.size == 0) known.offset = range.offset + piece.offset;
    if (known.end() != range.offset + piece.offset) break;
    known.size += piece.size;
  }
  return known;
}

}  // namespace usvm::programs
