// Routers, topics, keyed actors and the registry.

#include <string>
#include <type_traits>
#include <vector>

#include "benchmarks/features/harness.h"
#include "pinwheel/actors/patterns/keyed.h"
#include "pinwheel/actors/patterns/registry.h"
#include "pinwheel/actors/patterns/router.h"
#include "pinwheel/actors/patterns/topic.h"

namespace pinwheel::bench {
namespace {

using benchmark::State;

struct Item {
  int routing_key() const { return number; }
  int number;
};
struct Flush {
  using Reply = void;
  int routing_key() const { return key; }
  int key = 0;
};

class WorkerActor : public Actor<Protocol<Item, Flush>> {
 public:
  WorkerActor() = default;
  explicit WorkerActor(int64_t /*key*/) {}

  void On(Item /*item*/) {}
  void On(Flush /*flush*/) {}
};

void OnLoopsWith(Registration benchmark, const char* name, int64_t small,
                 int64_t large) {
  benchmark->ArgNames({"loops", name})
      ->ArgsProduct({{1, 2}, {small, large}})
      ->UseRealTime();
}
void WithWorkers(Registration benchmark) {
  OnLoopsWith(benchmark, "workers", 4, 1000);
}
void WithSubscribers(Registration benchmark) {
  OnLoopsWith(benchmark, "subscribers", 10, 10'000);
}
void WithKeys(Registration benchmark) {
  OnLoopsWith(benchmark, "keys", 1000, 100'000);
}

// An operation is one delivery to a worker.
template <template <typename> class R>
void Route(State& state) {
  constexpr bool kToAll =
      std::is_same_v<R<WorkerActor>, BroadcastRouter<WorkerActor>>;
  RunInActor(state.range(0), [&](Driver& driver) -> Task<> {
    const size_t workers = state.range(1);
    const auto router =
        driver.Spawn<R<WorkerActor>>(PoolOptions{.workers = workers});
    // The workers start one after another, and keys reach the last ones too.
    for (int i = 0; i < 10 * kBatch; ++i) {
      Check(co_await router.Ask(Flush{i}, kForever));
      if (kToAll) break;
    }
    for ([[maybe_unused]] auto iteration : state) {
      for (int i = 0; i < kBatch; ++i) router.Send(Item{i});
      Check(co_await router.Ask(Flush{}, kForever));
    }
    ReportOperations(state, kBatch * (kToAll ? workers : 1));
  });
}
BENCHMARK(Route<RoundRobinRouter>)->Apply(WithWorkers);
BENCHMARK(Route<LeastLoadedRouter>)->Apply(WithWorkers);
BENCHMARK(Route<HashRouter>)->Apply(WithWorkers);
BENCHMARK(Route<BroadcastRouter>)->Apply(WithWorkers);

// An operation is one delivery to a subscriber.
template <IfSlow kIfSlow>
void Publish(State& state) {
  constexpr int kMessages = 100;
  RunInActor(state.range(0), [&](Driver& driver) -> Task<> {
    const auto topic = driver.Spawn<TopicActor<Ping>>();
    const auto sinks = co_await SpawnSinks(driver, state.range(1));
    for (const Ref<Sink> sink : sinks) {
      Check(co_await topic.Ask(Subscribe<Ping>{sink, kIfSlow}));
    }
    for ([[maybe_unused]] auto iteration : state) {
      for (int i = 0; i < kMessages; ++i) topic.Send(Ping{});
      Check((co_await topic.Ask(GetTopicStats{})).status());
    }
    ReportOperations(state, kMessages * state.range(1));
  });
}
BENCHMARK(Publish<IfSlow::kSlowPublishers>)->Apply(WithSubscribers);
BENCHMARK(Publish<IfSlow::kSkip>)->Apply(WithSubscribers);

// Sends to each of `keys` in turn, after one round that starts their actors.
void TimeKeyed(State& state, int64_t keys, size_t max_actors) {
  RunInActor(state.range(0), [&](Driver& driver) -> Task<> {
    const Keyed<WorkerActor::ProtocolType, int64_t> set =
        driver.Spawn<KeyedActors<WorkerActor, int64_t>>(
            KeyedOptions{.max_actors = max_actors});
    for (int64_t key = 0; key < keys; ++key) {
      Check(co_await set[key].Ask(Flush{}));
    }
    int64_t key = 0;
    for ([[maybe_unused]] auto iteration : state) {
      for (int i = 0; i < kBatch; ++i) {
        if (++key == keys) key = 0;
        set[key].Send(Item{i});
      }
      Check(co_await set[key].Ask(Flush{}));
    }
    ReportOperations(state, kBatch);
  });
}

void KeyedSend(State& state) {
  TimeKeyed(state, state.range(1), KeyedOptions().max_actors);
}
BENCHMARK(KeyedSend)->Apply(WithKeys);

// Every message starts one actor and retires another.
void KeyedStartAndRetire(State& state) {
  TimeKeyed(state, state.range(1), state.range(1) / 2);
}
BENCHMARK(KeyedStartAndRetire)->Apply(WithKeys);

void RegistryFind(State& state) {
  RunInActor(1, [&](Driver& driver) -> Task<> {
    const Registry registry(driver.runtime());
    const Ref<Sink> sink = driver.Spawn<SinkActor>();
    std::vector<std::string> names;
    for (int64_t i = state.range(0); i > 0; --i) {
      names.push_back(std::to_string(i));
      Check(co_await registry.Register(names.back(), sink));
    }
    for ([[maybe_unused]] auto iteration : state) {
      for (const std::string& name : names) {
        Check((co_await registry.Find<Sink>(name)).status());
      }
    }
    ReportOperations(state, state.range(0));
  });
}
BENCHMARK(RegistryFind)->Arg(10)->Arg(100'000)->UseRealTime();

}  // namespace
}  // namespace pinwheel::bench
