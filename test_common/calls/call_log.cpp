#include "test_common/calls/call_log.hpp"

#include <algorithm>
#include <cstring>

namespace usvm {
namespace {

// An entry is its heading, the arguments, the length of each one's data, and then the data in whole words.
constexpr size_t kWord = sizeof(std::uint64_t);
constexpr size_t kMostParameters = 16;
constexpr size_t kLongestInput = 1 << 20;
constexpr size_t kLongestOutput = 256;

size_t padded(size_t size) { return (size + kWord - 1) / kWord * kWord; }

template <class T>
size_t list_size(const char* start) {
  size_t count = 0;
  while (reinterpret_cast<const T*>(start)[count] != 0) count += 2;
  return (count + 1) * sizeof(T);
}

std::string_view pointed_to(const Parameter& parameter, size_t index, std::span<const std::uint64_t> arguments,
                            Blame blame) {
  const char* start = reinterpret_cast<const char*>(arguments[index]);
  if (start == nullptr) return {};
  switch (parameter.role) {
    case Role::Bytes:
      // An open question may put a pattern into memory that the host cannot read.
      if (parameter.set != "value" && !blame.is_set_up() && !blame.is_binding()) return {};
      [[fallthrough]];
    case Role::In:
      return {start, std::min(parameter.count(arguments) * parameter.width, kLongestInput)};
    case Role::Out:
      return {start, std::min(parameter.count(arguments) * parameter.width, kLongestOutput)};
    case Role::List:
      if (parameter.element == "char") return start;
      if (parameter.element == "const char*") return *reinterpret_cast<const char* const*>(start);
      return {start, parameter.width == kWord ? list_size<std::uint64_t>(start) : list_size<std::uint32_t>(start)};
    default:
      return {};
  }
}

}  // namespace

size_t CallLog::begin_call(Function function, Blame blame, bool is_on_other_thread,
                           std::span<const std::uint64_t> arguments) {
  const std::vector<Parameter>& parameters = signature_of(function).parameters;
  std::string_view data[kMostParameters];
  auto length_of = [&](size_t index) { return data[index].size() * (parameters[index].role == Role::Out ? 2 : 1); };
  size_t size = sizeof(CallHeading) + 2 * arguments.size_bytes();
  for (size_t index = 0; index < arguments.size(); ++index) {
    data[index] = pointed_to(parameters[index], index, arguments, blame);
    size += padded(length_of(index));
  }
  size_t position = end_.load(std::memory_order_relaxed);
  while (position + size <= kCapacity && !end_.compare_exchange_weak(position, position + size)) {
  }
  if (position + size > kCapacity) {
    has_lost_calls_ = true;
    if (is_on_other_thread) return kCapacity;
    position = 0, end_ = size;
  }

  auto* words = reinterpret_cast<std::uint64_t*>(bytes_ + position + sizeof(CallHeading));
  char* next = reinterpret_cast<char*>(words + 2 * arguments.size());
  for (size_t index = 0; index < arguments.size(); ++index) {
    words[index] = arguments[index];
    words[arguments.size() + index] = length_of(index);
    data[index].copy(next, data[index].size());
    next += padded(length_of(index));
  }
  heading_at(position) = {static_cast<std::uint32_t>(size), function, is_on_other_thread, false, false, false, blame};
  return position;
}

cl_int CallLog::end_call(size_t position, std::uint64_t result) {
  if (position == kCapacity) return kUnwrittenError;
  CallHeading& heading = heading_at(position);
  const Signature& signature = signature_of(heading.function);
  const size_t count = signature.parameters.size();
  const auto* words = reinterpret_cast<const std::uint64_t*>(&heading + 1);
  char* next = bytes_ + position + sizeof heading + 2 * count * kWord;
  heading.result = result;
  heading.status = static_cast<cl_int>(result);
  heading.has_status = signature.result.type == "cl_int";
  for (size_t index = 0; index < count; next += padded(words[count + index++])) {
    const size_t half = words[count + index] / 2;
    if (half == 0 || signature.parameters[index].role != Role::Out) continue;
    std::memcpy(next + half, reinterpret_cast<const void*>(words[index]), half);
    if (signature.parameters[index].element != "cl_int") continue;
    std::memcpy(&heading.status, next + half, half);
    heading.has_status = true;
  }
  heading.has_returned = true;
  return heading.has_status ? heading.status : CL_SUCCESS;
}

void CallLog::mark_wrong(size_t position) {
  for_each(position, end(), [&](const LoggedCall& call) { heading_at(call.position).was_wrong = true; });
}

void CallLog::drop(size_t position) {
  size_t expected = position + heading_at(position).size;
  end_.compare_exchange_strong(expected, position);
}

std::optional<LoggedCall> CallLog::at(size_t position) const {
  if (position + sizeof(CallHeading) > end()) return std::nullopt;
  LoggedCall call{*reinterpret_cast<const CallHeading*>(bytes_ + position), position};
  if (static_cast<size_t>(call.function) >= all_signatures().size() || position + call.size > end())
    return std::nullopt;
  const size_t count = call.signature().parameters.size();
  size_t used = sizeof(CallHeading) + 2 * count * kWord;
  if (used > call.size) return std::nullopt;
  const auto* words = reinterpret_cast<const std::uint64_t*>(bytes_ + position + sizeof(CallHeading));
  call.arguments = {words, count};
  for (std::uint64_t length : std::span(words + count, count)) {
    if (length > call.size - used) return std::nullopt;
    call.data.emplace_back(bytes_ + position + used, length);
    used += padded(length);
  }
  return used == call.size ? std::optional(call) : std::nullopt;
}

void CallLog::for_each(size_t from, size_t to, const std::function<void(const LoggedCall&)>& visit) const {
  for (std::optional<LoggedCall> call; from < to && (call = at(from)); from += call->size) visit(*call);
}

}  // namespace usvm
