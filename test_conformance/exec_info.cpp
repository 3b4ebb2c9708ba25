// clSetKernelExecInfo: memory that a kernel reaches without its being an argument.
#include <list>

#include "test_conformance/support/pointers.hpp"
#include "test_conformance/support/probes.hpp"
#include "test_conformance/support/tables.hpp"

namespace usvm {
namespace {

constexpr cl_kernel_exec_info kIndirectFlag = CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR;
constexpr cl_kernel_exec_info kSystemFlag = CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM;

// The list ends where memory does, to show a driver that takes its size for its length, and is overwritten afterwards.
cl_int list_for(const Kernel& kernel, const std::vector<const void*>& pointers) {
  static const os::Pages room(4 * kPage);
  const std::span list(reinterpret_cast<const void**>(room.end()) - pointers.size(), pointers.size());
  note::memory_before_guard_page(list.data(), list.size_bytes());
  store(list.data(), Data(bytes_of(pointers)));
  const cl_int error = kernel.list_pointers(list);
  store(list.data(), zeros(list.size_bytes()));
  note::forget_memory(list.data());
  return error;
}

USVM_TEST(execinfo_pointer_list, "A kernel reaches the whole of each listed allocation",
          each_type(req::execinfo_pointer_list)) {
  constexpr RequirementId id = req::execinfo_pointer_list;
  Region memory(type(), kSmallRoom + 1, AccessPath::Kernel);
  for (size_t listed : subcases(axis<size_t>("listed-byte", {0, 1, kPage, kSmallRoom}))) {
    PointerFollower follower;
    REQUIRE_OK(id, list_for(follower.kernel(), {memory.at(listed)}));
    follower.expect_follows_all(id, {&memory});
  }
  PointerFollower by_number = PointerFollower::by_number();
  REQUIRE_OK(id, list_for(by_number.kernel(), {memory.begin()}));
  by_number.expect_follows(id, {{&memory, 8}});
}

USVM_TEST(execinfo_long_lists, "Every entry of a long list of mixed types counts",
          each_type(req::execinfo_pointer_list)) {
  constexpr RequirementId id = req::execinfo_pointer_list;
  const std::vector<const SvmType*> others = some_types(req::execinfo_pointer_list);
  std::list<Region> regions;
  for (size_t count : subcases(axis<size_t>("count", {2, 9, 34}))) {
    while (regions.size() < count)
      regions.emplace_back(regions.size() % 4 == 2 ? *others[rng().below(others.size())] : type(), 64,
                           AccessPath::Kernel);
    std::vector<const void*> pointers;
    std::vector<PointerFollower::Target> targets;
    for (Region& each : regions) {
      pointers.push_back(each.at(rng().below(each.size())));
      targets.push_back({&each, 4 * rng().below(16)});
    }
    // Repeats make it longer still, without more allocations.
    if (count == 34) pointers.insert(pointers.begin(), 1000, pointers.front());
    PointerFollower follower;
    REQUIRE_OK(id, list_for(follower.kernel(), pointers));
    follower.expect_follows(id, targets);
  }
}

USVM_TEST(execinfo_list_replaced, "A second list takes the place of the first",
          each_type(req::execinfo_list_replaced).checks(req::execinfo_pointer_list)) {
  constexpr RequirementId id = req::execinfo_list_replaced;
  Region kept(type(), 128, AccessPath::Kernel);
  Region added(type(), 128, AccessPath::Kernel);
  for (auto [launches_between, first_length] :
       subcases(yes_no("launch-between"), axis<size_t>("first-length", {1, 2, 3}))) {
    PointerFollower follower;
    std::optional<Region> dropped(std::in_place, type(), 128, AccessPath::Kernel);
    std::vector<const void*> first{dropped->begin(), kept.begin(), dropped->at(1)};
    first.resize(first_length);
    SETUP(list_for(follower.kernel(), first));
    if (launches_between) end_case_unless(follower.expect_follows_all(req::execinfo_pointer_list, {&*dropped}));
    REQUIRE_OK(id, list_for(follower.kernel(), {added.begin(), kept.begin()}));
    dropped.reset();
    follower.expect_follows_all(id, {&kept, &added});
  }
}

USVM_TEST(execinfo_empty_list, "An empty list takes the place of an earlier one", each_type(req::execinfo_empty_list)) {
  constexpr RequirementId id = req::execinfo_empty_list;
  Region kept(type(), 128, AccessPath::Kernel);
  Probe probe(kernel_directions().values.front());
  SETUP(list_for(probe.kernel(), {Allocation(type(), 128).begin()}));  // freed at once
  REQUIRE_OK(id, clSetKernelExecInfo(probe.kernel().handle(), CL_KERNEL_EXEC_INFO_SVM_PTRS, 0, nullptr));
  SETUP(probe.point_at(kept.begin()));
  probe.expect_reaches(id, kept, 0);
}

USVM_TEST(execinfo_ignored_entries, "Entries that are no allocation disturb nothing",
          each_type(req::execinfo_ignored_entries)) {
  constexpr RequirementId id = req::execinfo_ignored_entries;
  Region first(type(), 128, AccessPath::Kernel);
  Region second(type(), 128, AccessPath::Kernel);
  const Allocation host(host_memory(), 128);
  const auto strays =
      axis<Named<const void*>>("entry", {{"null", nullptr}, {"wild", wild_pointer()}, {"host", host.begin()}});
  for (auto [stray, position] : subcases(strays, counting("position", 3))) {
    std::vector<const void*> pointers{first.begin(), second.begin()};
    pointers.insert(pointers.begin() + static_cast<std::ptrdiff_t>(position), stray.value);
    PointerFollower follower;
    EXPECT_OK(id, list_for(follower.kernel(), {stray.value}));
    if (EXPECT_OK(id, list_for(follower.kernel(), pointers))) follower.expect_follows_all(id, {&first, &second});
  }
}

USVM_TEST(execinfo_indirect_on, "With the flag on, a kernel reaches any allocation of the type",
          each_type(req::execinfo_indirect_on).checks(req::execinfo_pointer_list)) {
  constexpr RequirementId id = req::execinfo_indirect_on;
  Region earlier(type(), kSmallRoom + 1, AccessPath::Kernel);
  const std::vector<const SvmType*> listable = some_types(req::execinfo_pointer_list);
  Region listed(*listable[rng().below(listable.size())], 128, AccessPath::Kernel);
  using Setting = std::function<cl_int(const Kernel&)>;
  const auto neighbours = axis<Named<Setting>>(
      "besides", {{"nothing", [](const Kernel&) { return CL_SUCCESS; }},
                  {"list", [&](const Kernel& on) { return list_for(on, {listed.begin()}); }},
                  {"system-flag-off", [](const Kernel& on) { return on.set_flag(kSystemFlag, false); }}});
  for (auto [besides, flag_first] : subcases(neighbours, yes_no("flag-first"))) {
    if (besides.name == "system-flag-off" &&
        (type().has(can::SystemAllocated) || !device().has(feature::device_system)))
      continue;
    PointerFollower follower;
    if (!flag_first) REQUIRE_OK(id, follower.kernel().set_flag(kIndirectFlag, false));
    if (!flag_first) SETUP(besides.value(follower.kernel()));
    REQUIRE_OK(id, follower.kernel().set_flag(kIndirectFlag, true));
    if (flag_first) SETUP(besides.value(follower.kernel()));
    follower.expect_follows_all(id, {&earlier});
    // One that is younger than the flag, and than the last launch.
    Region later(Allocation(type(), 128, {.associated = flag_first}), AccessPath::Kernel);
    follower.expect_follows_all(id, {&later, &earlier});
  }
  PointerFollower by_number = PointerFollower::by_number();
  REQUIRE_OK(id, by_number.kernel().set_flag(kIndirectFlag, true));
  by_number.expect_follows(id, {{&earlier, 8}});
  // A driver may settle what a kernel reaches at its first launch.
  PointerFollower launched;
  SETUP(list_for(launched.kernel(), {listed.begin()}));
  end_case_unless(launched.expect_follows_all(req::execinfo_pointer_list, {&listed}));
  REQUIRE_OK(id, launched.kernel().set_flag(kIndirectFlag, true));
  launched.expect_follows_all(id, {&earlier});
}

USVM_TEST(execinfo_second_device, "The list and the flag work on the last device of a context",
          each_type(req::execinfo_pointer_list& feature::shared_by_two).checks(req::execinfo_indirect_on)) {
  const UseSession use(*two_devices().second);
  const SvmType& there = type_on(session());
  if (!applies(req::execinfo_pointer_list, there)) skip_case("kernels cannot follow this type on the second device");
  Region memory(there, 128, AccessPath::Kernel);
  PointerFollower listing;
  REQUIRE_OK(req::execinfo_pointer_list, list_for(listing.kernel(), {memory.begin()}));
  listing.expect_follows_all(req::execinfo_pointer_list, {&memory});
  if (!applies(req::execinfo_indirect_on) || !there.has(can::Indirect)) return;
  PointerFollower flagged;
  REQUIRE_OK(req::execinfo_indirect_on, flagged.kernel().set_flag(kIndirectFlag, true));
  flagged.expect_follows_all(req::execinfo_indirect_on, {&memory});
}

USVM_TEST(execinfo_indirect_accepted, "Either value of the flag leaves lists and arguments working",
          each_type(req::execinfo_indirect_accepted)) {
  constexpr RequirementId id = req::execinfo_indirect_accepted;
  Region memory(type(), 128, AccessPath::Kernel);
  for (auto [value, flag_first, direction] :
       subcases(yes_no("flag"), yes_no("flag-first"), spread(kernel_directions()))) {
    PointerFollower follower;
    Probe probe(direction);
    auto set_flags = [&](bool to) {
      REQUIRE_OK(id, follower.kernel().set_flag(kIndirectFlag, to));
      REQUIRE_OK(id, probe.kernel().set_flag(kIndirectFlag, to));
    };
    set_flags(flag_first ? value : !value);
    SETUP(list_for(follower.kernel(), {memory.begin()}));
    SETUP(probe.point_at(memory.begin()));
    if (!flag_first) set_flags(value);
    follower.expect_follows_all(id, {&memory});
    probe.expect_reaches(id, memory, 0);
  }
}

USVM_TEST(execinfo_system_indirect, "A kernel follows pointers to ordinary memory, by default and on request",
          each_type(req::execinfo_system_indirect)) {
  constexpr RequirementId id = req::execinfo_system_indirect;
  const auto histories =
      axis<Named<std::vector<bool>>>("flag", {{"untouched", {}}, {"on", {true}}, {"off-then-on", {false, true}}});
  for (auto [history, place] : subcases(histories, host_places(Direction::Write))) {
    const HostPage host(place);
    Region memory(Allocation::borrow(type(), host.begin(), HostMemory::kFixedSize));
    PointerFollower follower;
    for (bool value : history.value) REQUIRE_OK(id, follower.kernel().set_flag(kSystemFlag, value));
    follower.expect_follows_all(id, {&memory});
  }
}

USVM_TEST(execinfo_program_scope_pointer, "A pointer kept in a device global can be followed by a later kernel",
          each_type(req::execinfo_program_scope_pointer)) {
  constexpr RequirementId id = req::execinfo_program_scope_pointer;
  enum Action : cl_uint { Keep, Load, Store };
  const Kernel keeper(kernel::use_kept_pointer);
  const Kernel user(kernel::use_kept_pointer);
  for (size_t offset : subcases(axis<size_t>("offset", {0, kPage + 4}))) {
    Region memory(type(), 2 * kPage, AccessPath::Kernel);
    REQUIRE_OK(id, keeper.set_all(memory.at(offset), cl_uint{Keep}));
    REQUIRE_OK(id, keeper.run());
    SETUP(list_for(user, {memory.begin()}));
    for (Direction direction : subcases(kernel_directions())) {
      memory.scramble();
      const Data word = noise(4);
      const cl::Buffer words = make_buffer(word);
      SETUP(user.set_all(words, cl_uint{direction == Direction::Read ? Load : Store}));
      REQUIRE_OK(id, user.run());
      if (direction == Direction::Write) memory.should_hold(offset, word);
      direction == Direction::Write ? expect_contents(id, memory)
                                    : expect_buffer_holds(id, words(), memory.expected(offset, 4));
    }
  }
}

USVM_TEST(clone_exec_info, "A clone has its source's latest list and flags", each_type(req::clone_exec_info)) {
  constexpr RequirementId id = req::clone_exec_info;
  Region memory(type(), 128, AccessPath::Kernel);
  Region other(type(), 128, AccessPath::Kernel);
  // Each has an earlier value, the one to be inherited, and a later one for the source alone.
  using Setting = std::function<cl_int(const Kernel&, bool)>;
  std::vector<Named<Setting>> settings_tried;
  if (applies(!feature::malloc)) {
    settings_tried.push_back(
        {"list", [&](const Kernel& on, bool wanted) {
           return wanted ? list_for(on, {other.begin(), memory.begin()}) : list_for(on, {other.begin()});
         }});
  }
  if (applies(req::execinfo_indirect_on))
    settings_tried.push_back(
        {"indirect-flag", [](const Kernel& on, bool wanted) { return on.set_flag(kIndirectFlag, wanted); }});
  if (applies(req::execinfo_system_indirect))
    settings_tried.push_back(
        {"system-flag", [](const Kernel& on, bool wanted) { return on.set_flag(kSystemFlag, wanted); }});
  not_applicable(id, "no setting governs this memory");
  for (auto [setting, generations] : subcases(axis("setting", settings_tried), axis<int>("generations", {1, 2}))) {
    std::optional<PointerFollower> source(std::in_place);
    SETUP(setting.value(source->kernel(), false));
    SETUP(setting.value(source->kernel(), true));
    PointerFollower clone = generations == 1 ? source->clone(id) : source->clone(id).clone(id);
    SETUP(setting.value(source->kernel(), false));
    if (generations == 2) source.reset();
    clone.expect_follows_all(id, {&memory});
  }
}

USVM_TEST(execinfo_errors, "Malformed execution information is refused",
          whole_device().checks(req::execinfo_system_unsupported, req::execinfo_null_kernel, req::execinfo_bad_name,
                                req::execinfo_bad_size)) {
  const std::vector<const SvmType*> types = some_types({});
  const Allocation memory(types.empty() ? host_memory() : *types.front(), 128);
  const PointerFollower follower;
  const void* pointers[] = {memory.begin(), memory.begin()};
  const cl_bool off[] = {CL_FALSE, CL_FALSE};
  struct Parameter {
    std::string_view name;
    cl_kernel_exec_info value;
    const void* good;
    std::vector<size_t> sizes;  // the right one, then wrong ones
  };
  std::vector<Parameter> parameters{{"list",
                                     CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                     pointers,
                                     {sizeof(void*), 1, sizeof(void*) / 2, sizeof(void*) + 1, 2 * sizeof(void*) - 1}},
                                    {"system-flag", kSystemFlag, off, {sizeof(cl_bool), 1, 3, 0}}};
  if (applies(feature::ext)) parameters.push_back({"indirect-flag", kIndirectFlag, off, {sizeof(cl_bool), 1, 3, 0}});
  cl_kernel handle = follower.kernel().handle();
  for (const Parameter& each : subcases(axis("parameter", parameters))) {
    EXPECT_CODE(req::execinfo_null_kernel, CL_INVALID_KERNEL,
                clSetKernelExecInfo(nullptr, each.value, each.sizes[0], each.good));
    for (size_t size : subcases(axis<size_t>("size", {each.sizes.begin() + 1, each.sizes.end()}))) {
      EXPECT_CODE(req::execinfo_bad_size, CL_INVALID_VALUE, clSetKernelExecInfo(handle, each.value, size, each.good));
    }
  }
  for (auto [name, size] : subcases(axis<cl_uint>("name", {0, 0x7FF0, 0x10000 | kSystemFlag, CL_UINT_MAX}),
                                    axis<size_t>("size", {sizeof(cl_bool), sizeof(void*)}))) {
    EXPECT_CODE(req::execinfo_bad_name, CL_INVALID_VALUE, clSetKernelExecInfo(handle, name, size, off));
  }
  if (applies(req::execinfo_system_unsupported))
    EXPECT_CODE(req::execinfo_system_unsupported, CL_INVALID_OPERATION, follower.kernel().set_flag(kSystemFlag, true));
}

USVM_TEST(execinfo_null_value, "A size needs a value", whole_device(req::execinfo_null_value)) {
  const CopyKernel kernel;
  std::vector<Named<cl_kernel_exec_info>> names{{"system-flag", kSystemFlag}, {"list", CL_KERNEL_EXEC_INFO_SVM_PTRS}};
  if (applies(feature::ext)) names.insert(names.begin(), {"indirect-flag", kIndirectFlag});
  for (auto [label, name] : subcases(axis("parameter", names))) {
    const size_t size = name == CL_KERNEL_EXEC_INFO_SVM_PTRS ? sizeof(void*) : sizeof(cl_bool);
    EXPECT_CODE(req::execinfo_null_value, CL_INVALID_VALUE, clSetKernelExecInfo(kernel.handle(), name, size, nullptr));
  }
}

}  // namespace
}  // namespace usvm
