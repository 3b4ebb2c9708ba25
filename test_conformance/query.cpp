// The type tables, and the other queries that describe a device.
#include <bit>

#include "test_conformance/support/tables.hpp"

namespace usvm {
namespace {

constexpr Capabilities kPoison = 0xA5A5A5A5A5A5A5A5;

// A null device stands for the platform.
cl_int get_table(cl_device_id of, size_t size, void* value, size_t* size_out) {
  return of == nullptr
             ? clGetPlatformInfo(device().platform, CL_PLATFORM_SVM_TYPE_CAPABILITIES_KHR, size, value, size_out)
             : clGetDeviceInfo(of, CL_DEVICE_SVM_TYPE_CAPABILITIES_KHR, size, value, size_out);
}

// Yields each entry as the query wrote it.
std::vector<Term> checked_table(RequirementId id, cl_device_id of) {
  size_t size = SIZE_MAX;
  REQUIRE_OK(id, get_table(of, 0, nullptr, &size));

  end_case_unless(expect(id, written(size) % sizeof(Capabilities) == 0 && written(size) < (1 << 24),
                         "the size is {}, which is no whole number of entries", size));
  const size_t count = size / sizeof(Capabilities);
  std::vector<Capabilities> exact(count + 2, kPoison);
  std::vector<Capabilities> roomy = exact;
  size_t size_again = SIZE_MAX;
  EXPECT_OK(id, get_table(of, size, exact.data(), nullptr));
  EXPECT_OK(id, get_table(of, size + sizeof(Capabilities), roomy.data(), &size_again));
  expect_equal(id, "the size, given a larger buffer", written(size_again), written(size));
  expect(id, written(exact[count]) == kPoison && written(roomy[count + 1]) == kPoison,
         "the query wrote past the buffer");
  std::vector<Term> table;
  for (size_t index = 0; index < count; ++index) {
    const Term& entry = table.emplace_back(written(exact[index]));
    expect(id, entry != kPoison, "entry {} was not written", index);
    expect(id, entry == written(roomy[index]), "two queries gave different values for entry {}", index);
  }
  return table;
}

std::vector<const Device*> devices_with_extension() {
  std::vector<const Device*> devices = platform().all_devices();
  std::erase_if(devices, [](const Device* each) { return !each->has(feature::ext); });
  return devices;
}

USVM_TEST(query_platform, "The platform is recent enough and has the new functions",
          whole_device(feature::ext).checks(req::query_platform_version, req::query_entry_points)) {
  const std::string version =
      UNDER(req::query_platform_version, query_text(clGetPlatformInfo, device().platform, CL_PLATFORM_VERSION));
  expect(req::query_platform_version, version_in(version) >= CL_MAKE_VERSION(2, 0, 0),
         "the platform's version is \"{}\"", version);
  for (const char* name : {"clSVMAllocWithPropertiesKHR", "clSVMFreeWithPropertiesKHR", "clGetSVMPointerInfoKHR",
                           "clGetSVMSuggestedTypeIndexKHR"}) {
    const void* address =
        UNDER(req::query_entry_points, clGetExtensionFunctionAddressForPlatform(device().platform, name));
    expect(req::query_entry_points, returned(address) != nullptr, "{} has no address", name);
  }
}

USVM_TEST(query_platform_types, "The platform's table is well formed, and each entry has a device",
          whole_device(feature::ext).checks(req::query_platform_types, req::query_type_has_device)) {
  const std::vector<Term> table = checked_table(req::query_platform_types, nullptr);
  if (table.empty()) not_applicable(req::query_type_has_device, "the table is empty");
  for (size_t index : subcases(counting("index", table.size()))) {
    auto has_it = [&](const Device* each) { return index < each->table.size() && each->table[index] != 0; };
    const bool is_found = std::ranges::any_of(devices_with_extension(), has_it);
    // Before OpenCL 3.0, the list of all devices leaves the custom ones out.
    if (!is_found && !device().has(feature::opencl_30) && !device_ids(device().platform, CL_DEVICE_TYPE_CUSTOM).empty())
      cannot_run("only a custom device can have one of the types, and the suite does not ask those");
    expect(req::query_type_has_device, is_found, "no device has this type");
  }
}

USVM_TEST(query_device_types, "Each device's table matches the platform's",
          whole_device(feature::ext)
              .checks(req::query_device_type_count, req::query_device_superset, req::query_platform_intersection)) {
  const std::vector<Capabilities> common = platform_table();
  const std::vector<const Device*> devices = devices_with_extension();
  std::vector<Capabilities> intersection(common.size(), ~Capabilities{0});
  if (common.empty()) not_applicable(req::query_device_superset, "the table is empty");
  for (size_t number : subcases(counting("device", devices.size()))) {
    size_t size = 0;
    REQUIRE_OK(req::query_device_type_count, get_table(devices[number]->id, 0, nullptr, &size));
    expect_equal(req::query_device_type_count, "the table's size in bytes, which is the platform's", written(size),
                 bytes_of(common).size());
    const std::vector<Term> table = checked_table(req::query_device_type_count, devices[number]->id);
    for (size_t index : subcases(counting("index", std::min(table.size(), common.size())))) {
      const Term& entry = table[index];
      expect(req::query_device_superset, entry == 0 || (entry & written(common[index])) == written(common[index]),
             "the device lacks the platform's {}", describe_capabilities(common[index] & ~entry.value));
      if (entry.value != 0) intersection[index] &= entry.value;
    }
  }
  observe(req::query_platform_intersection, intersection == common
                                                ? "each platform entry is the AND of the devices' entries"
                                                : "some platform entry is not the AND of the devices' entries");
}

USVM_TEST(query_short_buffer, "Neither table fits in a short buffer", whole_device(req::query_short_buffer)) {
  const size_t size = std::min(device().table.size(), platform_table().size()) * sizeof(Capabilities);
  if (size == 0) return not_applicable(req::query_short_buffer, "the table is empty");
  std::vector<Capabilities> room(device().table.size() + platform_table().size());
  for (auto [of_device, offered] :
       subcases(yes_no("device"), axis<size_t>("size", {size - 1, size - sizeof(Capabilities), 1, 0}))) {
    EXPECT_CODE(req::query_short_buffer, CL_INVALID_VALUE,
                get_table(of_device ? device().id : nullptr, offered, room.data(), nullptr));
  }
}

void check_atom_size_per_type(const std::vector<size_t>& sizes) {
  constexpr RequirementId id = req::query_atom_size_per_type;
  if (!expect_equal(id, "the number of atom sizes", sizes.size(), device().table.size())) return;
  for (size_t index : subcases(counting("index", sizes.size()))) {
    const Capabilities entry = device().table[index];
    if (has_all(entry, can::Concurrent))
      expect(id, std::has_single_bit(sizes[index]), "{} is no power of two", sizes[index]);
    if (!has_any(entry, can::Concurrent | can::ConcurrentAtomic))
      expect_equal(id, "the atom size of a type without concurrent access", sizes[index], 0);
  }
}

USVM_TEST(query_atom_size, "The atom size, in either of its forms, fits the device's concurrency",
          whole_device(feature::ext)
              .checks(req::query_atom_size_value, req::query_atom_size_none, req::query_atom_size_fine,
                      req::query_atom_size_per_type, req::query_atom_size_design)) {
  size_t size = 0;
  const cl_int error =
      UNDER(req::query_atom_size_value,
            clGetDeviceInfo(device().id, CL_DEVICE_SVM_CONCURRENT_ACCESS_ATOM_SIZE_KHR, 0, nullptr, &size));
  // The query came with 0.9.1, and the version of the extension is all that says whether to expect it.
  if (error == CL_INVALID_VALUE && device().extension_version < CL_MAKE_VERSION(0, 9, 1)) {
    not_applicable(req::query_atom_size_value, "not implemented, as the extension is older than 0.9.1");
    return observe(req::query_atom_size_design, "the query is not implemented");
  }

  if (applies(req::query_atom_size_per_type)) {
    check_atom_size_per_type(device().atom_sizes);
    return observe(req::query_atom_size_design, "one size_t for each type");
  }
  if (!expect_code(req::query_atom_size_value, {CL_SUCCESS}, error)) return;
  if (!expect_equal(req::query_atom_size_value, "the size of the answer", written(size), sizeof(size_t))) return;
  size_t atom = SIZE_MAX;
  REQUIRE_OK(req::query_atom_size_value,
             clGetDeviceInfo(device().id, CL_DEVICE_SVM_CONCURRENT_ACCESS_ATOM_SIZE_KHR, sizeof atom, &atom, nullptr));
  expect(req::query_atom_size_value, (written(atom) & (written(atom) - 1)) == 0, "{} is neither 0 nor a power of two",
         atom);
  if (applies(req::query_atom_size_none)) expect_equal(req::query_atom_size_none, "the atom size", written(atom), 0);
  if (applies(req::query_atom_size_fine)) expect_equal(req::query_atom_size_fine, "the atom size", written(atom), 1);
  observe(req::query_atom_size_design, formatted("one size_t for the device: {}", atom));
}

USVM_TEST(query_core_minimum, "An OpenCL 2.x device has coarse-grain SVM", whole_device(req::query_core_minimum)) {
  expect(req::query_core_minimum, device().has(feature::device_coarse), "CL_DEVICE_SVM_CAPABILITIES is {:#x}",
         device().core_svm);
}

USVM_TEST(query_core_bits, "How the core capability bits relate to the table",
          whole_device(req::query_core_bits_match_types)) {
  struct Kind {
    std::string_view name;
    Feature bit;
    Capabilities type;
  };
  std::vector<std::string> differences;
  for (const Kind& kind : {Kind{"coarse-grain", feature::device_coarse, common_type::Coarse},
                           Kind{"fine-grain", feature::device_fine, common_type::Fine},
                           Kind{"system", feature::device_system, can::SystemAllocated}}) {
    const bool in_table = table_offers(kind.type);
    if (in_table != device().has(kind.bit))
      differences.push_back(formatted("{} SVM is only in the {}", kind.name, in_table ? "table" : "core bits"));
  }
  observe(req::query_core_bits_match_types,
          differences.empty() ? "each core bit has a type, and each such type its bit" : joined(differences, "; "));
}

USVM_TEST(type_invariants, "A type's ownership agrees with its other capabilities",
          each_type(Condition("DEVICE_OWNED|HOST_OWNED"))
              .checks(req::type_device_owned, req::type_host_owned_unassociated, req::type_host_owned_accessible)) {
  std::vector<Capabilities> table = device().table;
  SETUP(get_table(device().id, table.size() * sizeof(Capabilities), table.data(), nullptr));
  auto has = [&](Capabilities any) { return (written(table[type().type_index()]) & any) != 0; };
  if (applies(req::type_device_owned))
    expect(req::type_device_owned, has(can::DeviceUnassociated) == false,
           "it is DEVICE_OWNED and also DEVICE_UNASSOCIATED");
  if (!applies(req::type_host_owned_unassociated)) return;
  expect(req::type_host_owned_unassociated, has(can::DeviceUnassociated),
         "it is HOST_OWNED but not DEVICE_UNASSOCIATED");
  expect(req::type_host_owned_accessible, has(common_type::kHostAccess | can::HostMap),
         "it is HOST_OWNED, but the host has no access to it");
}

USVM_TEST(type_macros, "Whether the headers' type macros match the draft's table", whole_device(req::type_macros)) {
#ifdef USVM_DECLARES_EXTENSION
  not_applicable(req::type_macros, "the OpenCL headers that the suite was built with lack the extension");
#else
  const bool match = CL_SVM_TYPE_MACRO_COARSE_GRAIN_BUFFER_KHR == common_type::Coarse &&
                     CL_SVM_TYPE_MACRO_FINE_GRAIN_BUFFER_KHR == common_type::Fine &&
                     CL_SVM_TYPE_MACRO_DEVICE_KHR == common_type::Device &&
                     CL_SVM_TYPE_MACRO_HOST_KHR == common_type::Host &&
                     CL_SVM_TYPE_MACRO_SINGLE_DEVICE_SHARED_KHR == common_type::Shared &&
                     CL_SVM_TYPE_MACRO_SYSTEM_KHR == common_type::System;
  observe(req::type_macros,
          match ? "the suite's headers match the table" : "the suite's headers differ from the table");
#endif
}

}  // namespace
}  // namespace usvm
