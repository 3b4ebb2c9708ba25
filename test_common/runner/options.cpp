#include "test_common/runner/options.hpp"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <random>

#include "base/layer_interface.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"

namespace usvm {
namespace {

constexpr const char* kFooter = R"(
Words:
  NAME                  A test, a case such as fill_pattern__device, a prefix ending in *, or a requirement
  pid<N> id<N>          The platform, and the device among those of the chosen type
  cpu gpu accelerator all CL_DEVICE_TYPE_*
                        The type of device
  randomize             A fresh seed
  A bare number is accepted and ignored, as Khronos's scripts may pass one.

Environment:
  CL_PLATFORM_INDEX, CL_DEVICE_INDEX, CL_DEVICE_TYPE, CL_WIMPY_MODE; the command line wins.
  CL_CONFORMANCE_RESULTS_FILENAME names a file for results in Khronos's format.)";

template <class Number = unsigned>
std::optional<Number> number_in(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

bool take_device_type(std::string_view word, DeviceChoice& choice) {
  constexpr std::string_view kPrefix = "cl_device_type_";
  constexpr std::pair<std::string_view, cl_device_type> kTypes[] = {{"cpu", CL_DEVICE_TYPE_CPU},
                                                                    {"gpu", CL_DEVICE_TYPE_GPU},
                                                                    {"accelerator", CL_DEVICE_TYPE_ACCELERATOR},
                                                                    {"custom", CL_DEVICE_TYPE_CUSTOM},
                                                                    {"default", CL_DEVICE_TYPE_DEFAULT},
                                                                    {"all", CL_DEVICE_TYPE_ALL}};
  std::string name = lower_case(word);
  if (name.starts_with(kPrefix)) name.erase(0, kPrefix.size());
  for (const auto& [kind, type] : kTypes) {
    if (kind != name) continue;
    choice.kind = kind;
    choice.type = type;
    return true;
  }
  return false;
}

bool take_index(std::string_view word, std::string_view prefix, unsigned& index) {
  const auto number = word.starts_with(prefix) ? number_in(word.substr(prefix.size())) : std::nullopt;
  index = number.value_or(index);
  return number.has_value();
}

void read_environment(Options& options) {
  auto read = [](const char* name, std::string_view wanted, auto take) {
    const std::string value(trimmed(os::environment_variable(name).value_or("")));
    if (!value.empty() && !take(value)) refuse("{} is \"{}\", which is no {}", name, value, wanted);
  };
  DeviceChoice& choice = options.device;
  read("CL_PLATFORM_INDEX", "index", [&](std::string_view value) { return take_index(value, "", choice.platform); });
  read("CL_DEVICE_INDEX", "index", [&](std::string_view value) { return take_index(value, "", choice.device); });
  read("CL_DEVICE_TYPE", "type of device", [&](std::string_view value) { return take_device_type(value, choice); });
  options.settings.wimpy |= os::environment_variable("CL_WIMPY_MODE").has_value();
  options.khronos_results = os::environment_variable("CL_CONFORMANCE_RESULTS_FILENAME").value_or("");
}

void read_words(const std::vector<std::string>& words, Options& options) {
  for (const std::string& word : words) {
    if (word == "randomize") {
      options.settings.seed = std::random_device()();
    } else if (!take_index(word, "pid", options.device.platform) && !take_index(word, "id", options.device.device) &&
               !take_device_type(word, options.device) && !number_in(word)) {
      options.selection.names.push_back(word);
    }
  }
}

void read_shard(const std::string& text, Selection& selection) {
  const std::vector<std::string> parts = split(text, '/');
  selection.shard = parts.size() == 2 ? number_in(parts[0]).value_or(0) : 0;
  selection.shard_count = parts.size() == 2 ? number_in(parts[1]).value_or(0) : 0;
  if (selection.shard == 0 || selection.shard > selection.shard_count)
    refuse("--shard is \"{}\", but must be I/N with I from 1 to N", text);
}

void read_seed(const std::string& text, Settings& settings) {
  const auto seed = number_in<std::uint64_t>(text);
  if (!seed) refuse("--seed is \"{}\", but must be a whole number below 2^64", text);
  settings.seed = *seed;
}

// What the parser lets through.
void check_values(const Options& options) {
  if (std::isnan(options.settings.timeout_scale)) refuse("--timeout-scale must be a number");
  for (const std::string& pair : split(options.settings.subcase, ' ')) {
    if (pair.find('=') == std::string::npos) refuse("--subcase has \"{}\", but takes pairs such as width=2", pair);
  }
  for (const std::string& input : {options.model, options.skip_list}) {
    if (os::same_file(input, options.results) || os::same_file(input, options.khronos_results))
      refuse("the results would overwrite {}; give them another name", input);
  }
}

CLI::Option* add_value(CLI::App& app, const char* name, const char* type, auto& value, const char* help) {
  return app.add_option(name, value, help)->type_name(type);
}

void add_provider_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("What to test");
  auto* bridge = app.add_flag("--bridge", options.bridge, "Provide the extension through the bridge");
  add_value(app, "--model", "FILE", options.model, "Test a model device")->excludes(bridge);
  app.add_flag("--assume-extension", options.assume_extension, "Test a driver that does not advertise the extension");
  app.add_flag("--require-extension", options.require_extension, "Fail, instead of skipping, without the extension");
  app.add_flag("--core", options.core, "Test only the driver's core SVM")
      ->excludes("--bridge", "--model", "--assume-extension", "--require-extension");
}

void add_coverage_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("How much");
  Settings& settings = options.settings;
  app.add_flag("-w,--wimpy", settings.wimpy, "Leave out the large sizes");
  app.add_flag("--thorough", settings.thorough, "Add full cross products, and sizes past 4 GiB")->excludes("--wimpy");
  app.add_flag("--probe-undefined", settings.probe_undefined, "Also try undefined behaviour; this can hang a GPU");
  add_value(app, "--exclude", "NAME", options.selection.excluded, "Leave out a name")->allow_extra_args(false);
  add_value(app, "--skip-list", "BASELINE", options.skip_list, "Skip the cases that a baseline says to skip");
  auto take_shard = [&](const std::string& text) { read_shard(text, options.selection); };
  app.add_option_function<std::string>("--shard", take_shard, "Run part I of N, counting from 1")->type_name("I/N");
  app.add_option("--subcase", settings.subcase, "Run only subcases with these values, such as 'width=2 offset=6'");
  add_value(app, "--soak", "SECONDS", settings.soak_seconds, "Run only random programs, for this long")
      ->check(CLI::Range(0.001, 1e7).description(""))
      ->excludes("--shard");
}

void add_running_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("How to run");
  Settings& settings = options.settings;
  add_value(app, "--results", "FILE", options.results, "Write JSON Lines for usvm gate and usvm report");
  add_value(app, "--repro-dir", "DIR", settings.repro_dir, "Write a C program here for each distinct failure");
  auto take_seed = [&](const std::string& text) { read_seed(text, settings); };
  app.add_option_function<std::string>("--seed", take_seed, "Seed the test data (default 1)")->type_name("N");
  add_value(app, "-j,--jobs", "N", options.jobs, "Workers to run at once (default 2, or 1 on one CPU)")
      ->check(CLI::Range(1, 256).description(""));
  add_value(app, "--timeout-scale", "X", settings.timeout_scale, "Multiply the watchdog's limits, for simulators")
      ->check(CLI::Range(0.001, 1e6).description(""));
  app.add_flag("--in-process", options.in_process, "Use no workers and no watchdog, for debuggers")
      ->excludes("--soak", "--repro-dir");
  app.add_flag("--trace", settings.trace, "Show each call with its values and result");
}

}  // namespace

