// Runs unchanged actor code on many loops, on the calling thread, in virtual
// time. A seed decides every interleaving, so the same seed gives the same run.
//
//   Simulation sim(/*seed=*/7);
//   Runtime runtime = sim.NewRuntime({.loops = 3});
//   Ref<Cache> cache = runtime.Spawn<CacheActor>();
//   cache.Send(Put{"key", "value"});
//   sim.AdvanceTime(1h);
//   EXPECT_FALSE(cache.BlockingAsk(Get{"key"}).ok());
//
// To try many seeds, see seeds.h.

#ifndef PINWHEEL_TESTING_SIMULATION_H_
#define PINWHEEL_TESTING_SIMULATION_H_

#include <chrono>
#include <cstdint>
#include <deque>
#include <future>
#include <list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/loop/submit.h"
#include "pinwheel/testing/host.h"
#include "pinwheel/testing/internal/network_model.h"
#include "pinwheel/testing/internal/scheduler.h"
#include "pinwheel/testing/network.h"
#include "pinwheel/testing/options.h"

namespace pinwheel {

// It must outlive its runtimes and sockets. While it exists it is the process's
// log sink, so there should be one at a time.
class Simulation {
 public:
  // How long a wait lasts, in virtual time, unless it is given a limit.
  static constexpr Duration kPatience = std::chrono::minutes(1);

  // Throws std::invalid_argument if an option is out of range.
  explicit Simulation(uint64_t seed = 1, const SimulationOptions& options = {});
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation();

  // A runtime on the first host.
  Runtime NewRuntime(const RuntimeOptions& options = {}) {
    return host().NewRuntime(options);
  }

  // The first host, which a test with no network need not think about.
  SimulatedHost& host() { return hosts_.front(); }
  SimulatedHost& AddHost(std::string name);
  SimulatedNetwork& network() { return network_; }

  // Only the test itself may call the next five methods. Code that runs inside
  // the simulation must not.

  // Runs until no loop has work and no packet or blocking job is in flight. The
  // clock advances only as far as those need.
  void RunUntilIdle() { scheduler_.RunUntilIdle(); }
  // Moves the clock on by exactly this much, and runs all that falls due.
  void AdvanceTime(Duration duration);
  // Runs until `done` returns true, which is checked after each step. Returns
  // false if `limit` passes first.
  [[nodiscard]] bool RunUntil(absl::FunctionRef<bool()> done,
                              Duration limit = kPatience);
  // Runs `compute`, which may be a coroutine, on a loop, and returns what
  // Submit's future would hold. If `limit` passes first, it returns
  // kDeadlineExceeded, and a coroutine stays suspended.
  template <typename F>
  auto Await(EventLoop& loop, F compute, Duration limit = kPatience) {
    auto future = Submit(loop, std::move(compute));
    const auto settled = [&] {
      return future.wait_for(Duration::zero()) == std::future_status::ready;
    };
    if (RunUntil(settled, limit)) return future.get();
    return decltype(future.get())(absl::DeadlineExceededError(
        "what the test awaits took more than " + ToString(limit)));
  }
  // Runs a number of steps that the seed chooses, often none. This models what
  // other threads might do between two statements of the test. It is called
  // automatically before each message that the test sends.
  void RunBriefly() { scheduler_.RunBriefly(); }

  // Calls `action` after `delay`, between two steps and outside any loop. Use
  // it to inject faults.
  void After(Duration delay, absl::AnyInvocable<void()> action);

  uint64_t seed() const { return seed_; }
  TimePoint Now() const { return scheduler_.now(); }
  Duration elapsed() const { return Now() - internal::sim::Scheduler::kStart; }
  // A seeded number below `bound`, for a test's own choices.
  uint64_t Random(uint64_t bound);

  // Adds a line of the test's own to the history.
  void Note(const std::string& text) { scheduler_.Record(text); }
  // The last messages, packets, faults and log lines, one a line.
  std::string History() const;
  // The same lines, each with its line break.
  const std::deque<std::string>& history_lines() const {
    return scheduler_.history();
  }
  // Every line that has been logged.
  const std::vector<std::string>& log() const { return log_; }

  // Returns a line for each actor, coroutine and descriptor that still exists,
  // and one for each loop's timers. Probes are left out.
  std::vector<std::string> Leftovers();
  // Runs until idle, and fails the test unless Leftovers is empty.
  void ExpectNothingLeft();

 private:
  const uint64_t seed_;
  std::vector<std::string> log_;
  internal::sim::Scheduler scheduler_;
  internal::sim::NetworkModel network_model_{scheduler_};
  std::list<SimulatedHost> hosts_;
  SimulatedNetwork network_{network_model_, hosts_};
};

}  // namespace pinwheel

#endif  // PINWHEEL_TESTING_SIMULATION_H_
