// Pointers that are stored in SVM.
#include "test_conformance/support/probes.hpp"

namespace usvm {
namespace {

// A table at the start of the first of three allocations leads into all three.
class LinkedRegions {
 public:
  LinkedRegions() {
    for (size_t size : {2 * kPage, kPage + 4, 17 * kPage}) regions_.emplace_back(type(), size);
  }

  Region& table() { return regions_[0]; }

  // Yields the table's entries. They lead to different words, the last word of each allocation among them.
  std::vector<const void*> choose_targets() {
    std::vector<const void*> pointers;
    targets_.clear();
    for (size_t entry = 0; entry < 12; ++entry) {
      Region& region = regions_[entry % regions_.size()];
      const size_t words_back = entry < regions_.size() ? 0 : entry * 32 + rng().below(32);
      targets_.push_back({&region, region.size() - (words_back + 1) * sizeof(cl_uint)});
      pointers.push_back(region.at(targets_.back().offset));
    }
    return pointers;
  }

  void expect_kernel_follows() {
    PointerFollower follower(table().begin());
    const void* others[] = {regions_[1].begin(), regions_[2].begin()};
    SETUP(type().origin == Origin::Malloc ? follower.kernel().set_flag(CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, true)
                                          : follower.kernel().list_pointers(others));
    follower.expect_follows(req::sync_shared_pointers, targets_);
  }

 private:
  std::vector<Region> regions_;
  std::vector<PointerFollower::Target> targets_;
};

USVM_TEST(sync_pointers_from_host, "A kernel can follow pointers that the host stored",
          each_type(req::sync_shared_pointers)) {
  LinkedRegions linked;
  for ([[maybe_unused]] size_t round : subcases(counting("round", 2))) {
    linked.table().write(0, Data(bytes_of(linked.choose_targets())));
    linked.expect_kernel_follows();
  }
}

USVM_TEST(sync_pointers_from_kernel, "The host and later kernels can follow pointers that a kernel stored",
          each_type(req::sync_shared_pointers)) {
  LinkedRegions linked;
  const std::vector<const void*> pointers = linked.choose_targets();
  const Kernel store(kernel::report_addresses);
  for (size_t entry = 0; entry < pointers.size(); entry += 2) {
    SETUP(store.set_all(linked.table().at(entry * sizeof(void*)), pointers[entry], pointers[entry + 1]));
    REQUIRE_OK(req::sync_shared_pointers, store.enqueue());
  }
  linked.table().should_hold(0, Data(bytes_of(pointers)));
  // The host can follow them if they are its own addresses, and no kernel may unless they are.
  if (expect_contents(req::sync_shared_pointers, linked.table())) linked.expect_kernel_follows();
}

}  // namespace
}  // namespace usvm
