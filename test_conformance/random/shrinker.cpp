#include "test_conformance/random/shrinker.hpp"

#include <set>
#include <tuple>

#include "test_common/check/data.hpp"

namespace usvm::programs {
namespace {

constexpr std::uint32_t Step::*kChoices[] = {&Step::options, &Step::queue,  &Step::offset, &Step::other_offset,
                                             &Step::kind,    &Step::detail, &Step::other,  &Step::size};

bool is_on_kernel(const Step& step) { return step.action >= Action::SetArgument && step.action <= Action::Launch; }

// Every accepted change lowers this, so shrinking ends.
auto complexity(const Compiled& compiled) {
  std::uint64_t particularity = 0;
  std::uint64_t numbers = 0;
  for (const Call& call : compiled.script.calls) particularity += std::bit_width(call.cites);
  for (const Step& step : compiled.program) {
    for (const auto choice : kChoices) numbers += step.*choice;
  }
  return std::tuple(compiled.script.opencl_calls(), particularity, compiled.program.size(), numbers);
}

class Shrinker {
 public:
  Shrinker(Reproducer failing, const Target& target, RequirementSet avoided, const Trial& trial)
      : best_(std::move(failing)), target_(target), avoided_(avoided), trial_(trial) {}

  Reproducer shrink() {
    // A failure may cost a process and a pass costs next to nothing, so the boldest changes come first.
    drop_what_follows();
    keep_one_memory();
    do {
      has_progressed_ = false;
      drop_runs();
      simplify_all_at_once();
      merge_memories();
      for (size_t index = 0; index < best_.program.size(); ++index) simplify(index);
    } while (has_progressed_ && can_afford_more_);
    best_.is_minimal = can_afford_more_;
    return std::move(best_);
  }

 private:
  bool attempt(const Program& program) {
    if (!can_afford_more_) return false;
    Compiled candidate = compile(program, target_, avoided_);
    if (candidate.program.empty() || complexity(candidate) >= complexity(best_)) return false;
    const ByteView spelling = bytes_of(candidate.program);
    if (!tried_.emplace(spelling.begin(), spelling.end()).second) return false;
    const std::optional<Failure> failure = trial_(candidate.program);
    can_afford_more_ = failure.has_value();
    if (!failure || !failure->resembles(best_.failure)) return false;
    best_ = {std::move(candidate), *failure};
    return has_progressed_ = true;
  }

  template <class Change>
  bool attempt_on_all(Change change) {
    Program program = best_.program;
    for (Step& step : program) change(step);
    return attempt(program);
  }

  template <class Change>
  bool attempt_on(size_t index, Change change) {
    if (index >= best_.program.size()) return false;
    Program program = best_.program;
    change(program[index]);
    return attempt(program);
  }

  void drop_what_follows() {
    Oracle oracle(target_, avoided_);
    Program reached;
    for (const Step& step : best_.program) {
      if (oracle.call_count() > best_.failure.position) break;
      oracle.add(step);
      reached.push_back(step);
    }
    attempt(reached);
  }

  std::set<std::uint32_t> memory_names() const {
    std::set<std::uint32_t> names;
    for (const Step& step : best_.program) {
      if (step.action == Action::Allocate || step.action == Action::Wrap) names.insert(step.memory);
    }
    return names;
  }

  void keep_one_memory() {
    for (std::uint32_t name : memory_names()) {
      Program program = best_.program;
      std::erase_if(program, [&](const Step& step) { return step.memory != name; });
      if (attempt(program)) return;
    }
  }

  bool attempt_without(size_t from, size_t count) {
    Program program = best_.program;
    program.erase(program.begin() + from, program.begin() + std::min(from + count, program.size()));
    return attempt(program);
  }

  void drop_runs() {
    for (size_t length = std::bit_floor(best_.program.size()); length > 0; length /= 2) {
      for (size_t from = 0; from < best_.program.size();) {
        if (!attempt_without(from, length)) from += length;
      }
    }
  }

  void simplify_all_at_once() {
    attempt_on_all([](Step& step) { step.options = step.queue = 0; });
    attempt_on_all([](Step& step) { step.offset = step.other_offset = 0; });
    attempt_on_all([](Step& step) { step.kind &= is_on_kernel(step) ? ~1U : ~0U; });       // one twin
    attempt_on_all([](Step& step) { step.kind %= is_on_kernel(step) ? 2 : UINT32_MAX; });  // the copying kernel
    // The same, with a range that suits the arguments of the other kernels, which may both point to one address.
    attempt_on_all([](Step& step) {
      if (!is_on_kernel(step) || step.kind < 2) return;
      step.kind %= 2;
      if (step.action != Action::Launch) return;
      step.offset = sizeof(void*);
      step.other_offset = 0;
      step.size = sizeof(cl_uint);
    });
    for (std::uint32_t most : {16, 64, 256, 4096}) {
      if (attempt_on_all([&](Step& step) { step.size = std::min(step.size, most); })) break;
    }
  }

  void merge_memories() {
    const std::set<std::uint32_t> names = memory_names();
    for (std::uint32_t dropped : names) {
      for (std::uint32_t kept : names) {
        auto rename = [&](Step& step) {
          if (step.memory == dropped) step.memory = kept;
          if (step.other == dropped) step.other = kept;
        };
        if (kept != dropped && attempt_on_all(rename)) break;
      }
    }
  }

  void simplify(size_t index) {
    const Action action = best_.program[index].action;
    if (action == Action::Write || action == Action::Read || action == Action::Copy || action == Action::Fill) {
      for (AccessPath path : {AccessPath::Host, AccessPath::Copy, AccessPath::Map}) {
        attempt_on(index, [&](Step& step) {
          step.action = action == Action::Read ? Action::Read : Action::Write;
          step.kind = static_cast<std::uint32_t>(path);
          step.other = action == Action::Write ? step.other : 0;
        });
      }
    }
    if (action == Action::Launch) {  // any command that is still writing may do as well
      for (std::uint32_t name : memory_names()) {
        attempt_on(index, [&](Step& step) {
          step = {.action = Action::Write,
                  .memory = name,
                  .size = kLargestSize,
                  .kind = static_cast<std::uint32_t>(AccessPath::Copy),
                  .queue = step.queue,
                  .options = step.options | option::kNonBlocking};
        });
      }
    }
    if (action == Action::SetArgument) {  // NULL, or a buffer, may be there only because something had to be
      for (std::uint32_t name : memory_names()) attempt_on(index, [&](Step& step) { step.memory = name; });
    }
    for (const auto choice : kChoices) {
      if (choice != &Step::size) attempt_on(index, [&](Step& step) { step.*choice = 0; });
    }
    for (std::uint32_t bit = 0; bit < option::kCount; ++bit) {
      attempt_on(index, [&](Step& step) { step.options &= ~(1U << bit); });
    }
  }

  Reproducer best_;
  const Target& target_;
  const RequirementSet avoided_;
  const Trial& trial_;
  std::set<Bytes> tried_;
  bool has_progressed_ = false;
  bool can_afford_more_ = true;
};

}  // namespace

Reproducer shrink(Reproducer failing, const Target& target, RequirementSet avoided, const Trial& trial) {
  return Shrinker(std::move(failing), target, avoided, trial).shrink();
}

}  // namespace usvm::programs
