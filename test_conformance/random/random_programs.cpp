// Random programs, for the faults that need a history of calls. The runner shrinks one that fails.
#include <charconv>

#include "base/os/process.hpp"
#include "test_common/registry/test.hpp"
#include "test_conformance/random/generator.hpp"
#include "test_conformance/random/interpreter.hpp"
#include "test_conformance/random/oracle.hpp"
#include "test_conformance/random/search_state.hpp"
#include "test_conformance/random/soak.hpp"

namespace usvm {
namespace {

using programs::kRequirements;
using programs::search_state;
using programs::Target;
using programs::TargetObjects;

bool is_long_search() { return settings().thorough || settings().soak_seconds > 0; }

// Those that bind this device.
programs::RequirementSet requirements_on(const Device& one, const SvmType& memory) {
  programs::RequirementSet applicable = 0;
  for (RequirementId id : kRequirements)
    applicable |= programs::set_of(id, !unmet_need(requirement(id).needs, one.features, memory.features));
  return applicable;
}

Target target_for(const TargetObjects& objects) {
  const Device& second = objects.partner != nullptr ? objects.partner->device() : device();
  Target target{
      .largest_data_type = static_cast<std::uint32_t>(std::min(device().largest_data_type, second.largest_data_type)),
      .max_allocation =
          static_cast<std::uint32_t>(std::min<size_t>({device().max_allocation, second.max_allocation, UINT32_MAX})),
      .queue_count = device().has(feature::out_of_order) ? 3U : 2U,
      .has_two_devices = objects.partner != nullptr,
      .has_kernels = device().has_compiler && second.has_compiler,
      .has_one_address_space = device().has(feature::one_address_space),
      .has_large_sizes = is_long_search()};
  for (const SvmType* each : std::span(objects.types).first(std::min(objects.types.size(), target.types.size()))) {
    target.types[target.type_count++] = {
        each->origin, each->index, each->capabilities,
        requirements_on(device(), *each) & requirements_on(second, *second.counterpart(*each))};
  }
  return target;
}

bool passes(const programs::Program& program, const Target& target, const TargetObjects& objects) {
  programs::SearchProgress& notes = search_state().notes;
  const programs::Script script = programs::compile(program, target, search_state().order.search.avoided).script;
  notes.is_running = true;
  programs::interpret(script, objects, notes.failure);
  if (notes.failure) return false;
  notes.is_running = false;
  ++notes.programs_passed;
  notes.calls_passed += script.opencl_calls();
  return true;
}

// From --subcase 'program=N'.
std::optional<std::uint64_t> chosen_program() {
  constexpr std::string_view kKey = "program=";
  for (const std::string& pair : split(settings().subcase, ' ')) {
    if (!pair.starts_with(kKey)) continue;
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(pair.data() + kKey.size(), pair.data() + pair.size(), number);
    if (error != std::errc() || *end != '\0') fail_setup(formatted("--subcase {} needs a whole number", pair));
    return number;
  }
  return std::nullopt;
}

void run_programs(const Target& target, const TargetObjects& objects) {
  if (target.type_count == 0) skip_case("no type of memory suits it");
  const programs::Order& order = search_state().order;
  search_state().target = target;
  if (order.step_count != 0) {
    const programs::Program given(order.steps.begin(), order.steps.begin() + order.step_count);
    for (int round = 0; round < order.rounds; ++round) {
      if (!passes(given, target, objects)) break;
    }
    return;
  }
  const std::optional<std::uint64_t> chosen = chosen_program();
  const std::uint64_t batch = settings().thorough ? 1000 : 12;
  auto is_wanted = [&](std::uint64_t number) {
    if (chosen) return number == *chosen;
    return order.search.deadline == 0 ? number < batch
                                      : number == order.search.first || os::monotonic_seconds() < order.search.deadline;
  };
  const std::uint64_t seed = search_state().notes.seed = rng().next();
  for (std::uint64_t number = std::max(order.search.first, chosen.value_or(0)); is_wanted(number); ++number) {
    search_state().notes.number = number;
    restart_log();
    progress().subcase.set(formatted("program={}", number));
    if (!passes(programs::generate(target, seed, number), target, objects)) return;
  }
}

Scope shrunk_on_failure(const Scope& scope) { return scope.checks(kRequirements).supervised_by(soak()); }

USVM_TEST(random_programs, "Random sequences of legal calls keep memory and queries right",
          shrunk_on_failure(each_type(feature::checkable))) {
  const TargetObjects objects{{&type()}};
  run_programs(target_for(objects), objects);
}

USVM_TEST(random_programs_mixed, "Random sequences that mix all types keep memory and queries right",
          shrunk_on_failure(whole_device())) {
  TargetObjects objects;
  for (const SvmType& each : device().types) {
    if (each.has(feature::checkable)) objects.types.push_back(&each);
  }
  run_programs(target_for(objects), objects);
}

USVM_TEST(random_programs_across_devices, "Random sequences on two devices keep memory and queries right",
          shrunk_on_failure(whole_device(feature::two_devices))) {
  const Device* peer = platform().peer();
  if (peer == nullptr && !is_long_search()) skip_case("sub-devices get random programs under --thorough and --soak");
  DevicePair& pair = two_devices();
  const Device& second = pair.second->device();
  // One kernel object goes to both devices, so its program is built for both even if they are not alike.
  static Session& first =
      *new Session(pair.first->device(), cl::Context(pair.first->context(), true),
                   std::make_shared<Programs>(pair.first->context(), std::vector{pair.first->device().id, second.id},
                                              Programs::Batching::EachFile));
  const UseSession use(first);
  TargetObjects objects{.partner = pair.second.get()};
  for (const SvmType& each : device().types) {
    const SvmType* there = second.counterpart(each);
    const bool is_shared = there != nullptr && there->capabilities == each.capabilities && each.has(can::ContextAccess);
    if (is_shared && each.has(feature::checkable) && second.has(feature::ext) == device().has(feature::ext))
      objects.types.push_back(&each);
  }
  Target target = target_for(objects);
  target.has_kernels &= is_long_search();  // builds are slow
  run_programs(target, objects);
}

}  // namespace
}  // namespace usvm
