#include "pinwheel/testing/seeds.h"

#include <cstdlib>
#include <stdexcept>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "gtest/gtest-spi.h"
#include "gtest/gtest.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/testing/internal/crash_reporter.h"

namespace pinwheel {
namespace {

// While it exists, it collects this thread's assertion failures, so that they
// do not fail the running test.
class FailureCatcher final : testing::ScopedFakeTestPartResultReporter {
 public:
  explicit FailureCatcher(const Simulation& sim)
      : ScopedFakeTestPartResultReporter(nullptr), sim_(sim) {}

  void Add(const std::string& message) {
    if (!failure) failure = {.seed = sim_.seed(), .history = sim_.History()};
    absl::StrAppend(&failure->message, message, "\n");
  }

  std::optional<SeedFailure> failure;

 private:
  void ReportTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    const char* file = result.file_name();
    Add(absl::StrCat(file == nullptr ? "" : file, ":", result.line_number(),
                     ": ", result.message()));
  }

  const Simulation& sim_;
};

std::optional<uint64_t> FromEnvironment(const char* name) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0') return std::nullopt;
  uint64_t number = 0;
  if (!absl::SimpleAtoi(text, &number)) {
    throw std::invalid_argument(
        absl::StrCat(name, " must be a whole number, not \"", text, "\""));
  }
  return number;
}

}  // namespace

std::optional<SeedFailure> RunSeed(uint64_t seed, Scenario scenario,
                                   const SimulationOptions& options) {
  Simulation sim(seed, options);
  FailureCatcher catcher(sim);
  const internal::sim::CrashReporter crash_reporter(sim);
  try {
    scenario(sim);
  } catch (...) {
    catcher.Add("the scenario threw: " + DescribeCurrentException());
  }
  return catcher.failure;
}

std::optional<SeedFailure> FindFailingSeed(uint64_t count, Scenario scenario,
                                           const SimulationOptions& options) {
  if (count == 0) throw std::invalid_argument("the count of seeds is zero");
  for (uint64_t seed = 1; seed <= count; ++seed) {
    if (auto failure = RunSeed(seed, scenario, options)) return failure;
  }
  return std::nullopt;
}

void ForEachSeed(uint64_t count, Scenario scenario,
                 const SimulationOptions& options) {
  const std::optional<uint64_t> only = FromEnvironment("PINWHEEL_SEED");
  count = FromEnvironment("PINWHEEL_SEEDS").value_or(count);
  const std::optional<SeedFailure> failure =
      only ? RunSeed(*only, scenario, options)
           : FindFailingSeed(count, scenario, options);
  if (!failure) return;
  ADD_FAILURE() << "seed " << failure->seed
                << " failed; replay it with PINWHEEL_SEED=" << failure->seed
                << "\n"
                << failure->message << "The last events:\n"
                << failure->history;
}

}  // namespace pinwheel
