// The record of a case's calls. It holds raw values and is plain data, so that it is cheap to write and another process
// can read it after a crash. Names and text are made only when someone asks: see transcript.hpp.
#pragma once

#include <atomic>
#include <cstring>
#include <functional>
#include <optional>

#include "base/catalogue/catalogue.hpp"
#include "test_common/calls/signature.hpp"

namespace usvm {

// Who answers for a call that goes wrong: a requirement, or nobody, because the call is only set-up.
class Blame {
 public:
  constexpr Blame() = default;
  constexpr Blame(RequirementId id) : number_(id.index + 1) {}

  bool is_set_up() const { return number_ == 0 || number_ > all_requirements().size(); }
  bool is_binding() const { return !is_set_up() && requirement(id()).binding(); }
  RequirementId id() const { return {static_cast<std::uint16_t>(number_ - 1)}; }
  bool operator==(const Blame&) const = default;

 private:
  std::uint16_t number_ = 0;
};

inline constexpr Blame kSetUp;

// The unsigned number of 1, 4 or 8 bytes at this address.
inline std::uint64_t number_at(const void* bytes, size_t width) {
  std::uint32_t narrow = 0;
  std::uint64_t wide = 0;
  if (width == 1) return *static_cast<const std::uint8_t*>(bytes);
  std::memcpy(width == sizeof narrow ? static_cast<void*>(&narrow) : &wide, bytes, std::min(width, sizeof wide));
  return wide | narrow;
}

// The flags are no bools, since a faulty driver may have written any value over them.
struct CallHeading {
  std::uint32_t size;  // of the whole entry
  Function function;
  std::uint8_t is_on_other_thread;
  std::uint8_t has_returned;
  std::uint8_t has_status;
  std::uint8_t was_wrong;  // its status
  Blame blame;
  cl_int status;  // returned, or written to the last parameter
  std::uint64_t result;
};

struct LoggedCall : CallHeading {
  size_t position;
  std::span<const std::uint64_t> arguments;
  // For each parameter, what it pointed to. An output has this twice: before the call, and after it.
  std::vector<std::string_view> data;

  const Signature& signature() const { return signature_of(function); }
};

// All zeros is an empty log. Any thread may add to it.
class CallLog {
 public:
  void clear() { end_ = 0, has_lost_calls_ = false; }
  // Yields the entry's position.
  size_t begin_call(Function function, Blame blame, bool is_on_other_thread, std::span<const std::uint64_t> arguments);
  // Yields the call's status, which is CL_SUCCESS if it has none, and unknown if the log had no room for it.
  cl_int end_call(size_t position, std::uint64_t result);
  // For the calls from this one on.
  void mark_wrong(size_t position);
  // Takes an entry back, unless another follows it.
  void drop(size_t position);

  size_t end() const { return std::min<size_t>(end_, kCapacity); }
  // A full log starts again, so that the latest calls are there. Only the main thread does that: racing threads could
  // write over each other's calls in flight, so theirs are left out instead.
  bool has_lost_calls() const { return has_lost_calls_; }
  // Nothing at the end, or where a faulty driver has written over the log.
  std::optional<LoggedCall> at(size_t position) const;
  void for_each(size_t from, size_t to, const std::function<void(const LoggedCall&)>& visit) const;

 private:
  static constexpr size_t kCapacity = size_t{32} << 20;

  CallHeading& heading_at(size_t position) { return *reinterpret_cast<CallHeading*>(bytes_ + position); }

  std::atomic<size_t> end_;
  std::atomic<bool> has_lost_calls_;
  alignas(8) char bytes_[kCapacity];
};

}  // namespace usvm
