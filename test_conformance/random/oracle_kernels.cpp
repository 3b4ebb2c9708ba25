// The oracle's rules for kernel objects and launches.
#include "test_conformance/random/oracle.hpp"

namespace usvm::programs {
namespace {

constexpr size_t kWordSize = sizeof(cl_uint);

// Of a kernel's history, these matter only to a launch that follows a pointer.
constexpr RequirementSet kAboutReach =
    set_of(req::execinfo_list_replaced) | set_of(req::execinfo_empty_list) | set_of(req::clone_exec_info);

}  // namespace

Oracle::KernelState& Oracle::created_kernel(std::uint32_t kernel) {
  if (!kernels_[kernel]) {
    kernels_[kernel] = KernelState{.number = script_.kernel_count++};
    schedule_.add_blocking({.function = Function::clCreateKernel,
                            .value = static_cast<std::uint64_t>(function_of(kernel)),
                            .kernel = kernels_[kernel]->number});
  }
  return *kernels_[kernel];
}

bool Oracle::is_stale(const KernelState& kernel) const {
  auto is_gone = [&](const std::optional<Place>& place) { return place && !is_usable(place->memory); };
  return std::ranges::any_of(kernel.arguments, is_gone) ||
         (kernel.listed && std::ranges::any_of(*kernel.listed, is_gone));
}

bool Oracle::set_argument(const Step& step) {
  std::optional<Place> place = step.memory == 0 ? Place{} : usable_place(step.memory, step.offset);
  if (!place || step.detail >= pointer_count(function_of(step.kind))) return false;
  const size_t memory = place->memory;
  if (is_buffer(memory)) place->offset = 0;
  const bool points_to_words = function_of(step.kind) == KernelFunction::Follow && step.detail == 1;
  if (points_to_words) place->offset -= place->offset % kWordSize;
  if (memory != 0 && !allows(memory, AccessPath::Kernel, Direction::Read) &&
      !allows(memory, AccessPath::Kernel, Direction::Write))
    return false;

  RequirementSet cites = set_of(memory == 0 ? req::arg_null_launch : req::arg_pointer, !is_buffer(memory));
  const std::optional<KernelState>& known = kernels_[step.kind];
  if (known && known->arguments[step.detail]) {
    const bool was_buffer = is_buffer(known->arguments[step.detail]->memory);
    cites |= set_of(req::arg_switch_kind, was_buffer != is_buffer(memory)) |
             set_of(req::arg_persists, !was_buffer && !is_buffer(memory));
  }
  const RequirementSet independent = set_of(req::clone_independent, known && known->is_paired);
  if (!permits(cites | independent, memory)) return false;

  KernelState& kernel = created_kernel(step.kind);
  kernel.arguments[step.detail] = place;
  kernel.history |= cites;
  if (kernel.is_paired) kernels_[step.kind ^ 1]->history |= independent;
  schedule_.add({.function = is_buffer(memory) ? Function::clSetKernelArg : Function::clSetKernelArgSVMPointer,
                 .cites = cites,
                 .place = *place,
                 .kernel = kernel.number,
                 .index = step.detail});
  return true;
}

bool Oracle::clone(const Step& step) {
  std::optional<KernelState>& source = kernels_[step.kind];
  std::optional<KernelState>& twin = kernels_[step.kind ^ 1];
  if (!source || is_stale(*source)) return false;
  const RequirementSet cites = set_of(req::clone_arguments);
  const RequirementSet inherited = set_of(req::clone_exec_info, source->listed || source->is_indirect);
  if (!permits(cites | inherited, 0)) return false;

  if (twin) schedule_.add_blocking({.function = Function::clReleaseKernel, .kernel = twin->number});
  source->is_paired = true;
  twin = source;
  twin->number = script_.kernel_count++;
  twin->history |= cites | inherited;
  schedule_.add_blocking(
      {.function = Function::clCloneKernel, .cites = cites, .value = source->number, .kernel = twin->number});
  return true;
}

bool Oracle::list_pointers(const Step& step) {
  const bool replaces = kernels_[step.kind] && kernels_[step.kind]->listed;
  const bool is_empty = step.memory == 0 && step.other == 0;
  const RequirementSet replacing =
      is_empty ? set_of(req::execinfo_empty_list) : set_of(req::execinfo_list_replaced, replaces);
  Call call{.function = Function::clSetKernelExecInfo,
            .cites = set_of(req::execinfo_pointer_list) | replacing,
            .index = CL_KERNEL_EXEC_INFO_SVM_PTRS};
  for (const auto& place : {usable_place(step.memory, step.offset), usable_place(step.other, step.other_offset)}) {
    if (place && is_svm(place->memory) && permits(call.cites, place->memory)) call.places.push_back(*place);
  }
  if (call.places.empty() != is_empty || !permits(call.cites, 0)) return false;

  KernelState& kernel = created_kernel(step.kind);
  kernel.listed = call.places;
  kernel.history |= replacing;
  call.kernel = kernel.number;
  schedule_.add(std::move(call));
  return true;
}

bool Oracle::allow_indirect(const Step& step) {
  const RequirementSet cites = set_of(req::execinfo_indirect_accepted);
  if (!permits(cites, 0)) return false;
  KernelState& kernel = created_kernel(step.kind);
  kernel.is_indirect = step.detail != 0;
  schedule_.add({.function = Function::clSetKernelExecInfo,
                 .cites = cites,
                 .value = kernel.is_indirect,
                 .kernel = kernel.number,
                 .index = CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR});
  return true;
}

std::optional<Oracle::Effect> Oracle::moving(Place destination, Place source, size_t size) const {
  const Range read{source.offset, size};
  const Data& contents = states_[source.memory].contents;
  if (size == 0 || known_within(contents, read).size != size || room_at(destination) < size) return std::nullopt;
  if (destination.memory == source.memory && read.overlaps({destination.offset, size})) return std::nullopt;
  if (!allows(source.memory, AccessPath::Kernel, Direction::Read)) return std::nullopt;
  return Effect{.written = destination, .data = contents.slice(read.offset, size)};
}

std::optional<Oracle::Effect> Oracle::copy_effect(const KernelState& kernel, const Step& step) const {
  const Place source = *kernel.arguments[0];
  const Place destination = *kernel.arguments[1];
  if (step.offset >= room_at(destination)) return std::nullopt;
  const Range read = known_within(
      states_[source.memory].contents,
      {source.offset + step.other_offset, std::min<size_t>(step.size, room_at(destination + step.offset))});
  std::optional<Effect> effect = moving(destination + step.offset, {source.memory, read.offset}, read.size);
  if (effect) effect->numbers[0] = {read.offset - source.offset, step.offset, read.size, 0};
  return effect;
}

std::optional<Oracle::Effect> Oracle::report_effect(const KernelState& kernel) {
  Effect effect{.written = *kernel.arguments[0]};
  if (effect.written.offset % sizeof(void*) != 0 || room_at(effect.written) < 2 * sizeof(void*)) return std::nullopt;
  for (size_t index : {0, 1}) {
    const Place given = *kernel.arguments[1 + index];
    // Otherwise the device has its own address.
    const bool is_known = given.memory == 0 || has(given.memory, can::SingleAddressSpace);
    effect.data.append(is_known ? script_.address_of(given) : Data::undefined(sizeof(void*)));
  }
  return effect;
}

// The requirement that lets the kernel follow a pointer into this memory; none if that would be undefined.
RequirementSet Oracle::reach_of(const KernelState& kernel, size_t memory) const {
  if (kernel.listed && std::ranges::count(*kernel.listed, memory, &Place::memory) != 0)
    return set_of(req::execinfo_pointer_list);
  return applicable(memory) &
         (set_of(req::execinfo_indirect_on, kernel.is_indirect) | set_of(req::execinfo_system_indirect));
}

std::optional<Oracle::Effect> Oracle::follow_effect(const KernelState& kernel, bool writes) const {
  const Place table = *kernel.arguments[0];
  const Place word = *kernel.arguments[1];
  if (room_at(table) < sizeof(void*)) return std::nullopt;
  const Data entry = states_[table.memory].contents.slice(table.offset, sizeof(void*));
  if (entry.pieces().size() != 1 || !script_.addresses.contains(entry.pieces()[0].cycle)) return std::nullopt;
  const Place followed = script_.addresses.at(entry.pieces()[0].cycle);
  if (table.offset % sizeof(void*) != 0 || word.offset % kWordSize != 0 || followed.offset % kWordSize != 0)
    return std::nullopt;
  if (!is_svm(followed.memory) || !is_usable(followed.memory) ||
      !allows(table.memory, AccessPath::Kernel, Direction::Read))
    return std::nullopt;
  const RequirementSet reach = reach_of(kernel, followed.memory);
  std::optional<Effect> effect = writes ? moving(followed, word, kWordSize) : moving(word, followed, kWordSize);
  if (reach == 0 || !effect) return std::nullopt;
  effect->numbers[0] = {1};
  effect->numbers[1] = {writes};
  effect->cites = reach;
  effect->followed = followed.memory;
  return effect;
}

bool Oracle::launch(const Step& step) {
  if (!kernels_[step.kind] || is_stale(*kernels_[step.kind])) return false;
  KernelState& kernel = *kernels_[step.kind];
  const KernelFunction function = function_of(step.kind);
  std::vector<size_t> memories;
  for (const std::optional<Place>& argument : std::span(kernel.arguments).first(pointer_count(function))) {
    if (!argument) return false;
    memories.push_back(argument->memory);
  }
  const std::optional<Effect> effect = function == KernelFunction::Copy     ? copy_effect(kernel, step)
                                       : function == KernelFunction::Report ? report_effect(kernel)
                                                                            : follow_effect(kernel, step.detail != 0);
  if (!effect || !allows(effect->written.memory, AccessPath::Kernel, Direction::Write)) return false;
  RequirementSet cites = effect->cites | (kernel.history & (effect->followed != 0 ? ~RequirementSet{0} : ~kAboutReach));
  if (!permits(cites, 0)) return false;

  // A driver may move whatever the kernel was told of, whether or not it is touched.
  memories.push_back(effect->followed);
  for (const Place& listed : kernel.listed.value_or(std::vector<Place>())) memories.push_back(listed.memory);
  for (const auto& [name, memory] : numbers_) {
    if (kernel.is_indirect && states_[memory].is_live && has(memory, can::Indirect)) memories.push_back(memory);
  }
  for (size_t memory : memories) cites |= yield_to_device(memory, false, step.options);
  for (std::uint32_t index : {0, 1}) {
    if (kernel.numbers[index] == effect->numbers[index]) continue;
    kernel.numbers[index] = effect->numbers[index];
    schedule_.add({.function = Function::clSetKernelArg,
                   .kernel = kernel.number,
                   .index = 2 + index,
                   .numbers = kernel.numbers[index]});
  }
  cites =
      enqueue({.function = Function::clEnqueueNDRangeKernel, .cites = cites, .kernel = kernel.number}, step, memories);
  states_[effect->written.memory].contents.overwrite(effect->written.offset, effect->data.marked(cites));
  kernel.history |= set_of(req::arg_persists, has_any(cites, set_of(req::arg_pointer)));
  return true;
}

}  // namespace usvm::programs
