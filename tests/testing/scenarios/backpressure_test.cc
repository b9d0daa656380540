// Pipelines, cycles and overflow policies, with mailboxes of a few messages.

#include <algorithm>
#include <array>
#include <vector>

#include "pinwheel/loop/sleep.h"
#include "pinwheel/tests/testing/scenarios/support.h"

namespace pinwheel::scenario {
namespace {

using namespace std::chrono_literals;

constexpr int kSources = 2;

struct Item {
  Ledger::Token token;
  int source;
  int serial;
  int hops;
};
struct Stage : Protocol<Item> {};

struct Plant {
  Item NewItem(int source, int hops = 0) {
    return {ledger.Issue(), source, ++serials[source], hops};
  }
  void CountSent() { most_waiting = std::max(most_waiting, ++sent - finished); }

  // Checks that no congestion outlives its cause, and then stops everything.
  void Finish() {
    for (const Ref<Stage> stage : stages) {
      EXPECT_EQ(stage.backlog(), 0);
      if (!stage.alive()) continue;
      EXPECT_EQ(stage.TrySend(NewItem(0)), absl::OkStatus());
      sim.AdvanceTime(1s);
    }
    for (const Ref<Stage> stage : stages) stage.Stop();
    sim.ExpectNothingLeft();
    ledger.ExpectBalanced();
  }

  Simulation& sim;
  Ledger ledger;
  std::vector<Ref<Stage>> stages;
  std::array<int, kSources> serials = {};
  int sent = 0;
  int finished = 0;
  int most_waiting = 0;
  int sources_running = 0;
};

// The ways in which a source can heed backpressure.
enum class Manner : uint8_t { kPush, kTrySend, kPause };

class Source : public Actor<> {
 public:
  Source(Plant* plant, int me, Ref<Stage> to, int count)
      : plant_(*plant), me_(me), to_(to), left_(count) {
    ++plant_.sources_running;
  }
  ~Source() { --plant_.sources_running; }

  void OnStart() {
    switch (
        OneOf(plant_.sim, {Manner::kPush, Manner::kTrySend, Manner::kPause})) {
      case Manner::kPush:
        return Start([this] { return PushAll(); });
      case Manner::kTrySend:
        return Start([this] { return TryAll(); });
      case Manner::kPause:
        return SendNext();
    }
  }

 private:
  Task<> PushAll() {
    while (left_-- > 0) {
      if (!(co_await Push(to_, plant_.NewItem(me_))).ok()) break;
      plant_.CountSent();
      co_await Sleep(kGap);
    }
    Stop();
  }

  Task<> TryAll() {
    while (left_-- > 0 && to_.alive()) {
      Item item = plant_.NewItem(me_);
      Ledger::Entry& entry = *item.token;
      // NOLINTNEXTLINE(bugprone-use-after-move): a failure leaves it alone.
      while (!(entry.sent = to_.TrySend(std::move(item)).ok()) && to_.alive()) {
        co_await Sleep(500ms);
      }
      plant_.CountSent();
      co_await Sleep(kGap);
    }
    Stop();
  }

  // As a socket does.
  void SendNext() {
    if (left_ == 0) return Stop();
    if (congested()) {
      WhenUncongested([this] { SendNext(); });
      return;
    }
    --left_;
    to_.Send(plant_.NewItem(me_));
    plant_.CountSent();
    After(kGap, [this] { SendNext(); });
  }

  // Longer than a stall, so that every loop sees each item before the next.
  static constexpr Duration kGap = 11ms;

  Plant& plant_;
  const int me_;
  const Ref<Stage> to_;
  int left_;
};

class Relay : public Actor<Stage> {
 public:
  Relay(Plant* plant, Ref<Stage> next)
      : plant_(*plant), next_(next), pushes_(OneIn(plant->sim, 2)) {}

  Task<> On(Item item) {
    Ledger::Handle(item.token);
    item.token = plant_.ledger.Issue();
    if (!pushes_) co_return next_.Send(std::move(item));
    (co_await Push(next_, std::move(item))).IgnoreError();
  }

