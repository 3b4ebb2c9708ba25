#include "test_common/check/subcases.hpp"

#include <algorithm>
#include <cstdio>
#include <numeric>

#include "base/text.hpp"
#include "test_common/calls/progress.hpp"
#include "test_common/check/settings.hpp"

namespace usvm {
namespace {

bool is_dealt(const AxisShape& axis) { return axis.is_spread && !settings().thorough; }

// A subcase runs unless --subcase gives one of its parameters another value.
bool is_asked_for(const std::string& name) {
  if (const WorkerOrders& orders = progress().orders; orders.runs_one_subcase) {
    const std::string wanted = orders.subcase.get();
    return (wanted + " ").starts_with(name + " ") || (!wanted.empty() && name.starts_with(wanted + " "));
  }
  if (settings().subcase.empty()) return true;
  const std::vector<std::string> asked = split(settings().subcase, ' ');
  return std::ranges::all_of(split(name, ' '), [&](const std::string& pair) {
    const std::string key = pair.substr(0, pair.find('=') + 1);
    auto has_key = [&](const std::string& wanted) { return wanted.starts_with(key); };
    return std::ranges::count(asked, pair) != 0 || std::ranges::none_of(asked, has_key);
  });
}

// Card `round` from a deck of `size` values, shuffled anew each time it runs out.
size_t dealt(std::uint64_t seed, size_t size, size_t round) {
  Random random(seed + round / size);
  std::vector<size_t> deck(size);
  std::iota(deck.begin(), deck.end(), 0);
  for (size_t left = size; left > 1; --left) std::swap(deck[left - 1], deck[random.below(left)]);
  return deck[round % size];
}

}  // namespace

bool runs_every_subcase() { return settings().subcase.empty() && !progress().orders.runs_one_subcase; }

Axis<size_t> counting(std::string_view name, size_t count) {
  std::vector<size_t> values(count);
  std::iota(values.begin(), values.end(), 0);
  return axis(name, std::move(values));
}

SubcaseWalk::SubcaseWalk(std::vector<const AxisShape*> axes)
    : axes_(std::move(axes)),
      choices_(axes_.size()),
      outer_name_(progress().subcase.get()),
      seed_(rng().next()),
      outer_random_(rng()) {
  size_t longest = 0;
  for (const AxisShape* axis : axes_) {
    if (!is_dealt(*axis)) round_count_ *= axis->labels.size();
    longest = std::max(longest, axis->labels.size());
  }
  const bool any_empty = std::ranges::any_of(axes_, [](const AxisShape* axis) { return axis->labels.empty(); });
  round_count_ = any_empty ? 0 : std::max(round_count_, longest);
}

SubcaseWalk::~SubcaseWalk() {
  progress().subcase.set(outer_name_);
  rng() = outer_random_;
}

void SubcaseWalk::choose(size_t round) {
  size_t rest = round;
  for (size_t index = axes_.size(); index-- > 0;) {
    const AxisShape& axis = *axes_[index];
    const size_t size = axis.labels.size();
    if (is_dealt(axis)) {
      choices_[index] = dealt(Random(seed_, axis.name).next(), size, round);
    } else {
      choices_[index] = rest % size;
      rest /= size;
    }
  }
}

bool SubcaseWalk::advance() {
  while (next_round_ < round_count_) {
    choose(next_round_++);
    std::string name = outer_name_;
    for (size_t index = 0; index < axes_.size(); ++index) {
      if (!name.empty()) name += ' ';
      name.append(axes_[index]->name).append("=").append(axes_[index]->labels[choices_[index]]);
    }
    if (!is_asked_for(name)) continue;
    progress().subcase.set(name);
    progress().subcase_begin = progress().log.end();
    rng() = Random(seed_ + next_round_);
    tick();
    if (settings().trace) std::printf("subcase %s\n", name.c_str());
    return true;
  }
  return false;
}

}  // namespace usvm
