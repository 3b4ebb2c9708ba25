#include "test_conformance/support/sizes.hpp"

namespace usvm {
namespace {

// A table of pointers at the start of one allocation, which lead into it and into two others.
class PointerWeb {
 public:
  static constexpr size_t kCount = 12;

  PointerWeb() {
    for (size_t size : {2 * kPage, kPage + 4, 17 * kPage}) regions_.emplace_back(type(), size);
  }

  Region& table() { return regions_[0]; }
  Region& region_of(size_t entry) { return regions_[entry % regions_.size()]; }
  std::uint8_t* target(size_t entry) { return region_of(entry).at(offsets_[entry]); }

  // Entries lead to different words, the last word of each allocation among them.
  void choose_targets() {
    for (size_t entry = 0; entry < kCount; ++entry) {
      const size_t words_back = entry < regions_.size() ? 0 : entry * 32 + rng().below(32);
      offsets_[entry] = region_of(entry).size() - (words_back + 1) * sizeof(cl_uint);
    }
  }

  void expect_kernel_follows(RequirementId id) {
    const Kernel kernel(kernel::follow_pointers);
    const void* others[] = {regions_[1].begin(), regions_[2].begin()};
    SETUP(type().origin == Origin::Malloc ? kernel.set_flag(CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, true)
                                          : kernel.list_pointers(others));
    for (cl_uint writes : {0, 1}) {
      const Data given = noise(kCount * sizeof(cl_uint));
      const cl::Buffer words = make_buffer(given);
      SETUP(kernel.set_all(table().begin(), words, cl_uint{kCount}, writes));
      REQUIRE_OK(id, kernel.run(kCount));
      Data pointed_at;
      for (size_t entry = 0; entry < kCount; ++entry) {
        Region& region = region_of(entry);
        if (writes) region.should_hold(offsets_[entry], given.slice(entry * sizeof(cl_uint), sizeof(cl_uint)));
        pointed_at.append(region.expected(offsets_[entry], sizeof(cl_uint)));
      }
      expect_bytes(id, read_buffer(words(), given.size()).data(), pointed_at);
    }
    for (Region& region : regions_) expect_contents(id, region);
  }

 private:
  std::vector<Region> regions_;
  size_t offsets_[kCount] = {};
};

USVM_TEST(sync_pointers_from_host, "A kernel can follow pointers that the host stored",
          each_type(req::sync_shared_pointers)) {
  PointerWeb web;
  for ([[maybe_unused]] size_t round : subcases(counting("round", 2))) {
    web.choose_targets();
    std::vector<void*> pointers;
    for (size_t entry = 0; entry < PointerWeb::kCount; ++entry) pointers.push_back(web.target(entry));
    web.table().write(0, Data(bytes_of(pointers)));
    web.expect_kernel_follows(req::sync_shared_pointers);
  }
}

USVM_TEST(sync_pointers_from_kernel, "The host and later kernels can follow pointers that a kernel stored",
          each_type(req::sync_shared_pointers)) {
  PointerWeb web;
  web.choose_targets();
  const Kernel store(kernel::report_addresses);
  for (size_t entry = 0; entry < PointerWeb::kCount; entry += 2) {
    const void* pair[] = {web.target(entry), web.target(entry + 1)};
    SETUP(store.set_all(web.table().at(entry * sizeof(void*)), pair[0], pair[1]));
    REQUIRE_OK(req::sync_shared_pointers, store.enqueue());
    web.table().should_hold(entry * sizeof(void*), Data(bytes_of(pair)));
  }
  // The host can follow them if they are its own addresses, and no kernel may unless they are.
  if (expect_contents(req::sync_shared_pointers, web.table())) web.expect_kernel_follows(req::sync_shared_pointers);
}

}  // namespace
}  // namespace usvm
