#include "test_conformance/random/generator.hpp"

#include "test_common/check/random.hpp"
#include "test_conformance/random/oracle.hpp"

namespace usvm::programs {
namespace {

constexpr std::uint32_t kSmallSizes[] = {16, 24, 64, 100, 128, 256, 257, 1000, 1024, 4095, 4096, 4100, 8192, 16400};
constexpr std::uint32_t kLargeSizes[] = {65536, 65540, 262144, 1 << 20, 2 << 20, kLargestSize - 64};
constexpr std::uint32_t kAccessFlags[] = {CL_SVM_ALLOC_ACCESS_HOST_NOREAD_KHR, CL_SVM_ALLOC_ACCESS_HOST_NOWRITE_KHR,
                                          CL_SVM_ALLOC_ACCESS_DEVICE_NOREAD_KHR,
                                          CL_SVM_ALLOC_ACCESS_DEVICE_NOWRITE_KHR};
constexpr size_t kMoveCount = 20;
constexpr size_t kMostLive = 5;

// It proposes steps, and keeps those that the oracle finds legal.
class Generator {
 public:
  Generator(const Target& target, Random random) : target_(target), random_(random), oracle_(target) {
    // Few sizes, patterns and options in each program, so that they meet again.
    for (std::uint32_t& size : sizes_) size = any_of(kSmallSizes);
    if (target.has_large_sizes && one_in(16)) sizes_[0] = any_of(kLargeSizes);
    for (std::uint32_t& pattern : patterns_) pattern = one_in(6) ? below(kSeedsWithZeros) : below(kSeedCount);
    options_ = below(1 << option::kCount) | below(1 << option::kCount);
    queue_count_ = !target.has_two_devices && one_in(2) ? 1 : target.queue_count;
  }

  Program generate() {
    using Move = void (Generator::*)();
    constexpr Move kMoves[] = {&Generator::write,    &Generator::read,       &Generator::copy,       &Generator::fill,
                               &Generator::migrate,  &Generator::query,      &Generator::replace,    &Generator::wrap,
                               &Generator::run_copy, &Generator::run_report, &Generator::run_follow, &Generator::clone,
                               &Generator::repeat,   &Generator::repeat,     &Generator::finish};
    // Each program leaves out some moves, which would otherwise keep undoing what the rest build up.
    std::vector<Move> moves{&Generator::repeat};
    for (Move move : kMoves) {
      if (one_in(2)) moves.push_back(move);
    }
    allocate();
    allocate();
    for (size_t count = 0; count < kMoveCount; ++count) (this->*any_of(moves))();
    for (std::uint32_t name : live_names()) observe(name);
    return std::move(program_);
  }

 private:
  std::uint32_t below(size_t limit) { return static_cast<std::uint32_t>(random_.below(limit)); }
  bool one_in(size_t count) { return below(count) == 0; }
  template <class Values>
  std::ranges::range_value_t<Values> any_of(const Values& values) {
    return values[below(std::size(values))];
  }

  std::vector<std::uint32_t> live_names(std::optional<MemoryKind> kind = {}) const {
    std::vector<std::uint32_t> names;
    for (std::uint32_t name = 1; name < size_by_name_.size(); ++name) {
      const Memory* memory = oracle_.live_memory(name);
      if (memory != nullptr && memory->kind == kind.value_or(memory->kind)) names.push_back(name);
    }
    return names;
  }

  std::uint32_t any_svm() {
    const std::vector<std::uint32_t> names = live_names(MemoryKind::Svm);
    return names.empty() ? 0 : any_of(names);
  }

  std::uint32_t any_buffer() {
    const std::vector<std::uint32_t> names = live_names(MemoryKind::Buffer);
    return names.empty() ? new_buffer(any_of(sizes_)) : any_of(names);
  }

  std::uint32_t any_argument() { return one_in(4) ? any_buffer() : any_svm(); }

