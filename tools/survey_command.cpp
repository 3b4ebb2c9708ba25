#include <cctype>

#include "base/formats/lines.hpp"
#include "base/os/files.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"
#include "tools/commands.hpp"
#include "tools/report/report.hpp"

namespace usvm {
namespace {

// A line of test_unified_svm --list-devices.
struct ListedDevice {
  std::string platform;  // pid0
  std::string device;    // id0
  std::string support;   // extension, svm or none
  std::string name;
};

std::vector<ListedDevice> list_devices(const std::string& suite) {
  if (!os::file_exists(suite)) refuse("a survey needs {}, which is not there", suite);
  const os::ProgramResult listing = os::run_program({suite, "--list-devices"});
  print_warning(listing.errors);
  std::vector<ListedDevice> devices;
  for (const std::string& line : split(listing.output, '\n')) {
    std::vector<std::string> fields = split(line, '\t');
    if (fields.size() < 3 || !fields[0].starts_with("pid")) continue;  // a driver may print too
    fields.resize(4);
    devices.push_back({fields[0], fields[1], fields[2], fields[3]});
  }
  if (devices.empty()) {
    throw std::runtime_error("found no OpenCL device to survey: test_unified_svm --list-devices " +
                             listing.status.describe());
  }
  return devices;
}

std::string file_name(const ListedDevice& device) {
  constexpr size_t kLongestStem = 60;
  std::string stem =
      lower_case(formatted("{} {} {}", device.platform, device.device, device.name)).substr(0, kLongestStem);
  for (char& letter : stem) letter = std::isalnum(static_cast<unsigned char>(letter)) != 0 ? letter : ' ';
  return joined(split(stem, ' '), "-") + ".jsonl";
}

Results test_device(const std::string& suite, const ListedDevice& device, const SurveyOptions& options) {
  const std::string path = options.out + "/" + file_name(device);
  std::vector<std::string> words = {suite, "--results", path, device.platform, device.device};
  if (device.support != "extension") words.emplace_back(device.support == "svm" ? "--bridge" : "--core");
  words.insert(words.end(), options.suite_arguments.begin(), options.suite_arguments.end());

  os::replace_file(path, "");  // an earlier survey's results must not stand in for a run that never starts
  const os::ProgramResult ran = os::run_program(words);
  try {
    return std::move(read_results({path}).front());
  } catch (const std::runtime_error& error) {
    constexpr size_t kLastWords = 2000;
    const std::string said = ran.output + ran.errors;
    refuse("no results for {}: test_unified_svm {}\n{}\n{}", excerpt(device.name), ran.status.describe(),
           said.substr(said.size() - std::min(said.size(), kLastWords)), error.what());
  }
}

}  // namespace

int run_survey(const SurveyOptions& options) {
  const std::string suite = os::installed_path("bin/test_unified_svm");
  const std::vector<ListedDevice> devices = list_devices(suite);
  os::make_folders(options.out);
  std::vector<Results> runs;
  for (const ListedDevice& device : devices) {
    print_text(formatted("Testing device {} of {}: {}{}\n", &device - devices.data() + 1, devices.size(),
                         excerpt(device.name), device.support == "svm" ? ", through the bridge" : ""));
    try {
      runs.push_back(test_device(suite, device, options));
    } catch (const std::runtime_error& error) {
      print_warning(error.what());
    }
  }
  if (runs.empty()) return 1;

  const Report report(std::move(runs));
  const std::string page = options.out + "/report.html";
  os::replace_file(page, html_report(report));
  print_text(formatted("\n{}\nReport: {}\n", text_summary(report), one_line(os::absolute_path(page))));
  return report.runs.size() == devices.size() ? 0 : 1;
}

}  // namespace usvm