 private:
  Plant& plant_;
  const Ref<Stage> next_;
  const bool pushes_;
};

class Sink : public Actor<Stage> {
 public:
  Sink(Plant* plant, Duration time) : plant_(*plant), time_(time) {}

  Task<> On(Item item) {
    Ledger::Handle(item.token);
    EXPECT_GT(item.serial, std::exchange(last_[item.source], item.serial));
    co_await Sleep(time_);
    ++plant_.finished;
  }

 private:
  Plant& plant_;
  const Duration time_;
  std::array<int, kSources> last_ = {};
};

constexpr uint32_t kLimit = 2;
constexpr int kItemsPerSource = 12;

// Sources, then up to two relays, then a slow sink.
void BuildPipeline(Plant& plant, Runtime& runtime) {
  Simulation& sim = plant.sim;
  plant.stages = {runtime.Spawn<Sink>({.loop = AnyLoop(sim)}, &plant, 300ms)};
  for (uint64_t relays = sim.Random(3); relays > 0; --relays) {
    plant.stages.push_back(runtime.Spawn<Relay>({.loop = AnyLoop(sim)}, &plant,
                                                plant.stages.back()));
  }
  for (int i = 0; i < kSources; ++i) {
    runtime.Spawn<Source>({.loop = AnyLoop(sim)}, &plant, i,
                          plant.stages.back(), kItemsPerSource);
  }
}

TEST(Backpressure, ASlowSinkSlowsItsSourcesAndNobodyElse) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    Plant plant = {sim};
    Plant unrelated = {sim};
    Runtime runtime =
        sim.NewRuntime({.loops = kLoops, .mailbox_limit = kLimit});
    BuildPipeline(plant, runtime);
    const Ref<Stage> quick =
        runtime.Spawn<Sink>({.loop = AnyLoop(sim)}, &unrelated, 0s);
    sim.AdvanceTime(200ms);
    runtime.Spawn<Source>({.loop = AnyLoop(sim)}, &unrelated, 0, quick, 2);
    sim.AdvanceTime(80ms);
    EXPECT_EQ(unrelated.finished, 2);
    quick.Stop();

    sim.AdvanceTime(1min);
    EXPECT_EQ(plant.finished, kSources * kItemsPerSource);
    // Each stage is full and holds one more. A source learns of that by
    // sending, and from another loop it may learn one item late.
    EXPECT_LE(plant.most_waiting,
              plant.stages.size() * (kLimit + 1 + kSources) + (2 * kSources));
    plant.Finish();
  });
}

TEST(Backpressure, TheDeathOfAStageReleasesAllThatWaitedForIt) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    Plant plant = {sim};
    Runtime runtime =
        sim.NewRuntime({.loops = kLoops, .mailbox_limit = kLimit});
    BuildPipeline(plant, runtime);
    sim.AdvanceTime(11ms * sim.Random(40));
    const AnyRef victim = AnyOf(sim, plant.stages);
    OneIn(sim, 3) ? victim.Drain() : victim.Stop();

    sim.AdvanceTime(1min);
    EXPECT_FALSE(victim.alive());
    EXPECT_EQ(plant.sources_running, 0);
    plant.Finish();
  });
}

class EagerSource : public Actor<> {
 public:
  EagerSource(Plant* plant, int me) : plant_(*plant), me_(me) {}

  Task<absl::Status> OnStart() {
    for (int i = 0; i < kItemsPerSource; ++i) {
      co_await OrReturn(co_await Push(plant_.stages[0], plant_.NewItem(me_)));
      plant_.CountSent();
    }
    Stop();
    co_return absl::OkStatus();
  }

 private:
  Plant& plant_;
  const int me_;
};