  std::uint32_t any_offset(std::uint32_t name, std::uint32_t alignment = 1) {
    const std::uint32_t size = std::max(size_by_name_[name], 16U);
    const std::uint32_t offsets[] = {0, 0, 0, below(16), size / 2, size - 1 - below(16), below(size), below(size)};
    return any_of(offsets) / alignment * alignment;
  }

  std::uint32_t any_length(std::uint32_t name) {
    const std::uint32_t size = std::max(size_by_name_[name], 16U);
    const std::uint32_t lengths[] = {size, size, size / 2, size / 4, 1 + below(16), 1 + below(size)};
    return any_of(lengths);
  }

  // A step on a random range of this memory.
  Step any_step(Action action, std::uint32_t name = 0) {
    return {.action = action,
            .memory = name,
            .offset = any_offset(name),
            .size = any_length(name),
            .queue = below(queue_count_),
            .options = options_ & below(1 << option::kCount),
            .seed = below(kSeedCount)};
  }

  Step any_step(Action action, std::uint32_t name, std::uint32_t other) {
    Step step = any_step(action, name);
    step.other = other;
    step.other_offset = any_offset(other);
    return step;
  }

  Step whole_step(Action action, std::uint32_t name) {
    Step step = any_step(action, name);
    step.offset = 0;
    step.size = size_by_name_[name];
    return step;
  }

  bool add(const Step& step) {
    const bool is_legal = oracle_.add(step);
    if (is_legal) program_.push_back(step);
    return is_legal;
  }

  // Tries each kind below `count`, starting with a random one.
  bool add_any_kind(Step step, auto count) {
    const auto kinds = static_cast<std::uint32_t>(count);
    const std::uint32_t first = below(kinds);
    for (std::uint32_t tried = 0; tried < kinds; ++tried) {
      step.kind = (first + tried) % kinds;
      if (add(step)) return true;
    }
    return false;
  }

  std::uint32_t new_name(std::uint32_t size) {
    size_by_name_.push_back(size);
    return static_cast<std::uint32_t>(size_by_name_.size() - 1);
  }

  std::uint32_t new_buffer(std::uint32_t size) {
    Step step = whole_step(Action::Allocate, new_name(size));
    step.kind = kBufferType;
    add(step);
    add_any_kind(whole_step(Action::Write, step.memory), AccessPath::Kernel);
    return step.memory;
  }

  bool set_argument(std::uint32_t kernel, std::uint32_t index, std::uint32_t name, std::uint32_t offset) {
    return add({.action = Action::SetArgument, .memory = name, .offset = offset, .kind = kernel, .detail = index});
  }

  // For memory that only kernels can reach.
  void copy_by_kernel(std::uint32_t destination, std::uint32_t source) {
    Step step = whole_step(Action::Launch, destination);
    step.memory = 0;
    if (set_argument(0, 0, source, 0) && set_argument(0, 1, destination, 0)) add(step);
  }

  void allocate() {
    const std::uint32_t name = new_name(any_of(sizes_));
    Step step = whole_step(Action::Allocate, name);
    step.kind = below(target_.type_count);
    step.detail = one_in(6) ? any_of(kAccessFlags) : 0;
    if (!add(step)) {
      step.detail = 0;
      add(step);
    }
    if (one_in(8) || add_any_kind(whole_step(Action::Write, name), AccessPath::Kernel)) return;
    copy_by_kernel(name, new_buffer(step.size));
  }

  void observe(std::uint32_t name) {
    if (add_any_kind(whole_step(Action::Read, name), AccessPath::Kernel) || !target_.has_kernels) return;
    const Memory* memory = oracle_.live_memory(name);
    if (memory == nullptr || memory->kind != MemoryKind::Svm) return;
    const auto paths = legal_paths(target_.types[memory->type].capabilities, memory->access, Direction::Read);
    if (paths.front() != AccessPath::Kernel) return;
    const std::uint32_t buffer = new_buffer(size_by_name_[name]);
    copy_by_kernel(buffer, name);
    observe(buffer);
    add({.action = Action::Free, .memory = buffer});
  }

