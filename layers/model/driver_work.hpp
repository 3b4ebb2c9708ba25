// Commands that the driver carries out, once the scheduler lets them run.
#pragma once

#include <algorithm>

#include "layers/model/device_access.hpp"
#include "layers/model/scheduler.hpp"

namespace usvm::model {

// An origin, a region or a work size, copied because the caller may reuse it.
class Triple {
 public:
  Triple(const size_t* values, size_t count = 3) : is_given_(values != nullptr) {
    if (is_given_) std::copy_n(values, count, values_.begin());
  }
  operator const size_t*() const { return is_given_ ? values_.data() : nullptr; }

 private:
  std::array<size_t, 3> values_{};
  bool is_given_;
};

// Makes the call on that queue, with that wait list and no event.
using Issue = std::function<cl_int(cl_command_queue queue, WaitList wait_list)>;

// Gets the errors that the driver finds at the enqueue without running the command, by giving it a broken wait list.
cl_int rehearse(Queue& queue, const Issue& issue);
// Runs it. An error that the rehearsal missed is printed, since the enqueue has long returned.
cl_int perform(Queue& queue, const Issue& issue);

// A buffer or an image, kept alive, and the SVM that it is made from, if any.
struct HeldMemory {
  std::shared_ptr<_cl_mem> object;
  Region region;
};
// Holds nothing if the handle is not that of a live buffer or image.
HeldMemory hold_memory(cl_mem handle);

}  // namespace usvm::model
