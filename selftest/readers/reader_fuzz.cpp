// Damages the version 1 samples at random. A reader may refuse the result, saying where; it may do nothing worse.
// For a longer hunt: reader_fuzz --gtest_shuffle --gtest_repeat=100, best in a build with sanitizers.
#include <gtest/gtest.h>

#include <random>

#include "base/formats/lines.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "tools/gate/output.hpp"
#include "tools/gate/update.hpp"
#include "tools/report/report.hpp"

namespace usvm {
namespace {

std::string sample(const std::string& name) {
  return os::read_file(USVM_SOURCE_DIR "/selftest/samples/" + name, 1 << 20);
}

class Mutator {
 public:
  std::string damaged(std::string text) {
    for (size_t count = 1 + below(3); count > 0 && !text.empty(); --count) damage(text);
    return text;
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }

  // The place and length of a random piece between delimiters.
  std::pair<size_t, size_t> piece(const std::string& text, const char* delimiters) {
    const size_t start = text.find_last_of(delimiters, below(text.size())) + 1;
    return {start, std::min(text.find_first_of(delimiters, start), text.size()) - start};
  }

  void damage(std::string& text) {
    static const std::vector<std::string> kOddWords = split(
        "-1 0 1e999 4294967296 18446744073709551615 null true false [] {} \"\" * . - __ {,} \\u0000 \\n \\ud800 \xff "
        "[end] [inventory] [skip] # : fail skip violated inconclusive excused crash driver checks violates",
        ' ');
    const char* const delimiters = below(4) == 0 ? "\n" : "\n\",: {}";
    const auto [start, length] = piece(text, delimiters);
    const auto [other_start, other_length] = piece(text, delimiters);
    switch (below(8)) {
      case 0:
        text[below(text.size())] = static_cast<char>(below(256));
        break;
      case 1:
        text.resize(start + below(length + 1));
        break;
      case 2:
        text.erase(start, length);
        break;
      case 3:
      case 4:
        text.replace(start, length, kOddWords[below(kOddWords.size())]);
        break;
      default:
        text.replace(start, length, text.substr(other_start, other_length));
    }
  }

  std::mt19937_64 random_{GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 1U};
};

// Gives `use` whatever `parse` accepts, and checks that both acceptance and refusal were common.
void fuzz(const std::string& original, int rounds, auto parse, auto use) {
  Mutator mutator;
  int accepted = 0;
  for (int round = 0; round < rounds && !testing::Test::HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const std::string text = mutator.damaged(original);
    std::optional<decltype(parse("", text))> parsed;
    try {
      parsed = parse("file", text);
    } catch (const std::runtime_error& error) {
      const std::string message = error.what();
      EXPECT_TRUE(message.starts_with("file:") && std::isdigit(message[5]) != 0) << message;
      EXPECT_EQ(message, one_line(valid_utf8(message)));
      continue;
    }
    ++accepted;
    use(*parsed);
  }
  EXPECT_GT(accepted, rounds / 20);
  EXPECT_LT(accepted, rounds - rounds / 20);
}

// Whatever they are, a run passes against the baseline updated from it, and a second update changes nothing.
void check_update(const Baseline& old, const Results& results) {
  const std::string text = updated_baseline(old, results);
  const Baseline updated = parse_baseline("updated", text);
  const Judgement judgement = judge_against(results, updated);
  EXPECT_TRUE(judgement.passed()) << describe_remarks(judgement);
  EXPECT_EQ(updated_baseline(updated, results), text);
}

TEST(ReaderFuzz, Results) {
  const Baseline baseline = parse_baseline("sample", sample("baseline-v1.txt"));
  int accepted = 0;
  fuzz(sample("results-v1.jsonl"), 2000, parse_results, [&](const Results& results) {
    const Judgement judgement = judge_against(results, baseline);
    EXPECT_TRUE(results.gaps.empty() || !judgement.passed());
    EXPECT_EQ(junit_xml(results, judgement).find("<failure") == std::string::npos, judgement.passed());
    EXPECT_FALSE(judge_alone(results).passed());
    if (results.gaps.empty()) check_update(baseline, results);
    if (++accepted % 8 != 0) return;  // a report costs more than all the rest
    const Report report({results});
    for (auto write : {text_report, markdown_report, csv_report, html_report}) {
      const std::string text = write(report);
      EXPECT_TRUE(text == valid_utf8(text));
    }
  });
}

TEST(ReaderFuzz, Baselines) {
  const Results results = parse_results("sample", sample("results-v1.jsonl"));
  fuzz(sample("baseline-v1.txt"), 3000, parse_baseline, [&](const Baseline& baseline) {
    if (baseline.inventory) junit_xml(results, judge_against(results, baseline));
    check_update(baseline, results);
  });
}

}  // namespace
}  // namespace usvm