std::optional<Options> parse_options(int count, char** arguments) {
  Options options{.words = {arguments, arguments + count}, .jobs = std::min(os::usable_cpu_count(), 2U)};
  std::vector<std::string> words;
  CLI::App app("Tests one OpenCL device against the draft of cl_khr_unified_svm.", "test_unified_svm");
  app.footer(kFooter);
  app.set_version_flag("--version", USVM_VERSION);
  app.add_option("words", words, "Tests and a device; see below");
  app.add_flag("--list", options.list, "List the tests");
  app.add_flag("--list-requirements", options.list_requirements, "List each test with the requirements that it checks");
  app.add_flag("--list-cases", options.list_cases, "List the cases that would run on the device");
  app.add_flag("--list-devices", options.list_devices, "List the devices");
  add_provider_options(app, options);
  add_coverage_options(app, options);
  add_running_options(app, options);
  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    refuse("{}; see --help", error.what());
  }
  read_environment(options);
  read_words(words, options);
  check_values(options);
  options.settings.wimpy &= !options.settings.thorough;
  options.selection.huge_too = options.settings.thorough;
  options.selection.undefined_too = options.settings.probe_undefined;
  if (options.settings.soak_seconds > 0 && options.selection.names.empty())
    options.selection.names = {"random_programs*"};
  return options;
}

ExtensionUse Options::extension_use() const {
  if (core) return ExtensionUse::Ignore;
  return assume_extension ? ExtensionUse::Assume : ExtensionUse::AsReported;
}

std::string Options::own_layer() const {
  if (!bridge && model.empty()) return "";
  return os::installed_path(bridge ? "lib/usvm/libusvm_bridge.so" : "lib/usvm/libusvm_model.so");
}

std::string Options::environment(bool with_own_layer) const {
  std::string text;
  for (const std::string_view name :
       {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_LAYERS", "USVM_MODEL", "USVM_FAULT"}) {
    std::string value = os::environment_variable(name.data()).value_or("");
    if (with_own_layer && name == "OPENCL_LAYERS") value = joined(split(own_layer() + ":" + value, ':'), ":");
    if (with_own_layer && name == kModelVariable && !model.empty()) value = os::absolute_path(model);
    if (!value.empty()) text += formatted("{}={} ", name, shell_quoted(value));
  }
  return text;
}

std::string Options::rerun_command() const {
  std::vector<std::string> parts;
  auto add = [&](bool wanted, std::string word) {
    if (wanted) parts.push_back(std::move(word));
  };
  add(true, environment(false) + shell_quoted(words[0]));
  add(bridge, "--bridge");
  add(core, "--core");
  add(!model.empty(), "--model " + shell_quoted(model));
  add(assume_extension, "--assume-extension");
  add(settings.wimpy, "--wimpy");
  add(settings.thorough, "--thorough");
  add(settings.probe_undefined, "--probe-undefined");
  add(!settings.subcase.empty(), "--subcase " + shell_quoted(settings.subcase));
  add(settings.soak_seconds > 0, formatted("--soak {}", settings.soak_seconds));
  add(settings.timeout_scale != 1, formatted("--timeout-scale {}", settings.timeout_scale));
  add(true, formatted("--seed {} pid{} id{}", settings.seed, device.platform, device.device));
  add(device.type != CL_DEVICE_TYPE_ALL, device.kind);
  return joined(parts, " ");
}

}  // namespace usvm
