#include "test_conformance/support/command_checks.hpp"
#include "test_conformance/support/free_callback.hpp"
#include "test_conformance/support/pointer_facts.hpp"
#include "test_conformance/support/tables.hpp"

namespace usvm {
namespace {

// Allocations of the case's type, with one of another type in every third place.
struct AllocationList {
  explicit AllocationList(size_t count) {
    const std::vector<const SvmType*> others = some_types(!feature::malloc);
    for (size_t index = 0; index < count; ++index) {
      pointers.push_back(
          memory.emplace_back(index % 3 == 2 ? *others[rng().below(others.size())] : type(), 100 + index).begin());
    }
  }
  void release() {
    for (Allocation& each : memory) each.release();
  }

  std::vector<Allocation> memory;
  std::vector<void*> pointers;
};

cl_int enqueue_free(std::span<void*> pointers, FreeCallback callback = nullptr, void* user_data = nullptr,
                    const UserEvent* blocker = nullptr) {
  forget_free_calls();
  return clEnqueueSVMFree(queue(), static_cast<cl_uint>(pointers.size()), pointers.data(), callback, user_data,
                          blocker == nullptr ? 0 : 1, blocker == nullptr ? nullptr : blocker->list(), nullptr);
}

bool expect_listed(RequirementId id, const FreeCall& call, const std::vector<void*>& pointers) {
  bool is_same =
      expect_equal(id, "the callback's count", Term(call.pointers.size(), "callback_count"), pointers.size());
  for (size_t index = 0; is_same && index < pointers.size(); ++index) {
    is_same = expect_equal(id, formatted("the callback's pointer {}", index),
                           Term(call.pointers[index], formatted("callback_pointers[{}]", index)), pointers[index]);
  }
  return is_same;
}

USVM_TEST(enqfree_default, "An enqueued free releases all that it lists, and nothing else",
          each_type(req::enqfree_default).checks(req::info_freed_pointer)) {
  const Allocation bystander(type(), 100);
  for (size_t count : subcases(axis<size_t>("count", {1, 2, 5, 34}))) {
    AllocationList listed(count);
    REQUIRE_OK(req::enqfree_default, enqueue_free(listed.pointers));
    listed.release();
    REQUIRE_OK(req::enqfree_default, clFinish(queue()));
    for (void* pointer : listed.pointers) expect_freed(req::enqfree_default, pointer);
    expect_alive(req::enqfree_default, bystander.begin());
  }
  if (!device().has(feature::ext))
    inconclusive(req::enqfree_default, "it completes, but only the extension can show that the memory is gone");
}

USVM_TEST(enqfree_callback, "The callback gets what the call was given, once", each_type(req::enqfree_callback)) {
  constexpr RequirementId id = req::enqfree_callback;
  AllocationList listed(18);
  int user_data = 0;
  for (auto [count, with_data, where] :
       subcases(axis<cl_uint>("count", {1, 3, 18}), yes_no("user-data"), spread(side_queues()))) {
    forget_free_calls();
    std::vector<void*> pointers(listed.pointers.begin(), listed.pointers.begin() + count);
    void* given = with_data ? &user_data : nullptr;
    REQUIRE_OK(id, clEnqueueSVMFree(where.value, count, pointers.data(), note_free, given, 0, nullptr, nullptr));
    REQUIRE_OK(id, clFinish(where.value));
    const FreeCall call = await_free_call(id);
    expect_equal(id, "the callback's queue", Term(call.queue, "callback_queue"), where.value);
    expect_equal(id, "the callback's user data", Term(call.user_data, "callback_user_data"), given);
    expect_listed(id, call, pointers);
    expect_equal(id, "the number of calls", count_of_free_calls(), 1);
  }
}

void CL_CALLBACK free_and_note(cl_command_queue where, cl_uint count, void* pointers[], void* owner) {
  for (cl_uint index = 0; index < count; ++index) clSVMFree(static_cast<cl_context>(owner), pointers[index]);
  note_free(where, count, pointers, owner);
}

USVM_TEST(enqfree_callback_owns, "With a callback, the freeing is the callback's",
          each_type(req::enqfree_callback_owns).in(Stage::Hazardous)) {
  constexpr RequirementId id = req::enqfree_callback_owns;
  Region first(type(), kPage);
  Region second(type(), kPage);
  std::vector<void*> pointers{first.begin(), second.begin()};
  first.release();
  second.release();
  REQUIRE_OK(id, enqueue_free(pointers, note_free));
  REQUIRE_OK(id, clFinish(queue()));
  await_free_call(id);
  let_frees_take_effect();
  for (void* pointer : pointers) end_case_unless(expect_alive(id, pointer));
  // Freed memory would be the first to be handed out again.
  const Region later(type(), kPage);
  end_case_unless(expect(id, returned(later.begin()) != pointers[0] && returned(later.begin()) != pointers[1],
                         "the memory was freed: a new allocation has its address"));
  if (type().has(feature::checkable)) end_case_unless(expect_contents(id, first) && expect_contents(id, second));

  // With the extension a free may block, and so deadlock inside a callback.
  if (!device().has(feature::no_ext)) {
    for (void* pointer : pointers) UNDER(id, clSVMFree(context(), pointer));
    return;
  }
  REQUIRE_OK(id, enqueue_free(pointers, free_and_note, context()));
  REQUIRE_OK(id, clFinish(queue()));
  await_free_call(id);
}

USVM_TEST(enqfree_list_copied, "The list may be overwritten once the call returns",
          each_type(req::enqfree_list_copied).checks(req::info_freed_pointer)) {
  constexpr RequirementId id = req::enqfree_list_copied;
  for (auto [with_callback, count] : subcases(axis<bool>("callback", {true, false}), axis<size_t>("count", {1, 9}))) {
    AllocationList listed(count);
    AllocationList decoys(count);
    const HostMemory list{Data(bytes_of(listed.pointers))};
    UserEvent blocker;
    REQUIRE_OK(id, enqueue_free({list.begin<void*>(), count}, with_callback ? note_free : nullptr, nullptr, &blocker));
    list.overwrite_with(Data(bytes_of(decoys.pointers)));
    SETUP(blocker.complete());
    if (!with_callback) listed.release();
    REQUIRE_OK(id, clFinish(queue()));
    if (with_callback) {
      // A driver that fails with a callback is not left to free the wrong memory.
      end_case_unless(expect_listed(id, await_free_call(id), listed.pointers));
      continue;
    }
    for (void* pointer : listed.pointers) expect_freed(id, pointer);
    for (Allocation& decoy : decoys.memory) {
      if (!expect_alive(id, decoy.begin())) decoy.release();
    }
  }
}

USVM_TEST(enqfree_system_pointer, "Pointers from malloc reach the callback", each_type(req::enqfree_system_pointer)) {
  constexpr RequirementId id = req::enqfree_system_pointer;
  const Allocation first(host_memory(), 100);
  const Allocation second(host_memory(), 3 * kPage);
  const Allocation typed(type(), 100);
  for (size_t count : subcases(axis<size_t>("count", {1, 3}))) {
    std::vector<void*> pointers{first.begin(), typed.begin(), second.begin()};
    pointers.resize(count);
    REQUIRE_OK(id, enqueue_free(pointers, note_free));
    REQUIRE_OK(id, clFinish(queue()));
    expect_listed(id, await_free_call(id), pointers);
  }
}

USVM_TEST(enqfree_null_entry, "NULL entries are passed over",
          each_type(req::enqfree_null_entry).checks(req::info_freed_pointer)) {
  constexpr RequirementId id = req::enqfree_null_entry;
  for (auto [position, with_callback] : subcases(counting("position", 3), yes_no("callback"))) {
    AllocationList listed(2);
    std::vector<void*> list = listed.pointers;
    list.insert(list.begin() + static_cast<std::ptrdiff_t>(position), nullptr);
    if (!EXPECT_OK(id, enqueue_free(list, with_callback ? note_free : nullptr))) continue;
    if (!with_callback) listed.release();
    REQUIRE_OK(id, clFinish(queue()));
    if (with_callback) {
      FreeCall call = await_free_call(id);
      std::erase(call.pointers, nullptr);  // whether the callback sees the NULL is not said
      expect(id, call.pointers == listed.pointers, "the callback did not get the two pointers that are not NULL");
    } else {
      for (void* pointer : listed.pointers) expect_freed(id, pointer);
    }
  }
  CommandFixture fixture;
  check_event_type(id, fixture, Command::NullFree);
  check_held(id, fixture, Command::NullFree, session().second_queue(), Hold::WaitList, true);
}

USVM_TEST(enqfree_empty, "An empty free is a command like any other", each_type(req::enqfree_empty)) {
  CommandFixture fixture;
  check_event_type(req::enqfree_empty, fixture, Command::EmptyFree);
  for (auto [where, with_event] : subcases(side_queues(), spread(yes_no("event")))) {
    check_held(req::enqfree_empty, fixture, Command::EmptyFree, where.value, Hold::WaitList, with_event);
  }
}

USVM_TEST(enqfree_count_mismatch, "The list and its count must agree", each_type(req::enqfree_count_mismatch)) {
  AllocationList listed(1);
  for (bool with_callback : subcases(yes_no("callback"))) {
    const FreeCallback ignore = [](cl_command_queue, cl_uint, void*[], void*) {};
    const FreeCallback callback = with_callback ? ignore : nullptr;
    auto free_list = [&](cl_uint count, void** list) {
      return clEnqueueSVMFree(queue(), count, list, callback, nullptr, 0, nullptr, nullptr);
    };
    EXPECT_CODE(req::enqfree_count_mismatch, CL_INVALID_VALUE, free_list(0, listed.pointers.data()));
    EXPECT_CODE(req::enqfree_count_mismatch, CL_INVALID_VALUE, free_list(1, nullptr));
    EXPECT_CODE(req::enqfree_count_mismatch, CL_INVALID_VALUE, free_list(3, nullptr));
    REQUIRE_OK(req::enqfree_count_mismatch, clFinish(queue()));
  }
}

}  // namespace
}  // namespace usvm