  void write() { add_any_kind(any_step(Action::Write, any_svm()), AccessPath::Kernel); }
  void read() { add_any_kind(any_step(Action::Read, any_svm()), AccessPath::Kernel); }
  void finish() { add(any_step(Action::Finish)); }

  void copy() {
    const std::uint32_t source = any_svm();
    Step step = any_step(Action::Copy, any_svm(), source);
    if (one_in(12)) step.size = 0;
    add_with_echo(step);
  }

  void fill() {
    Step step = any_step(Action::Fill, any_svm());
    step.kind = below(8);
    step.seed = any_of(patterns_);
    if (one_in(12)) step.size = 0;
    add_with_echo(step);
  }

  void migrate() {
    const std::uint32_t other = one_in(3) ? any_svm() : 0;
    Step step = any_step(Action::Migrate, any_svm(), other);
    step.kind = below(one_in(4) ? 4 : 2);
    if (add(step) && has_any(step.kind, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)) {
      add_any_kind(whole_step(Action::Write, step.memory), AccessPath::Kernel);
    }
  }

  void query() { add_any_kind(any_step(Action::Query, any_svm()), Question::Count); }

  // Drivers tend to give the next allocation the address that was just freed.
  void replace() {
    const std::vector<std::uint32_t> names = live_names();
    if (names.size() >= kMostLive || (!names.empty() && !one_in(3))) {
      const std::uint32_t name = any_of(names);
      const Step asking = any_step(Action::Query, name);
      if (one_in(2)) observe(name);
      if (one_in(2)) add_any_kind(asking, Question::Count);
      add_any_kind(any_step(Action::Free, name), FreeWay::Count);
      while (!one_in(3)) add_any_kind(asking, Question::Count);
    }
    if (live_names(MemoryKind::Svm).size() < kMostLive - 1) allocate();
  }

  void wrap() {
    const std::uint32_t under = any_svm();
    Step step = whole_step(Action::Wrap, new_name(any_length(under)));
    step.other = under;
    if (!add(step)) return;
    one_in(2) ? observe(step.memory) : copy_by_kernel(any_svm(), step.memory);
    add({.action = Action::Free, .memory = step.memory});
  }

  std::uint32_t any_kernel(KernelFunction function) {
    return 2 * static_cast<std::uint32_t>(function) + (one_in(4) ? 1 : 0);
  }

  // Sometimes by a detour: the value, then another or a nearby one, then perhaps the first again.
  void change_argument(std::uint32_t kernel, std::uint32_t index) {
    const bool copies = function_of(kernel) == KernelFunction::Copy;
    const bool is_written = index == (copies ? 1 : 0);
    auto any_name = [&] { return !copies && !is_written && one_in(4) ? 0 : any_argument(); };
    auto offset_in = [&](std::uint32_t name) { return any_offset(name, copies || !is_written ? 1 : 16); };
    auto set = [&](std::uint32_t name, std::uint32_t offset) {
      if (set_argument(kernel, index, name, offset) && is_written) written_by_[kernel] = name;
    };
    const std::uint32_t name = any_name();
    const std::uint32_t offset = offset_in(name);
    set(name, offset);
    if (!one_in(3)) return;
    const std::uint32_t other = one_in(2) ? name : any_name();
    set(other, offset_in(other));
    if (one_in(2)) set(name, offset);
  }

  // Changes some arguments and launches. If the others are unset or stale, it sets them all.
  void run(std::uint32_t kernel) {
    Step launch = any_step(Action::Launch);
    launch.kind = kernel;
    launch.size = any_of(sizes_);
    launch.other_offset = one_in(2) ? 0 : below(16);
    for (const bool sets_all : {false, true}) {
      for (std::uint32_t index = 0; index < pointer_count(function_of(kernel)); ++index) {
        if (sets_all || one_in(3)) change_argument(kernel, index);
      }
      if (!add(launch)) continue;
      if (one_in(2)) observe(written_by_[kernel]);
      return;
    }
  }

