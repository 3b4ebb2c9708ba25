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
  Data() = default;
  explicit Data(ByteView bytes);

  size_t size() const { return size_; }
  Data slice(size_t offset, size_t size) const;
  void append(const Data& more);
  void overwrite(size_t offset, const Data& replacement);

  void copy_to(void* destination) const;
  Bytes bytes() const;
  // The offset of the first byte at `actual` that is different.
  std::optional<size_t> first_difference(const void* actual) const;

 private:
  struct Piece {
    std::shared_ptr<const Bytes> cycle;
    size_t phase;
    size_t size;
  };

  Data(std::shared_ptr<const Bytes> cycle, size_t phase, size_t size);
  template <class Visitor>
  void for_each_run(Visitor visit) const;

  std::vector<Piece> pieces_;
  size_t size_ = 0;

  friend Data noise(size_t size);
  friend Data repeated(ByteView pattern, size_t size);
};

// Random bytes. They repeat only after a large prime, so no misplaced block, page or chunk can pass for the right one.
Data noise(size_t size);
Data repeated(ByteView pattern, size_t size);
Bytes random_bytes(size_t size);

// Nothing if they are equal; otherwise a count, and rows of expected and actual bytes around the first difference.
std::optional<std::string> describe_difference(const Data& expected, const void* actual);

}  // namespace usvm
