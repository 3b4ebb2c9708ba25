// Runs the scenarios of kernels/scenarios/hand_overs.ini.
#include "test_conformance/consistency/hand_over.hpp"
#include "test_conformance/consistency/observations.hpp"

namespace usvm::scenario {
namespace {

struct Endpoint {
  Name name;
  std::vector<AccessPath> paths;
};

struct HeldMap {
  std::vector<Name> names;
  MapUse use;
};

struct Scenario {
  RequirementId id;
  std::vector<Endpoint> writers;
  std::vector<Order> orders;
  std::vector<Endpoint> readers;
  std::vector<Size> sizes;
  size_t rounds;
  bool on_two_devices = false;
  std::optional<AccessPath> before;
  std::optional<Name> beside;
  std::optional<HeldMap> held;
  std::string_view yes;
  std::string_view no;
};

Axis<Named<const Endpoint*>> endpoint_axis(std::string_view title, const std::vector<Endpoint>& endpoints) {
  std::vector<Named<const Endpoint*>> named;
  for (const Endpoint& endpoint : endpoints) named.push_back({name_of(endpoint.name), &endpoint});
  return axis(title, named);
}

Axis<AccessPath> path_axis(std::string_view title, Aliases& aliases, const Endpoint& endpoint, Direction direction) {
  std::vector<AccessPath> able = endpoint.paths;
  std::erase_if(able, [&](AccessPath path) { return !may_access(aliases, path, endpoint.name, direction); });
  // Halves of one device would need the kernel built again.
  if (device().id != platform().device.id && !settings().thorough) std::erase(able, AccessPath::Kernel);
  return axis(title, able);
}

// The name that a hand-over asks about.
Name subject_of(Name from, Name to, std::optional<Name> mapped) {
  if (mapped && !is_pointer(*mapped)) return *mapped;
  return is_pointer(from) || is_image(to) ? to : from;
}

class ScenarioRun {
 public:
  ScenarioRun(const Scenario& scenario, Session& first, Session& second)
      : scenario_(scenario), is_binding_(requirement(scenario.id).binding()), sessions_{&first, &second} {}

  void run() {
    for (auto [size, from, to] : subcases(axis("allocation", scenario_.sizes), endpoint_axis("from", scenario_.writers),
                                          endpoint_axis("to", scenario_.readers))) {
      if (!scenario_.held) {
        run_names(size, *from.value, *to.value, {});
      } else {
        for (Name mapped : subcases(axis("mapped", scenario_.held->names)))
          run_names(size, *from.value, *to.value, mapped);
      }
      if (is_violated_) return;
    }
    if (!is_binding_) observations_.observe_as(scenario_.id, scenario_.yes, scenario_.no);
  }

 private:
  // Each choice of names gets memory of its own, so that what one row asks never rests on another's answer.
  void run_names(Size size, const Endpoint& from, const Endpoint& to, std::optional<Name> mapped) {
    const Name subject = subject_of(from.name, to.name, mapped);
    Aliases aliases(scenario_.id, size, subject);
    if (subject == Name::Image && device().has(feature::images) && !aliases.offers(subject))
      not_applicable(scenario_.id, "no allocation was aligned as the device's images need");
    if (!aliases.offers(subject) || (scenario_.beside && !aliases.offers(*scenario_.beside))) return;
    for (auto [writer, reader] : subcases(path_axis("writer", aliases, from, Direction::Write),
                                          path_axis("reader", aliases, to, Direction::Read))) {
      try {
        run_paths(aliases, size, {writer, from.name}, {reader, to.name}, subject, mapped);
      } catch (const Refusal& refusal) {
        settle();
        if (is_binding_) return not_applicable(scenario_.id, refusal.in_words());
        observations_.add(subject, refusal);
      }
      if (is_violated_) return;
    }
  }

  using Role = std::pair<AccessPath, Name>;

