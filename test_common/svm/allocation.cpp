#include "test_common/svm/allocation.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "test_common/check/checks.hpp"

namespace usvm {
namespace {

Properties properties_on(const Session& where, const SvmType& type, const AllocationOptions& options) {
  Properties list;
  auto add = [&](bool wanted, cl_properties name, cl_properties value) {
    if (!wanted) return;
    list.push_back(name);
    list.push_back(value);
  };
  add(options.associated || where.must_associate(type), CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR,
      as_property(where.device().id));
  add(options.access != 0, CL_SVM_ALLOC_ACCESS_FLAGS_KHR, options.access);
  add(options.alignment != 0, CL_SVM_ALLOC_ALIGNMENT_KHR, options.alignment);
  return list;
}

void* allocate_for_setup(const SvmType& type, size_t size, const AllocationOptions& options) {
  const Session& where = session();
  if (size > device().max_allocation && type.origin != Origin::Malloc)
    skip_case(formatted("needs an allocation of {} bytes, which is above the device's limit", size));
  cl_int error = kUnwrittenError;
  void* pointer = UNDER(kSetUp, allocate(where, type, size, options, error));
  if (pointer != nullptr && error == CL_SUCCESS) return pointer;
  if (pointer == nullptr && is_shortage(error)) lack_memory(type, size);
  const std::string failure = formatted("allocating {} bytes of {} gave {} and {}", size, type.label,
                                        pointer == nullptr ? "NULL" : "a pointer", error_name(error));
  if (error != CL_SUCCESS && type.origin == Origin::Table) expect_success(kSetUp, error);
  fail_setup(failure, returned(pointer) != nullptr);
}

}  // namespace

void lack_memory(const SvmType& type, size_t size) {
  cannot_run(formatted("lack of resources: no memory for an allocation\nit was for {} bytes of {}", size, type.label));
}

Properties properties_for(const SvmType& type, const AllocationOptions& options) {
  return properties_on(session(), type, options);
}

cl_svm_mem_flags core_access(cl_svm_alloc_access_flags_khr access) {
  if (has_any(access, CL_SVM_ALLOC_ACCESS_DEVICE_NOREAD_KHR)) return CL_MEM_WRITE_ONLY;
  return has_any(access, CL_SVM_ALLOC_ACCESS_DEVICE_NOWRITE_KHR) ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
}

Properties terminated(Properties properties) {
  properties.push_back(0);
  return properties;
}

void* allocate(const Session& where, const SvmType& type, size_t size, const AllocationOptions& options,
               cl_int& error) {
  if (type.origin == Origin::Table) {
    const Properties list = terminated(properties_on(where, type, options));
    return ext::clSVMAllocWithPropertiesKHR(where.context(), list.size() > 1 ? list.data() : nullptr, type.type_index(),
                                            size, &error);
  }
  constexpr size_t kAlignment = sizeof(cl_long16);
  void* pointer = type.origin == Origin::Malloc
                      ? std::aligned_alloc(kAlignment, (size + kAlignment - 1) / kAlignment * kAlignment)
                      : clSVMAlloc(where.context(), type.core_flags | core_access(options.access), size,
                                   static_cast<cl_uint>(options.alignment));
  if (type.origin == Origin::Malloc) note::heap_memory(pointer, size);
  error = pointer != nullptr ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return pointer;
}

cl_int deallocate(const Session& where, const SvmType& type, void* pointer) {
  if (type.origin == Origin::Table) return ext::clSVMFreeWithPropertiesKHR(where.context(), nullptr, 0, pointer);
  free_without_extension(where, type, pointer);
  return CL_SUCCESS;
}

void free_without_extension(const Session& where, const SvmType& type, void* pointer) {
  if (type.origin != Origin::Malloc) return clSVMFree(where.context(), pointer);
  note::forget_memory(pointer);
  std::free(pointer);
}

Allocation::Allocation(const SvmType& type, void* pointer, size_t size, cl_svm_alloc_access_flags_khr access,
                       bool owned)
    : type_(&type),
      home_(&session()),
      begin_(static_cast<std::uint8_t*>(pointer)),
      size_(size),
      access_(access),
      owned_(owned) {}

Allocation::Allocation(const SvmType& type, size_t size, const AllocationOptions& options)
    : Allocation(type, allocate_for_setup(type, size, options), size, options.access, true) {}

Allocation Allocation::adopt(const SvmType& type, void* pointer, size_t size, cl_svm_alloc_access_flags_khr access) {
  return {type, pointer, size, access, pointer != nullptr};
}

Allocation Allocation::borrow(const SvmType& type, void* pointer, size_t size) {
  return {type, pointer, size, 0, false};
}

Allocation::Allocation(Allocation&& other) noexcept
    : type_(other.type_),
      home_(other.home_),
      begin_(other.begin_),
      size_(other.size_),
      access_(other.access_),
      owned_(std::exchange(other.owned_, false)) {}

Allocation::~Allocation() {
  if (!owned_) return;

  settle();
  // Both functions may free any allocation. This one cannot be missing, and the tests of freeing check the other.
  UNDER(kSetUp, free_without_extension(*home_, *type_, begin_));
}

std::vector<AccessPath> Allocation::paths(Direction direction) const {
  std::vector<AccessPath> legal = legal_paths(type_->capabilities, access_, direction);
  // A copy shows the device's view as well, so only the tests of kernels need to wait for a compiler.
  if (!home_->device().has_compiler && std::ranges::count(legal, AccessPath::Copy) != 0)
    std::erase(legal, AccessPath::Kernel);
  return legal;
}

bool Allocation::allows(AccessPath path, Direction direction) const {
  if (path == AccessPath::Fill) return direction == Direction::Write && is_fillable(*type_, access_);
  return std::ranges::count(legal_paths(type_->capabilities, access_, direction),
                            path == AccessPath::Transfer ? AccessPath::Copy : path) != 0;
}

void* Allocation::release() {
  owned_ = false;
  return begin_;
}

}  // namespace usvm
