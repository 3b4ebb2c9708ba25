#include "test_common/check/data.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "test_common/base/text.hpp"
#include "test_common/check/random.hpp"

namespace usvm {
namespace {

constexpr size_t kNoisePeriod = 131071;
constexpr size_t kShortestCycle = 8192;  // long enough for memcmp to run at full speed

Bytes drawn_from(Random& random, size_t size) {
  Bytes bytes(size);
  for (size_t at = 0; at < size; at += sizeof(std::uint64_t)) {
    const std::uint64_t word = random.next();
    std::memcpy(&bytes[at], &word, std::min(sizeof word, size - at));
  }
  return bytes;
}

std::string hex_row(ByteView bytes, bool more_before, bool more_after) {
  std::string row = more_before ? ".." : "  ";
  for (std::uint8_t byte : bytes) row += formatted(" {:02x}", byte);
  return more_after ? row + " .." : row;
}

}  // namespace

Data::Data(ByteView bytes) : Data(std::make_shared<const Bytes>(bytes.begin(), bytes.end()), 0, bytes.size()) {}

Data::Data(std::shared_ptr<const Bytes> cycle, size_t phase, size_t size) : size_(size) {
  if (size != 0) pieces_.push_back({std::move(cycle), phase, size});
}

// `visit(offset, bytes)` returns whether to go on.
template <class Visitor>
void Data::for_each_run(Visitor visit) const {
  size_t offset = 0;
  for (const Piece& piece : pieces_) {
    for (size_t phase = piece.phase, end = offset + piece.size; offset < end; phase = 0) {
      const ByteView run(piece.cycle->data() + phase, std::min(piece.cycle->size() - phase, end - offset));
      if (!visit(offset, run)) return;
      offset += run.size();
    }
  }
}

Data Data::slice(size_t offset, size_t size) const {
  if (offset + size > size_) throw std::logic_error(formatted("{} bytes at {} lie outside {}", size, offset, size_));
  Data part;
  for (const Piece& piece : pieces_) {
    if (offset < piece.size && part.size_ < size) {
      const size_t taken = std::min(piece.size - offset, size - part.size_);
      part.pieces_.push_back({piece.cycle, (piece.phase + offset) % piece.cycle->size(), taken});
      part.size_ += taken;
    }
    offset -= std::min(offset, piece.size);
  }
  return part;
}

void Data::append(const Data& more) {
  pieces_.insert(pieces_.end(), more.pieces_.begin(), more.pieces_.end());
  size_ += more.size_;
}

void Data::overwrite(size_t offset, const Data& replacement) {
  const size_t end = offset + replacement.size();
  Data whole = slice(0, offset);
  whole.append(replacement);
  whole.append(slice(end, size_ - std::min(end, size_)));
  *this = std::move(whole);
}

void Data::copy_to(void* destination) const {
  for_each_run([&](size_t offset, ByteView run) {
    std::memcpy(static_cast<std::uint8_t*>(destination) + offset, run.data(), run.size());
    return true;
  });
}

Bytes Data::bytes() const {
  Bytes all;
  all.reserve(size_);
  for_each_run([&](size_t, ByteView run) {
    all.insert(all.end(), run.begin(), run.end());
    return true;
  });
  return all;
}

std::optional<size_t> Data::first_difference(const void* actual) const {
  std::optional<size_t> first;
  for_each_run([&](size_t offset, ByteView run) {
    const std::uint8_t* seen = static_cast<const std::uint8_t*>(actual) + offset;
    if (std::memcmp(run.data(), seen, run.size()) == 0) return true;
    // A faulty driver may still be writing, so the second look need not find the difference again.
    first = offset + (std::mismatch(run.begin(), run.end() - 1, seen).first - run.begin());
    return false;
  });
  return first;
}

Data noise(size_t size) {
  static const auto cycle = [] {
    Random fixed;
    return std::make_shared<const Bytes>(drawn_from(fixed, kNoisePeriod));
  }();
  return {cycle, rng().below(kNoisePeriod), size};
}

Data repeated(ByteView pattern, size_t size) {
  Bytes cycle(pattern.begin(), pattern.end());
  while (cycle.size() < std::min(size, kShortestCycle)) {
    const size_t half = cycle.size();
    cycle.resize(2 * half);
    std::copy_n(cycle.begin(), half, cycle.data() + half);
  }
  return {std::make_shared<const Bytes>(std::move(cycle)), 0, size};
}

Bytes random_bytes(size_t size) { return drawn_from(rng(), size); }

std::optional<std::string> describe_difference(const Data& expected, const void* actual) {
  const std::optional<size_t> first = expected.first_difference(actual);
  if (!first) return std::nullopt;

  constexpr size_t kBlock = 1 << 20;
  const ByteView seen(static_cast<const std::uint8_t*>(actual), expected.size());
  size_t count = 0;
  size_t last = *first;
  for (size_t start = *first; start < seen.size(); start += kBlock) {
    const Bytes wanted = expected.slice(start, std::min(kBlock, seen.size() - start)).bytes();
    for (size_t at = 0; at < wanted.size(); ++at) {
      if (wanted[at] == seen[start + at]) continue;
      ++count;
      last = start + at;
    }
  }
  const size_t from = *first - std::min<size_t>(*first, 4);
  const size_t shown = std::min<size_t>(16, seen.size() - from);
  const bool more = from + shown < seen.size();
  return formatted("{} of {} bytes differ, from byte {} to byte {}\n  expected {}\n  actual   {}\n{:>{}}", count,
                   seen.size(), *first, last, hex_row(expected.slice(from, shown).bytes(), from > 0, more),
                   hex_row(seen.subspan(from, shown), from > 0, more), "^^", 16 + 3 * (*first - from));
}

}  // namespace usvm
