// The actor workloads of docs/benchmarks.md, with default settings. Each
// reports the cost of one operation in the counter `value`, after checking a
// checksum.

#include <chrono>
#include <cstdint>
#include <vector>

#include "benchmark/benchmark.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/benchmarks/resident_bytes.h"

namespace pinwheel {
namespace {

constexpr Duration kPatience = std::chrono::minutes(5);

constexpr int64_t SumTo(int64_t n) { return n * (n + 1) / 2; }

// Adds up numbers, and gives the total once all have come.
struct Total {
  using Reply = int64_t;
};
struct Adder : Protocol<int64_t, Total> {};

class Collector : public Actor<Adder> {
 public:
  explicit Collector(int64_t parts) : missing_(parts) {}
  void On(int64_t part) {
    total_ += part;
    if (--missing_ == 0) responder_.Reply(total_);
  }
  void On(Total, Responder<int64_t> responder) {
    responder_ = std::move(responder);
    if (missing_ == 0) responder_.Reply(total_);
  }

 private:
  int64_t missing_;
  int64_t total_ = 0;
  Responder<int64_t> responder_;
};

// One run of a workload, whose results go to `results`.
struct Run {
  Run(benchmark::State& state, int64_t parts)
      : state(state),
        runtime({.loops = static_cast<int>(state.range(0))}),
        results(runtime.Spawn<Collector>({.loop = 0}, parts)) {}

  // With two loops, odd places are on the second.
  SpawnOptions Place(int64_t place) const {
    return {.loop = static_cast<int>(place % runtime.loop_count())};
  }

  void Check(const absl::StatusOr<int64_t>& total, int64_t checksum) {
    if (total.value_or(-1) != checksum) state.SkipWithError("wrong checksum");
  }

  template <typename F>
  void Time(int64_t operations, int64_t checksum, F start) {
    for ([[maybe_unused]] const auto once : state) {
      const auto begin = std::chrono::steady_clock::now();
      start();
      Check(results.BlockingAsk(Total{}, kPatience), checksum);
      const std::chrono::duration<double, std::nano> elapsed =
          std::chrono::steady_clock::now() - begin;
      state.counters["value"] = elapsed.count() / operations;
    }
  }

  benchmark::State& state;
  Runtime runtime;
  Ref<Adder> results;
};

// A token is the number of hops that it has left.
struct Relay : Protocol<int64_t, Ref<Relay>> {};

class Player : public Actor<Relay> {
 public:
  explicit Player(Ref<Adder> results) : results_(results) {}
  void On(Ref<Relay> partner) { partner_ = partner; }
  void On(int64_t left) {
    sum_ += left;
    left == 0 ? results_.Send(sum_) : partner_.Send(left - 1);
  }

 private:
  Ref<Adder> results_;
  Ref<Relay> partner_;
  int64_t sum_ = 0;
};

void PingPong(benchmark::State& state) {
  const int64_t trips = state.range(0) == 1 ? 20'000'000 : 1'000'000;
  Run run(state, 1);
  const auto ping = run.runtime.Spawn<Player>(run.Place(0), run.results);
  const auto pong = run.runtime.Spawn<Player>(run.Place(1), run.results);
  ping.Send(pong);
  pong.Send(ping);
  run.Time(trips, 2 * SumTo(trips), [&] { ping.Send(2 * trips); });
}

struct Acknowledged {};
struct Source : Protocol<Acknowledged> {};
struct Flush {
  Ref<Source> source;
};
struct Sink : Protocol<int64_t, Flush> {};

class Counter : public Actor<Sink> {
 public:
  Counter(int64_t flushes, Ref<Adder> results)
      : flushes_(flushes), results_(results) {}
  void On(int64_t value) { sum_ += value; }
  void On(Flush flush) {
    flush.source.Send(Acknowledged{});
    if (--flushes_ == 0) results_.Send(sum_);
  }

 private:
  int64_t sum_ = 0;
  int64_t flushes_;
  Ref<Adder> results_;
};

// Sends a window each time that the last one is acknowledged.
class Producer : public Actor<Source> {
 public:
  Producer(Ref<Sink> sink, int64_t window, int64_t total)
      : sink_(sink), window_(window), total_(total) {}
  void OnStart() { On(Acknowledged{}); }
  void On(Acknowledged) {
    if (sent_ == total_) return;
    for (int64_t i = 0; i < window_; ++i) sink_.Send(++sent_);
    sink_.Send(Flush{self()});
  }

 private:
  Ref<Sink> sink_;
  int64_t window_;
  int64_t total_;
  int64_t sent_ = 0;
};

void Produce(benchmark::State& state, int producers, int64_t window) {
  constexpr int64_t kMessages = 50'000'000;
  const int64_t each = kMessages / producers;
  Run run(state, 1);
  const auto counter =
      run.runtime.Spawn<Counter>(run.Place(1), kMessages / window, run.results);
  run.Time(kMessages, producers * SumTo(each), [&] {
    for (int i = 0; i < producers; ++i) {
      run.runtime.Spawn<Producer>(run.Place(0), counter, window, each);
    }
  });
}

void Stream(benchmark::State& state) { Produce(state, 1, 1000); }
void FanIn(benchmark::State& state) { Produce(state, 100, 100); }

// A token ends by naming its node.
class Node : public Actor<Relay> {
 public:
  Node(int64_t index, Ref<Adder> results) : index_(index), results_(results) {}
  void On(Ref<Relay> next) { next_ = next; }
  void On(int64_t left) {
    left == 0 ? results_.Send(index_) : next_.Send(left - 1);
  }