TEST(Backpressure, PushersCannotOutrunALoopThatIsStarved) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    Plant plant = {sim};
    Runtime runtime =
        sim.NewRuntime({.loops = kLoops, .mailbox_limit = kLimit});
    plant.stages = {runtime.Spawn<Sink>({.loop = AnyLoop(sim)}, &plant, 0s)};
    for (int i = 0; i < kSources; ++i) {
      runtime.Spawn<EagerSource>({.loop = AnyLoop(sim)}, &plant, i);
    }
    sim.RunUntilIdle();
    EXPECT_EQ(plant.finished, kSources * kItemsPerSource);
    // The sink holds one, and all who waited are let through together.
    EXPECT_LE(plant.most_waiting, kLimit + 1 + kSources);
    plant.Finish();
  });
}

// Passes each item to any stage, itself included, until its hops run out.
class Juggler : public Actor<Stage> {
 public:
  explicit Juggler(Plant* plant) : plant_(*plant) {}

  Task<absl::Status> On(Item item) {
    Ledger::Handle(item.token);
    if (item.hops == 0) {
      ++plant_.finished;
      co_return absl::OkStatus();
    }
    const Ref<Stage> next = AnyOf(plant_.sim, plant_.stages);
    Item passed = plant_.NewItem(0, item.hops - 1);
    if (!OneIn(plant_.sim, 5)) co_return co_await Push(next, std::move(passed));
    next.Send(std::move(passed));
    co_return absl::OkStatus();
  }

 private:
  Plant& plant_;
};

TEST(Backpressure, CyclesOfFullMailboxesDoNotDeadlock) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    constexpr int kItems = 10;
    Plant plant = {sim};
    Runtime runtime = sim.NewRuntime(
        {.loops = kLoops, .mailbox_limit = OneOf(sim, {1U, 2U})});
    for (uint64_t count = 2 + sim.Random(3); count > 0; --count) {
      plant.stages.push_back(
          runtime.Spawn<Juggler>({.loop = AnyLoop(sim)}, &plant));
    }
    for (int i = 0; i < kItems; ++i) {
      AnyOf(sim, plant.stages).Send(plant.NewItem(0, 3));
    }
    ASSERT_TRUE(sim.RunUntil([&] { return plant.finished == kItems; }, 5s))
        << testing::PrintToString(sim.Leftovers());
    sim.RunUntilIdle();
    plant.Finish();
  });
}

// Sends a burst with no regard for the target.
class Flood : public Actor<> {
 public:
  Flood(Plant* plant, int me, Ref<Stage> to, int count) {
    while (count-- > 0) to.Send(plant->NewItem(me));
    Stop();
  }
};

TEST(Backpressure, EachOverflowPolicyKeepsTheLimitAndCountsItsDrops) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    constexpr int kBurst = 6;
    Plant plant = {sim};
    Runtime runtime = sim.NewRuntime({.loops = kLoops});
    const uint32_t limit = 1 + sim.Random(3);
    const Ref<Stage> sink = runtime.Spawn<Sink>(
        {.loop = AnyLoop(sim),
         .mailbox_limit = limit,
         .overflow = OneOf(sim, {Overflow::kReject, Overflow::kDropNewest,
                                 Overflow::kDropOldest})},
        &plant, 1s);
    for (int i = 0; i < kSources; ++i) {
      runtime.Spawn<Flood>({.loop = AnyLoop(sim)}, &plant, i, sink, kBurst);
    }
    sim.RunUntilIdle();
    EXPECT_LE(sink.backlog(), limit);
    sink.Drain();  // No limit applies to this.
    EXPECT_EQ(sink.Join(1min), absl::OkStatus());

    // The sink may have begun one item before the mailbox filled.
    EXPECT_GE(plant.finished, limit);
    EXPECT_LE(plant.finished, limit + 1);
    uint64_t dropped = 0;
    for (int i = 0; i < kLoops; ++i) dropped += runtime.stats(i).dropped.get();
    EXPECT_EQ(dropped, (kSources * kBurst) - plant.finished);
    plant.Finish();
  });
}

}  // namespace
}  // namespace pinwheel::scenario
