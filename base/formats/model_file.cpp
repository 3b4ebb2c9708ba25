#include "base/formats/model_file.hpp"

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>
#include <set>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "base/unified_svm.h"

namespace usvm::model {
namespace {

using Json = nlohmann::json;

constexpr size_t kFileLimit = size_t{4} << 20;
constexpr size_t kDeviceLimit = 64;
constexpr size_t kTypeLimit = 1024;
constexpr size_t kDefaultAtomSize = 64;
constexpr std::uint64_t kCoreFineGrained = CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
// Indexed by bit number.
constexpr std::array<std::string_view, 4> kCoreNames = {"coarse_grain_buffer", "fine_grain_buffer", "fine_grain_system",
                                                        "atomics"};
constexpr std::array<std::string_view, 6> kVersions = {"1.2", "2.0", "2.1", "2.2", "3.0", "3.1"};

constexpr std::uint64_t kMebibyte = 1 << 20;
constexpr std::uint64_t kLongestDelay = 3'600'000'000;
constexpr std::uint64_t kLargestPage = 2 * kMebibyte;
constexpr std::uint64_t kLargestNumber = std::uint64_t{1} << 48;

struct AwkwardNumber {
  std::string_view key;
  std::uint64_t Awkward::*member;
  std::uint64_t most;
};
constexpr AwkwardNumber kAwkwardNumbers[] = {
    {"bytes_per_second", &Awkward::bytes_per_second, kLargestNumber},
    {"command_delay_us", &Awkward::command_delay_us, kLongestDelay},
    {"launch_delay_us", &Awkward::launch_delay_us, kLongestDelay},
    {"call_delay_us", &Awkward::call_delay_us, kLongestDelay},
    {"build_delay_us", &Awkward::build_delay_us, kLongestDelay},
    {"watchdog_us", &Awkward::watchdog_us, kLongestDelay},
    {"memory_budget", &Awkward::memory_budget, kLargestNumber},
    {"fails_above", &Awkward::fails_above, kLargestNumber},
    {"fails_every", &Awkward::fails_every, kLargestNumber},
    {"page_size", &Awkward::page_size, kLargestPage},
    {"pools_up_to", &Awkward::pools_up_to, kLargestPage},
    {"max_allocation", &Awkward::max_allocation, kLargestNumber},
    {"global_memory", &Awkward::global_memory, kLargestNumber},
    {"max_work_group_size", &Awkward::max_work_group_size, kLargestNumber},
};
constexpr std::pair<std::string_view, bool Awkward::*> kAwkwardFlags[] = {
    {"one_allocation_at_a_time", &Awkward::one_allocation_at_a_time},
    {"embedded", &Awkward::embedded},
    {"one_compute_unit", &Awkward::one_compute_unit},
    {"no_images", &Awkward::no_images},
    {"no_out_of_order", &Awkward::no_out_of_order},
    {"no_compiler", &Awkward::no_compiler},
    {"no_int64", &Awkward::no_int64},
    {"minimal_language", &Awkward::minimal_language},
    {"work_group_atomics", &Awkward::work_group_atomics},
    {"one_kernel_at_a_time", &Awkward::one_kernel_at_a_time},
    {"callbacks_in_call", &Awkward::callbacks_in_call},
    {"never_running", &Awkward::never_running},
    {"failure_ends_queue", &Awkward::failure_ends_queue},
    {"old_edition", &Awkward::old_edition},
    {"other_errors", &Awkward::other_errors},
    {"no_images_on_svm", &Awkward::no_images_on_svm},
    {"no_suggestion_with_access", &Awkward::no_suggestion_with_access},
};

void require(bool holds, std::string_view complaint) {
  if (!holds) throw std::runtime_error(std::string(complaint));
}

// Puts `place` before any complaint that `read` makes.
template <class Read>
auto at(const std::string& place, Read read) {
  try {
    return read();
  } catch (const std::exception& error) {
    throw std::runtime_error(place + ": " + error.what());
  }
}

std::string tidied(std::string_view word) { return lower_case(trimmed(word)); }

std::string shown(const Json& value) {
  constexpr size_t kShownLength = 60;
  if (value.is_structured()) return formatted("an {}", value.type_name());
  return value.dump(-1, ' ', true).substr(0, kShownLength);
}

// The value of each of `keys`, or null where it is absent or null.
template <size_t Count>
std::array<const Json*, Count> members(const Json& object, const std::string (&keys)[Count]) {
  require(object.is_object(), "expected an object, found " + shown(object));
  std::array<const Json*, Count> values{};
  for (const auto& [key, value] : object.items()) {
    const size_t index = std::find(keys, keys + Count, tidied(key)) - keys;
    require(index < Count, formatted("unknown key {}; the keys are {}", shown(key), joined(keys, ", ")));
    values[index] = value.is_null() ? nullptr : &value;
  }
  return values;
}

const Json& list(const Json* value, std::string_view key, size_t limit) {
  require(value != nullptr && value->is_array(), formatted("\"{}\" must be a list", key));
  require(value->size() <= limit, formatted("\"{}\" has more than {} entries", key, limit));
  return *value;
}

Capabilities read_capability(const Json& word) {
  std::optional<Capabilities> bit;
  if (word.is_string()) bit = capability_named(trimmed(word.get_ref<const std::string&>()));
  if (word.is_number_unsigned() && word.get<std::uint64_t>() < 64) bit = Capabilities{1} << word.get<unsigned>();
  if (bit) return *bit;
  throw std::runtime_error(shown(word) +
                           " is neither a capability's name, such as DEVICE_READ, nor a bit from 0 to 63");
}

bool is_owned_by_host_without_access(Capabilities type) {
  return has_all(type, can::HostOwned) && !has_any(type, common_type::kHostAccess | can::HostMap);
}

Capabilities read_type(const Json& words) {
  require(words.is_array(), "expected a list of capabilities, found " + shown(words));
  Capabilities type = 0;
  for (const Json& word : words) type |= read_capability(word);
  require(!has_all(type, can::DeviceOwned | can::DeviceUnassociated),
          "the draft forbids DEVICE_OWNED with DEVICE_UNASSOCIATED");
  require(!has_all(type, can::HostOwned) || has_all(type, can::DeviceUnassociated),
          "the draft forbids HOST_OWNED without DEVICE_UNASSOCIATED");
  require(!is_owned_by_host_without_access(type),
          "the draft forbids HOST_OWNED without HOST_READ, HOST_WRITE or HOST_MAP");
  return type;
}

bool offers(const DeviceDescription& device, Capabilities wanted) {
  return std::any_of(device.types.begin(), device.types.end(),
                     [&](Capabilities type) { return has_all(type, wanted); });
}

std::uint64_t default_core(const DeviceDescription& device) {
  std::uint64_t core = 0;
  if (device.version == "1.2") return core;
  if (offers(device, common_type::Coarse) || device.version.starts_with("2."))
    core |= CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
  if (offers(device, common_type::Fine)) core |= CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
  if (offers(device, common_type::Fine | can::ConcurrentAtomic)) core |= CL_DEVICE_SVM_ATOMICS;
  if (offers(device, common_type::Fine | can::SystemAllocated)) core |= CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
  return core;
}

std::uint64_t read_core(const Json& words, const std::string& version) {
  std::uint64_t core = 0;
  for (const Json& word : words) {
    const std::string name = word.is_string() ? tidied(word.get_ref<const std::string&>()) : "";
    const size_t bit = std::find(kCoreNames.begin(), kCoreNames.end(), name) - kCoreNames.begin();
    require(bit < kCoreNames.size(),
            shown(word) + " in \"core\" is not COARSE_GRAIN_BUFFER, FINE_GRAIN_BUFFER, FINE_GRAIN_SYSTEM or ATOMICS");
    core |= std::uint64_t{1} << bit;
  }
  const bool has_coarse = has_any(core, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
  require(has_coarse || !version.starts_with("2."), "an OpenCL 2.x device must have COARSE_GRAIN_BUFFER in \"core\"");
  require(core == 0 || version != "1.2", "an OpenCL 1.2 device has no \"core\" SVM");
  require(has_coarse || core == 0, "the other \"core\" bits need COARSE_GRAIN_BUFFER");
  require(has_any(core, kCoreFineGrained) || !has_any(core, CL_DEVICE_SVM_ATOMICS),
          "ATOMICS in \"core\" needs FINE_GRAIN_BUFFER or FINE_GRAIN_SYSTEM");
  return core;
}

size_t read_atom_size(const Json& value, bool is_concurrent) {
  require(value.is_number_unsigned(), "\"atom_size\" takes whole numbers, not " + shown(value));
  const auto size = value.get<size_t>();
  require(is_concurrent || size == 0, "\"atom_size\" must be 0 where there is no concurrent access");
  require(!is_concurrent || std::has_single_bit(size),
          "\"atom_size\" must be a power of two where access is concurrent");
  return size;
}

std::vector<size_t> read_atom_sizes(const Json* value, const DeviceDescription& device) {
  const bool is_fine = has_any(device.core, kCoreFineGrained);
  const bool is_concurrent = is_fine || offers(device, can::Concurrent);
  if (value == nullptr) return {is_fine ? 1 : is_concurrent ? kDefaultAtomSize : 0};
  std::vector<size_t> sizes;
  if (value->is_array()) {
    require(value->size() == device.types.size(), "\"atom_size\" as a list needs one entry for each type");
    for (const Json& size : *value) {
      sizes.push_back(read_atom_size(size, has_all(device.types[sizes.size()], can::Concurrent)));
    }
  } else {
    sizes.push_back(read_atom_size(*value, is_concurrent));
  }
  require(!is_fine || sizes.size() != 1 || sizes[0] == 1,
          "\"atom_size\" must be 1 on a device with fine-grain core SVM");
  return sizes;
}

// `names` are in the order of the enumeration.
template <class Choice>
void read_choice(Choice& choice, const std::string& key, const Json& value, const std::vector<std::string>& names) {
  const auto found = std::find(names.begin(), names.end(), value.is_string() ? tidied(value.get<std::string>()) : "");
  require(found != names.end(), formatted("\"{}\" must be one of {}, not {}", key, joined(names, ", "), shown(value)));
  choice = static_cast<Choice>(found - names.begin());
}

void read_way(Awkward& awkward, const std::string& key, const Json& value) {
  if (key == "frees") return read_choice(awkward.frees, key, value, {"at_once", "late", "blocking"});
  if (key == "runs") return read_choice(awkward.runs, key, value, {"soon", "in_wait", "in_flush", "in_enqueue"});
  if (key == "failing_calls") return read_choice(awkward.failing_calls, key, value, {"allocations", "commands", "all"});
  std::vector<std::string> keys = {"frees", "runs", "failing_calls"};
  for (const auto& [name, member, most] : kAwkwardNumbers) {
    keys.emplace_back(name);
    if (key != name) continue;
    require(value.is_number_unsigned() && value.get<std::uint64_t>() <= most,
            formatted("\"{}\" must be a whole number from 0 to {}, not {}", key, most, shown(value)));
    awkward.*member = value.get<std::uint64_t>();
    return;
  }
  for (const auto& [name, member] : kAwkwardFlags) {
    keys.emplace_back(name);
    if (key != name) continue;
    require(value.is_boolean(), formatted("\"{}\" must be true or false, not {}", key, shown(value)));
    awkward.*member = value.get<bool>();
    return;
  }
  refuse("unknown key {}; the keys are {}", shown(key), joined(keys, ", "));
}

// Either of the two limits follows from the other.
void settle_memory_limits(Awkward& awkward) {
  if (awkward.max_allocation == 0 && awkward.global_memory == 0) return;
  // The newer editions give the embedded profile no minimum of its own, but Khronos's tests still accept 1 MiB.
  const std::uint64_t least = awkward.embedded ? kMebibyte : 32 * kMebibyte;
  if (awkward.global_memory == 0) awkward.global_memory = 4 * awkward.max_allocation;
  if (awkward.max_allocation == 0) awkward.max_allocation = std::max(awkward.global_memory / 4, least);
  require(awkward.max_allocation >= least, "\"max_allocation\" must be at least 32 MiB, or 1 MiB with \"embedded\"");
  require(awkward.max_allocation <= awkward.global_memory,
          formatted("\"global_memory\" must hold the largest allocation, which is {} bytes", awkward.max_allocation));
  require(awkward.max_allocation >= std::min(awkward.global_memory / 4, 1024 * kMebibyte),
          "\"max_allocation\" must be at least a quarter of \"global_memory\", or 1 GiB");
}

Awkward read_awkward(const Json& object, const DeviceDescription& device) {
  require(object.is_object(), "expected an object, found " + shown(object));
  Awkward awkward;
  for (const auto& [key, value] : object.items()) {
    if (!value.is_null()) read_way(awkward, tidied(key), value);
  }
  settle_memory_limits(awkward);
  require(awkward.page_size == 0 || std::has_single_bit(awkward.page_size), "\"page_size\" must be a power of two");
  require(awkward.fails_every != 0 || awkward.failing_calls == Awkward::FailingCalls::kAllocations,
          "\"failing_calls\" needs \"fails_every\"");
  require(awkward.embedded || !awkward.no_compiler, "\"no_compiler\" needs \"embedded\"");
  require(awkward.embedded || !awkward.no_int64, "\"no_int64\" needs \"embedded\"");
  require(!awkward.no_int64 || device.version < "3.0" || sizeof(void*) < 8,
          "\"no_int64\" needs a version before 3.0, since OpenCL C 3.0 with 64-bit pointers has 64-bit integers");
  require(!awkward.minimal_language || device.version >= "3.0",
          "\"minimal_language\" needs OpenCL 3.0 or later, since no earlier language has optional features");
  require(awkward.frees != Awkward::Frees::kBlocking || device.has_extension(),
          "\"frees\" may be blocking only on a device with the extension, since core's free does not wait");
  return awkward;
}

DeviceDescription read_device(const Json& object) {
  const auto [types, core, atom_size, version, awkward] =
      members(object, {"types", "core", "atom_size", "version", "awkward"});
  DeviceDescription device;
  for (const Json& type : list(types, "types", kTypeLimit)) {
    device.types.push_back(at(formatted("type {}", device.types.size()), [&] { return read_type(type); }));
  }
  if (version != nullptr) {
    device.version = version->is_string() ? tidied(version->get_ref<const std::string&>()) : shown(*version);
    require(std::find(kVersions.begin(), kVersions.end(), device.version) != kVersions.end(),
            "\"version\" must be 1.2, 2.0, 2.1, 2.2, 3.0 or 3.1, not " + shown(*version));
  }
  device.core = core != nullptr ? read_core(list(core, "core", kTypeLimit), device.version) : default_core(device);
  device.atom_sizes = read_atom_sizes(atom_size, device);
  if (const Json* ways = awkward) device.awkward = at("awkward", [&] { return read_awkward(*ways, device); });
  return device;
}

Capabilities platform_type(const std::vector<DeviceDescription>& devices, size_t index) {
  std::optional<Capabilities> common;
  for (const DeviceDescription& device : devices) {
    if (const Capabilities type = device.types[index]) common = common.value_or(type) & type;
  }
  require(common.has_value(), formatted("no device has type {}, which the draft forbids; remove it from each", index));
  // The devices may give the host access in different ways. The platform's entry need only be a subset.
  return is_owned_by_host_without_access(*common) ? *common & ~can::HostOwned : *common;
}

ModelFile read_model(const Json& object) {
  const auto [devices, copy_function, description] = members(object, {"devices", "copy_function", "description"});
  require(description == nullptr || description->is_string(), "\"description\" must be text");
  require(copy_function == nullptr || copy_function->is_boolean(), "\"copy_function\" must be true or false");
  ModelFile model{.has_copy_function = copy_function == nullptr || copy_function->get<bool>()};
  for (const Json& device : list(devices, "devices", kDeviceLimit)) {
    at(formatted("device {}", model.devices.size()), [&] {
      model.devices.push_back(read_device(device));
      require(model.devices.back().types.size() == model.devices.front().types.size(),
              "the draft requires as many types as device 0 has; write [] for a type that this device lacks");
    });
  }
  require(!model.devices.empty(), "\"devices\" is empty");
  require(
      model.is_embedded() || std::none_of(model.devices.begin(), model.devices.end(),
                                          [](const DeviceDescription& device) { return device.awkward.no_compiler; }),
      "\"no_compiler\" needs \"embedded\" on every device, since a full-profile platform has a compiler for all");
  for (size_t index = 0; index < model.devices.front().types.size(); ++index) {
    model.platform_types.push_back(platform_type(model.devices, index));
  }
  return model;
}

// The library would let the last of two equal keys win.
Json parse_strictly(const std::string& text) {
  std::vector<std::set<std::string>> open_objects;
  auto check_keys = [&](int, Json::parse_event_t event, const Json& parsed) {
    if (event == Json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) open_objects.pop_back();
    if (event == Json::parse_event_t::key && !open_objects.back().insert(tidied(parsed.get<std::string>())).second)
      refuse("the key {} is given twice", shown(parsed));
    return true;
  };
  return Json::parse(text, check_keys, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

}  // namespace

bool DeviceDescription::has_extension() const {
  return std::any_of(types.begin(), types.end(), [](Capabilities type) { return type != 0; });
}

bool ModelFile::is_embedded() const {
  return std::all_of(devices.begin(), devices.end(),
                     [](const DeviceDescription& device) { return device.awkward.embedded; });
}

ModelFile read_model_file(const std::string& path) {
  const std::string text = os::read_file(path, kFileLimit);
  return at(path, [&] { return read_model(parse_strictly(text)); });
}

}  // namespace usvm::model
