#include "test_common/check/data.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "base/text.hpp"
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

// c_parts.hpp makes the same bytes.
const std::shared_ptr<const Data::Cycle>& noise_cycle() {
  Random fixed;
  static const auto cycle =
      std::make_shared<const Data::Cycle>(Data::Cycle{drawn_from(fixed, kNoisePeriod), kNoisePeriod});
  return cycle;
}

std::string hex_row(ByteView bytes, bool more_before, bool more_after) {
  std::string row = more_before ? ".." : "  ";
  for (std::uint8_t byte : bytes) row += formatted(" {:02x}", byte);
  return more_after ? row + " .." : row;
}

}  // namespace

bool Data::Piece::is_noise() const { return cycle == noise_cycle(); }

Data::Data(ByteView bytes) : Data(repeated(bytes, bytes.size())) {}

Data::Data(Piece piece) : size_(piece.size) {
  if (size_ != 0) pieces_.push_back(std::move(piece));
}

// `visit(offset, bytes)` returns whether to go on.
template <class Visitor>
void Data::for_each_run(Visitor visit) const {
  size_t offset = 0;
  for (const Piece& piece : pieces_) {
    const size_t end = offset + piece.size;
    if (piece.cycle == nullptr) offset = end;
    for (size_t phase = piece.phase; offset < end; phase = 0) {
      const ByteView run(piece.cycle->bytes.data() + phase, std::min(piece.cycle->bytes.size() - phase, end - offset));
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
      part.pieces_.push_back(
          {piece.cycle, piece.cycle ? (piece.phase + offset) % piece.cycle->period : 0, taken, piece.mark});
      part.size_ += taken;
    }
    offset -= std::min(offset, piece.size);
  }
  return part;
}

Data Data::marked(std::uint64_t mark) const {
  Data copy = *this;
  for (Piece& piece : copy.pieces_) piece.mark = mark;
  return copy;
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
  Bytes all(size_);
  copy_to(all.data());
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

Data noise_from(size_t phase, size_t size) { return Data(Data::Piece{noise_cycle(), phase % kNoisePeriod, size}); }
Data noise(size_t size) { return noise_from(rng().below(kNoisePeriod), size); }

Data repeated(ByteView pattern, size_t size) {
  Bytes cycle(pattern.begin(), pattern.end());
  while (cycle.size() < std::min(size, kShortestCycle)) {
    const size_t half = cycle.size();
    cycle.resize(2 * half);
    std::copy_n(cycle.begin(), half, cycle.data() + half);
  }
  return Data(Data::Piece{std::make_shared<const Data::Cycle>(Data::Cycle{std::move(cycle), pattern.size()}), 0, size});
}

Bytes random_bytes(size_t size) { return drawn_from(rng(), size); }

std::string describe_difference(const Data& expected, const void* actual, size_t first) {
  constexpr size_t kBlock = 1 << 20;
  const ByteView seen(static_cast<const std::uint8_t*>(actual), expected.size());
  auto wanted_at = [&](size_t start, size_t size) {
    Bytes wanted(&seen[start], &seen[start] + size);  // for bytes that may hold anything
    expected.slice(start, size).copy_to(wanted.data());
    return wanted;
  };
  size_t count = 0;
  size_t last = first;
  for (size_t start = first; start < seen.size(); start += kBlock) {
    const Bytes wanted = wanted_at(start, std::min(kBlock, seen.size() - start));
    for (size_t at = 0; at < wanted.size(); ++at) {
      if (wanted[at] == seen[start + at]) continue;
      ++count;
      last = start + at;
    }
  }
  const size_t from = first - std::min<size_t>(first, 4);
  const size_t shown = std::min<size_t>(16, seen.size() - from);
  const bool more = from + shown < seen.size();
  return formatted("{} of {} bytes differ, from byte {} to byte {}\n  expected {}\n  actual   {}\n{:>{}}", count,
                   seen.size(), first, last, hex_row(wanted_at(from, shown), from > 0, more),
                   hex_row(seen.subspan(from, shown), from > 0, more), "^^", 16 + 3 * (first - from));
}

}  // namespace usvm