  void run_paths(Aliases& aliases, Size size, Role writes, Role reads, Name subject, std::optional<Name> mapped) {
    // Kernels belong to a device, so each direction has its own.
    for (size_t leader = 0; leader < (scenario_.on_two_devices ? 2 : 1); ++leader) {
      Session& from = *sessions_[leader];
      Session& to = *sessions_[1 - leader];
      std::optional<UseSession> use(std::in_place, to);
      Accessor reader(aliases, staging_, reads.first, reads.second, Direction::Read);
      use.emplace(from);
      Accessor writer(aliases, staging_, writes.first, writes.second, Direction::Write);
      std::optional<Accessor> neighbour, earlier;
      if (scenario_.beside)
        neighbour.emplace(aliases, staging_, AccessPath::Kernel, *scenario_.beside, Direction::Write);
      if (scenario_.before && may_access(aliases, *scenario_.before, Name::Pointer, Direction::Write)) {
        earlier.emplace(aliases, staging_, *scenario_.before, Name::Pointer, Direction::Write);
      }
      HandOver plan{aliases, staging_, writer, reader, Order::Queue, from, to};
      plan.neighbour = neighbour ? &*neighbour : nullptr;
      plan.mapped = mapped;
      if (mapped) plan.map_use = scenario_.held->use;
      for (Order order : subcases(axis("order", orders_for(size)))) {
        plan.order = order;
        for (size_t round : subcases(counting("round", scenario_.rounds * (settings().thorough ? 8 : 1)))) {
          if (earlier && round % 2 == 1) overwrite(aliases, *earlier);
          plan.holds_back = round % 2 == 0;
          hold_timers_[{writes.first, reads.first}].repeat([&](Duration wait) {
            plan.wait = wait;
            const Handed handed = carry_out(plan);
            judge(plan, handed, subject, writes, reads);
            return handed.difference ? std::nullopt : handed.times;
          });
          if (is_violated_) return;
        }
      }
    }
  }

  // A large allocation is there for its size, so one order is enough for each pair of paths.
  std::vector<Order> orders_for(Size size) {
    std::vector<Order> orders = scenario_.orders;
    std::erase_if(orders, [](Order order) { return !can_order(order); });
    if (size == Size::Small || settings().thorough || scenario_.sizes.size() == 1 || orders.empty()) return orders;
    return {orders[rng().below(orders.size())]};
  }

  static void overwrite(Aliases& aliases, Accessor& accessor) {
    accessor.write(aliases.window(), {queue()});
    SETUP(clFinish(queue()));
  }

  void judge(const HandOver& plan, const Handed& handed, Name subject, Role writes, Role reads) {
    if (!is_binding_) return observations_.add({subject, writes.first, plan.order, reads.first}, !handed.difference);
    if (!handed.difference) return record_holds(scenario_.id);
    require_sound(writes, Direction::Write);
    require_sound(reads, Direction::Read);
    const size_t first = handed.written.offset - plan.aliases.window().offset;
    is_violated_ = !expect_no_difference(
        scenario_.id, handed.difference,
        formatted("the write was to bytes {} to {} of those read; ", first, first + handed.written.size - 1));
  }

  // A copy or fill that goes wrong all by itself is another requirement's violation.
  void require_sound(Role role, Direction direction) {
    if (!is_pointer(role.second) || (role.first != AccessPath::Copy && role.first != AccessPath::Fill)) return;
    Aliases fresh(kSetUp, Size::Small);
    Accessor accessor(fresh, staging_, role.first, role.second, direction);
    const Range window = fresh.window();
    const Range odd{window.offset + accessor.granule(), window.size - 2 * accessor.granule()};
    direction == Direction::Write ? accessor.write(odd, {queue()}) : accessor.start_reading(window, {});
    if (const auto difference = direction == Direction::Write ? fresh.field().difference() : accessor.finish_reading())
      fail_setup(formatted("a {} goes wrong even with nothing to order it after", name_of(role.first)), *difference);
  }

  const Scenario& scenario_;
  bool is_binding_;
  Session* sessions_[2];
  Staging staging_;
  Observations observations_;
  std::map<std::pair<AccessPath, AccessPath>, HoldTimer> hold_timers_;  // by writer and reader
  bool is_violated_ = false;
};

void run_scenario(const Scenario& scenario) {
  Session& first = scenario.on_two_devices ? *two_devices().first : session();
  Session& second = scenario.on_two_devices ? *two_devices().second : session();
  const SvmType* other = second.device().counterpart(type());
  // Each device both writes and reads, so the second needs each way of access that the first has.
  const Capabilities access =
      type().capabilities & (common_type::kKernelAccess | common_type::kHostAccess | can::HostMap);
  if (other == nullptr || (scenario.on_two_devices && !other->has(access | can::ContextAccess))) {
    skip_case("the second device cannot use this memory");
  }
  const UseSession use(first);
  ScenarioRun(scenario, first, second).run();
}

#include "generated/scenario_tests.inc"

}  // namespace
}  // namespace usvm::scenario
