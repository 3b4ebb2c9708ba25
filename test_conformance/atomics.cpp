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

USVM_TEST(cap_device_atomic, "Every atomic operation, in every width, loses no update",
          each_type(req::cap_device_atomic)) {
  const size_t items = settings().thorough ? 16384 : 1024;
  Region memory(type(), 2 * kPage);
  for (const auto& [each, offset] : subcases(atomic_kernels(), axis<size_t>("offset", {0, kPage - 16}))) {
    const size_t count = each.operations.size();
    Bytes first = random_bytes(count * each.width);
    for (size_t index = 0; index < count; ++index) {
      if (each.operations[index].is_ordered)
        std::fill_n(&first[index * each.width], each.width, 0);  // so that comparisons can succeed
    }
    memory.write(offset, Data(first));
    const Data operands = noise(count * items * each.width);
    const cl::Buffer slots = make_buffer(operands);
    const Kernel atomics(each.id);
    REQUIRE_OK(req::cap_device_atomic, atomics.set_all(memory.at(offset), slots));
    REQUIRE_OK(req::cap_device_atomic, atomics.run(items));
    const Numbers before = numbers_of(first, each.width);
    const Numbers given = numbers_of(operands.bytes(), each.width);
    for (size_t index = 0; index < count; ++index) {
      const AtomicOperation& operation = each.operations[index];
      const std::uint64_t result =
          std::accumulate(&given[index * items], &given[index * items] + items, before[index], operation.apply);
      const Data bytes = each.width == sizeof result ? Data(bytes_of(std::array{result}))
                                                     : Data(bytes_of(std::array{static_cast<cl_uint>(result)}));
      memory.should_hold(offset + index * each.width, operation.is_ordered ? Data::undefined(each.width) : bytes);
    }
    const Numbers after = numbers_of(memory.read(offset, first.size()), each.width);
    if (!expect_contents(req::cap_device_atomic, memory)) return;
    const Numbers found = numbers_of(read_buffer(slots(), operands.size()), each.width);
    for (size_t index = 0; index < count; ++index)
      expect_one_chain(each.operations[index], before[index], after[index], {&given[index * items], items},
                       {&found[index * items], items});
  }
}

}  // namespace
}  // namespace usvm
