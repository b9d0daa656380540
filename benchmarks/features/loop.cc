// The loop alone: tasks, timers, coroutines, blocking work and the log.

#include <chrono>
#include <future>
#include <random>
#include <vector>

#include "benchmarks/features/harness.h"
#include "pinwheel/loop/blocking.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/submit.h"
#include "pinwheel/loop/timeout.h"
#include "pinwheel/loop/when.h"

namespace pinwheel::bench {
namespace {

using benchmark::State;

// Times `co_await round(loop)`, which does `operations` operations.
template <typename F>
void TimeOnLoop(State& state, int64_t operations, F round) {
  EventLoop loop;
  loop.Start([&]() -> Task<> {
    for ([[maybe_unused]] auto iteration : state) co_await round(loop);
  });
  loop.Run();
  ReportOperations(state, operations);
}

// Queues as many tasks as the argument says, and lets them run.
template <typename Queue>
void TimeTasks(State& state, Queue queue) {
  TimeOnLoop(state, state.range(0), [&](EventLoop& loop) -> Task<> {
    int64_t left = state.range(0);
    for (int64_t i = left; i > 0; --i) queue(loop, [&left] { --left; });
    while (left > 0) co_await Sleep({});
  });
}

void Post(State& state) {
  TimeTasks(state, [](EventLoop& loop, auto task) { loop.Post(task); });
}
BENCHMARK(Post)->Arg(1000)->Arg(1'000'000);

void PostLast(State& state) {
  TimeTasks(state, [](EventLoop& loop, auto task) { loop.PostLast(task); });
}
BENCHMARK(PostLast)->Arg(1000)->Arg(1'000'000);

void PostNext(State& state) {
  TimeTasks(state, [](EventLoop& loop, auto task) { loop.PostNext(task); });
}
BENCHMARK(PostNext)->Arg(1000)->Arg(1'000'000);

void Execute(State& state) {
  Runtime runtime({.loops = 1});
  EventLoop& loop = runtime.loop(0);
  for ([[maybe_unused]] auto iteration : state) {
    for (int64_t i = state.range(0); i > 0; --i) loop.Execute([] {});
    Check(Submit(loop, [] {}).get());
  }
  ReportOperations(state, state.range(0));
}
BENCHMARK(Execute)->Arg(1000)->Arg(1'000'000)->UseRealTime();

// The argument is the number of futures that are outstanding at once.
void SubmitAndGet(State& state) {
  Runtime runtime({.loops = 1});
  std::vector<std::future<absl::Status>> futures(state.range(0));
  for ([[maybe_unused]] auto iteration : state) {
    for (auto& future : futures) future = Submit(runtime.loop(0), [] {});
    for (auto& future : futures) Check(future.get());
  }
  ReportOperations(state, state.range(0));
}
BENCHMARK(SubmitAndGet)->Arg(1)->Arg(10'000)->UseRealTime();

void TimerArmAndCancel(State& state) {
  EventLoop loop;
  std::minstd_rand random;
  std::vector<TimerId> timers(state.range(0));
  for ([[maybe_unused]] auto iteration : state) {
    for (TimerId& timer : timers) {
      timer = loop.Schedule(loop.Now() + Duration(random()), [] {});
    }
    for (const TimerId timer : timers) loop.Cancel(timer);
  }
  ReportOperations(state, state.range(0));
}
BENCHMARK(TimerArmAndCancel)->Arg(1000)->Arg(1'000'000);

void TimerArmAndFire(State& state) {
  TimeTasks(state, [](EventLoop& loop, auto task) { loop.Delay({}, task); });
}
BENCHMARK(TimerArmAndFire)->Arg(1000)->Arg(1'000'000);

Task<absl::StatusOr<int>> One() { co_return 1; }

Task<absl::StatusOr<int>> Sum(int count) {
  int sum = 0;
  for (int i = 0; i < count; ++i) sum += co_await OrReturn(co_await One());
  co_return sum;
}

void AwaitTaskOrReturn(State& state) {
  TimeOnLoop(state, kBatch, [](EventLoop& /*loop*/) -> Task<> {
    Check((co_await Sum(kBatch)).status());
  });
}
BENCHMARK(AwaitTaskOrReturn);

void AwaitYield(State& state) {
  TimeOnLoop(state, 1, [](EventLoop& /*loop*/) { return Yield(); });
}
BENCHMARK(AwaitYield);

void AwaitSleep(State& state) {
  TimeOnLoop(state, 1, [](EventLoop& /*loop*/) { return Sleep({}); });
}
BENCHMARK(AwaitSleep);

void AwaitWithTimeout(State& state) {
  TimeOnLoop(state, 1, [](EventLoop& /*loop*/) -> Task<> {
    Check(co_await WithTimeout(Yield(), std::chrono::hours(1)));
  });
}
BENCHMARK(AwaitWithTimeout);

void AwaitAll(State& state) {
  TimeOnLoop(state, state.range(0), [&](EventLoop& /*loop*/) {
    return WhenAll(std::vector<Yield>(state.range(0)));
  });
}
BENCHMARK(AwaitAll)->Arg(2)->Arg(10'000);

void AwaitAny(State& state) {
  TimeOnLoop(state, state.range(0), [&](EventLoop& /*loop*/) {
    return WhenAny(std::vector<Yield>(state.range(0)));
  });
}
BENCHMARK(AwaitAny)->Arg(2)->Arg(10'000);

// The argument is the number of jobs that are outstanding at once.
void BlockingJobs(State& state) {
  TimeOnLoop(state, state.range(0), [&](EventLoop& /*loop*/) -> Task<> {
    const auto nothing = [] {};
    std::vector<decltype(RunBlocking(nothing))> jobs;
    jobs.reserve(state.range(0));
    for (int64_t i = state.range(0); i > 0; --i) {
      jobs.push_back(RunBlocking(nothing));
    }
    const auto results = co_await WhenAll(std::move(jobs));
    for (const absl::Status& result : results) Check(result);
  });
}
BENCHMARK(BlockingJobs)->Arg(1)->Arg(10'000)->UseRealTime();

void LogFlood(State& state) {
  SetLogSink([](Severity /*severity*/, std::string_view /*text*/) {});
  for ([[maybe_unused]] auto iteration : state) {
    Log(Severity::kWarning, "a line that is nearly always suppressed");
  }
  SetLogSink(nullptr);
  ReportOperations(state, 1);
}
BENCHMARK(LogFlood);

}  // namespace
}  // namespace pinwheel::bench
