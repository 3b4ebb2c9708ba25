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
  constexpr size_t kLargestUsual = 64 << 20;  // most larger allocations are only there to be refused
  const auto memory = std::ranges::find(signature.parameters, Role::Memory, &Parameter::role);
  if (involves_device(signature) && memory != signature.parameters.end()) return memory->count(arguments);
  return signature.result.role == Role::Memory ? std::min(signature.result.count(arguments), kLargestUsual) : 0;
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
