#include "test_common/runner/options.hpp"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <random>

#include "test_common/base/text.hpp"
#include "test_common/os/process.hpp"

namespace usvm {
namespace {

constexpr const char* kFooter = R"(
Words:
  NAME                  A test, a case such as fill_pattern__device, or a prefix ending in *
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
    if (!value.empty() && !take(value))
      throw std::runtime_error(formatted("{} is \"{}\", which is no {}", name, value, wanted));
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
  if (selection.shard == 0 || selection.shard > selection.shard_count) {
    throw std::runtime_error(formatted("--shard is \"{}\", but must be I/N with I from 1 to N", text));
  }
}

void read_seed(const std::string& text, Settings& settings) {
  const auto seed = number_in<std::uint64_t>(text);
  if (!seed) throw std::runtime_error(formatted("--seed is \"{}\", but must be a whole number below 2^64", text));
  settings.seed = *seed;
}

// What the parser lets through.
void check_values(const Options& options) {
  if (std::isnan(options.settings.timeout_scale)) throw std::runtime_error("--timeout-scale must be a number");
  for (const std::string& pair : split(options.settings.subcase, ' ')) {
    if (pair.find('=') == std::string::npos)
      throw std::runtime_error(formatted("--subcase has \"{}\", but takes pairs such as width=2", pair));
  }
  for (const std::string& input : {options.model, options.skip_list}) {
    if (os::same_file(input, options.results) || os::same_file(input, options.khronos_results))
      throw std::runtime_error(formatted("the results would overwrite {}; give them another name", input));
  }
}

void add_provider_options(CLI::App& app, Options& options) {
  const std::string group = "What to test";
  auto* bridge = app.add_flag("--bridge", options.bridge, "Provide the extension through the bridge")->group(group);
  auto* model = app.add_option("--model", options.model, "Test a model device")->type_name("FILE")->group(group);
  auto* assume = app.add_flag("--assume-extension", options.assume_extension,
                              "Test a driver that does not advertise the extension yet")
                     ->group(group);
  auto* require =
      app.add_flag("--require-extension", options.require_extension, "Fail, instead of skipping, without the extension")
          ->group(group);
  app.add_flag("--core", options.core, "Test only the driver's core SVM")
      ->group(group)
      ->excludes(bridge, model, assume, require);
  bridge->excludes(model);
}

void add_coverage_options(CLI::App& app, Options& options) {
  const std::string group = "How much";
  Settings& settings = options.settings;
  auto* wimpy = app.add_flag("-w,--wimpy", settings.wimpy, "Leave out the large sizes")->group(group);
  app.add_flag("--thorough", settings.thorough, "Add full cross products, and sizes past 4 GiB")
      ->group(group)
      ->excludes(wimpy);
  app.add_flag("--probe-undefined", settings.probe_undefined, "Also try undefined behaviour; this can hang a GPU")
      ->group(group);
  app.add_option("--exclude", options.selection.excluded, "Leave out a test, a case or a prefix")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->group(group);
  app.add_option("--skip-list", options.skip_list, "Skip the cases that a baseline says to skip")
      ->type_name("BASELINE")
      ->group(group);
  app.add_option_function<std::string>(
         "--shard", [&](const std::string& text) { read_shard(text, options.selection); },
         "Run part I of N, counting from 1")
      ->type_name("I/N")
      ->group(group);
  app.add_option("--subcase", settings.subcase, "Run only subcases with these values, such as 'width=2 offset=6'")
      ->group(group);
  auto* soak = app.add_option("--soak", settings.soak_seconds, "Run only random programs, for this long")
                   ->type_name("SECONDS")
                   ->check(CLI::Range(0.001, 1e7).description(""))
                   ->group(group);
  app.add_option("--repro-dir", settings.repro_dir, "Write a C file here for each fault that a random program finds")
      ->type_name("DIR")
      ->group(group);
  soak->excludes("--shard");
}

void add_running_options(CLI::App& app, Options& options) {
  const std::string group = "How to run";
  app.add_option("--results", options.results, "Write JSON Lines for usvm gate and usvm report")
      ->type_name("FILE")
      ->group(group);
  app.add_option_function<std::string>(
         "--seed", [&](const std::string& text) { read_seed(text, options.settings); },
         "Seed the test data (default 1)")
      ->type_name("N")
      ->group(group);
  app.add_option("-j,--jobs", options.jobs, "Workers to run at once (default 2, or 1 on one CPU)")
      ->type_name("N")
      ->check(CLI::Range(1, 256).description(""))
      ->group(group);
  app.add_option("--timeout-scale", options.settings.timeout_scale, "Multiply the watchdog's limits, for simulators")
      ->type_name("X")
      ->check(CLI::Range(0.001, 1e6).description(""))
      ->group(group);
  app.add_flag("--in-process", options.in_process, "Use no workers and no watchdog, for debuggers")
      ->group(group)
      ->excludes("--soak", "--repro-dir");
  app.add_flag("--trace", options.settings.trace, "Show each call and its result")->group(group);
}

}  // namespace

std::optional<Options> parse_options(int count, char** arguments) {
  Options options{.program = arguments[0], .jobs = std::min(os::usable_cpu_count(), 2U)};
  options.arguments = joined(std::vector<std::string>(arguments + 1, arguments + count), " ");
  std::vector<std::string> words;
  CLI::App app("Tests one OpenCL device against the draft of cl_khr_unified_svm.", "test_unified_svm");
  app.footer(kFooter);
  app.set_version_flag("--version", USVM_VERSION);
  app.add_option("words", words, "Tests and a device; see below");
  app.add_flag("--list", options.list, "List the tests");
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
    throw std::runtime_error(formatted("{}; see --help", error.what()));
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

std::string Options::rerun_command() const {
  std::vector<std::string> words;
  for (const char* name : {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_LAYERS", "USVM_MODEL", "USVM_FAULT"}) {
    const std::string value = os::environment_variable(name).value_or("");
    if (!value.empty()) words.push_back(formatted("{}={}", name, shell_quoted(value)));
  }
  auto add = [&](bool wanted, std::string word) {
    if (wanted) words.push_back(std::move(word));
  };
  add(true, shell_quoted(program));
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
  return joined(words, " ");
}

}  // namespace usvm
