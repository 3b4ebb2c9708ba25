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

std::vector<Capabilities> checked_table(RequirementId id, cl_device_id of) {
  size_t size = SIZE_MAX;
  REQUIRE_OK(id, get_table(of, 0, nullptr, &size));
  end_case_unless(expect(id, size % sizeof(Capabilities) == 0 && size < (1 << 24),
                         "the size is {}, which is no whole number of entries", size));
  const size_t count = size / sizeof(Capabilities);
  std::vector<Capabilities> table(count + 2, kPoison);
  std::vector<Capabilities> roomy = table;
  size_t size_again = SIZE_MAX;
  EXPECT_OK(id, get_table(of, size, table.data(), nullptr));
  EXPECT_OK(id, get_table(of, size + sizeof(Capabilities), roomy.data(), &size_again));
  expect_equal(id, "the size, given a larger buffer", size_again, size);
  expect(id, table[count] == kPoison && roomy[count + 1] == kPoison, "the query wrote past the buffer");
  table.resize(count);
  expect(id, std::ranges::count(table, kPoison) == 0, "an entry was not written");
  expect(id, std::equal(table.begin(), table.end(), roomy.begin()), "two queries gave different tables");
  return table;
}

std::vector<const Device*> devices_with_extension() {
  std::vector<const Device*> devices = platform().all_devices();
  std::erase_if(devices, [](const Device* each) { return !each->has(feature::ext); });
  return devices;
}

USVM_TEST(query_platform, "The platform is recent enough and has the new functions", whole_device(feature::ext)) {
  const std::string version =
      UNDER(req::query_platform_version, query_text(clGetPlatformInfo, device().platform, CL_PLATFORM_VERSION));
  expect(req::query_platform_version, version_in(version) >= CL_MAKE_VERSION(2, 0, 0),
         "the platform's version is \"{}\"", version);
  for (const char* name : {"clSVMAllocWithPropertiesKHR", "clSVMFreeWithPropertiesKHR", "clGetSVMPointerInfoKHR",
                           "clGetSVMSuggestedTypeIndexKHR"}) {
    const void* address =
        UNDER(req::query_entry_points, clGetExtensionFunctionAddressForPlatform(device().platform, name));
    expect(req::query_entry_points, address != nullptr, "{} has no address", name);
  }
}

USVM_TEST(query_platform_types, "The platform's table is well formed, and each entry has a device",
          whole_device(feature::ext)) {
  const std::vector<Capabilities> table = checked_table(req::query_platform_types, nullptr);
  if (table.empty()) not_applicable(req::query_type_has_device, "the table is empty");
  for (size_t index : subcases(counting("index", table.size()))) {
    auto has_it = [&](const Device* each) { return index < each->table.size() && each->table[index] != 0; };
    expect(req::query_type_has_device, std::ranges::any_of(devices_with_extension(), has_it),
           "no device has this type");
  }
}

