// The oracle's rules for making, freeing and asking about memory.
#include "test_conformance/random/oracle.hpp"

namespace usvm::programs {
namespace {

// clSVMAlloc knows only of the device's side, and of one restriction at a time.
bool takes_access_flags(const MemoryType& type, cl_svm_alloc_access_flags_khr access) {
  if (access == 0) return true;
  const bool has_core_flag =
      access == CL_SVM_ALLOC_ACCESS_DEVICE_NOREAD_KHR || access == CL_SVM_ALLOC_ACCESS_DEVICE_NOWRITE_KHR;
  return (type.origin == Origin::Table || (type.origin == Origin::CoreAlloc && has_core_flag)) &&
         !legal_paths(type.capabilities, access, Direction::Read).empty() &&
         !legal_paths(type.capabilities, access, Direction::Write).empty();
}

}  // namespace

size_t Oracle::add_memory(std::uint32_t name, const Memory& memory) {
  script_.memories.push_back(memory);
  states_.push_back({.contents = Data::undefined(memory.size)});
  return numbers_[name] = states_.size() - 1;
}

bool Oracle::allocate(const Step& step) {
  if (step.memory == 0 || numbers_.contains(step.memory) || step.size == 0 ||
      step.size > std::min(kLargestSize, target_.max_allocation))
    return false;
  if (step.kind == kBufferType) {
    const size_t buffer = add_memory(step.memory, {MemoryKind::Buffer, step.size});
    schedule_.add_blocking({.function = Function::clCreateBuffer, .place = {buffer}, .size = step.size});
    return true;
  }
  if (step.kind >= target_.type_count) return false;
  const MemoryType& type = target_.types[step.kind];
  const RequirementSet cites = type.applicable & (set_of(req::alloc_success) | set_of(req::svmalloc_success));
  const RequirementSet distinct = type.applicable & set_of(req::alloc_distinct) & ~avoided_;
  if (!takes_access_flags(type, step.detail)) return false;
  if (has_any(avoided_, cites | set_of(req::alloc_properties_keep_meaning, step.detail != 0))) return false;

  const bool is_associated = type.origin == Origin::Table &&
                             (step.has(option::kVariant) || !has_all(type.capabilities, can::DeviceUnassociated));
  const size_t made = add_memory(step.memory, {MemoryKind::Svm, step.size, step.kind, step.detail, is_associated});
  Call call{.function = Function::clSVMAlloc, .cites = cites, .place = {made}, .size = step.size, .value = distinct};
  for (const auto& [name, other] : numbers_) {
    const bool is_comparable = has(made, can::SingleAddressSpace) && has(other, can::SingleAddressSpace);
    if (distinct != 0 && is_comparable && other != made && states_[other].is_live) call.places.push_back({other});
  }
  schedule_.add_blocking(std::move(call));
  return true;
}

bool Oracle::wrap(const Step& step) {
  const std::optional<Place> under = usable_place(step.other, 0);
  const RequirementSet cites = set_of(req::buffer_create);
  if (step.memory == 0 || numbers_.contains(step.memory) || !under || !is_svm(under->memory)) return false;
  const size_t size = std::min<size_t>(step.size, room_at(*under));
  if (size == 0 || !permits(cites, under->memory) || script_.memories[under->memory].access != 0) return false;

  unmap_all(under->memory, step.options);
  schedule_.await(under->memory, step.options);
  const size_t buffer = add_memory(step.memory, {MemoryKind::Buffer, size});
  states_[buffer].wrapped = under->memory;
  states_[buffer].contents = states_[under->memory].contents.slice(0, size).marked(cites);
  states_[under->memory].wrapper = buffer;
  schedule_.add_blocking(
      {.function = Function::clCreateBuffer, .cites = cites, .place = {buffer}, .other = *under, .size = size});
  return true;
}

RequirementSet Oracle::free_cites(size_t memory, bool by_other_function) const {
  if (!is_svm(memory) || type_of(memory).origin == Origin::Malloc) return 0;
  if (type_of(memory).origin == Origin::Table)
    return set_of(by_other_function ? req::free_core_function : req::free_success);
  return set_of(by_other_function ? req::free_success : req::svmalloc_success);
}

void Oracle::free_at_once(size_t memory, bool by_other_function) {
  MemoryState& state = states_[memory];
  if (state.wrapper != 0) free_at_once(state.wrapper, false);
  unmap_all(memory, 0);
  schedule_.finish_all();
  const RequirementSet cites = free_cites(memory, by_other_function);
  const Function for_svm =
      cites == set_of(req::free_success) ? Function::clSVMFreeWithPropertiesKHR : Function::clSVMFree;
  schedule_.add(
      {.function = is_buffer(memory) ? Function::clReleaseMemObject : for_svm, .cites = cites, .place = {memory}});
  state.is_live = false;
  state.count_at_free = states_.size();
  states_[state.wrapped].wrapper = 0;
}

bool Oracle::free(const Step& step) {
  if (live_memory(step.memory) == nullptr) return false;
  const size_t memory = number_of(step.memory);
  const auto way = static_cast<FreeWay>(step.kind);
  if (way == FreeWay::OwnFunction || way == FreeWay::OtherFunction) {
    const bool by_other_function = way == FreeWay::OtherFunction;
    if (!permits(free_cites(memory, by_other_function), memory)) return false;
    free_at_once(memory, by_other_function);
    return true;
  }
  if (!is_svm(memory) || !is_usable(memory)) return false;
  const bool has_callback = way == FreeWay::Callback;
  const bool is_malloc = type_of(memory).origin == Origin::Malloc;
  const RequirementId with_callback = is_malloc ? req::enqfree_system_pointer : req::enqfree_callback;
  const RequirementSet cites = set_of(has_callback ? with_callback : req::enqfree_default);
  if (!permits(cites, memory)) return false;

  unmap_all(memory, step.options);
  enqueue({.function = Function::clEnqueueSVMFree, .cites = cites, .place = {memory}, .value = has_callback}, step,
          {memory});
  if (has_callback) {
    // Freeing may block, which a callback must not. So it only reports, and the program frees.
    schedule_.await(memory, step.options);
    schedule_.add({.function = Function::wait_for_callback, .cites = cites, .place = {memory}});
    free_at_once(memory, false);
  } else {
    states_[memory].is_live = false;
    states_[memory].count_at_free = states_.size();
  }
  return true;
}

bool Oracle::query(const Step& step) {
  const Place place{number_of(step.memory), step.offset};
  const Memory& memory = script_.memories[place.memory];
  if (!is_svm(place.memory) || place.offset >= memory.size) return false;
  if (step.kind >= static_cast<std::uint32_t>(Question::Count)) return false;
  const auto question = static_cast<Question>(step.kind);
  const MemoryType& type = type_of(place.memory);
  const MemoryState& state = states_[place.memory];
  const std::pair<RequirementId, std::uint64_t> answers[] = {{req::info_base, 0},
                                                             {req::info_size, memory.size},
                                                             {req::info_type_index, type.index},
                                                             {req::info_access_flags, memory.access},
                                                             {req::info_device, memory.is_associated},
                                                             {req::info_capabilities_device, type.capabilities}};
  Call call{.function = Function::clGetSVMPointerInfoKHR, .place = place, .index = step.kind};
  if (state.is_live && type.origin != Origin::Malloc) {
    if (type.origin == Origin::CoreAlloc && question > Question::Size) return false;
    // With two devices, the target has only the capabilities that they share.
    if (question == Question::Capabilities && target_.has_two_devices) return false;
    call.cites = set_of(type.origin == Origin::Table ? answers[step.kind].first : req::info_core_allocation) |
                 set_of(req::info_interior_pointer, place.offset != 0);
    call.value = answers[step.kind].second;
    call.other = {place.memory};
  } else {
    if (!state.is_live && state.count_at_free != states_.size()) return false;
    if (type.origin == Origin::Malloc && !target_.has_one_address_space) return false;
    call.cites = set_of(state.is_live ? req::info_unknown_pointer : req::info_freed_pointer);
    call.value = question == Question::TypeIndex ? CL_UINT_MAX : 0;
  }
  if (!permits(call.cites, place.memory)) return false;
  // A driver may give memory back only when its queues have finished.
  for (std::uint32_t queue = 0; !state.is_live && queue < target_.queue_count; ++queue) schedule_.finish(queue, true);
  schedule_.add(std::move(call));
  return true;
}

}  // namespace usvm::programs
