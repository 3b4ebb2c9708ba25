#include "base/formats/model_file.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <random>

#include "base/os/files.hpp"

namespace usvm {
namespace {

model::ModelFile model_from(const std::string& text) {
  struct Scratch {
    const std::string path = testing::TempDir() + "usvm_model_" + std::to_string(getpid()) + ".json";
    ~Scratch() { std::remove(path.c_str()); }
  } file;
  os::replace_file(file.path, text);
  return model::read_model_file(file.path);
}

std::string complaint_about(const std::string& text) {
  try {
    model_from(text);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(ModelFile, ReadsAFileAsPeopleSaveIt) {
  const auto file = model_from(
      "\xEF\xBB\xBF\r\n{\"Devices\": [{\" types \": [[\"device_read \", 40, \"Bit_41\"]], \"VERSION\": 2.1}]}\r\n\r\n");
  ASSERT_EQ(file.devices.size(), 1U);
  EXPECT_EQ(file.devices[0].types, std::vector<Capabilities>{can::DeviceRead | Capabilities{3} << 40});
  EXPECT_EQ(file.devices[0].version, "2.1");
  EXPECT_EQ(file.devices[0].core, 1U);
}

TEST(ModelFile, DerivesWhatIsLeftOut) {
  const auto file = model_from(R"({"devices": [
      {"types": [[0, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13], [3, 5, 6]]}, {"types": [[9, 12], [3, 5, 8]]}, {"types": [[], []]}]})");
  EXPECT_EQ(file.platform_types,
            (std::vector<Capabilities>{can::DeviceRead | can::Concurrent, can::DeviceUnassociated}));
  EXPECT_EQ(file.devices[0].core, 0b1011U);
  EXPECT_EQ(file.devices[0].atom_sizes, std::vector<size_t>{1});
  EXPECT_EQ(file.devices[1].core, 0U);
  EXPECT_EQ(file.devices[1].atom_sizes, std::vector<size_t>{64});
  EXPECT_EQ(file.devices[2].atom_sizes, std::vector<size_t>{0});
  EXPECT_FALSE(file.devices[2].has_extension());
}

TEST(ModelFile, ReadsTheAwkwardWaysOfEachDevice) {
  const auto file = model_from(R"({"devices": [
      {"types": [], "awkward": {"Frees": " LATE", "embedded": true, "max_allocation": 1048576, "runs": null}}, {"types": []}]})");
  EXPECT_EQ(file.devices[0].awkward.frees, model::Awkward::Frees::kLate);
  EXPECT_EQ(file.devices[0].awkward.global_memory, 4U << 20);
  EXPECT_EQ(file.devices[1].awkward.frees, model::Awkward::Frees::kAtOnce);
  EXPECT_FALSE(file.is_embedded());
}

TEST(ModelFile, NamesTheFileAndTheCause) {
  auto device = [](const std::string& members) { return R"({"devices": [{)" + members + "}]}"; };
  auto awkward = [&](const std::string& ways) { return device(R"("types": [[9]], "awkward": )" + ways); };
  const std::pair<std::string, std::string> cases[] = {
      {"", "parse error"},
      {std::string(500'000, '[') + std::string(500'000, ']'), "expected an object, found an array"},
      {R"({"devices": []})", "is empty"},
      {R"({"device": []})", R"(unknown key "device")"},
      {R"({"devices": [{"types": [[9]]}, {"types": []}]})", "device 1: the draft requires as many types"},
      {device(R"("types": [[]])"), "no device has type 0"},
      {device(R"("types": [[9], ["HOST_RED"]])"), R"(device 0: type 1: "HOST_RED" is neither)"},
      {device(R"("types": [[64]])"), "64 is neither"},
      {device(R"("types": [[18446744073709551615]])"), "is neither"},
      {device(R"("types": [[-1]])"), "-1 is neither"},
      {device(R"("types": [[2, 3]])"), "DEVICE_OWNED with DEVICE_UNASSOCIATED"},
      {device(R"("types": [[5, 6]])"), "HOST_OWNED without DEVICE_UNASSOCIATED"},
      {device(R"("types": [[5, 3]])"), "HOST_OWNED without HOST_READ"},
      {device(R"("types": [[9]], "types": [[10]])"), "given twice"},
      {device(R"("types": [[12]], "atom_size": 3)"), "power of two"},
      {device(R"("types": [[9]], "atom_size": [4])"), "must be 0"},
      {device(R"("types": [], "core": ["COARSE_GRAIN_BUFFER", "FINE_GRAIN_BUFFER"], "atom_size": 2)"), "must be 1"},
      {device(R"("types": [], "core": [], "version": "2.0")"), "2.x device"},
      {device(R"("types": [], "core": ["COARSE_GRAIN_BUFFER", "ATOMICS"])"), "ATOMICS"},
      {device(R"("types": [], "core": ["COARSE_GRAIN_BUFFER"], "version": "1.2")"), "1.2 device"},
      {device(R"("types": [], "version": "4.0")"), R"(not "4.0")"},
      {awkward("[]"), "device 0: awkward: expected an object"},
      {awkward(R"({"slow": true})"), R"(awkward: unknown key "slow"; the keys are)"},
      {awkward(R"({"fails_every": -1})"), R"("fails_every" must be a whole number)"},
      {awkward(R"({"call_delay_us": 1.5})"), "not 1.5"},
      {awkward(R"({"build_delay_us": 18446744073709551615})"), "from 0 to 3600000000"},
      {awkward(R"({"embedded": 1})"), "true or false, not 1"},
      {awkward(R"({"frees": "never"})"), R"(one of at_once, late, blocking, not "never")"},
      {awkward(R"({"failing_calls": "all"})"), R"(needs "fails_every")"},
      {awkward(R"({"page_size": 5000})"), "power of two"},
      {awkward(R"({"max_allocation": 1048576})"), "at least 32 MiB"},
      {awkward(R"({"global_memory": 1048576})"), "must hold the largest allocation"},
      {awkward(R"({"max_allocation": 33554432, "global_memory": 1073741824})"), "a quarter"},
      {awkward(R"({"no_compiler": true})"), R"(needs "embedded")"},
      {awkward(R"({"no_int64": true})"), R"(needs "embedded")"},
      {device(R"("types": [], "version": "2.0", "awkward": {"minimal_language": true})"), "needs OpenCL 3.0"},
      {device(R"("types": [], "awkward": {"frees": "blocking"})"), "only on a device with the extension"},
      {R"({"devices": [{"types": []}, {"types": [], "awkward": {"embedded": true, "no_compiler": true}}]})",
       "on every device"},
  };
  for (const auto& [text, cause] : cases) {
    const std::string complaint = complaint_about(text);
    EXPECT_NE(complaint.find(cause), std::string::npos) << complaint;
    EXPECT_NE(complaint.find("usvm_model_"), std::string::npos) << complaint;
  }
}

TEST(ModelFile, ReadsOrRefusesADamagedFile) {
  const std::string whole = os::read_file(USVM_SOURCE_DIR "/selftest/layers/strictness.json", 1 << 20);
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 300; ++round) {
    std::string damaged = whole;
    damaged[random() % damaged.size()] = "0123456789[]{},\"-.\xFF"[random() % 19];
    refused += complaint_about(damaged) != "accepted";
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, 300);
}

}  // namespace
}  // namespace usvm
