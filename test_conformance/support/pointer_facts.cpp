#include "test_conformance/support/pointer_facts.hpp"

#include <cstring>

namespace usvm {
namespace {

std::string listed(const Answer& answer) {
  std::vector<std::string> numbers;
  for (std::uint64_t number : answer) numbers.push_back(formatted("{:#x}", number));
  return answer.size() == 1 ? numbers[0] : "[" + joined(numbers, ", ") + "]";
}

}  // namespace

Answer answer_to(const PointerQuery& query, const void* pointer, cl_device_id asking) {
  std::uint8_t room[256];
  std::memset(room, 0xA5, sizeof room);
  size_t size = sizeof room;
  note_driver_involved();
  STEP(ext().clGetSVMPointerInfoKHR(context(), asking, pointer, query.value, sizeof room, room, &size));
  Answer answer;
  for (size_t at = 0; at < std::min(size, sizeof room); at += query.width) {
    std::uint32_t narrow = 0;
    std::uint64_t wide = 0;
    std::memcpy(query.width == sizeof narrow ? static_cast<void*>(&narrow) : &wide, room + at, query.width);
    answer.push_back(wide | narrow);
  }
  return answer;
}

Answer answer_in_setup(const PointerQuery& query, const void* pointer) {
  const SetupScope setup;
  return answer_to(query, pointer);
}

bool expect_answer(RequirementId id, const PointerQuery& query, const void* pointer, const Answer& expected,
                   cl_device_id asking) {
  checking(id);
  const Answer actual = answer_to(query, pointer, asking);
  if (actual == expected) return expect(id, true, "");
  return expect(id, false, "CL_SVM_INFO_{}_KHR of {}{}: expected {}, actual {}", query.name, shown(pointer),
                asking == nullptr ? "" : " with a device", listed(expected), listed(actual));
}

void expect_unknown(RequirementId id, const void* pointer, cl_device_id asking) {
  for (const PointerQuery& query : ask::kAll) {
    const Answer fallback{query.value == CL_SVM_INFO_TYPE_INDEX_KHR ? CL_UINT_MAX : 0};
    expect_answer(id, query, pointer, query.value == CL_SVM_INFO_PROPERTIES_KHR ? Answer{} : fallback, asking);
  }
}

bool expect_alive(RequirementId id, const void* pointer) {
  return !device().has(feature::ext) || expect(id, answer_in_setup(ask::kBase, pointer) != Answer{0},
                                               "{} was freed: the pointer query no longer knows it", shown(pointer));
}

void expect_freed(RequirementId id, const void* pointer) {
  if (!device().has(feature::ext)) return;
  expect(id, answer_in_setup(ask::kBase, pointer) == Answer{0}, "{} was not freed: the pointer query still knows it",
         shown(pointer));
}

}  // namespace usvm