 private:
  int64_t index_;
  Ref<Adder> results_;
  Ref<Relay> next_;
};

void Ring(benchmark::State& state) {
  constexpr int64_t kNodes = 1000;
  constexpr int64_t kTokens = 100;
  constexpr int64_t kHops = 400'001;
  constexpr int64_t kGap = kNodes / kTokens;
  Run run(state, kTokens);
  std::vector<Ref<Relay>> nodes(kNodes);
  for (int64_t i = 0; i < kNodes; ++i) {
    nodes[i] = run.runtime.Spawn<Node>(run.Place(i), i, run.results);
  }
  for (int64_t i = 0; i < kNodes; ++i) nodes[i].Send(nodes[(i + 1) % kNodes]);
  int64_t checksum = 0;
  for (int64_t i = 0; i < kNodes; i += kGap) checksum += (i + kHops) % kNodes;
  run.Time(kTokens * kHops, checksum, [&] {
    for (int64_t i = 0; i < kNodes; i += kGap) nodes[i].Send(kHops);
  });
}

// Asks for `value` plus what the actor holds.
struct Plus {
  using Reply = int64_t;
  int64_t value;
};
struct Holder : Protocol<Plus> {};

class HolderActor : public Actor<Holder> {
 public:
  explicit HolderActor(int64_t held) : held_(held) {}
  int64_t On(Plus plus) const { return held_ + plus.value; }

 private:
  int64_t held_;
};

class Asker : public Actor<> {
 public:
  Asker(Ref<Holder> holder, int64_t asks, Ref<Adder> results)
      : holder_(holder), asks_(asks), results_(results) {}
  Task<> OnStart() {
    int64_t sum = 0;
    for (int64_t i = 1; i <= asks_; ++i) {
      sum += (co_await holder_.Ask(Plus{i})).value();
    }
    results_.Send(sum);
  }

 private:
  Ref<Holder> holder_;
  int64_t asks_;
  Ref<Adder> results_;
};

void Ask(benchmark::State& state) {
  const int64_t asks = state.range(0) == 1 ? 10'000'000 : 1'000'000;
  Run run(state, 1);
  const auto holder = run.runtime.Spawn<HolderActor>(run.Place(1), 0);
  run.Time(asks, SumTo(asks), [&] {
    run.runtime.Spawn<Asker>(run.Place(0), holder, asks, run.results);
  });
}

struct Subtotals : Protocol<int64_t> {};

// The top levels spread over the loops, and each subtree stays where it began.
class Branch : public Actor<Subtotals> {
 public:
  Branch(Recipient<int64_t> parent, int64_t first, int64_t leaves)
      : parent_(parent) {
    if (leaves == 1) {
      Report(first);
      return;
    }
    const SpawnOptions place = {.loop =
                                    leaves > 10'000 ? kAnyLoop : kCallersLoop};
    const int64_t share = leaves / 10;
    for (int64_t i = 0; i < 10; ++i) {
      Spawn<Branch>(place, self(), first + (i * share), share);
    }
  }
  void On(int64_t part) {
    sum_ += part;
    if (++reports_ == 10) Report(sum_);
  }

 private:
  void Report(int64_t sum) {
    parent_.Send(sum);
    Stop();
  }

  Recipient<int64_t> parent_;
  int64_t sum_ = 0;
  int reports_ = 0;
};

void Skynet(benchmark::State& state) {
  constexpr int64_t kLeaves = 1'000'000;
  constexpr int64_t kActors = 1'111'111;
  Run run(state, 1);
  run.Time(kActors, SumTo(kLeaves),
           [&] { run.runtime.Spawn<Branch>(run.results, 1, kLeaves); });
}

// Actors start in waves, so that the mail in flight adds nothing to the result.
// It is right only as the first workload of its process.
void Idle(benchmark::State& state) {
  constexpr int64_t kActors = 1'000'000;
  constexpr int64_t kWave = 1000;
  Run run(state, 0);
  std::vector<Ref<Holder>> actors(kActors);
  for ([[maybe_unused]] const auto once : state) {
    const double before = ResidentBytes();
    for (int64_t i = 0; i < kActors; ++i) {
      actors[i] = run.runtime.Spawn<HolderActor>(i);
      if ((i + 1) % kWave == 0) run.Check(actors[i].BlockingAsk(Plus{0}), i);
    }
    state.counters["value"] = (ResidentBytes() - before) / kActors;
  }
}

BENCHMARK(Idle)->Name("idle")->Arg(1)->Iterations(1);
BENCHMARK(PingPong)->Name("pingpong")->DenseRange(1, 2)->Iterations(1);
BENCHMARK(Stream)->Name("stream")->DenseRange(1, 2)->Iterations(1);
BENCHMARK(FanIn)->Name("fanin")->Arg(2)->Iterations(1);
BENCHMARK(Ring)->Name("ring")->DenseRange(1, 2)->Iterations(1);
BENCHMARK(Ask)->Name("ask")->DenseRange(1, 2)->Iterations(1);
BENCHMARK(Skynet)->Name("skynet")->DenseRange(1, 2)->Iterations(1);

}  // namespace
}  // namespace pinwheel

BENCHMARK_MAIN();
