// What clGetSVMPointerInfoKHR answers.
#include <array>
#include <list>

#include "test_conformance/support/allocating.hpp"
#include "test_conformance/support/pointer_facts.hpp"
#include "test_conformance/support/tables.hpp"

namespace usvm {
namespace {

// Overwrites the list afterwards, as a caller may.
Allocation allocate_with(const Properties& properties) {
  const HostMemory list{Data(bytes_of(terminated(properties)))};
  void* pointer = create(kSetUp, ext::clSVMAllocWithPropertiesKHR, context(), list.begin<cl_properties>(),
                         type().type_index(), 100);
  if (pointer == nullptr) fail_setup("allocating gave NULL", returned(pointer) != nullptr);
  list.overwrite_with(zeros(list.size()));
  return Allocation::adopt(type(), pointer, 100);
}

Axis<cl_device_id> asking_devices() { return {{"with-device", {"no", "yes"}}, {nullptr, device().id}}; }

// With no device named anywhere, the draft leaves it open whether the devices' entries are ANDed or ORed.
void expect_common_capabilities(const void* pointer, Capabilities most) {
  constexpr RequirementId id = req::info_capabilities_unassociated;
  const std::vector<Capabilities> table = platform_table();
  const Capabilities least = type().type_index() < table.size() ? table[type().type_index()] & most : 0;
  const PointerInfo info(id, ask::kCapabilities, pointer);
  expect(id, info.size() == sizeof least && (info[0] & least) == least && (info[0] & most) == info[0],
         "expected at least {} and at most {}, actual {}", describe_capabilities(least), describe_capabilities(most),
         info.answer().empty() ? "nothing" : describe_capabilities(info[0].value));
}

USVM_TEST(info_answers, "Each query tells how the allocation was made",
          each_type(feature::ext_type)
              .checks(req::info_type_index, req::info_capabilities_device, req::info_capabilities_associated,
                      req::info_capabilities_unassociated, req::info_access_flags, req::info_base, req::info_size,
                      req::info_device)) {
  struct Made {
    Allocation memory;
    AllocationOptions options;
  };
  // All stay alive, so that an answer about a neighbour or about the pool shows.
  std::vector<Made> all;
  const auto sizes = axis<size_t>("size", {1, 2, 63, 64, 100, 128, 200, 1000, 4095, 4096, 4097, 12290, 65536, 65539,
                                           std::min(MiB + 1, largest_modest_size()), largest_modest_size()});
  for (auto [access, size, associated, alignment] :
       subcases(access_flag_sets(), spread(sizes), spread(yes_no("associated")),
                spread(axis<size_t>("alignment", {0, 8})))) {
    const AllocationOptions options{access, alignment, associated || !type().has(can::DeviceUnassociated)};
    if (size <= MiB + 1 || access == 0 || !settings().thorough)
      all.push_back({Allocation(type(), size, options), options});
  }
  for (auto [number, asking] : subcases(counting("allocation", all.size()), asking_devices())) {
    const auto& [memory, options] = all[number];
    const void* pointer = memory.begin();
    expect_answer(req::info_type_index, ask::kTypeIndex, pointer, {type().type_index()}, asking);
    expect_answer(req::info_base, ask::kBase, pointer, {as_number(pointer)}, asking);
    expect_answer(req::info_base, ask::kBase, memory.at(memory.size() / 2), {as_number(pointer)}, asking);
    expect_answer(req::info_size, ask::kSize, pointer, {memory.size()}, asking);
    expect_answer(req::info_access_flags, ask::kAccessFlags, pointer, {options.access}, asking);
    expect_answer(req::info_device, ask::kDevice, pointer, {options.associated ? as_number(device().id) : 0}, asking);
    if (asking != nullptr) {
      expect_answer(req::info_capabilities_device, ask::kCapabilities, pointer, {type().capabilities}, asking);
    } else if (options.associated) {
      expect_answer(req::info_capabilities_associated, ask::kCapabilities, pointer, {type().capabilities});
    } else {
      expect_common_capabilities(pointer, type().capabilities);
    }
  }
}

USVM_TEST(info_among_many, "An allocation is found among hundreds, with gaps between them",
          each_type(feature::ext_type).checks(req::info_base, req::info_size)) {
  constexpr size_t kCount = 300;
  std::list<Allocation> all;
  for (size_t number = 0; number < kCount; ++number) all.emplace_back(type(), 1 + rng().below(300));
  all.remove_if([](const Allocation&) { return rng().below(10) == 0; });
  for (const Allocation& memory : all) {
    expect_answer(req::info_base, ask::kBase, memory.at(memory.size() - 1), {as_number(memory.begin())});
    expect_answer(req::info_size, ask::kSize, memory.begin(), {memory.size()});
  }
}

USVM_TEST(info_two_devices, "The answers are about the right device",
          each_type(feature::ext_type& feature::shared_by_two)
              .checks(req::info_capabilities_device, req::info_capabilities_associated,
                      req::info_capabilities_unassociated, req::info_device)) {
  const DevicePair& pair = two_devices();
  for (bool on_second : subcases(yes_no("associated-with-second"))) {
    const Session& other = on_second ? *pair.first : *pair.second;
    const UseSession use(on_second ? *pair.second : *pair.first);
    const Capabilities here = type_on(session()).capabilities;
    const Capabilities there = type_on(other).capabilities;
    const Allocation memory(type_on(session()), 100, {.associated = true});
    expect_answer(req::info_device, ask::kDevice, memory.begin(), {as_number(device().id)});
    expect_answer(req::info_capabilities_associated, ask::kCapabilities, memory.begin(), {here});
    expect_answer(req::info_capabilities_device, ask::kCapabilities, memory.begin(), {here}, device().id);
    if (has_all(here & there, can::ContextAccess)) {
      expect_answer(req::info_capabilities_device, ask::kCapabilities, memory.begin(), {there}, other.device().id);
      expect_answer(req::info_device, ask::kDevice, memory.begin(), {as_number(device().id)}, other.device().id);
    }
    if (!session().must_associate(type_on(session())))
      expect_common_capabilities(Allocation(type_on(session()), 100).begin(), here | there);
  }
}

USVM_TEST(info_other_devices_access, "Which access flags another device is told",
          each_type(req::info_access_flags_inaccessible)) {
  constexpr RequirementId id = req::info_access_flags_inaccessible;
  const UseSession use(*two_devices().first);
  const Allocation memory(type_on(session()), 100, {.access = CL_SVM_ALLOC_ACCESS_HOST_NOREAD_KHR, .associated = true});
  cl_bitfield flags = 0;
  const cl_int error =
      UNDER(id, ext::clGetSVMPointerInfoKHR(context(), two_devices().second->device().id, memory.begin(),
                                            CL_SVM_INFO_ACCESS_FLAGS_KHR, sizeof flags, &flags, nullptr));
  if (error != CL_SUCCESS) return observe(id, acceptance(error));
  observe(id, flags == CL_SVM_ALLOC_ACCESS_HOST_NOREAD_KHR ? "the flags given at allocation"
                                                           : formatted("{:#x} for flags of 0x1", flags));
}

USVM_TEST(info_properties, "The property list comes back as it was given", each_type(req::info_properties)) {
  const bool needs_device = !type().has(can::DeviceUnassociated);
  for (auto [permutation, count, defaults] :
       subcases(counting("permutation", 6), axis<size_t>("count", {3, 2, 1, 0}), spread(yes_no("default-values")))) {
    const Properties pairs[] = {naming(defaults && !needs_device ? nullptr : device().id),
                                {kAccessProperty, defaults ? 0U : 0x102U},
                                {kAlignmentProperty, defaults ? 0U : 16U}};
    std::array<size_t, 3> order{0, 1, 2};
    for (size_t step = 0; step < permutation; ++step) std::ranges::next_permutation(order);
    if (needs_device && std::count(order.begin(), order.begin() + count, 0) == 0) continue;
    Properties given;
    for (size_t at = 0; at < count; ++at) given.insert(given.end(), pairs[order[at]].begin(), pairs[order[at]].end());
    expect_answer(req::info_properties, ask::kProperties, allocate_with(given).begin(), terminated(given));
  }
}

USVM_TEST(info_properties_none, "No properties come back where none were given", each_type(req::info_properties_none)) {
  // The first may leave its list behind at the address that the second gets.
  std::optional<Allocation> memory(std::in_place, type(), 100, AllocationOptions{.alignment = 8});
  memory.emplace(type(), 100);
  for (cl_device_id asking : subcases(asking_devices()))
    expect_answer(req::info_properties_none, ask::kProperties, memory->begin(), {}, asking);
}

USVM_TEST(info_interior_pointer, "Every byte of an allocation gives the same answers",
          each_type(req::info_interior_pointer)) {
  std::list<Allocation> neighbours;
  for (size_t size : subcases(axis<size_t>("size", {2, 64, 128, 129, kPage, 65539, largest_modest_size()}))) {
    neighbours.emplace_back(type(), std::min(size, kPage));
    const Allocation& memory = neighbours.emplace_back(
        type(), size, AllocationOptions{.access = CL_SVM_ALLOC_ACCESS_DEVICE_NOREAD_KHR, .associated = true});
    neighbours.emplace_back(type(), std::min(size, kPage));
    for (const PointerQuery& query : ask::kAll) {
      const Answer at_start = PointerInfo(kSetUp, query, memory.begin()).answer();
      for (size_t offset : {size_t{1}, size / 2, size - 1})
        expect_answer(req::info_interior_pointer, query, memory.at(offset), at_start);
    }
  }
}

USVM_TEST(info_core_allocation, "Memory from clSVMAlloc is known too", each_type(req::info_core_allocation)) {
  constexpr RequirementId id = req::info_core_allocation;
  for (auto [size, asking] : subcases(axis<size_t>("size", {1, 100, 65539, largest_modest_size()}), asking_devices())) {
    const Allocation memory(type(), size);
    for (const void* pointer : {memory.begin(), memory.at(size - 1)}) {
      expect_answer(id, ask::kBase, pointer, {as_number(memory.begin())}, asking);
      expect_answer(id, ask::kSize, pointer, {size}, asking);
      if (!table_offers(type().capabilities)) continue;  // then no index is the true one
      const PointerInfo index(id, ask::kTypeIndex, pointer, asking);
      expect(id, index.size() == sizeof(cl_uint) && index[0] < device().table.size(),
             "the type index {} is not in the table", index[0].value);
    }
  }
}

USVM_TEST(info_unknown_pointer, "A pointer in no allocation gets the defaults",
          whole_device(req::info_unknown_pointer)) {
  constexpr RequirementId id = req::info_unknown_pointer;
  std::vector<Allocation> alive;
  for (const SvmType* each : some_types(can::SingleAddressSpace & !feature::malloc))
    alive.emplace_back(*each, 100, AllocationOptions{.access = 1, .associated = true});
  for (cl_device_id asking : subcases(asking_devices())) {
    for (const Allocation& memory : alive) {
      const PointerInfo cached(kSetUp, ask::kSize, memory.begin());
      expect_unknown(id, nullptr, asking);
      // The bytes on either side may belong to another allocation, but not to this one.
      for (const void* outside : {memory.begin() - 1, memory.at(memory.size())}) {
        expect(id, PointerInfo(id, ask::kBase, outside, asking)[0] != memory.begin(),
               "{} is taken for part of the {} bytes at {}", shown(outside), memory.size(), shown(memory.begin()));
      }
    }
    expect_unknown(id, nullptr, asking);
    expect_unknown(id, wild_pointer(), asking);
    for (HostPlace place : subcases(host_places(Direction::Read))) expect_unknown(id, HostPage(place).begin(), asking);
  }
}

USVM_TEST(info_other_context, "Another context's allocation gets the defaults", each_type(req::info_other_context)) {
  Session& first = session();
  for (auto [reversed, asking] : subcases(yes_no("reversed"), asking_devices())) {
    const UseSession owner(reversed ? other_context() : first);
    const Allocation memory(type(), 100, {.associated = true});
    const PointerInfo cached(kSetUp, ask::kSize, memory.begin());
    const UseSession stranger(reversed ? first : other_context());
    expect_unknown(req::info_other_context, memory.begin(), asking);
    expect_unknown(req::info_other_context, memory.at(99), asking);
  }
}

USVM_TEST(info_freed_pointer, "A freed address gets the defaults until it is used again",
          each_type(req::info_freed_pointer)) {
  constexpr RequirementId id = req::info_freed_pointer;
  const Allocation neighbour(type(), 100);
  using Freeing = cl_int (*)(void*);
  const auto ways = axis<Named<Freeing>>(
      "freed-by", {{"clSVMFreeWithPropertiesKHR",
                    [](void* pointer) { return ext::clSVMFreeWithPropertiesKHR(context(), nullptr, 0, pointer); }},
                   {"clSVMFree", [](void* pointer) { return clSVMFree(context(), pointer), CL_SUCCESS; }},
                   {"clEnqueueSVMFree", [](void* pointer) {
                      return clEnqueueSVMFree(queue(), 1, &pointer, nullptr, nullptr, 0, nullptr, nullptr);
                    }}});
  for (auto [way, size] : subcases(ways, axis<size_t>("size", {100, 65539}))) {
    auto* pointer = static_cast<std::uint8_t*>(
        Allocation(type(), size, {.access = CL_SVM_ALLOC_ACCESS_DEVICE_NOREAD_KHR}).release());
    const PointerInfo cached(kSetUp, ask::kSize, pointer);
    SETUP(way.value(pointer));
    let_frees_take_effect();
    expect_unknown(id, pointer);
    expect_unknown(id, pointer + size - 1);
    const Allocation successor(type(), size - 1);
    if (successor.begin() != pointer) continue;
    expect(id, PointerInfo(id, ask::kSize, pointer)[0] != size,
           "the address is in use again, and still has its old size");
    if (type().origin == Origin::Table) expect_answer(id, ask::kAccessFlags, pointer, {0});
  }
}

}  // namespace
}  // namespace usvm
