#include "test_conformance/random/oracle.hpp"

#include <utility>

namespace usvm::programs {

Oracle::Oracle(const Target& target, RequirementSet avoided) : target_(target), avoided_(avoided) {
  for (std::uint32_t type = 0; type < target.type_count; ++type) on_some_type_ |= target.types[type].applicable;
  script_.memories.emplace_back();
  script_.memories.resize(1 + kStagingCount, {MemoryKind::Staging, kLargestSize});
  states_.resize(script_.memories.size());
}

bool Oracle::add(const Step& step) {
  if (step.queue >= target_.queue_count) return false;
  const bool has_kernel = target_.has_kernels && step.kind < kKernelCount;
  switch (step.action) {
    case Action::Allocate:
      return allocate(step);
    case Action::Wrap:
      return wrap(step);
    case Action::Free:
      return free(step);
    case Action::Write:
      return access(step, Direction::Write);
    case Action::Read:
      return access(step, Direction::Read);
    case Action::Copy:
      return copy(step);
    case Action::Fill:
      return fill(step);
    case Action::Migrate:
      return migrate(step);
    case Action::Query:
      return query(step);
    case Action::SetArgument:
      return has_kernel && set_argument(step);
    case Action::Clone:
      return has_kernel && clone(step);
    case Action::ListPointers:
      return has_kernel && list_pointers(step);
    case Action::AllowIndirect:
      return has_kernel && allow_indirect(step);
    case Action::Launch:
      return has_kernel && launch(step);
    case Action::Finish:
      schedule_.finish(step.queue);
      return true;
    case Action::Reset:
      reset();
      return true;
  }
  return false;
}

void Oracle::reset() {
  schedule_.finish_all();
  for (std::optional<KernelState>& kernel : kernels_) {
    if (kernel) schedule_.add({.function = Function::clReleaseKernel, .kernel = kernel->number});
    kernel.reset();
  }
  for (const auto& [name, memory] : numbers_) {
    if (states_[memory].is_live) free_at_once(memory, false);
  }
  numbers_.clear();
}

Script Oracle::conclude() {
  reset();
  return std::move(script_);
}

Range Oracle::known_within(const Data& contents, Range range) {
  Range known{range.offset, 0};
  if (range.offset >= contents.size()) return known;
  const Data inside = contents.slice(range.offset, std::min(range.size, contents.size() - range.offset));
  for (const Data::Piece& piece : inside.pieces()) {
    if (piece.cycle == nullptr && known.size != 0) break;
    (piece.cycle == nullptr ? known.offset : known.size) += piece.size;
  }
  return known.size == 0 ? Range{range.offset, 0} : known;
}

size_t Oracle::number_of(std::uint32_t name) const {
  const auto found = numbers_.find(name);
  return found == numbers_.end() ? 0 : found->second;
}

const Memory* Oracle::live_memory(std::uint32_t name) const {
  const size_t memory = number_of(name);
  return memory != 0 && states_[memory].is_live ? &script_.memories[memory] : nullptr;
}

// Core does not say how a buffer and the allocation under it see each other's changes, so only one is in use at a time.
bool Oracle::is_usable(size_t memory) const { return states_[memory].is_live && states_[memory].wrapper == 0; }

std::optional<Place> Oracle::usable_place(std::uint32_t name, size_t offset) const {
  const size_t memory = number_of(name);
  if (offset >= script_.memories[memory].size || !is_usable(memory)) return std::nullopt;
  return Place{memory, offset};
}

bool Oracle::has(size_t memory, Capabilities wanted) const {
  return is_svm(memory) && has_all(type_of(memory).capabilities, wanted);
}

bool Oracle::allows(size_t memory, AccessPath path, Direction direction) const {
  if (is_buffer(memory))
    return path >= AccessPath::Copy && (direction == Direction::Read || states_[memory].wrapped == 0);
  if (!is_svm(memory)) return false;
  const auto paths = legal_paths(type_of(memory).capabilities, script_.memories[memory].access, direction);
  return std::ranges::count(paths, path) != 0;
}

RequirementSet Oracle::applicable(size_t memory) const {
  return is_svm(memory) ? type_of(memory).applicable : on_some_type_;
}

bool Oracle::permits(RequirementSet cites, size_t memory, size_t other) const {
  return has_all(applicable(memory) & applicable(other) & ~avoided_, cites);
}

void Oracle::unmap_all(size_t memory, std::uint32_t options) {
  for (const Mapping& mapping : std::exchange(states_[memory].mappings, {})) {
    schedule_.enqueue({.function = Function::clEnqueueSVMUnmap,
                       .cites = mapping.cites,
                       .place = {memory, mapping.range.offset},
                       .queue = mapping.queue},
                      {memory}, options, applicable(memory) & ~avoided_);
  }
}

// Unmaps the memory, unless a requirement lets a command use it as it is. Yields that requirement.
RequirementSet Oracle::yield_to_device(size_t memory, bool is_only_copied, std::uint32_t options) {
  const std::vector<Mapping>& mappings = states_[memory].mappings;
  if (mappings.empty()) return 0;
  if (const RequirementSet fine = set_of(req::map_fine_stays_usable); permits(fine, memory)) return fine;
  const RequirementSet reading = set_of(req::map_device_read_while_read_mapped);
  if (is_only_copied && permits(reading, memory) && std::ranges::none_of(mappings, &Mapping::writes)) return reading;
  unmap_all(memory, options);
  return 0;
}

RequirementSet Oracle::enqueue(Call call, const Step& step, std::vector<size_t> memories) {
  std::erase(memories, 0);
  RequirementSet allowed = on_some_type_ & ~avoided_;
  for (size_t memory : memories) allowed &= applicable(memory);
  for (size_t memory : memories) {
    call.cites |= allowed & set_of(req::alloc_properties_keep_meaning, script_.memories[memory].access != 0);
  }
  // How ordinary buffers travel between devices is no matter of SVM.
  const bool stays_home =
      target_.has_two_devices && std::ranges::any_of(memories, [&](size_t memory) { return is_buffer(memory); });
  call.queue = stays_home ? 0 : step.queue;
  return schedule_.enqueue(std::move(call), memories, step.options, allowed);
}

Compiled compile(const Program& program, const Target& target, RequirementSet avoided) {
  Oracle oracle(target, avoided);
  Compiled compiled;
  for (const Step& step : program) {
    if (oracle.add(step)) compiled.program.push_back(step);
  }
  compiled.script = oracle.conclude();
  return compiled;
}

}  // namespace usvm::programs
