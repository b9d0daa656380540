#include "benchmarks/features/harness.h"

#include <algorithm>
#include <utility>

#include "pinwheel/loop/log.h"
#include "pinwheel/loop/when.h"

namespace pinwheel::bench {

void ReportOperations(benchmark::State& state, int64_t per_iteration) {
  using benchmark::Counter;
  state.counters["op"] =
      Counter(static_cast<double>(per_iteration),
              Counter::kIsIterationInvariantRate | Counter::kInvert);
}

void Check(const absl::Status& status) {
  if (!status.ok()) FatalError(status.ToString());
}

Driver::Driver(Body body) {
  SetSupervision({.stop_together = true});
  Start([this, body = std::move(body)]() -> Task<> {
    co_await body(*this);
    Stop();
  });
}

void RunInActor(int loops, Driver::Body body) {
  // Setting up a large benchmark holds its loop for long.
  Runtime runtime({.loops = loops, .stall_threshold = kForever});
  Check(runtime.Spawn<Driver>({.loop = 0}, std::move(body)).Join(kForever));
}

Task<std::vector<Ref<Sink>>> SpawnSinks(Driver& driver, int64_t count) {
  const int loops = driver.runtime().loop_count();
  std::vector<Ref<Sink>> sinks(count);
  for (int64_t i = 0; i < count; ++i) {
    sinks[i] = driver.Spawn<SinkActor>({.loop = static_cast<int>(i % loops)});
  }
  co_await SyncLoops(driver, sinks);
  co_return sinks;
}

// A loop delivers in one order, so one sink speaks for all that share its loop.
Task<> SyncLoops(Driver& driver, std::span<const Ref<Sink>> sinks) {
  const size_t loops = driver.runtime().loop_count();
  std::vector<AskAwaiter<Sync>> asks;
  asks.reserve(loops);
  for (const Ref<Sink> sink : sinks.first(std::min(loops, sinks.size()))) {
    asks.push_back(sink.Ask(Sync{}, kForever));
  }
  const std::vector<absl::Status> replies = co_await WhenAll(std::move(asks));
  for (const absl::Status& reply : replies) Check(reply);
}

}  // namespace pinwheel::bench

BENCHMARK_MAIN();
