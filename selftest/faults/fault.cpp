#include "selftest/faults/fault.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>

#include "base/os/process.hpp"
#include "selftest/faults/device_memory.hpp"
#include "selftest/faults/effects.hpp"

namespace usvm::faults {
namespace {

std::vector<Fault>& registered() {
  static auto& faults = *new std::vector<Fault>;
  return faults;
}

const Fault* chosen = nullptr;
std::FILE* strike_log = nullptr;

[[noreturn]] void give_up(const std::string& complaint) {
  std::fprintf(stderr, "usvm faults: %s\n", complaint.c_str());
  std::_Exit(2);
}

void log_strike(const Fault& fault) {
  static std::mutex mutex;
  static auto& logged = *new std::set<const Fault*>;
  const std::lock_guard lock(mutex);
  if (strike_log == nullptr || !logged.insert(&fault).second) return;
  std::fprintf(strike_log, "%s\n", fault.name);
  std::fflush(strike_log);
}

// With no fault chosen, the log names every fault that would have struck.
void log_would_be_strikes(Call& call) {
  for (const Fault& fault : registered()) {
    if (fault.condition(call)) log_strike(fault);
  }
}

void remember_outcome(Call& call, const Call& as_made) {
  Call told = as_made;
  told.status = call.status;
  told.result = call.result;
  if (call.is(Alloc | CoreAlloc)) told.target = call.target;
  remember(told);
}

}  // namespace

Faults::Faults(std::initializer_list<Fault> faults) { registered().insert(registered().end(), faults); }

const std::vector<Fault>& all_faults() { return registered(); }

const Rule* with(Condition condition, Effect effect) { return new Rule{condition, effect}; }

const cl_properties* Call::property(cl_properties wanted) const {
  for (const cl_properties* one = properties; one != nullptr && *one != 0; one += 2) {
    if (*one == wanted) return one + 1;
  }
  return nullptr;
}

void Call::run() {
  const std::span<const Effect> remaining = effects;
  if (remaining.empty()) return down(*this);
  effects = remaining.subspan(1);
  remaining.front()(*this);
  effects = remaining;
}

void choose_fault() {
  const std::string name = os::environment_variable("USVM_FAULT").value_or("");
  const auto found = std::ranges::find_if(registered(), [&](const Fault& fault) { return fault.name == name; });
  if (found != registered().end()) chosen = &*found;
  if (chosen == nullptr && name != "none") {
    give_up("USVM_FAULT is \"" + name + "\", but must be none or a name that list_faults prints");
  }
  if (const auto path = os::environment_variable("USVM_FAULT_LOG")) {
    strike_log = std::fopen(path->c_str(), "a");
    if (strike_log == nullptr) give_up("cannot append to " + *path + ", which USVM_FAULT_LOG names");
  }
}

void carry_out(Call& call) {
  describe(call);
  const Call as_made = call;
  std::vector<Effect> effects;
  if (chosen == nullptr && strike_log != nullptr) log_would_be_strikes(call);
  if (chosen != nullptr && chosen->support != nullptr && chosen->support->condition(call)) {
    effects.push_back(chosen->support->effect);
  }
  if (chosen != nullptr && chosen->condition(call)) {
    log_strike(*chosen);
    effects.push_back(chosen->effect);
  }
  static const Effect for_launches = miss_what_was_forgotten();
  static const Effect for_events = report_labels();
  if (call.is(Launch | EventInfo)) effects.push_back(call.is(Launch) ? for_launches : for_events);
  call.effects = effects;
  call.run();
  remember_outcome(call, as_made);
  if (call.state_change != nullptr && call.succeeded()) (*call.state_change)(call);
}

}  // namespace usvm::faults
