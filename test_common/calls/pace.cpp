#include "test_common/calls/pace.hpp"

#include <algorithm>
#include <utility>

namespace usvm {

void Pace::add(const Pace& more, double times) {
  launches += times * more.launches;
  launch_seconds += times * more.launch_seconds;
  transfers += times * more.transfers;
  transfer_bytes += times * more.transfer_bytes;
  transfer_seconds += times * more.transfer_seconds;
}

bool involves_device(const Signature& signature) { return signature.name.starts_with("clEnq") || signature.is_wait(); }

size_t bytes_involved(const Signature& signature, std::span<const std::uint64_t> arguments) {
  constexpr std::uint64_t kMostInUse = std::uint64_t{5} << 30;  // larger sizes are only there to be refused
  const auto found = std::ranges::find(signature.parameters, Role::Memory, &Parameter::role);
  const Parameter& memory = found == signature.parameters.end() ? signature.result : *found;
  const size_t size = memory.role == Role::Memory ? memory.count(arguments) : 0;
  return size <= kMostInUse ? size : 0;
}

void PaceMeter::count(Function function, size_t bytes, double seconds, Pace& totals) {
  const bool is_launch = function == Function::clEnqueueNDRangeKernel;
  pending_.launches += is_launch ? 1 : 0;
  pending_.transfers += is_launch || signature_of(function).is_wait() ? 0 : 1;
  pending_.transfer_bytes += static_cast<double>(bytes);
  pending_.transfer_seconds += seconds;
  if (function != Function::clFinish && function != Function::clWaitForEvents) return;
  const Pace done = std::exchange(pending_, {});
  totals.add(done.launches == 0 ? done : Pace{done.launches, done.transfer_seconds});
}

}  // namespace usvm
