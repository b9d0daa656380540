// Restarts, escalation, watches and links.

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "pinwheel/loop/sleep.h"
#include "pinwheel/tests/testing/scenarios/tree.h"

namespace pinwheel::scenario {
namespace {

using namespace std::chrono_literals;

void ExpectRecovered(const Node& node) {
  if (node.dismissed) {
    EXPECT_FALSE(node.alive) << node.options.name << " is back after a stop";
  } else if (node.options.restart == Restart::kPermanent ||
             (node.options.restart == Restart::kTransient &&
              !node.ends_itself)) {
    EXPECT_TRUE(node.alive) << node.options.name << " was not restarted";
  }
  EXPECT_FALSE(node.starting) << node.options.name;
  EXPECT_EQ(node.ref.alive(), node.alive) << node.options.name;
  EXPECT_EQ(node.ref.backlog(), 0) << node.options.name;
  if (!node.alive) return;
  for (const Node* child : node.children) ExpectRecovered(*child);
}

TEST(Supervision, AnyTreeRecoversFromAnyStormOfFailures) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    Tree tree(sim);
    tree.Grow(6);
    tree.Plant();
    sim.AdvanceTime(50ms);
    tree.Shake(12);
    sim.AdvanceTime(5min);
    for (const Node* node : tree.top) ExpectRecovered(*node);
    tree.runtime->Shutdown();
    EXPECT_EQ(tree.Finish(), absl::OkStatus());
  });
}

// The events that OTP's rules give when one child ends.
std::string RestartEvents(const Node& ended, bool failed) {
  std::string events = "-" + ended.options.name;
  const Restart restart = ended.options.restart;
  if (restart == Restart::kTemporary ||
      (restart == Restart::kTransient && !failed)) {
    return events;
  }
  std::vector<Node*> group = ended.parent->children;
  const Strategy strategy = ended.parent->supervision.strategy;
  if (strategy != Strategy::kOneForAll) {
    group.erase(group.begin(), std::ranges::find(group, &ended));
  }
  if (strategy == Strategy::kOneForOne) group.resize(1);
  for (auto node = group.rbegin(); node != group.rend(); ++node) {
    if (*node != &ended) events += "-" + (*node)->options.name;
  }
  for (const Node* node : group) {
    if (node->options.restart == Restart::kTemporary) continue;
    events += "+" + node->options.name;
  }
  return events;
}

TEST(Supervision, EachStrategyRestartsItsGroupInOrderAndKeepsTheMail) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    Tree tree(sim);
    Node& parent = tree.Add(nullptr);
    parent.supervision.strategy = OneOf(
        sim,
        {Strategy::kOneForOne, Strategy::kOneForAll, Strategy::kRestForOne});
    for (int i = 0; i < 3; ++i) {
      tree.Add(&parent).options.restart = OneOf(
          sim, {Restart::kPermanent, Restart::kTransient, Restart::kTemporary});
    }
    tree.Plant();
    sim.AdvanceTime(1s);
    ASSERT_EQ(std::exchange(tree.events, ""), "+a+b+c+d");

    Node& victim = *AnyOf(sim, parent.children);
    const Ending how = OneOf(sim, {Ending::kThrow, Ending::kThrowLater,
                                   Ending::kReturnError, Ending::kStop});
    tree.SendEnd(victim, how);
    for (int i = 0; i < 6; ++i) {
      Node& node = *AnyOf(sim, parent.children);
      if (node.options.restart == Restart::kPermanent) tree.SendWork(node);
    }
    sim.AdvanceTime(1s);
    EXPECT_EQ(tree.events, RestartEvents(victim, how != Ending::kStop));
    EXPECT_EQ(tree.ledger.lost(), 0);
    tree.runtime->Shutdown();
    EXPECT_EQ(tree.Finish(), absl::OkStatus());
  });
}