  void run_copy() { run(any_kernel(KernelFunction::Copy)); }
  void run_report() { run(any_kernel(KernelFunction::Report)); }

  void run_follow() {
    if (!target_.has_kernels) return;
    const std::uint32_t kernel = any_kernel(KernelFunction::Follow);
    const std::uint32_t followed = any_svm();
    Step entry = any_step(Action::Write, any_argument(), followed);
    entry.offset = 0;
    entry.other_offset &= ~3U;
    if (!add_any_kind(entry, AccessPath::Kernel)) return;
    const std::uint32_t word = any_argument();
    set_argument(kernel, 0, entry.memory, 0);
    set_argument(kernel, 1, word, any_offset(word, 4));

    if (one_in(8)) add({.action = Action::ListPointers, .kind = kernel});
    if (one_in(3)) add({.action = Action::AllowIndirect, .kind = kernel, .detail = one_in(4) ? 0U : 1U});
    Step launch = any_step(Action::Launch);
    launch.kind = kernel;
    launch.detail = below(2);
    if (one_in(2) || !add(launch)) {
      Step list = any_step(Action::ListPointers, one_in(2) ? any_svm() : 0, followed);
      list.kind = kernel;
      add(list);
      if (one_in(4)) add({.action = Action::AllowIndirect, .kind = kernel, .detail = below(2)});
      if (one_in(4) && add({.action = Action::Clone, .kind = kernel})) launch.kind ^= 1;
      add(launch);
    }
    if (one_in(2)) observe(launch.detail != 0 ? followed : word);
  }

  void clone() {
    const std::uint32_t source = any_kernel(one_in(2) ? KernelFunction::Copy : KernelFunction::Report);
    if (one_in(2)) run(source);
    if (!add({.action = Action::Clone, .kind = source})) return;
    written_by_[source ^ 1] = written_by_[source];
    run(source ^ 1);
    if (one_in(2)) run(source);
  }

  Step recent_step() { return program_[program_.size() - 1 - below(std::min<size_t>(program_.size(), 12))]; }

  Step with_one_change(Step step) {
    const std::uint32_t change = below(6);
    if (change == 0) step.offset = any_offset(step.memory);
    if (change == 1) step.size = any_length(step.memory);
    if (change == 2 && step.memory != 0) step.memory = any_svm();
    if (change == 3) step.kind ^= 1;
    if (change == 4) step.queue = below(queue_count_);
    if (change == 5 || step.action == Action::Write) step.seed = below(kSeedCount);
    return step;
  }

  // Sometimes the step comes again at once: nearly the same, or just the same after its memory has changed.
  void add_with_echo(const Step& step) {
    if (!add(step)) return;
    if (one_in(3)) {
      add_any_kind(whole_step(Action::Write, step.other != 0 && one_in(2) ? step.other : step.memory),
                   AccessPath::Kernel);
      add(step);
    } else if (one_in(3)) {
      add(with_one_change(step));
    }
    if (one_in(2)) observe(step.memory);  // or later steps would often overwrite the evidence
  }

  void repeat() {
    if (!program_.empty()) add_with_echo(one_in(4) ? recent_step() : with_one_change(recent_step()));
  }

  const Target& target_;
  Random random_;
  Oracle oracle_;
  Program program_;
  std::vector<std::uint32_t> size_by_name_{0};
  std::uint32_t written_by_[kKernelCount] = {};
  std::uint32_t sizes_[2];
  std::uint32_t patterns_[2];
  std::uint32_t options_;
  std::uint32_t queue_count_;
};

}  // namespace

Program generate(const Target& target, std::uint64_t seed, std::uint64_t number) {
  return Generator(target, Random(Random(seed + number).next())).generate();
}

}  // namespace usvm::programs
