#include "test_conformance/support/pointer_facts.hpp"

#include <cstring>

namespace usvm {
namespace {

// A reproducer has other addresses and handles, so it needs their names.
Term term_for(const PointerQuery& query, std::uint64_t number) {
  const bool is_pointer =
      query.value == ask::kBase.value || query.value == ask::kDevice.value || number == as_number(device().id);
  return is_pointer ? Term(reinterpret_cast<const void*>(number)) : Term(number);
}

std::string listed(const PointerQuery& query, const Answer& answer) {
  std::vector<std::string> numbers;
  for (std::uint64_t number : answer) numbers.push_back(term_for(query, number).shown_value());
  return answer.size() == 1 ? numbers[0] : "[" + joined(numbers, ", ") + "]";
}

}  // namespace

PointerInfo::PointerInfo(Blame blame, const PointerQuery& query, const void* pointer, cl_device_id asking)
    : width_(query.width) {
  std::memset(room_, 0xA5, sizeof room_);
  REQUIRE_OK(blame, ext::clGetSVMPointerInfoKHR(context(), asking, pointer, query.value, sizeof room_, room_, &size_));
}

Answer PointerInfo::answer() const {
  Answer numbers;
  for (size_t at = 0; at < std::min(size_, sizeof room_); at += width_)
    numbers.push_back(number_at(&bytes_of(room_)[at], width_));
  return numbers;
}

Term PointerInfo::operator[](size_t index) const {
  const std::uint8_t* element = &bytes_of(room_)[index * width_];
  return {number_at(element, width_), mark_output(progress().log.end(), element, width_)};
}

bool expect_answer(RequirementId id, const PointerQuery& query, const void* pointer, const Answer& expected,
                   cl_device_id asking) {
  const PointerInfo info(id, query, pointer, asking);
  const Answer actual = info.answer();
  if (actual == expected) return expect(id, true, "");
  const size_t first = std::ranges::mismatch(actual, expected).in1 - actual.begin();
  return expect(id,
                actual.size() != expected.size() ? info.size() == expected.size() * query.width
                                                 : info[first] == term_for(query, expected[first]),
                "CL_SVM_INFO_{}_KHR of {}{}: expected {}, actual {}", query.name, shown(pointer),
                asking == nullptr ? "" : " with a device", listed(query, expected), listed(query, actual));
}

void expect_unknown(RequirementId id, const void* pointer, cl_device_id asking) {
  for (const PointerQuery& query : ask::kAll) {
    const Answer fallback{query.value == CL_SVM_INFO_TYPE_INDEX_KHR ? CL_UINT_MAX : 0};
    expect_answer(id, query, pointer, query.value == CL_SVM_INFO_PROPERTIES_KHR ? Answer{} : fallback, asking);
  }
}

bool expect_alive(RequirementId id, const void* pointer) {
  return !device().has(feature::ext) || expect(id, PointerInfo(kSetUp, ask::kBase, pointer)[0] != 0,
                                               "{} was freed: the pointer query no longer knows it", shown(pointer));
}

void let_frees_take_effect() {
  SETUP(clFinish(queue()));
  settle();
}

void expect_freed(RequirementId id, const void* pointer) {
  if (!device().has(feature::ext)) return;
  if (PointerInfo(kSetUp, ask::kBase, pointer)[0].value == 0) return record_holds(id);
  let_frees_take_effect();
  if (expect(req::info_freed_pointer, PointerInfo(req::info_freed_pointer, ask::kBase, pointer)[0] == 0,
             "the pointer query still knows {}: it was not freed, or its record was left", shown(pointer)))
    return record_holds(id);
  leave_unchecked(id, "the pointer query cannot show whether the memory was freed; see info.freed-pointer");
}

}  // namespace usvm
