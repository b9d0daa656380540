// What the benchmarks of features share. Each reports `op`, the time that one
// operation takes, and most take a size, to show whether that stays flat.

#ifndef PINWHEEL_BENCHMARKS_FEATURES_HARNESS_H_
#define PINWHEEL_BENCHMARKS_FEATURES_HARNESS_H_

#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "benchmark/benchmark.h"
#include "pinwheel/actors/actor.h"

namespace pinwheel::bench {

// Releases of Google Benchmark differ in what they call this.
using Registration = decltype(benchmark::RegisterBenchmark(
    "", std::declval<void (*)(benchmark::State&)>()));

// Sets the counter `op`, given the number of operations in one iteration.
void ReportOperations(benchmark::State& state, int64_t per_iteration);

// Aborts on an error, since the figures would mean nothing.
void Check(const absl::Status& status);

// The actor on loop 0 in which a benchmark runs. It is a top-level actor.
class Driver : public Actor<> {
 public:
  using Body = std::function<Task<>(Driver&)>;

  explicit Driver(Body body);

  using Actor::After;
  using Actor::Cancel;
  using Actor::Link;
  using Actor::runtime;
  using Actor::SetSupervision;
  using Actor::Spawn;
  using Actor::Supervise;
  using Actor::Watch;
};

// Runs `body` in a Driver, on a new runtime.
void RunInActor(int loops, Driver::Body body);

struct Ping {};
// Its reply comes after all earlier mail has been handled.
struct Sync {
  using Reply = void;
};
struct Sink : Protocol<Ping, Sync> {};

class SinkActor : public Actor<Sink> {
 public:
  void On(Ping /*ping*/) {}
  void On(Sync /*sync*/) {}
};

// The number of messages to send between two Syncs. It is under a mailbox's
// default limit.
inline constexpr int kBatch = 1000;

// Times batches of `send(i)`, each followed by a Sync.
template <typename F>
Task<> TimeBatches(benchmark::State& state, Recipient<Sync> last, F send) {
  for ([[maybe_unused]] auto iteration : state) {
    for (int i = 0; i < kBatch; ++i) send(i);
    Check(co_await last.Ask(Sync{}, kForever));
  }
  ReportOperations(state, kBatch);
}

// Spreads `count` sinks over the loops, and waits until they run.
Task<std::vector<Ref<Sink>>> SpawnSinks(Driver& driver, int64_t count);
// Waits until the sinks of SpawnSinks have handled their mail.
Task<> SyncLoops(Driver& driver, std::span<const Ref<Sink>> sinks);

}  // namespace pinwheel::bench

#endif  // PINWHEEL_BENCHMARKS_FEATURES_HARNESS_H_
