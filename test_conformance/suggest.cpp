// clGetSVMSuggestedTypeIndexKHR, against a search of the device's table.
#include <set>

#include "test_conformance/support/allocating.hpp"
#include "test_conformance/support/tables.hpp"

namespace usvm {
namespace {

constexpr cl_uint kNoIndexWritten = 0x5EED5EED;
constexpr size_t kKnownBits = kCapabilityNames.size();

struct SuggestionRequest {
  Capabilities required = 0;
  Capabilities desired = 0;
  std::optional<Properties> properties;
  size_t size = 0;
};

cl_int call_suggest(const SuggestionRequest& request, cl_uint* index, cl_context where = context()) {
  const Properties list = terminated(request.properties.value_or(Properties{}));
  return ext::clGetSVMSuggestedTypeIndexKHR(where, request.required, request.desired,
                                            request.properties ? list.data() : nullptr, request.size, index);
}

bool suits(const Device& on, size_t index, Capabilities required) {
  return index < on.table.size() && on.table[index] != 0 && has_all(on.table[index], required);
}

// Whether a suggested index is that of a type with these capabilities.
Term is_suitable(const Device& on, const cl_uint& index, Capabilities required) {
  Term any = false;
  for (size_t each = 0; each < on.table.size(); ++each) {
    if (suits(on, each, required)) any = any || written(index) == each;
  }
  return any;
}

void check_suggestion(RequirementId id, const SuggestionRequest& request) {
  cl_uint index = kNoIndexWritten;
  if (!EXPECT_OK(id, call_suggest(request, &index))) return;
  const bool exists = table_offers(request.required);
  if (exists && index == CL_UINT_MAX) {  // a type must suit the properties too
    if (value_in(request.properties, kAccessProperty) != 0) return record_holds(id);
    if (value_in(request.properties, kDeviceProperty) == 0 &&
        !table_offers(request.required | can::DeviceUnassociated)) {
      Properties with_device = request.properties.value_or(Properties{});
      with_device.insert(with_device.end(), {kDeviceProperty, as_property(device().id)});
      return check_suggestion(id, {request.required, request.desired, with_device, request.size});
    }
  }
  if (exists ? suits(device(), index, request.required) : index == CL_UINT_MAX) return record_holds(id);
  record_violation(
      id, exists ? is_suitable(device(), index, request.required) : written(index) == CL_UINT_MAX,
      formatted("required {}, desired {}: expected {}, actual {}", describe_capabilities(request.required),
                describe_capabilities(request.desired), exists ? "a type with all that is required" : "CL_UINT_MAX",
                index == kNoIndexWritten ? "no index at all" : Term(index).shown_value()));
}

// Nothing, each bit, each pair of bits, each type with and without each bit, and neighbouring types together.
Axis<Capabilities> requirement_sets(bool matching) {
  std::set<Capabilities> sets{0, (Capabilities{1} << kKnownBits) - 1};
  for (size_t bit = 0; bit < kKnownBits; ++bit) {
    for (size_t other = 0; other <= bit; ++other) sets.insert(Capabilities{1} << bit | Capabilities{1} << other);
    for (Capabilities entry : device().table) sets.insert({entry, entry ^ Capabilities{1} << bit});
  }
  for (size_t index = 1; index < device().table.size(); ++index)
    sets.insert(device().table[index - 1] | device().table[index]);
  for (Capabilities entry : platform_table()) sets.insert(entry);
  std::erase_if(sets, [&](Capabilities set) { return table_offers(set) != matching; });
  return axis<Capabilities>("required", {sets.begin(), sets.end()});
}

Axis<Capabilities> unknown_bits() {
  std::vector<Capabilities> bits;
  for (int bit : {16, 30, 31, 32, 47, 63}) {
    if (!table_offers(Capabilities{1} << bit)) bits.push_back(Capabilities{1} << bit);
  }
  return axis("unknown", bits);
}

Axis<Capabilities> whole_types() {
  std::vector<Capabilities> sets{0};
  for (const SvmType* each : some_types(feature::ext_type)) sets.push_back(each->capabilities);
  return axis("required", sets);
}

USVM_TEST(suggest_required, "The suggestion has all that is required, or there is none",
          whole_device(feature::ext)
              .checks(req::suggest_meets_required, req::suggest_no_match, req::suggest_unknown_required)) {
  not_applicable(req::suggest_meets_required, "the device has no type");
  for (auto [required, size] :
       subcases(requirement_sets(true), axis<size_t>("size", {0, 1, kPage, largest_modest_size()}))) {
    check_suggestion(req::suggest_meets_required, {.required = required, .size = size});
  }
  not_applicable(req::suggest_no_match, "one type has every capability");
  for (auto [required, desired, size] :
       subcases(requirement_sets(false), axis<Capabilities>("desired", {0, can::DeviceRead}),
                spread(axis<size_t>("size", {0, kPage})))) {
    check_suggestion(req::suggest_no_match, {.required = required, .desired = desired, .size = size});
  }
  for (auto [unknown, required] : subcases(unknown_bits(), whole_types()))
    check_suggestion(req::suggest_unknown_required, {required | unknown});
}

USVM_TEST(suggest_desired, "What is only desired never costs a match",
          whole_device(feature::ext).checks(req::suggest_desired_optional)) {
  std::vector<Capabilities> needs = whole_types().values;
  std::vector<Capabilities> desires = needs;
  desires.insert(desires.end(), {Capabilities{1} << 31, Capabilities{1} << 63, ~Capabilities{0}});
  for (size_t bit = 0; bit < kKnownBits; ++bit) {
    desires.push_back(Capabilities{1} << bit);
    if (table_offers(desires.back())) needs.push_back(desires.back());
  }
  for (auto [required, desired] : subcases(axis("required", needs), axis("desired", desires)))
    check_suggestion(req::suggest_desired_optional, {required, desired});
}

USVM_TEST(suggest_properties, "Valid properties are accepted",
          whole_device(feature::ext).checks(req::suggest_properties)) {
  for (auto [required, access, alignment] : subcases(whole_types(), access_flag_sets(), spread(alignments()))) {
    const Properties all{kAccessProperty, access,          kAlignmentProperty,
                         alignment,       kDeviceProperty, as_property(device().id)};
    check_suggestion(req::suggest_properties, {.required = required, .properties = all, .size = kPage});
  }
  for (Capabilities required : subcases(whole_types())) {
    for (const Properties& list : {naming(device().id), Properties{}, Properties{kAlignmentProperty, 0}}) {
      check_suggestion(req::suggest_properties, {.required = required, .properties = list});
    }
  }
}

USVM_TEST(suggest_for_device, "The suggestion suits the associated device",
          whole_device(feature::ext& feature::two_devices).checks(req::suggest_properties)) {
  const DevicePair& pair = two_devices();
  const Device* devices[] = {&pair.first->device(), &pair.second->device()};
  for (auto [number, index] :
       subcases(counting("device", 2),
                counting("like-type", std::min(devices[0]->table.size(), devices[1]->table.size())))) {
    const Device& named = *devices[number];
    const Device& other = *devices[1 - number];
    // What only the other device has must not be suggested.
    for (Capabilities required :
         {named.table[index], named.table[index] & can::SingleAddressSpace, other.table[index]}) {
      cl_uint suggested = kNoIndexWritten;
      if (!EXPECT_OK(req::suggest_properties, call_suggest({.required = required, .properties = naming(named.id)},
                                                           &suggested, pair.first->context())))
        continue;
      // Whether it must suit the other device too is open.
      const bool may_decline = !(suits(named, index, required) && suits(other, index, required));
      expect(req::suggest_properties,
             (written(suggested) == CL_UINT_MAX && may_decline) || is_suitable(named, suggested, required),
             "type {} does not have {} on the associated device", suggested, describe_capabilities(required));
    }
  }
}

USVM_TEST(suggest_unlike_devices, "Whether a suggestion must suit every device",
          whole_device(req::suggest_all_or_any)) {
  const Device& unlike = *platform().unlike_device();
  const DevicePair pair(device(), unlike);
  not_applicable(req::suggest_all_or_any, "whatever one device offers, a type of both offers too");
  for (const Device* owner : {&device(), &unlike}) {
    for (Capabilities required : owner->table) {
      bool suits_both = required == 0;
      for (size_t index = 0; index < unlike.table.size(); ++index)
        suits_both |= suits(device(), index, required) && suits(unlike, index, required);
      if (suits_both) continue;
      cl_uint index = kNoIndexWritten;
      const cl_int error = UNDER(req::suggest_all_or_any, call_suggest({required}, &index, pair.first->context()));
      if (error != CL_SUCCESS) return observe(req::suggest_all_or_any, acceptance(error));
      observe(req::suggest_all_or_any,
              formatted("a type that only one device has is {}suggested", index == CL_UINT_MAX ? "not " : ""));
    }
  }
}

USVM_TEST(
    suggest_errors, "A malformed call is refused",
    whole_device(feature::ext).checks(req::suggest_null_context, req::suggest_bad_property, req::suggest_null_result)) {
  const cl_properties own = as_property(device().id);
  std::vector<Named<Properties>> lists{{"device-twice", {kDeviceProperty, own, kDeviceProperty, own}}};
  for (const auto& more : {unknown_properties(), repeated_properties(), bad_alignments(), bad_access_flags()})
    lists.insert(lists.end(), more.begin(), more.end());
  // The last has no match, which must not cut the checks short.
  for (Capabilities required : subcases(axis<Capabilities>("required", {0, can::DeviceRead, Capabilities{1} << 62}))) {
    cl_uint index = 0;
    EXPECT_CODE(req::suggest_null_context, CL_INVALID_CONTEXT, call_suggest({required}, &index, nullptr));
    EXPECT_CODE(req::suggest_null_result, CL_INVALID_VALUE, call_suggest({required}, nullptr));
    for (auto [list, size] : subcases(axis("properties", lists), spread(axis<size_t>("size", {0, kPage})))) {
      EXPECT_CODE(req::suggest_bad_property, CL_INVALID_PROPERTY,
                  call_suggest({.required = required, .properties = list.value, .size = size}, &index));
    }
  }
}

}  // namespace
}  // namespace usvm
