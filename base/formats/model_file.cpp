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

DeviceDescription read_device(const Json& object) {
  const auto [types, core, atom_size, version] = members(object, {"types", "core", "atom_size", "version"});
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

ModelFile read_model_file(const std::string& path) {
  const std::string text = os::read_file(path, kFileLimit);
  return at(path, [&] { return read_model(parse_strictly(text)); });
}

}  // namespace usvm::model
