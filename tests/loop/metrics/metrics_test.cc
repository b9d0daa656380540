#include "pinwheel/loop/metrics/metrics.h"

#include <cmath>
#include <functional>
#include <random>
#include <stdexcept>
#include <thread>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "pinwheel/loop/metrics/text_format.h"

namespace pinwheel::metrics {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// Series last as long as the process, so each run of a test needs new names.
class MetricsTest : public ::testing::Test {
 protected:
  std::string Name(const std::string& name) const { return prefix_ + name; }

  std::string Text() const {
    std::string text = ToText();
    for (size_t at; (at = text.find(prefix_)) != std::string::npos;) {
      text.erase(at, prefix_.size());
    }
    return text;
  }

 private:
  static inline int runs_ = 0;
  const std::string prefix_ = "run" + std::to_string(++runs_) + "_";
};

TEST_F(MetricsTest, HandlesWithTheSameNameAndLabelsShareASeries) {
  Counter(Name("jobs"), "Jobs.", {{"b", "2"}, {"a", "1"}}).Add();
  Counter(Name("jobs_total"), "Jobs.", {{"a", "1"}, {"b", "2"}, {"c", ""}})
      .Add(1.5);
  Counter(Name("jobs"), "Jobs.").Add(1'000'000);
  EXPECT_THAT(Text(), HasSubstr("# HELP jobs_total Jobs.\n"
                                "# TYPE jobs_total counter\n"
                                "jobs_total 1000000\n"
                                "jobs_total{a=\"1\",b=\"2\"} 2.5\n"));
}

TEST_F(MetricsTest, AGaugeIsSetAndMoved) {
  const Gauge depth(Name("depth"), "Depth.");
  depth.Set(5);
  depth.Add(-7);
  EXPECT_EQ(depth.value(), -2);
  EXPECT_THAT(Text(), HasSubstr("# TYPE depth gauge\ndepth -2\n"));
}

TEST_F(MetricsTest, BucketsAccumulateAndIncludeTheirBounds) {
  const Histogram wait(Name("wait"), "Wait.", {{"a", "b"}}, {0.5, 2});
  wait.Observe(std::chrono::milliseconds(500));
  wait.Observe(0.75);
  wait.Observe(3);
  EXPECT_THAT(Text(), HasSubstr("# TYPE wait histogram\n"
                                "wait_bucket{a=\"b\",le=\"0.5\"} 1\n"
                                "wait_bucket{a=\"b\",le=\"2\"} 2\n"
                                "wait_bucket{a=\"b\",le=\"+Inf\"} 3\n"
                                "wait_sum{a=\"b\"} 4.25\n"
                                "wait_count{a=\"b\"} 3\n"));
}

TEST_F(MetricsTest, NoCountIsLostAsThreadsComeAndGoAndAreRead) {
  const Counter counter(Name("steps"), "Steps.");
  double seen = 0;
  for (int wave = 0; wave < 20; ++wave) {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 1000; ++i) counter.Add();
      });
    }
    const double earlier = std::exchange(seen, counter.value());
    EXPECT_LE(earlier, seen);
  }
  EXPECT_EQ(counter.value(), 80'000);
}

TEST_F(MetricsTest, TextStaysInsideItsLabelAndItsHelp) {
  Gauge(Name("odd"), "a\\b\n\"c\"", {{"v", "\"} 1\n\\é\xff"}}).Set(NAN);
  EXPECT_THAT(Text(), HasSubstr("# HELP odd a\\\\b\\n\"c\"\n"
                                "# TYPE odd gauge\n"
                                "odd{v=\"\\\"} 1\\n\\\\é\uFFFD\"} NaN\n"));
}

TEST_F(MetricsTest, MistakesAreRefusedWithTheirCause) {
  const auto refused = [](const char* cause) {
    return ThrowsMessage<std::invalid_argument>(HasSubstr(cause));
  };
  const Histogram size(Name("size"), "Size.", {}, {1, 2});
  const Counter count(Name("count"), "Count.");
  const std::string fresh = Name("fresh");
  using Call = std::function<void()>;
  const std::pair<Call, const char*> mistakes[] = {
      {[] { Counter("", "Help."); }, "letters, digits"},
      {[] { Gauge("http-requests", "Help."); }, "letters, digits"},
      {[] { Gauge("pinwheel_actors", "Help."); }, "built-in"},
      {[&] { Gauge(fresh, ""); }, "help text"},
      {[&] { Gauge(fresh, "Help.", {{"le", "1"}}); }, "cannot name a label"},
      {[&] { Gauge(fresh, "Help.", {{"a", std::string(5000, 'x')}}); }, "4096"},
      {[&] { Histogram(fresh, "Help.", {}, {2, 2}); }, "rise"},
      {[&] { Histogram(fresh, "Help.", {}, {NAN}); }, "finite"},
      {[&] { Gauge(Name("size"), "Help."); }, "already a histogram"},
      {[&] { Gauge(Name("size_sum"), "Help."); }, "another metric has"},
      {[&] { Histogram(Name("size"), "Help."); }, "other bounds"},
      {[&] { count.Add(-1); }, "cannot add -1"},
      {[&] { size.Observe(NAN); }, "NaN"}};
  for (const auto& [call, cause] : mistakes) EXPECT_THAT(call, refused(cause));
  EXPECT_EQ(Text().find("fresh"), std::string::npos);
}

TEST_F(MetricsTest, PastTheLimitOnlyTheNewSeriesIsRefused) {
  std::vector<double> bounds(kMaxValues);
  for (size_t i = 0; i < bounds.size(); ++i) bounds[i] = i;
  EXPECT_THROW(Histogram(Name("huge"), "Huge.", {}, bounds), std::length_error);
  Gauge(Name("huge"), "Small.").Set(1);
  EXPECT_THAT(Text(), HasSubstr("\nhuge 1\n"));
}

TEST(TextFormatTest, AnyValueReadsBackExactly) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const double value = std::ldexp(static_cast<int64_t>(random()),
                                    static_cast<int>(random() % 200) - 120);
    ASSERT_EQ(std::stod(FormatValue(value)), value);
  }
}

// The JSON library is an independent judge of what is UTF-8.
TEST(TextFormatTest, LabelsKeepValidTextAndRepairTheRest) {
  constexpr std::string_view kBytes =
      "a\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xe0\xed\xef\xf0\xf4\xf5\xff";
  const auto is_valid = [](const std::string& text) {
    return nlohmann::json::accept('"' + text + '"');
  };
  std::mt19937 random(1);
  for (int i = 0; i < 5000; ++i) {
    std::string text(1 + (random() % 4), ' ');
    for (char& byte : text) byte = kBytes[random() % kBytes.size()];
    const std::string label = FormatLabel("", text);
    const std::string value = label.substr(2, label.size() - 3);
    ASSERT_TRUE(is_valid(value));
    ASSERT_EQ(value == text, is_valid(text));
  }
}

}  // namespace
}  // namespace pinwheel::metrics
