// Adds calls to a script, with the waits that put all uses of each memory in one order.
#pragma once

#include <map>
#include <set>

#include "test_conformance/random/script.hpp"

namespace usvm::programs {

class Schedule {
 public:
  explicit Schedule(std::vector<Call>& calls) : calls_(calls) {}

  // A call that cannot wait for commands.
  void add(Call call) { calls_.push_back(std::move(call)); }
  // A call that a driver may hold up until earlier commands are done, so no user event may be holding those.
  void add_blocking(Call call);
  // A command on the call's queue. It waits by the kinds of event that `allowed` has the requirements for, if `options`
  // ask for that. Yields all that it cites.
  RequirementSet enqueue(Call call, const std::vector<size_t>& memories, std::uint32_t options, RequirementSet allowed);

  // Each of these has the host wait, unless there is nothing to wait for.
  void await(size_t memory, std::uint32_t options);
  void finish(std::uint32_t queue, bool even_if_idle = false);
  void finish_all();

 private:
  struct Queue {
    size_t end = 0;  // each of these counts calls
    size_t flushed = 0;
    size_t finished = 0;
  };

  std::optional<size_t> pending_on(size_t memory) const;
  void wait_by_event(Call& call, size_t earlier);
  void note_complete(size_t position);
  void complete_user_event();

  std::vector<Call>& calls_;
  std::map<size_t, size_t> last_commands_;  // by memory
  std::set<size_t> complete_;               // on the out-of-order queue
  Queue queues_[kOutOfOrderQueue + 1];
  std::optional<size_t> pending_user_event_;
};

}  // namespace usvm::programs
