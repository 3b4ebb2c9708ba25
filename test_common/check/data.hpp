// What memory should hold.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace usvm {

using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;

template <class Range>
ByteView bytes_of(const Range& values) {
  return {reinterpret_cast<const std::uint8_t*>(std::data(values)), std::span(values).size_bytes()};
}

// A run of bytes, stored as pieces of short cycles: gigabytes take no room, and compare at the speed of one read.
class Data {
 public:
  struct Cycle {
    Bytes bytes;  // whole periods
    size_t period;
  };

  struct Piece {
    std::shared_ptr<const Cycle> cycle;  // null for bytes that may hold anything
    size_t phase = 0;
    size_t size = 0;
    std::uint64_t mark = 0;  // for the owner's use

    bool is_noise() const;
  };

  Data() = default;
  explicit Data(ByteView bytes);
  explicit Data(Piece piece);
  static Data undefined(size_t size) { return Data(Piece{.size = size}); }

  size_t size() const { return size_; }
  std::span<const Piece> pieces() const { return pieces_; }
  Data slice(size_t offset, size_t size) const;
  Data marked(std::uint64_t mark) const;
  void append(const Data& more);
  void overwrite(size_t offset, const Data& replacement);

  // Tests use `store` and `compare` instead of these two, so that the access is on record.
  void copy_to(void* destination) const;
  std::optional<size_t> first_difference(const void* actual) const;
  Bytes bytes() const;

 private:
  template <class Visitor>
  void for_each_run(Visitor visit) const;

  std::vector<Piece> pieces_;
  size_t size_ = 0;
};

// Random bytes. They repeat only after a large prime, so no misplaced block, page or chunk can pass for the right one.
Data noise(size_t size);
Data noise_from(size_t phase, size_t size);
Data repeated(ByteView pattern, size_t size);
inline Data zeros(size_t size) { return repeated(Bytes{0}, size); }
Bytes random_bytes(size_t size);

// A count, and rows of expected and actual bytes around the first difference.
std::string describe_difference(const Data& expected, const void* actual, size_t first);

}  // namespace usvm
