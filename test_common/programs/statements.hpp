// A script's calls as C statements.
#pragma once

#include <string>

#include "test_common/programs/script.hpp"

namespace usvm::programs {

struct QuestionText {
  cl_svm_pointer_info_khr id;
  std::string_view name;
  std::string_view member;  // of the C file's `answer`
};

// Indexed by Question.
inline constexpr QuestionText kQuestions[] = {
    {CL_SVM_INFO_BASE_PTR_KHR, "CL_SVM_INFO_BASE_PTR_KHR", "pointer"},
    {CL_SVM_INFO_SIZE_KHR, "CL_SVM_INFO_SIZE_KHR", "size"},
    {CL_SVM_INFO_TYPE_INDEX_KHR, "CL_SVM_INFO_TYPE_INDEX_KHR", "index"},
    {CL_SVM_INFO_ACCESS_FLAGS_KHR, "CL_SVM_INFO_ACCESS_FLAGS_KHR", "bits"},
    {CL_SVM_INFO_ASSOCIATED_DEVICE_HANDLE_KHR, "CL_SVM_INFO_ASSOCIATED_DEVICE_HANDLE_KHR", "pointer"},
    {CL_SVM_INFO_CAPABILITIES_KHR, "CL_SVM_INFO_CAPABILITIES_KHR", "bits"},
};

struct Statement {
  std::string text;  // without its semicolon
  bool returns_error = false;
  std::string check;  // what else must be so afterwards, as a statement
};

// The OpenCL function, or what the host does.
std::string_view name_of(Verb verb);
// "a1 + 16", "b2", "host0" or "NULL".
std::string expression_for(const Script& script, Place place);
Statement statement_for(const Script& script, const Target& target, size_t position);

// The OpenCL calls and the host's use of SVM, up to the call at `last`: a line each.
std::string listing(const Script& script, const Target& target, size_t last);

}  // namespace usvm::programs
