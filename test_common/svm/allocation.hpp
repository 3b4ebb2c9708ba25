// Memory of any type.
#pragma once

#include <cstdint>
#include <vector>

#include "test_common/svm/session.hpp"

namespace usvm {

struct AllocationOptions {
  cl_svm_alloc_access_flags_khr access = 0;  // for clSVMAlloc, the device's two become write-only and read-only
  size_t alignment = 0;
  bool associated = false;  // even if the type needs no device
};

// A property list, without the 0 that ends it.
using Properties = std::vector<cl_properties>;

inline cl_properties as_property(cl_device_id device) { return reinterpret_cast<cl_properties>(device); }
// The least that allocating this type with these options takes.
Properties properties_for(const SvmType& type, const AllocationOptions& options = {});
Properties terminated(Properties properties);
// The nearest flag that clSVMAlloc has.
cl_svm_mem_flags core_access(cl_svm_alloc_access_flags_khr access);

// Calls the type's own allocation function, and checks nothing. Any thread may use these two.
void* allocate(const Session& where, const SvmType& type, size_t size, const AllocationOptions& options, cl_int& error);
cl_int deallocate(const Session& where, const SvmType& type, void* pointer);
void free_without_extension(const Session& where, const SvmType& type, void* pointer);

// No allocation is sure to succeed, so one that is refused ends the case as one that cannot run.
[[noreturn]] void lack_memory(const SvmType& type, size_t size);

// Waits for all commands before it frees, so no user event may be holding any that must stay held.
class Allocation {
 public:
  // In the current session, as set-up.
  Allocation(const SvmType& type, size_t size, const AllocationOptions& options = {});
  // Takes over memory that the test allocated itself.
  static Allocation adopt(const SvmType& type, void* pointer, size_t size, cl_svm_alloc_access_flags_khr access = 0);
  // Describes memory that belongs to someone else.
  static Allocation borrow(const SvmType& type, void* pointer, size_t size);
  Allocation(Allocation&& other) noexcept;
  ~Allocation();

  std::uint8_t* at(size_t offset) const { return begin_ + offset; }
  std::uint8_t* begin() const { return begin_; }
  size_t size() const { return size_; }
  const SvmType& type() const { return *type_; }
  Session& home() const { return *home_; }
  std::vector<AccessPath> paths(Direction direction) const;
  bool allows(AccessPath path, Direction direction) const;

  // Leaves the freeing to the test.
  void* release();

 private:
  Allocation(const SvmType& type, void* pointer, size_t size, cl_svm_alloc_access_flags_khr access, bool owned);

  const SvmType* type_;
  Session* home_;
  std::uint8_t* begin_;
  size_t size_;
  cl_svm_alloc_access_flags_khr access_;
  bool owned_;
};

}  // namespace usvm
