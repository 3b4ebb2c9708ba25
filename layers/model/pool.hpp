// Small allocations as many drivers make them: side by side, and with the address that was freed last.
#pragma once

#include <cstddef>
#include <cstdint>

namespace usvm::model {

// A piece of the pool, in use for as long as this lives. Thread-safe.
class PoolSlot {
 public:
  // `alignment` is at most that of the largest data type.
  PoolSlot(size_t size, size_t alignment);
  PoolSlot(const PoolSlot&) = delete;
  ~PoolSlot();

  // Null if there was no memory.
  std::uint8_t* begin() const { return begin_; }

 private:
  size_t size_;
  std::uint8_t* begin_ = nullptr;
};

}  // namespace usvm::model
