// The sizes and errors of clGetSVMPointerInfoKHR.
#include "test_conformance/support/pointer_facts.hpp"
#include "test_conformance/support/tables.hpp"

namespace usvm {
namespace {

constexpr std::uint8_t kUntouchedByte = 0xA5;

Axis<PointerQuery> pointer_queries() {
  return axis<PointerQuery>("query", {std::begin(ask::kAll), std::end(ask::kAll)});
}

// An allocation with properties, if its type can have them. Queries are about it if `known`, and else about NULL.
class QuerySubject {
 public:
  cl_int get(bool known, cl_svm_pointer_info_khr name, size_t size, void* value, size_t* size_out) const {
    return ext::clGetSVMPointerInfoKHR(context(), nullptr, pointer(known), name, size, value, size_out);
  }
  size_t answer_size(bool known, const PointerQuery& query) const {
    if (query.value != CL_SVM_INFO_PROPERTIES_KHR) return query.width;
    return known && type().origin == Origin::Table ? (properties_for(type(), kOptions).size() + 1) * query.width : 0;
  }
  const void* pointer(bool known) const { return known ? memory_.begin() : nullptr; }

 private:
  static constexpr AllocationOptions kOptions{.alignment = 8};
  Allocation memory_{type(), 100, kOptions};
};

USVM_TEST(info_size_protocol, "Sizes work as in every OpenCL query", each_type(req::info_size_protocol)) {
  constexpr RequirementId id = req::info_size_protocol;
  const QuerySubject subject;
  for (auto [query, known] : subcases(pointer_queries(), yes_no("known-pointer"))) {
    const size_t size = subject.answer_size(known, query);
    EXPECT_OK(id, subject.get(known, query.value, 0, nullptr, nullptr));
    for (size_t offered : {size_t{0}, size_t{1}, size_t{1000}}) {
      size_t reported = SIZE_MAX;
      EXPECT_OK(id, subject.get(known, query.value, offered, nullptr, &reported));
      expect_equal(id, "the size, given no buffer", written(reported), size);
    }
    Bytes exact(size + 32, kUntouchedByte);
    Bytes roomy = exact;
    size_t reported = SIZE_MAX;
    EXPECT_OK(id, subject.get(known, query.value, size, exact.data(), nullptr));
    EXPECT_OK(id, subject.get(known, query.value, size + 13, roomy.data(), &reported));
    expect_equal(id, "the size, given a larger buffer", written(reported), size);
    expect(id, written(exact[size]) == kUntouchedByte && written(roomy[size + 13]) == kUntouchedByte,
           "the query wrote past the buffer");
    for (size_t at = 0; at < size; ++at)
      expect_equal(id, "a byte of the answer, given a larger buffer", written(roomy[at]), written(exact[at]));
  }
}

USVM_TEST(info_errors, "A malformed query is refused",
          each_type(req::info_short_buffer).checks(req::info_null_context, req::info_bad_name)) {
  const QuerySubject subject;
  std::uint64_t room[16];
  for (auto [query, known] : subcases(pointer_queries(), yes_no("known-pointer"))) {
    EXPECT_CODE(
        req::info_null_context, CL_INVALID_CONTEXT,
        ext::clGetSVMPointerInfoKHR(nullptr, nullptr, subject.pointer(known), query.value, sizeof room, room, nullptr));
    const size_t size = subject.answer_size(known, query);
    if (size == 0) continue;
    for (size_t offered : {size - 1, size - query.width, size_t{0}}) {
      EXPECT_CODE(req::info_short_buffer, CL_INVALID_VALUE, subject.get(known, query.value, offered, room, nullptr));
    }
  }
  const auto names =
      axis<cl_uint>("name", {0, 0x7FF0, CL_SVM_ALLOC_ALIGNMENT_KHR, 0x10000 | CL_SVM_INFO_SIZE_KHR, CL_UINT_MAX});
  for (auto [name, known] : subcases(names, yes_no("known-pointer"))) {
    size_t size = 0;
    EXPECT_CODE(req::info_bad_name, CL_INVALID_VALUE, subject.get(known, name, sizeof room, room, nullptr));
    EXPECT_CODE(req::info_bad_name, CL_INVALID_VALUE, subject.get(known, name, 0, nullptr, &size));
  }
}

USVM_TEST(info_foreign_device, "A device from outside the context is refused",
          each_type(req::info_foreign_device & !feature::malloc)) {
  const LoneDevice lone;
  type_on(session());  // which skips the case if a sub-device lacks it
  const QuerySubject subject;
  std::uint64_t room[16];
  for (auto [query, known] : subcases(pointer_queries(), yes_no("known-pointer"))) {
    EXPECT_CODE(req::info_foreign_device, CL_INVALID_DEVICE,
                ext::clGetSVMPointerInfoKHR(context(), lone.outsider(), subject.pointer(known), query.value,
                                            sizeof room, room, nullptr));
  }
}

}  // namespace
}  // namespace usvm
