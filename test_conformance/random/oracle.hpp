// Decides which steps are legal on every conformant driver, and what their calls must yield.
#pragma once

#include <map>

#include "test_conformance/random/schedule.hpp"

namespace usvm::programs {

class Oracle {
 public:
  // Steps that would exercise an `avoided` requirement count as illegal.
  explicit Oracle(const Target& target, RequirementSet avoided = 0);
  Oracle(const Oracle&) = delete;

  // False, with nothing changed, if the step is illegal here.
  bool add(const Step& step);
  // Ends the script by waiting for everything and freeing it.
  Script conclude();

  size_t call_count() const { return script_.calls.size(); }
  // Null unless a step gave this name and the memory has not been freed.
  const Memory* live_memory(std::uint32_t name) const;

 private:
  struct Mapping {
    Range range;
    bool writes;
    std::uint32_t queue;
    RequirementSet cites;
  };

  struct MemoryState {
    bool is_live = true;
    Data contents;  // each piece is marked with what it shows to hold, if it turns out right
    std::vector<Mapping> mappings;
    size_t wrapper = 0;        // the buffer made on it, which then has it to itself
    size_t wrapped = 0;        // of such a buffer
    size_t count_at_free = 0;  // of all memories; until there are more, its address cannot have been reused
  };

  struct KernelState {
    size_t number = 0;  // in the script
    std::optional<Place> arguments[3];
    std::vector<size_t> numbers[2];
    std::optional<std::vector<Place>> listed;
    bool is_indirect = false;
    bool is_paired = false;      // with a clone or a source that has the same state
    RequirementSet history = 0;  // what its next launch depends on
  };

  // What a launch does: it fills `written` with `data`.
  struct Effect {
    std::vector<size_t> numbers[2];
    Place written;
    Data data;
    RequirementSet cites = 0;
    size_t followed = 0;
  };

  // In oracle.cpp: what all steps share.
  size_t number_of(std::uint32_t name) const;
  std::optional<Place> usable_place(std::uint32_t name, size_t offset) const;
  bool is_usable(size_t memory) const;
  bool is_svm(size_t memory) const { return script_.memories[memory].kind == MemoryKind::Svm; }
  bool is_buffer(size_t memory) const { return script_.memories[memory].kind == MemoryKind::Buffer; }
  const MemoryType& type_of(size_t memory) const { return target_.types[script_.memories[memory].type]; }
  bool has(size_t memory, Capabilities wanted) const;
  bool allows(size_t memory, AccessPath path, Direction direction) const;
  size_t room_at(Place place) const { return script_.memories[place.memory].size - place.offset; }
  RequirementSet applicable(size_t memory) const;
  bool permits(RequirementSet cites, size_t memory, size_t other = 0) const;
  void unmap_all(size_t memory, std::uint32_t options);
  RequirementSet yield_to_device(size_t memory, bool is_only_copied, std::uint32_t options);
  RequirementSet enqueue(Call call, const Step& step, std::vector<size_t> memories);
  void reset();
  // The first run of known bytes in the range; it may be empty.
  static Range known_within(const Data& contents, Range range);

  // In oracle_memory.cpp.
  size_t add_memory(std::uint32_t name, const Memory& memory);
  bool allocate(const Step& step);
  bool wrap(const Step& step);
  bool free(const Step& step);
  void free_at_once(size_t memory, bool by_other_function);
  RequirementSet free_cites(size_t memory, bool by_other_function) const;
  bool query(const Step& step);

  // In oracle_data.cpp.
  bool access(const Step& step, Direction direction);
  bool access_directly(const Step& step, Call& host);
  bool access_by_map(const Step& step, Call& host);
  bool access_by_copy(const Step& step, Call& host);
  bool copy(const Step& step);
  bool fill(const Step& step);
  bool migrate(const Step& step);

  // In oracle_kernels.cpp.
  KernelState& created_kernel(std::uint32_t kernel);
  bool is_stale(const KernelState& kernel) const;
  bool set_argument(const Step& step);
  bool clone(const Step& step);
  bool list_pointers(const Step& step);
  bool allow_indirect(const Step& step);
  std::optional<Effect> copy_effect(const KernelState& kernel, const Step& step) const;
  std::optional<Effect> report_effect(const KernelState& kernel);
  std::optional<Effect> follow_effect(const KernelState& kernel, bool writes) const;
  std::optional<Effect> moving(Place destination, Place source, size_t size) const;
  RequirementSet reach_of(const KernelState& kernel, size_t memory) const;
  bool launch(const Step& step);

  const Target& target_;
  const RequirementSet avoided_;
  RequirementSet on_some_type_ = 0;
  Script script_;
  Schedule schedule_{script_.calls};
  std::vector<MemoryState> states_;  // beside the script's memories
  std::map<std::uint32_t, size_t> numbers_;
  std::optional<KernelState> kernels_[kKernelCount];
};

struct Compiled {
  Program program;  // its legal steps
  Script script;
};

Compiled compile(const Program& program, const Target& target, RequirementSet avoided);

}  // namespace usvm::programs
