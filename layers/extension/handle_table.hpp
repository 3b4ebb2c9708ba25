// What a layer knows about each of some OpenCL objects.
#pragma once

#include <mutex>
#include <unordered_map>
#include <utility>

namespace usvm::extension {

// Thread-safe. Values are destroyed outside the lock, so their destructors may call the driver.
// Make each table with `new` and never delete it: drivers call back while the process exits.
template <class Handle, class Value>
class HandleTable {
 public:
  // A default value if there is none.
  Value find(Handle handle) const {
    const std::lock_guard lock(mutex_);
    const auto found = values_.find(handle);
    return found == values_.end() ? Value{} : found->second;
  }

  void set(Handle handle, Value value) {
    const std::lock_guard lock(mutex_);
    std::swap(values_[handle], value);
  }

  // If there is a value, `keep` may change it, and says whether it stays. Returns whether there was one.
  template <class Keep>
  bool update(Handle handle, Keep keep) {
    typename Values::node_type dropped;
    const std::lock_guard lock(mutex_);
    const auto found = values_.find(handle);
    if (found == values_.end()) return false;
    if (!keep(found->second)) dropped = values_.extract(found);
    return true;
  }

  void erase(Handle handle) {
    update(handle, [](const Value&) { return false; });
  }

 private:
  using Values = std::unordered_map<Handle, Value>;
  mutable std::mutex mutex_;
  Values values_;
};

}  // namespace usvm::extension
