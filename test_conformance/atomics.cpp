// Atomic operations among the work-items of one device.

#include <numeric>
#include <set>

#include "test_conformance/support/sizes.hpp"

namespace usvm {
namespace {

struct AtomicOperation {
  std::string_view name;
  bool is_ordered;
  std::uint64_t (*apply)(std::uint64_t old, std::uint64_t operand);
};

struct AtomicKernel {
  std::string_view name;
  std::string_view group;  // kernels of one group do the same in different dialects
  KernelId id;
  std::string_view needs;
  size_t width;
  bool spans_groups;  // if not, its atomics have work-group scope, and each work-group has cells of its own
  std::vector<AtomicOperation> operations;
};

// The device's best dialect for each group; all of them in a thorough run.
Axis<AtomicKernel> atomic_kernels() {
  std::vector<AtomicKernel> kernels = {
#include "generated/atomic_table.inc"
  };
  std::set<std::string_view> groups;
  std::erase_if(kernels, [&](const AtomicKernel& each) {
    return unmet_need(each.needs, device().features) || !(groups.insert(each.group).second || settings().thorough);
  });
  return axis("kernel", kernels);
}

using Numbers = std::vector<std::uint64_t>;

Numbers numbers_of(const Bytes& bytes, size_t width) {
  Numbers numbers;
  for (size_t at = 0; at < bytes.size(); at += width) numbers.push_back(number_at(&bytes[at], width));
  return numbers;
}

// Operations that happened one after another form a chain: each value that the cell held was found by exactly one
// work-item, or else is the last. Sums of hashes compare the two sides without sorting them.
void expect_one_chain(const AtomicOperation& operation, std::uint64_t first, std::uint64_t last,
                      std::span<const std::uint64_t> operands, std::span<const std::uint64_t> found) {
  std::uint64_t balance = Random(first).next() - Random(last).next();
  for (size_t item = 0; item < operands.size(); ++item) {
    balance += Random(operation.apply(found[item], operands[item])).next() - Random(found[item]).next();
  }
  expect(req::cap_device_atomic, balance == 0,
         "{}: the values that the work-items found form no single history, so an update was lost", operation.name);
}

// Zeros where the order matters, so that comparisons can succeed.
Bytes first_values(const AtomicKernel& each, size_t cell_count) {
  Bytes first = random_bytes(cell_count * each.width);
  for (size_t cell = 0; cell < cell_count; ++cell) {
    if (each.operations[cell % each.operations.size()].is_ordered)
      std::fill_n(&first[cell * each.width], each.width, 0);
  }
  return first;
}

bool check_atomics(const AtomicKernel& each, size_t offset) {
  constexpr RequirementId id = req::cap_device_atomic;
  constexpr size_t kWideGroup = 256;  // so that several of a GPU's sub-groups contend
  const size_t items = settings().thorough ? 16384 : 1024;
  const Kernel atomics(each.id);
  const size_t group = atomics.group_size(each.spans_groups ? Kernel::kUsualGroup : kWideGroup);
  const size_t sharers = each.spans_groups ? items : group;
  const size_t count = each.operations.size();
  const size_t cell_count = items / sharers * count;
  auto sharers_of = [&](size_t cell, const Numbers& slots) {
    return std::span(slots).subspan(cell % count * items + cell / count * sharers, sharers);
  };

  const Bytes first = first_values(each, cell_count);
  Region memory(type(), 2 * kPage + first.size());
  memory.write(offset, Data(first));
  const Data operands = noise(count * items * each.width);
  const cl::Buffer slots = make_buffer(operands);
  REQUIRE_OK(id, atomics.set_all(memory.at(offset), slots));
  REQUIRE_OK(id, atomics.enqueue({}, items, group));
  REQUIRE_OK(id, clFinish(queue()));

  const Numbers before = numbers_of(first, each.width);
  const Numbers given = numbers_of(operands.bytes(), each.width);
  const Bytes last = memory.read(offset, first.size());
  for (size_t cell = 0; cell < cell_count; ++cell) {
    const AtomicOperation& operation = each.operations[cell % count];
    const auto own = sharers_of(cell, given);
    const std::uint64_t result = std::accumulate(own.begin(), own.end(), before[cell], operation.apply);
    const Data bytes = each.width == sizeof result ? Data(bytes_of(std::array{result}))
                                                   : Data(bytes_of(std::array{static_cast<cl_uint>(result)}));
    memory.should_hold(offset + cell * each.width, operation.is_ordered ? Data::undefined(each.width) : bytes);
  }
  if (!expect_contents(id, memory)) return false;
  const Numbers after = numbers_of(last, each.width);
  const Numbers found = numbers_of(read_buffer(slots(), operands.size()), each.width);
  for (size_t cell = 0; cell < cell_count; ++cell) {
    expect_one_chain(each.operations[cell % count], before[cell], after[cell], sharers_of(cell, given),
                     sharers_of(cell, found));
  }
  return true;
}

USVM_TEST(cap_device_atomic, "Every atomic operation, in every width, loses no update",
          each_type(req::cap_device_atomic)) {
  for (const auto& [each, offset] : subcases(atomic_kernels(), axis<size_t>("offset", {0, kPage - 16}))) {
    if (!check_atomics(each, offset)) return;
  }
}

}  // namespace
}  // namespace usvm
