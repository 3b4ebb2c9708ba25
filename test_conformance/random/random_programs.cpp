// Random programs, for the faults that need a history of calls. The runner shrinks one that fails.
#include <charconv>

#include "test_common/os/process.hpp"
#include "test_common/programs/generator.hpp"
#include "test_common/programs/interpreter.hpp"
#include "test_common/programs/notebook.hpp"
#include "test_common/programs/oracle.hpp"

namespace usvm {
namespace {

using programs::kSuspects;
using programs::notebook;
using programs::Partner;
using programs::Target;
using programs::Venue;

bool is_long_search() { return settings().thorough || settings().soak_seconds > 0; }

programs::Suspects suspects_on(const SvmType& memory) {
  programs::Suspects applicable = 0;
  for (RequirementId id : kSuspects) applicable |= programs::suspect(id, applies(id, memory));
  return applicable;
}

Target target_for(const Venue& venue) {
  Target target{.largest_data_type = static_cast<std::uint32_t>(device().largest_data_type),
                .group_size = static_cast<std::uint32_t>(device().group_size),
                .queue_count = device().has(feature::out_of_order) ? 3U : 2U,
                .has_kernels = true,
                .has_one_address_space = device().has(feature::one_address_space),
                .has_large_sizes = is_long_search()};
  for (const SvmType* each : std::span(venue.types).first(std::min(venue.types.size(), target.types.size()))) {
    programs::MemoryType& added = target.types[target.type_count++];
    added = {{}, each->origin, each->index, each->capabilities, each->core_flags, suspects_on(*each)};
    added.label.set(each->label);
  }
  return target;
}

bool passes(const programs::Program& program, const Target& target, const Venue& venue) {
  programs::Notes& notes = notebook().notes;
  const programs::Script script = programs::compile(program, target, notebook().order.search.avoided).script;
  notes.is_running = true;
  if (const std::optional<std::string> complaint = programs::interpret(script, target, venue, notes.failure)) {
    const std::optional<RequirementId> id = programs::blame(script, notes.failure, false);
    id ? record_violation(*id, *complaint) : fail_setup(*complaint);
    return false;
  }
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

void run_programs(const Target& target, const Venue& venue) {
  if (target.type_count == 0) skip_case("no type of memory suits it");
  const programs::Order& order = notebook().order;
  notebook().target = target;
  if (order.step_count != 0) {
    const programs::Program given(order.steps.begin(), order.steps.begin() + order.step_count);
    for (int round = 0; round < order.rounds; ++round) {
      if (!passes(given, target, venue)) break;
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
  const std::uint64_t seed = notebook().notes.seed = rng().next();
  for (std::uint64_t number = std::max(order.search.first, chosen.value_or(0)); is_wanted(number); ++number) {
    notebook().notes.number = number;
    progress().subcase.set(formatted("program={}", number));
    if (!passes(programs::generate(target, seed, number), target, venue)) return;
  }
}

USVM_TEST(random_programs, "Random sequences of legal calls keep memory and queries right",
          each_type(feature::checkable)) {
  const Venue venue{{&type()}};
  run_programs(target_for(venue), venue);
}

USVM_TEST(random_programs_mixed, "Random sequences that mix all types keep memory and queries right", whole_device()) {
  Venue venue;
  for (const SvmType& each : device().types) {
    if (each.has(feature::checkable)) venue.types.push_back(&each);
  }
  run_programs(target_for(venue), venue);
}

USVM_TEST(random_programs_across_devices, "Random sequences on two devices keep memory and queries right",
          whole_device(feature::two_devices)) {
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
  Venue venue{.partner = pair.second.get()};
  for (const SvmType& each : device().types) {
    const SvmType* there = second.counterpart(each);
    const bool is_shared = there != nullptr && there->capabilities == each.capabilities && each.has(can::ContextAccess);
    if (is_shared && each.has(feature::checkable) && second.has(feature::ext) == device().has(feature::ext))
      venue.types.push_back(&each);
  }
  Target target = target_for(venue);
  const std::vector<cl_device_id> all = device_ids(device().platform, CL_DEVICE_TYPE_ALL);
  target.partner = peer != nullptr ? Partner::OtherDevice : Partner::OtherHalf;
  target.partner_index = static_cast<std::uint32_t>(std::ranges::find(all, second.id) - all.begin());
  target.largest_data_type = std::min<size_t>(target.largest_data_type, second.largest_data_type);
  target.has_kernels = is_long_search() && second.group_size == target.group_size;  // builds are slow
  run_programs(target, venue);
}

}  // namespace
}  // namespace usvm
