// OpenCL objects that are the model's own, and references to those that are the driver's.
#pragma once

#include <memory>
#include <mutex>

#include "layers/extension/handle_table.hpp"
#include "layers/model/model.hpp"

namespace usvm::model {

// The handle stays valid while the application holds a reference or the model needs the object.
template <class Object, class Handle, cl_int kInvalid>
class Counted : public std::enable_shared_from_this<Object> {
 public:
  // Null for an invalid handle.
  static std::shared_ptr<Object> find(Handle handle) { return published().find(handle).lock(); }

  Handle handle() { return reinterpret_cast<Handle>(this); }

  // Gives the application its first reference.
  Handle publish() {
    is_published_ = true;
    published().set(handle(), this->weak_from_this());
    retain(handle());
    return handle();
  }

  // As clRetainEvent and its kin.
  static cl_int CL_API_CALL retain(Handle handle) { return count(handle, 1); }
  static cl_int CL_API_CALL release(Handle handle) { return count(handle, -1); }

  cl_uint references() {
    const std::lock_guard lock(mutex_);
    return references_;
  }

 protected:
  ~Counted() {
    if (is_published_) published().erase(handle());
  }

 private:
  static cl_int count(Handle handle, int step) {
    const std::shared_ptr<Object> object = find(handle);
    if (object == nullptr) return kInvalid;
    Counted& counted = *object;
    const std::lock_guard lock(counted.mutex_);
    if (step < 0 && counted.references_ == 0) return kInvalid;
    counted.references_ += step;
    counted.self_ = counted.references_ != 0 ? object : nullptr;
    return CL_SUCCESS;
  }

  static auto& published() {
    static auto* table = new HandleTable<Handle, std::weak_ptr<Object>>;
    return *table;
  }

  std::mutex mutex_;
  cl_uint references_ = 0;
  bool is_published_ = false;
  std::shared_ptr<Object> self_;
};

// Takes over a reference to a driver's object.
template <class Pointee>
std::shared_ptr<Pointee> adopt(Pointee* handle, cl_int(CL_API_CALL* release)(Pointee*)) {
  return {handle, release};
}

// Takes a reference of its own.
template <class Pointee>
std::shared_ptr<Pointee> hold(Pointee* handle, cl_int(CL_API_CALL* retain)(Pointee*),
                              cl_int(CL_API_CALL* release)(Pointee*)) {
  retain(handle);
  return adopt(handle, release);
}

}  // namespace usvm::model
