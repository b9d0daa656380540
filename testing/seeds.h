// Runs a test over many seeds.
//
//   TEST(Bank, KeepsItsTotal) {
//     ForEachSeed(1000, [](Simulation& sim) {
//       Runtime runtime = sim.NewRuntime();
//       ...
//     });
//   }
//
// In the environment, PINWHEEL_SEED=17 runs that seed alone, and
// PINWHEEL_SEEDS=100000 replaces the count.

#ifndef PINWHEEL_TESTING_SEEDS_H_
#define PINWHEEL_TESTING_SEEDS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "pinwheel/testing/options.h"
#include "pinwheel/testing/simulation.h"

namespace pinwheel {

// The body of a test. It fails through a GoogleTest assertion, or by throwing.
using Scenario = absl::FunctionRef<void(Simulation&)>;

// Runs seeds 1 to `count`, and stops at the first that fails. The test then
// fails with the seed and the last messages. A crash prints those too.
void ForEachSeed(uint64_t count, Scenario scenario,
                 const SimulationOptions& options = {});

struct SeedFailure {
  uint64_t seed = 0;
  // The text, file and line of each assertion that failed.
  std::string message;
  // The simulation's history at the time of the first failure.
  std::string history;

  bool operator==(const SeedFailure& other) const = default;
};

// These two return a failure in place of failing the test, and ignore the
// environment. They are for showing that a scenario can find a bug.
std::optional<SeedFailure> RunSeed(uint64_t seed, Scenario scenario,
                                   const SimulationOptions& options = {});
std::optional<SeedFailure> FindFailingSeed(
    uint64_t count, Scenario scenario, const SimulationOptions& options = {});

}  // namespace pinwheel

#endif  // PINWHEEL_TESTING_SEEDS_H_
