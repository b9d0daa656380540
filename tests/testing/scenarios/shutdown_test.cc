// The end of a run, begun at any moment.

#include <string>

#include "absl/strings/match.h"
#include "pinwheel/tests/testing/scenarios/tree.h"

namespace pinwheel::scenario {
namespace {

using namespace std::chrono_literals;

TEST(Shutdown, DrainsEveryActorAndLosesNoEarlierMail) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    Tree tree(sim);
    tree.Grow(5);
    tree.Plant();
    sim.AdvanceTime(1s);
    for (int i = 0; i < 10; ++i) tree.SendWork(AnyOf(sim, tree.nodes));
    tree.runtime->Shutdown();

    EXPECT_EQ(tree.Finish(), absl::OkStatus());
    EXPECT_EQ(tree.ledger.lost(), 0);
    for (const Node& node : tree.nodes) {
      EXPECT_TRUE(node.drained) << node.options.name;
      EXPECT_EQ(node.births.size(), 1) << node.options.name;
    }
  });
}

TEST(Shutdown, LosesNoMailForActorsThatHaveNotStartedYet) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    Tree tree(sim);
    for (int i = 0; i < 3; ++i) tree.Add(nullptr);
    tree.Plant();
    for (int i = 0; i < 4; ++i) tree.SendWork(AnyOf(sim, tree.nodes));
    tree.runtime->Shutdown();

    EXPECT_EQ(tree.Finish(), absl::OkStatus());
    EXPECT_EQ(tree.ledger.lost(), 0);
  });
}

TEST(Shutdown, EndsInOrderAmidStartsCrashesAndRestarts) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    Tree tree(sim);
    tree.Grow(6);
    if (OneIn(sim, 4)) AnyOf(sim, tree.nodes).starts_to_fail = 1;
    tree.Plant();
    sim.AdvanceTime(1ms * sim.Random(12));
    tree.Shake(static_cast<int>(sim.Random(8)));
    tree.runtime->Shutdown();
    tree.Shake(static_cast<int>(sim.Random(4)));

    const absl::Status result = tree.Finish();
    EXPECT_TRUE(result.ok() || absl::StrContains(result.message(), "planned") ||
                absl::StrContains(result.message(), "stopped itself"))
        << result;
    EXPECT_FALSE(absl::IsDeadlineExceeded(result)) << result;
  });
}

TEST(Shutdown, NamesAStuckActorAtTheDeadlineAndEndsAnyway) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    Tree tree(sim);
    tree.Grow(4);
    Node& stuck = AnyOf(sim, tree.nodes);
    stuck.drain_time = 24h;
    tree.Plant();
    sim.AdvanceTime(1s);
    tree.runtime->Shutdown();
    tree.SendWork(AnyOf(sim, tree.nodes));

    const absl::Status result = tree.Finish();
    EXPECT_TRUE(absl::IsDeadlineExceeded(result)) << result;
    EXPECT_TRUE(
        absl::StrContains(result.message(), '"' + stuck.options.name + '"'))
        << result;
    EXPECT_TRUE(absl::StrContains(result.message(), "a sleep")) << result;
    EXPECT_GE(sim.elapsed(), 1s + RuntimeOptions().shutdown_timeout);
    EXPECT_LE(sim.elapsed(), 1s + 10s);
  });
}

// Sends a last message as it stops.
class Feeder : public Actor<Worker> {
 public:
  Feeder(Ledger* ledger, Ref<Worker> next) : ledger_(*ledger), next_(next) {}

  void On(Work work) { Ledger::Handle(work.token); }
  void On(End /*end*/) {}
  void OnStop(const absl::Status& /*reason*/) {
    if (next_) next_.Send(Work{ledger_.Issue()});
  }

 private:
  Ledger& ledger_;
  const Ref<Worker> next_;
};

TEST(Shutdown, AnActorsLastWordsReachTheElderThatItDependsOn) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    Ledger ledger;
    Runtime runtime = sim.NewRuntime({.loops = kLoops});
    const auto spawn = [&](Ref<Worker> next) {
      return runtime.Spawn<Feeder>({.loop = AnyLoop(sim)}, &ledger, next);
    };
    // These end of their own accord meanwhile.
    const Ref<Worker> loners[] = {spawn({}), spawn({})};
    spawn(spawn(spawn({})));
    sim.RunUntilIdle();
    runtime.Shutdown();
    for (const Ref<Worker> loner : loners) loner.Stop();

    EXPECT_EQ(runtime.Wait(), absl::OkStatus());
    EXPECT_EQ(ledger.lost(), 0);
  });
}

struct Nursery {
  Simulation& sim;
  Ledger ledger;
  int alive = 0;
};

// Spawns children on any loop, mails them, and may stop without waiting.
class Breeder : public Actor<Worker> {
 public:
  Breeder(Nursery* nursery, int depth) : nursery_(*nursery), depth_(depth) {
    ++nursery_.alive;
  }
  ~Breeder() { --nursery_.alive; }

  void OnStart() { Breed(); }
  void OnDrain() { Breed(); }
  void OnStop(const absl::Status& /*reason*/) { Breed(); }
  void On(Work work) {
    Ledger::Handle(work.token);
    Breed();
    if (OneIn(nursery_.sim, 4)) Stop();
  }
  void On(End /*end*/) {}

 private:
  void Breed() {
    Simulation& sim = nursery_.sim;
    if (depth_ == 0 || OneIn(sim, 3)) return;
    const SpawnOptions options = {.loop = AnyLoop(sim),
                                  .restart = Restart::kTransient};
    const Ref<Worker> child =
        OneIn(sim, 2) ? Spawn<Breeder>(options, &nursery_, depth_ - 1)
                      : Supervise<Breeder>(options, &nursery_, depth_ - 1);
    child.Send(Work{nursery_.ledger.Issue()});
  }

  Nursery& nursery_;
  const int depth_;
};

TEST(Shutdown, LeavesNoActorThatWasSpawnedDuringIt) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    Nursery nursery = {sim};
    Runtime runtime = sim.NewRuntime({.loops = kLoops});
    const uint64_t moment = sim.Random(2);
    for (uint64_t i = 0; i < 3; ++i) {
      runtime.Spawn<Breeder>(&nursery, 2).Send(Work{nursery.ledger.Issue()});
      if (i == moment) runtime.Shutdown();
    }
    EXPECT_EQ(runtime.Wait(), absl::OkStatus());
    EXPECT_EQ(nursery.alive, 0);
    nursery.ledger.ExpectBalanced();
  });
}

}  // namespace
}  // namespace pinwheel::scenario
