// Plays the scenarios of kernels/scenarios/hand_overs.ini.
#include "test_conformance/consistency/account.hpp"
#include "test_conformance/consistency/hand_over.hpp"

namespace usvm::scenario {
namespace {

struct Cast {
  Name name;
  std::vector<Actor> actors;
};

struct HeldMap {
  std::vector<Name> names;
  MapUse use;
};

struct Scenario {
  RequirementId id;
  std::vector<Cast> writers;
  std::vector<Order> orders;
  std::vector<Cast> readers;
  std::vector<Size> sizes;
  size_t rounds;
  bool on_two_devices = false;
  std::optional<Actor> before;
  std::optional<Name> beside;
  std::optional<HeldMap> held;
  std::string_view yes;
  std::string_view no;
};

Condition needing(std::string needs) {
  Condition condition;
  condition.needs = std::move(needs);
  return condition;
}

Axis<Named<const Cast*>> cast_axis(std::string_view title, const std::vector<Cast>& casts) {
  std::vector<Named<const Cast*>> named;
  for (const Cast& cast : casts) named.push_back({name_of(cast.name), &cast});
  return axis(title, named);
}

Axis<Actor> actor_axis(std::string_view title, Aliases& aliases, const Cast& cast, Direction direction) {
  std::vector<Actor> able = cast.actors;
  std::erase_if(able, [&](Actor actor) { return !may_act(aliases, actor, cast.name, direction); });
  // Halves of one device would need the kernel built again.
  if (device().id != platform().device.id && !settings().thorough) std::erase(able, Actor::Kernel);
  return axis(title, able);
}

class Player {
 public:
  Player(const Scenario& scenario, Session& first, Session& second)
      : scenario_(scenario), is_binding_(requirement(scenario.id).binding()), sessions_{&first, &second} {}

  void play_all() {
    for (auto [size, from, to] : subcases(axis("allocation", scenario_.sizes), cast_axis("from", scenario_.writers),
                                          cast_axis("to", scenario_.readers))) {
      if (!scenario_.held) {
        play_names(size, *from.value, *to.value, {});
      } else {
        for (Name mapped : subcases(axis("mapped", scenario_.held->names)))
          play_names(size, *from.value, *to.value, mapped);
      }
      if (is_violated_) return;
    }
    if (!is_binding_) account_.observe_as(scenario_.id, scenario_.yes, scenario_.no);
  }

 private:
  // Each choice of names gets memory of its own, so that what one row asks never rests on another's answer.
  void play_names(Size size, const Cast& from, const Cast& to, std::optional<Name> mapped) {
    const Name subject = mapped && !is_pointer(*mapped) ? *mapped : !is_pointer(from.name) ? from.name : to.name;
    Aliases aliases(size);
    if (!aliases.offers(subject) || (scenario_.beside && !aliases.offers(*scenario_.beside))) return;
    for (auto [writer, reader] : subcases(actor_axis("writer", aliases, from, Direction::Write),
                                          actor_axis("reader", aliases, to, Direction::Read))) {
      try {
        checking(scenario_.id);
        play_actors(aliases, size, {writer, from.name}, {reader, to.name}, subject, mapped);
      } catch (const Refusal& refusal) {
        settle();
        if (!is_binding_) account_.add(subject, refusal);
        if (is_binding_) violate(formatted("{} gave {}", refusal.function, error_name(refusal.code)));
      }
      if (is_violated_) return;
    }
  }

  using Role = std::pair<Actor, Name>;

  void play_actors(Aliases& aliases, Size size, Role writes, Role reads, Name subject, std::optional<Name> mapped) {
    // Kernels belong to a device, so each direction has its own.
    for (size_t leader = 0; leader < (scenario_.on_two_devices ? 2 : 1); ++leader) {
      Session& from = *sessions_[leader];
      Session& to = *sessions_[1 - leader];
      std::optional<UseSession> use(std::in_place, to);
      Party reader(aliases, staging_, reads.first, reads.second, Direction::Read);
      use.emplace(from);
      Party writer(aliases, staging_, writes.first, writes.second, Direction::Write);
      std::optional<Party> neighbour, earlier;
      if (scenario_.beside) neighbour.emplace(aliases, staging_, Actor::Kernel, *scenario_.beside, Direction::Write);
      if (scenario_.before && may_act(aliases, *scenario_.before, Name::Pointer, Direction::Write)) {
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
          judge(plan, subject, writes, reads);
          if (is_violated_) return;
        }
      }
    }
  }

