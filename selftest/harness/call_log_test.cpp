// The log, when it is full or damaged.
#include "test_common/calls/call_log.hpp"

#include <thread>

#include "selftest/harness/seeds.hpp"
#include "test_common/calls/transcript.hpp"

namespace usvm {
namespace {

void add_query(CallLog& log, bool is_on_other_thread, std::uint64_t answer) {
  std::uint64_t room = 0;
  const std::uint64_t arguments[] = {1 << 20, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof room,
                                     reinterpret_cast<std::uintptr_t>(&room), 0};
  const size_t position = log.begin_call(Function::clGetDeviceInfo, kSetUp, is_on_other_thread, arguments);
  room = answer;
  log.end_call(position, CL_SUCCESS);
}

TEST(CallLog, StaysWholeWhenThreadsFillIt) {
  const auto log = std::make_unique<CallLog>();
  {
    std::vector<std::jthread> threads;
    for (int count = 0; count < 4; ++count) {
      threads.emplace_back([&] {
        for (int call = 0; call < 200'000; ++call) add_query(*log, true, 7);
      });
    }
  }
  EXPECT_TRUE(log->has_lost_calls());
  size_t whole = 0;
  log->for_each(0, log->end(), [&](const LoggedCall& call) { whole += call.has_returned ? call.size : 0; });
  EXPECT_EQ(whole, log->end());
  EXPECT_GT(whole, size_t{31} << 20);

  add_query(*log, false, 9);
  EXPECT_TRUE(Transcript(Style::Listing, "").add(log->at(0).value()).listed().ends_with("CL_SUCCESS, answer0 = 9\n"));
}

// A faulty driver can write over it.
TEST(CallLog, CanBePrintedWhateverItHolds) {
  const auto log = std::make_unique<CallLog>();
  for_many_seeds([&] {
    log->clear();
    for (int call = 0; call < 4; ++call) add_query(*log, false, rng().next());
    auto* bytes =
        reinterpret_cast<std::uint8_t*>(const_cast<std::uint64_t*>(log->at(0)->arguments.data())) - sizeof(CallHeading);
    for (int count = 0; count < 8; ++count) bytes[rng().below(log->end())] = rng().below(2) == 0 ? rng().below(100) : 1;
    Transcript transcript(Style::Listing, "");
    size_t read = 0;
    log->for_each(0, log->end(), [&](const LoggedCall& call) { read += transcript.add(call).call.size; });
    EXPECT_LE(read, log->end());
  });
}

}  // namespace
}  // namespace usvm