TEST(Supervision, ACrashLoopBacksOffAndThenEndsTheRun) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    Tree tree(sim);
    Node& parent = tree.Add(nullptr);
    const size_t budget = sim.Random(5);
    parent.supervision = {.max_restarts = static_cast<int>(budget),
                          .min_backoff = 100ms};
    const Node& sibling = tree.Add(&parent);
    Node& child = tree.Add(&parent);
    tree.Plant({.max_restarts = 0});
    sim.AdvanceTime(1s);
    for (int i = 0; i < 6; ++i) tree.SendEnd(child, Ending::kThrow);

    const absl::Status result = tree.Finish();
    EXPECT_NE(result.message().find("planned failure"), std::string::npos)
        << result;
    EXPECT_EQ(sibling.births.size(), 1);
    ASSERT_EQ(child.births.size(), budget + 1);
    EXPECT_EQ(tree.ledger.lost(), 6 - child.births.size());
    for (size_t life = 2; life <= budget; ++life) {
      const Duration longest = 100ms * (1 << (life - 2));
      const Duration gap = child.births[life] - child.births[life - 1];
      EXPECT_GE(gap, longest / 2);
      EXPECT_LE(gap, longest + 30ms);  // The start, and a stall.
    }
  });
}

constexpr int kPeers = 4;

struct Meet {
  int other;
  bool link;
};
struct Hello {
  int from;
};
struct Leave {
  absl::Status reason;
};
struct Peer : Protocol<Meet, Hello, Leave> {};

struct Society {
  std::array<Ref<Peer>, kPeers> peers;
  std::array<std::optional<absl::Status>, kPeers> reasons;
  // For each peer: about each other one.
  std::array<std::array<int, kPeers>, kPeers> open_watches = {};
  std::array<std::array<bool, kPeers>, kPeers> links = {};
};

class PeerActor : public Actor<Peer> {
 public:
  PeerActor(Society* society, int me) : society_(*society), me_(me) {}

  void On(Meet meet) {
    const int other = meet.other;
    if (meet.link) {
      society_.links[me_][other] = true;
      Link(society_.peers[other]);
      return;
    }
    ++society_.open_watches[me_][other];
    Watch(society_.peers[other], [this, other](const absl::Status& reason) {
      EXPECT_GT(society_.open_watches[me_][other]--, 0);
      EXPECT_EQ(society_.reasons[other], reason);
      EXPECT_TRUE(greeted_[other]) << "a death notice overtook mail";
    });
  }
  void On(Hello hello) { greeted_[hello.from] = true; }
  Task<> On(Leave leave) {
    co_await Yield();
    leave.reason.ok() ? Stop() : Fail(leave.reason);
  }

  void OnStop(const absl::Status& reason) {
    society_.reasons[me_] = reason;
    for (const Ref<Peer> peer : society_.peers) peer.Send(Hello{me_});
  }

 private:
  Society& society_;
  const int me_;
  std::array<bool, kPeers> greeted_ = {};
};

TEST(Supervision, WatchesAndLinksHearOfEachDeathWheneverTheyAreMade) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    Society society;
    Runtime runtime = sim.NewRuntime({.loops = kLoops});
    for (int i = 0; i < kPeers; ++i) {
      society.peers[i] =
          runtime.Spawn<PeerActor>({.loop = AnyLoop(sim)}, &society, i);
    }
    for (int i = 0; i < 8; ++i) {
      const size_t one = sim.Random(kPeers);
      const int other = (one + 1 + sim.Random(kPeers - 1)) % kPeers;
      if (OneIn(sim, 4)) {
        society.peers[one].Send(
            Leave{OneIn(sim, 2) ? absl::OkStatus() : absl::AbortedError("ow")});
      } else {
        society.peers[one].Send(Meet{other, OneIn(sim, 3)});
      }
    }
    sim.RunUntilIdle();

    for (int me = 0; me < kPeers; ++me) {
      for (int other = 0; other < kPeers; ++other) {
        if (society.reasons[me] || !society.reasons[other]) continue;
        EXPECT_EQ(society.open_watches[me][other], 0);
        EXPECT_TRUE(society.reasons[other]->ok() ||
                    !(society.links[me][other] || society.links[other][me]))
            << me << " survives the failure of its link " << other;
      }
    }
    for (const AnyRef peer : society.peers) peer.Stop();
    sim.ExpectNothingLeft();
  });
}

}  // namespace
}  // namespace pinwheel::scenario
