#include "test_conformance/support/sizes.hpp"

namespace usvm {

Axis<size_t> small_sizes() {
  return axis<size_t>("size", {1, 2, 3, 4, 7, 16, 33, 128, 255, 1021, 4095, 4096, 4097, 12290, 65536, 65539});
}

Axis<size_t> offsets(std::string_view name) { return axis<size_t>(name, {0, 1, 2, 4, 7, 64, 4093, 4096}); }

Axis<size_t> data_type_sizes(std::string_view name) {
  std::vector<size_t> sizes;
  for (size_t size = 1; size <= device().largest_data_type; size *= 2) sizes.push_back(size);
  return axis(name, sizes);
}

size_t large_size(size_t size) {
  if (settings().wimpy) skip_case("a wimpy run leaves out large sizes");
  const size_t limit = std::min(device().max_allocation, device().global_memory / 4);
  while (size > MiB / 4 && size + 2 * kMargin > limit) size /= 2;
  return size + kPage + 77;
}

}  // namespace usvm