  // A large allocation is there for its size, so one order is enough for each pair of actors.
  std::vector<Order> orders_for(Size size) {
    std::vector<Order> orders = scenario_.orders;
    std::erase_if(orders, [](Order order) { return !can_order(order); });
    if (size == Size::Small || settings().thorough || scenario_.sizes.size() == 1 || orders.empty()) return orders;
    return {orders[rng().below(orders.size())]};
  }

  static void overwrite(Aliases& aliases, Party& party) {
    party.write(aliases.window(), {queue()});
    SETUP(clFinish(queue()));
  }

  void judge(const HandOver& plan, Name subject, Role writes, Role reads) {
    const Handed handed = carry_out(plan);
    if (!is_binding_) return account_.add({subject, writes.first, plan.order, reads.first}, arrived(plan, handed));
    const Range window = plan.aliases.window();
    const auto difference =
        describe_difference(plan.aliases.field().expected(window.offset, window.size), handed.window);
    if (!difference) return record_holds(scenario_.id);
    require_sound(writes, Direction::Write);
    require_sound(reads, Direction::Read);
    violate(formatted("the write was to bytes {} to {} of those read\n{}", handed.written.offset - window.offset,
                      handed.written.offset - window.offset + handed.written.size - 1, *difference));
  }

  // Only what was just written counts, since earlier writes may have gone astray.
  static bool arrived(const HandOver& plan, const Handed& handed) {
    const auto [offset, size] = handed.written;
    return !plan.aliases.field()
                .expected(offset, size)
                .first_difference(handed.window + offset - plan.aliases.window().offset);
  }

  // A copy or fill that goes wrong all by itself is another requirement's violation.
  void require_sound(Role role, Direction direction) {
    if (!is_pointer(role.second) || (role.first != Actor::Copy && role.first != Actor::Fill)) return;
    const SetupScope setup;
    Aliases fresh(Size::Small);
    Party party(fresh, staging_, role.first, role.second, direction);
    const Range window = fresh.window();
    const Range odd{window.offset + party.granule(), window.size - 2 * party.granule()};
    direction == Direction::Write ? party.write(odd, {queue()}) : party.start_reading({queue()});
    const bool is_sound =
        direction == Direction::Write
            ? fresh.field().holds_expected()
            : !fresh.field().expected(window.offset, window.size).first_difference(party.finish_reading());
    if (!is_sound) fail_setup(formatted("a {} goes wrong even with nothing to order it after", name_of(role.first)));
  }

  void violate(const std::string& detail) {
    record_violation(scenario_.id, detail);
    is_violated_ = true;
  }

  const Scenario& scenario_;
  bool is_binding_;
  Session* sessions_[2];
  Staging staging_;
  Account account_;
  bool is_violated_ = false;
};

void play(const Scenario& scenario) {
  Session& first = scenario.on_two_devices ? *two_devices().first : session();
  Session& second = scenario.on_two_devices ? *two_devices().second : session();
  const SvmType* other = second.device().counterpart(type());
  // Both devices play every part, so the second needs each way of access that the first has.
  const Capabilities access =
      type().capabilities & (common_type::kKernelAccess | common_type::kHostAccess | can::HostMap);
  if (other == nullptr || (scenario.on_two_devices && !other->has(access | can::ContextAccess))) {
    skip_case("the second device cannot use this memory");
  }
  const UseSession use(first);
  Player(scenario, first, second).play_all();
}

#include "generated/scenario_tests.inc"

}  // namespace
}  // namespace usvm::scenario
