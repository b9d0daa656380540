// Messages of every kind. `loops:2` puts the receiver on another loop.

#include <algorithm>
#include <array>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "benchmarks/features/harness.h"
#include "pinwheel/actors/state_machine.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/when.h"

namespace pinwheel::bench {
namespace {

using benchmark::State;

void OnOneAndTwoLoops(Registration benchmark) {
  benchmark->ArgName("loops")->Arg(1)->Arg(2)->UseRealTime();
}

template <typename... Ms>
class TakerActor : public Actor<Protocol<Sync, Ms...>> {
 public:
  template <typename M>
  void On(M&& message) {
    benchmark::DoNotOptimize(&message);
  }
};

// Times `send(ref, i)` to an A on the last loop.
template <typename A, typename F>
void TimeSends(State& state, F send, SpawnOptions options = {}) {
  const int loops = static_cast<int>(state.range(0));
  options.loop = loops - 1;
  RunInActor(loops, [&](Driver& driver) {
    const auto ref = driver.Spawn<A>(options);
    return TimeBatches(state, ref, [ref, send](int i) { send(ref, i); });
  });
}

template <typename Make>
void TimePayload(State& state, Make make) {
  TimeSends<TakerActor<decltype(make())>>(
      state, [make](auto ref, int /*i*/) { ref.Send(make()); });
}

void PlainSend(State& state) {
  TimeSends<SinkActor>(state, [](auto ref, int /*i*/) { ref.Send(Ping{}); });
}
BENCHMARK(PlainSend)->Apply(OnOneAndTwoLoops);

void UrgentSend(State& state) {
  TimeSends<SinkActor>(state,
                       [](auto ref, int /*i*/) { ref.SendUrgent(Ping{}); });
}
BENCHMARK(UrgentSend)->Apply(OnOneAndTwoLoops);

void TrySend(State& state) {
  TimeSends<SinkActor>(state,
                       [](auto ref, int /*i*/) { Check(ref.TrySend(Ping{})); });
}
BENCHMARK(TrySend)->Apply(OnOneAndTwoLoops);

template <size_t kBytes>
void PayloadBytes(State& state) {
  TimePayload(state, [] { return std::array<char, kBytes>(); });
}
BENCHMARK(PayloadBytes<64>)->Apply(OnOneAndTwoLoops);
BENCHMARK(PayloadBytes<1024>)->Apply(OnOneAndTwoLoops);
BENCHMARK(PayloadBytes<65536>)->Apply(OnOneAndTwoLoops);

template <size_t kBytes>
void PayloadString(State& state) {
  TimePayload(state, [] { return std::string(kBytes, 'x'); });
}
BENCHMARK(PayloadString<8>)->Apply(OnOneAndTwoLoops);
BENCHMARK(PayloadString<1024>)->Apply(OnOneAndTwoLoops);

void PayloadMoveOnly(State& state) {
  TimePayload(state, [] { return std::make_unique<int>(); });
}
BENCHMARK(PayloadMoveOnly)->Apply(OnOneAndTwoLoops);

template <int kNumber>
struct Numbered {};

template <int... kNumbers>
void TimeProtocol(State& state, std::integer_sequence<int, kNumbers...>) {
  using Taker = TakerActor<Numbered<kNumbers>...>;
  using To = Ref<typename Taker::ProtocolType>;
  static constexpr std::array<void (*)(To), sizeof...(kNumbers)> kSenders = {
      [](To ref) { ref.Send(Numbered<kNumbers>{}); }...};
  TimeSends<Taker>(state,
                   [](To ref, int i) { kSenders[i % kSenders.size()](ref); });
}

void ThirtyMessageTypes(State& state) {
  TimeProtocol(state, std::make_integer_sequence<int, 30>());
}
BENCHMARK(ThirtyMessageTypes)->Apply(OnOneAndTwoLoops);

class SuspendingActor : public Actor<Sink> {
 public:
  Task<> On(Ping /*ping*/) { co_await Yield(); }
  void On(Sync /*sync*/) {}
};

// Times `count` pings at a time to an A, which passes its limit for a large
// one.
template <typename A>
void TimeBacklog(State& state) {
  RunInActor(1, [&](Driver& driver) -> Task<> {
    const Ref<Sink> sink = driver.Spawn<A>();
    for ([[maybe_unused]] auto iteration : state) {
      for (int64_t i = state.range(0); i > 0; --i) sink.Send(Ping{});
      Check(co_await sink.Ask(Sync{}, kForever));
    }
    ReportOperations(state, state.range(0));
  });
}

void SuspendingHandler(State& state) { TimeBacklog<SuspendingActor>(state); }
BENCHMARK(SuspendingHandler)->Arg(1000)->Arg(100'000)->UseRealTime();

class TaskStartingActor : public Actor<Sink> {
 public:
  void On(Ping /*ping*/) {
    Start([]() -> Task<> { co_await Yield(); });
  }
  Task<> On(Sync /*sync*/) { co_await Yield(); }
};

void OwnedTask(State& state) { TimeBacklog<TaskStartingActor>(state); }
BENCHMARK(OwnedTask)->Arg(1000)->Arg(100'000)->UseRealTime();

// Each Sync releases the pings before it, or makes those after it wait.
struct Shut {};
struct Open {};
class GateActor : public StateMachine<Sink, Shut, Open> {
 public:
  void On(Shut& /*state*/, Sync /*sync*/) { Become(Open{}); }
  void On(Open& /*state*/, Sync /*sync*/) { Become(Shut{}); }
  void On(Open& /*state*/, Ping /*ping*/) {}
};

void StashHalfTheMail(State& state) { TimeBacklog<GateActor>(state); }
BENCHMARK(StashHalfTheMail)->Arg(1000)->Arg(100'000)->UseRealTime();

void RandomActors(State& state) {
  RunInActor(state.range(0), [&](Driver& driver) -> Task<> {
    std::vector<Ref<Sink>> sinks = co_await SpawnSinks(driver, state.range(1));
    std::vector<Ref<Sink>> shuffled = sinks;
    std::ranges::shuffle(shuffled, std::minstd_rand());
    const int64_t batch = kBatch * state.range(0);
    size_t next = 0;
    for ([[maybe_unused]] auto iteration : state) {
      for (int64_t i = 0; i < batch; ++i) {
        shuffled[next].Send(Ping{});
        if (++next == shuffled.size()) next = 0;
      }
      co_await SyncLoops(driver, sinks);
    }
    ReportOperations(state, batch);
  });
}
BENCHMARK(RandomActors)
    ->ArgNames({"loops", "actors"})
    ->ArgsProduct({{1, 2, 8, 64}, {1000}})
    ->Args({1, 1'000'000})
    ->Args({2, 1'000'000})
    ->UseRealTime();

void AsksInFlight(State& state) {
  const int loops = static_cast<int>(state.range(0));
  RunInActor(loops, [&](Driver& driver) -> Task<> {
    const Ref<Sink> sink = driver.Spawn<SinkActor>({.loop = loops - 1});
    for ([[maybe_unused]] auto iteration : state) {
      std::vector<AskAwaiter<Sync>> asks;
      asks.reserve(state.range(1));
      for (int64_t i = state.range(1); i > 0; --i) {
        asks.push_back(sink.Ask(Sync{}));
      }
      Check((co_await WhenAll(std::move(asks))).back());
    }
    ReportOperations(state, state.range(1));
  });
}
BENCHMARK(AsksInFlight)
    ->ArgNames({"loops", "asks"})
    ->ArgsProduct({{1, 2}, {100, 10'000}})
    ->UseRealTime();

class ForwardingActor : public Actor<Protocol<Sync>> {
 public:
  void On(Sync sync, Responder<void> responder) {
    sink_.Forward(sync, std::move(responder));
  }

 private:
  const Ref<Sink> sink_ = Spawn<SinkActor>();
};

void ForwardedAsk(State& state) {
  RunInActor(1, [&](Driver& driver) -> Task<> {
    const auto front = driver.Spawn<ForwardingActor>();
    for ([[maybe_unused]] auto iteration : state) {
      Check(co_await front.Ask(Sync{}));
    }
    ReportOperations(state, 1);
  });
}
BENCHMARK(ForwardedAsk)->UseRealTime();

void PushAtTheLimit(State& state) {
  const int loops = static_cast<int>(state.range(0));
  RunInActor(loops, [&](Driver& driver) -> Task<> {
    const Ref<Sink> sink = driver.Spawn<SuspendingActor>(
        {.loop = loops - 1,
         .mailbox_limit = static_cast<uint32_t>(state.range(1))});
    for ([[maybe_unused]] auto iteration : state) {
      Check(co_await sink.Push(Ping{}));
    }
    ReportOperations(state, 1);
  });
}
BENCHMARK(PushAtTheLimit)
    ->ArgNames({"loops", "limit"})
    ->ArgsProduct({{1, 2}, {16, 1024}})
    ->UseRealTime();

void DropOldest(State& state) {
  TimeSends<SinkActor>(
      state, [](auto ref, int /*i*/) { ref.Send(Ping{}); },
      {.mailbox_limit = 16, .overflow = Overflow::kDropOldest});
}
BENCHMARK(DropOldest)->Apply(OnOneAndTwoLoops);

void ForeignThreadsSend(State& state) {
  constexpr int64_t kMessages = 200'000;
  Runtime runtime({.loops = 1});
  const Ref<Sink> sink = runtime.Spawn<SinkActor>();
  for ([[maybe_unused]] auto iteration : state) {
    std::vector<std::jthread> senders(state.range(0));
    for (std::jthread& sender : senders) {
      sender = std::jthread([sink, count = kMessages / state.range(0)] {
        for (int64_t i = 0; i < count; ++i) sink.Send(Ping{});
      });
    }
    senders.clear();
    Check(sink.BlockingAsk(Sync{}, kForever));
  }
  ReportOperations(state, kMessages);
}
BENCHMARK(ForeignThreadsSend)
    ->ArgName("threads")
    ->Arg(1)
    ->Arg(8)
    ->UseRealTime();

}  // namespace
}  // namespace pinwheel::bench
