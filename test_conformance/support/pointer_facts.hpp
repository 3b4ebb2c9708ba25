// What clGetSVMPointerInfoKHR should say of a pointer.
#pragma once

#include "test_conformance/support/pointers.hpp"

namespace usvm {

struct PointerQuery {
  std::string_view name;
  cl_svm_pointer_info_khr value;
  size_t width;  // of one element of the answer
};

namespace ask {
inline constexpr PointerQuery kTypeIndex{"TYPE_INDEX", CL_SVM_INFO_TYPE_INDEX_KHR, sizeof(cl_uint)};
inline constexpr PointerQuery kCapabilities{"CAPABILITIES", CL_SVM_INFO_CAPABILITIES_KHR, sizeof(cl_bitfield)};
inline constexpr PointerQuery kProperties{"PROPERTIES", CL_SVM_INFO_PROPERTIES_KHR, sizeof(cl_properties)};
inline constexpr PointerQuery kAccessFlags{"ACCESS_FLAGS", CL_SVM_INFO_ACCESS_FLAGS_KHR, sizeof(cl_bitfield)};
inline constexpr PointerQuery kBase{"BASE_PTR", CL_SVM_INFO_BASE_PTR_KHR, sizeof(void*)};
inline constexpr PointerQuery kSize{"SIZE", CL_SVM_INFO_SIZE_KHR, sizeof(size_t)};
inline constexpr PointerQuery kDevice{"ASSOCIATED_DEVICE_HANDLE", CL_SVM_INFO_ASSOCIATED_DEVICE_HANDLE_KHR,
                                      sizeof(cl_device_id)};
inline constexpr PointerQuery kAll[] = {kTypeIndex, kCapabilities, kProperties, kAccessFlags, kBase, kSize, kDevice};
}  // namespace ask

// Every answer, widened to a list of numbers.
using Answer = std::vector<std::uint64_t>;

// One query in the current context. Besides giving the answer, it leaves it in any cache that the driver has.
class PointerInfo {
 public:
  PointerInfo(Blame blame, const PointerQuery& query, const void* pointer, cl_device_id asking = nullptr);
  PointerInfo(const PointerInfo&) = delete;

  Answer answer() const;
  Term size() const { return written(size_); }
  Term operator[](size_t index) const;

 private:
  size_t width_;
  std::uint64_t room_[32];
  size_t size_ = sizeof room_;
};

bool expect_answer(RequirementId id, const PointerQuery& query, const void* pointer, const Answer& expected,
                   cl_device_id asking = nullptr);

// Every query gives its default.
void expect_unknown(RequirementId id, const void* pointer, cl_device_id asking = nullptr);
// A driver may give memory back only when its queues have finished.
void let_frees_take_effect();
// These two check nothing without the extension, since nothing else can tell.
bool expect_alive(RequirementId id, const void* pointer);
// An answer that stays the old one violates info.freed-pointer alone, so the test must declare that.
void expect_freed(RequirementId id, const void* pointer);

}  // namespace usvm
