// Restarts, watches and links, an actor's timers, dead letters and shutdown.

#include <chrono>
#include <limits>
#include <vector>

#include "benchmarks/features/harness.h"
#include "pinwheel/actors/event.h"
#include "pinwheel/loop/log.h"

namespace pinwheel::bench {
namespace {

using benchmark::State;

// Discards the log, for benchmarks that fill it.
struct Silence {
  Silence() {
    SetLogSink([](Severity /*severity*/, std::string_view /*text*/) {});
  }
  ~Silence() { SetLogSink(nullptr); }
};

class FailingActor : public Actor<Sink> {
 public:
  absl::Status On(Ping /*ping*/) { return absl::AbortedError("as planned"); }
  void On(Sync /*sync*/) {}
};

// The cost of one failure, for each child that it restarts.
template <Strategy kStrategy>
void Restarts(State& state) {
  const Silence silence;
  RunInActor(1, [&](Driver& driver) -> Task<> {
    driver.SetSupervision({.strategy = kStrategy,
                           .max_restarts = std::numeric_limits<int>::max(),
                           .min_backoff = {},
                           .max_backoff = {}});
    std::vector<Ref<Sink>> children(state.range(0));
    for (Ref<Sink>& child : children) child = driver.Supervise<FailingActor>();
    Check(co_await children.back().Ask(Sync{}));
    for ([[maybe_unused]] auto iteration : state) {
      children.front().Send(Ping{});
      Check(co_await children.front().Ask(Sync{}));
      Check(co_await children.back().Ask(Sync{}));
    }
    ReportOperations(state,
                     kStrategy == Strategy::kOneForOne ? 1 : state.range(0));
  });
}
BENCHMARK(Restarts<Strategy::kOneForOne>)->Arg(1)->Arg(10'000)->UseRealTime();
BENCHMARK(Restarts<Strategy::kOneForAll>)->Arg(10)->Arg(10'000)->UseRealTime();

void SpawnWatchAndStop(State& state) {
  RunInActor(1, [&](Driver& driver) -> Task<> {
    for ([[maybe_unused]] auto iteration : state) {
      int64_t left = state.range(0);
      Event all_stopped;
      const auto sinks = co_await SpawnSinks(driver, left);
      for (const Ref<Sink> sink : sinks) {
        driver.Watch(sink, [&](const absl::Status& /*reason*/) {
          if (--left == 0) all_stopped.Set();
        });
        sink.Stop();
      }
      co_await all_stopped.Wait();
    }
    ReportOperations(state, state.range(0));
  });
}
BENCHMARK(SpawnWatchAndStop)->Arg(1000)->Arg(100'000)->UseRealTime();

// Times making callbacks with `add(driver, sink)`, and then cancelling them.
template <typename Add>
void TimeCallbacks(State& state, Add add) {
  RunInActor(1, [&](Driver& driver) -> Task<> {
    const Ref<Sink> sink = driver.Spawn<SinkActor>();
    std::vector<CallbackId> callbacks(state.range(0));
    for ([[maybe_unused]] auto iteration : state) {
      for (CallbackId& callback : callbacks) callback = add(driver, sink);
      for (const CallbackId callback : callbacks) driver.Cancel(callback);
      Check(co_await sink.Ask(Sync{}, kForever));
    }
    ReportOperations(state, state.range(0));
  });
}

void LinkAndCancel(State& state) {
  TimeCallbacks(state,
                [](Driver& driver, AnyRef sink) { return driver.Link(sink); });
}
BENCHMARK(LinkAndCancel)->Arg(1000)->Arg(100'000)->UseRealTime();

void ActorTimerArmAndCancel(State& state) {
  TimeCallbacks(state, [](Driver& driver, AnyRef /*sink*/) {
    return driver.After(std::chrono::hours(1), [] {});
  });
}
BENCHMARK(ActorTimerArmAndCancel)->Arg(1000)->Arg(1'000'000)->UseRealTime();

class TickingActor : public Actor<> {
 public:
  TickingActor(int64_t* left, Event* done) {
    Every(Duration(1), [=] {
      if (--*left == 0) done->Set();
    });
  }
};

void PeriodicTimers(State& state) {
  int64_t left = 0;
  Event done;
  RunInActor(1, [&](Driver& driver) -> Task<> {
    for (int64_t i = state.range(0); i > 0; --i) {
      driver.Spawn<TickingActor>(&left, &done);
    }
    for ([[maybe_unused]] auto iteration : state) {
      left = state.range(0);
      done.Reset();
      co_await done.Wait();
    }
    ReportOperations(state, state.range(0));
  });
}
BENCHMARK(PeriodicTimers)->Arg(100)->Arg(100'000)->UseRealTime();

class IdlingActor : public SinkActor {
 public:
  IdlingActor() {
    WhenIdle(std::chrono::hours(1), [] {});
  }
};

void SendWithIdleTimer(State& state) {
  RunInActor(1, [&](Driver& driver) {
    const Ref<Sink> sink = driver.Spawn<IdlingActor>();
    return TimeBatches(state, sink, [sink](int /*i*/) { sink.Send(Ping{}); });
  });
}
BENCHMARK(SendWithIdleTimer)->UseRealTime();

class AuditorActor : public Actor<Protocol<DeadLetter, Sync>> {
 public:
  void On(const DeadLetter& /*letter*/) {}
  void On(Sync /*sync*/) {}
};

void DeadLetters(State& state) {
  const Silence silence;
  RunInActor(1, [&](Driver& driver) -> Task<> {
    const auto auditor = driver.Spawn<AuditorActor>();
    if (state.range(0) != 0) driver.runtime().SubscribeDeadLetters(auditor);
    const Ref<Sink> gone = driver.Spawn<SinkActor>();
    gone.Stop();
    Check(co_await gone.Stopped());
    co_await TimeBatches(state, auditor, [&](int /*i*/) { gone.Send(Ping{}); });
  });
}
BENCHMARK(DeadLetters)->ArgName("subscribed")->Arg(0)->Arg(1)->UseRealTime();

// From a running tree with this many leaves to a runtime that is gone.
void Shutdown(State& state) {
  class Parent : public SinkActor {
   public:
    explicit Parent(int64_t children) {
      for (; children > 0; --children) Spawn<SinkActor>();
    }
  };
  for ([[maybe_unused]] auto iteration : state) {
    state.PauseTiming();
    Runtime runtime({.loops = 2});
    Check(runtime.Spawn<Parent>(state.range(0)).BlockingAsk(Sync{}, kForever));
    state.ResumeTiming();
    runtime.Shutdown();
    Check(runtime.Wait());
  }
  ReportOperations(state, state.range(0));
}
BENCHMARK(Shutdown)->Arg(1000)->Arg(1'000'000)->UseRealTime();

}  // namespace
}  // namespace pinwheel::bench