USVM_TEST(query_device_types, "Each device's table matches the platform's", whole_device(feature::ext)) {
  const std::vector<Capabilities> common = platform_table();
  const std::vector<const Device*> devices = devices_with_extension();
  std::vector<Capabilities> intersection(common.size(), ~Capabilities{0});
  if (common.empty()) not_applicable(req::query_device_superset, "the table is empty");
  for (size_t number : subcases(counting("device", devices.size()))) {
    const std::vector<Capabilities> table = checked_table(req::query_device_type_count, devices[number]->id);
    expect_equal(req::query_device_type_count, "the number of entries", table.size(), common.size());
    for (size_t index : subcases(counting("index", std::min(table.size(), common.size())))) {
      expect(req::query_device_superset, table[index] == 0 || has_all(table[index], common[index]),
             "the device lacks the platform's {}", describe_capabilities(common[index] & ~table[index]));
      if (table[index] != 0) intersection[index] &= table[index];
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
    EXPECT_ERROR(req::query_short_buffer, CL_INVALID_VALUE,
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

// The query came with 0.9.1, and a driver's version of the extension is all that says whether to expect it.
bool must_have_atom_size() {
  const auto extensions = query_array<cl_name_version>(clGetDeviceInfo, device().id, CL_DEVICE_EXTENSIONS_WITH_VERSION);
  return std::ranges::any_of(extensions, [](const cl_name_version& each) {
    return std::string_view(each.name) == CL_KHR_UNIFIED_SVM_EXTENSION_NAME && each.version >= CL_MAKE_VERSION(0, 9, 1);
  });
}

USVM_TEST(query_atom_size, "The atom size, in either of its forms, fits the device's concurrency",
          whole_device(feature::ext)) {
  size_t size = 0;
  const cl_int error =
      UNDER(req::query_atom_size_value,
            clGetDeviceInfo(device().id, CL_DEVICE_SVM_CONCURRENT_ACCESS_ATOM_SIZE_KHR, 0, nullptr, &size));
  if (error == CL_INVALID_VALUE && !must_have_atom_size()) {
    not_applicable(req::query_atom_size_value, "not implemented, as the extension is older than 0.9.1");
    return observe(req::query_atom_size_design, "the query is not implemented");
  }
  const std::vector<size_t>& sizes = device().atom_sizes;
  if (applies(req::query_atom_size_per_type)) {
    check_atom_size_per_type(sizes);
    return observe(req::query_atom_size_design, "one size_t for each type");
  }
  if (!expect_code(req::query_atom_size_value, {CL_SUCCESS}, error)) return;
  if (!expect_equal(req::query_atom_size_value, "the size of the answer", size, sizeof(size_t))) return;
  if (!expect(req::query_atom_size_value, !sizes.empty(), "the query gives a size but no value")) return;
  expect(req::query_atom_size_value, std::popcount(sizes[0]) <= 1, "{} is neither 0 nor a power of two", sizes[0]);
  if (applies(req::query_atom_size_none)) expect_equal(req::query_atom_size_none, "the atom size", sizes[0], 0);
  if (applies(req::query_atom_size_fine)) expect_equal(req::query_atom_size_fine, "the atom size", sizes[0], 1);
  observe(req::query_atom_size_design, formatted("one size_t for the device: {}", sizes[0]));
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
          each_type(Condition::any_of(can::DeviceOwned | can::HostOwned))) {
  if (applies(req::type_device_owned))
    expect(req::type_device_owned, !type().has(can::DeviceUnassociated), "it is also DEVICE_UNASSOCIATED");
  if (!applies(req::type_host_owned_unassociated)) return;
  expect(req::type_host_owned_unassociated, type().has(can::DeviceUnassociated), "it is not DEVICE_UNASSOCIATED");
  expect(req::type_host_owned_accessible, has_any(type().capabilities, common_type::kHostAccess | can::HostMap),
         "the host has no access to it");
}

USVM_TEST(type_macros, "The headers' type macros match the draft's table", whole_device(req::type_macros)) {
#ifdef USVM_DECLARES_EXTENSION
  not_applicable(req::type_macros, "the OpenCL headers that the suite was built with lack the extension");
#else
  expect_equal<Capabilities>(req::type_macros, "COARSE_GRAIN_BUFFER", CL_SVM_TYPE_MACRO_COARSE_GRAIN_BUFFER_KHR,
                             common_type::Coarse);
  expect_equal<Capabilities>(req::type_macros, "FINE_GRAIN_BUFFER", CL_SVM_TYPE_MACRO_FINE_GRAIN_BUFFER_KHR,
                             common_type::Fine);
  expect_equal<Capabilities>(req::type_macros, "DEVICE", CL_SVM_TYPE_MACRO_DEVICE_KHR, common_type::Device);
  expect_equal<Capabilities>(req::type_macros, "HOST", CL_SVM_TYPE_MACRO_HOST_KHR, common_type::Host);
  expect_equal<Capabilities>(req::type_macros, "SINGLE_DEVICE_SHARED", CL_SVM_TYPE_MACRO_SINGLE_DEVICE_SHARED_KHR,
                             common_type::Shared);
  expect_equal<Capabilities>(req::type_macros, "SYSTEM", CL_SVM_TYPE_MACRO_SYSTEM_KHR, common_type::System);
#endif
}

}  // namespace
}  // namespace usvm
