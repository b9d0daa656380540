// Actors that use every feature at random, against each other.

#include <array>
#include <deque>
#include <stdexcept>
#include <vector>

#include "pinwheel/actors/internal/flow/backpressure.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/tests/testing/scenarios/support.h"

namespace pinwheel::scenario {
namespace {

using namespace std::chrono_literals;

constexpr int kMoves = 40;

struct Poke {
  Ledger::Token token;
  bool stashable = false;
};
struct Call {
  using Reply = Ledger::Token;
  Ledger::Token token;
};
struct Player : Protocol<Poke, Call> {};

struct Band {
  Simulation& sim;
  Ledger ledger;
  std::array<Ref<Player>, 3> players;
  int moves_left = 0;
  int instances = 0;
};

class PlayerActor : public Actor<Player> {
 public:
  explicit PlayerActor(Band* band) : band_(*band), sim_(band->sim) {
    ++band_.instances;
  }
  ~PlayerActor() { --band_.instances; }

  Task<> OnStart() { return Turn(); }
  Task<> OnDrain() { return Move(); }

  bool Accepts(const Poke& poke) const { return !stashing_ || !poke.stashable; }
  Task<> On(Poke poke) {
    Ledger::Handle(poke.token);
    return Turn();
  }
  Task<Ledger::Token> On(Call call) {
    Ledger::Handle(call.token);
    co_await Turn();
    co_return band_.ledger.Issue();
  }

 private:
  struct Alarm {
    CallbackId id;
    TimePoint earliest;
    bool cancelled = false;
  };

  Task<> Turn() {
    EXPECT_FALSE(std::exchange(in_turn_, true)) << "two turns overlap";
    for (int i = 0; i < 3; ++i) co_await Move();
    in_turn_ = false;
  }

  Task<> Move() {
    if (band_.moves_left == 0) co_return;
    --band_.moves_left;
    const Ref<Player> other = AnyOf(sim_, band_.players);
    switch (sim_.Random(10)) {
      case 0:
      case 1:
        if (other == self()) break;  // That is refused, and nothing is sent.
        if (auto reply = co_await other.Ask(Call{band_.ledger.Issue()}, 1s);
            reply.ok()) {
          Ledger::Handle(*reply);
        }
        break;
      case 2:
      case 3:
        (co_await Push(other, NewPoke())).IgnoreError();
        break;
      case 4:
        co_await Sleep(AMoment(sim_));
        break;
      case 5:
        UseCallbacks(other);
        break;
      case 6:
        ChangeState(other);
        break;
      default:
        Send(other);
    }
  }

  Poke NewPoke() { return {band_.ledger.Issue(), OneIn(sim_, 2)}; }

  void Send(Ref<Player> other) {
    Poke poke = NewPoke();
    Ledger::Entry& entry = *poke.token;
    switch (sim_.Random(5)) {
      case 0:
        return other.SendUrgent(std::move(poke));
      case 1:
        return other.SendDeferred(std::move(poke));
      case 2:
        entry.sent = other.TrySend(std::move(poke)).ok();
        return;
      default:
        other.Send(std::move(poke));
    }
  }

  void UseCallbacks(AnyRef other) {
    if (!alarms_.empty() && OneIn(sim_, 3)) {
      Alarm& alarm = AnyOf(sim_, alarms_);
      Cancel(alarm.id);
      alarm.cancelled = true;
      return;
    }
    Alarm& alarm = alarms_.emplace_back(Alarm{.earliest = sim_.Now()});
    const auto ring = [this, &alarm] {
      EXPECT_FALSE(alarm.cancelled) << "a cancelled callback ran";
      EXPECT_GE(sim_.Now(), alarm.earliest);
      if (band_.moves_left == 0) Cancel(alarm.id);
      return Turn();
    };
    const uint64_t kind = sim_.Random(6);
    if (kind < 3) alarm.earliest += 2ms;
    alarm.id =
        kind == 0   ? After(2ms, ring)
        : kind == 1 ? Every(2ms, ring)
        : kind == 2 ? WhenIdle(2ms, ring)
        : kind == 3 ? RunInTurn(ring)
        : kind == 4
            ? WhenUncongested(ring)
            : Watch(other, [ring](const absl::Status&) { return ring(); });
  }

  void ChangeState(AnyRef other) {
    switch (sim_.Random(10)) {
      case 0:
        return other.Drain();
      case 1:
        return OneIn(sim_, 2) ? other.Stop() : Stop();
      case 2:
      case 3:
        throw std::runtime_error("a crash");
      case 4:
      case 5:
        return Start([this] { return Move(); });
      default:
        stashing_ = true;
        After(AMoment(sim_), [this] {
          stashing_ = false;
          Unstash();
        });
    }
  }

  Band& band_;
  Simulation& sim_;
  std::deque<Alarm> alarms_;
  bool in_turn_ = false;
  bool stashing_ = false;
};

TEST(Medley, AnyMixOfFeaturesComesToRestWithEveryMessageAccountedFor) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    Band band = {sim};
    Runtime runtime = sim.NewRuntime(
        {.loops = kLoops,
         .supervision = {.strategy = OneOf(
                             sim, {Strategy::kOneForOne, Strategy::kOneForAll}),
                         .max_restarts = 100},
         .mailbox_limit = OneOf(sim, {1U, 2U, 4U}),
         .hard_limit = OneOf(sim, {5U, 1000U})});
    for (Ref<Player>& player : band.players) {
      player = runtime.Supervise<PlayerActor>(
          {.loop = AnyLoop(sim),
           .overflow =
               OneOf(sim, {Overflow::kSlowSenders, Overflow::kSlowSenders,
                           Overflow::kSlowSenders, Overflow::kReject,
                           Overflow::kDropOldest})},
          &band);
    }
    sim.RunUntilIdle();
    band.moves_left = kMoves;
    sim.After(0s, [&] {
      for (const Ref<Player> player : band.players) {
        player.Send(Poke{band.ledger.Issue()});
      }
    });

    sim.AdvanceTime(10min);
    EXPECT_FALSE(internal::AnyCongestion()) << "congestion outlives its cause";
    for (int i = 0; i < kLoops; ++i) EXPECT_EQ(runtime.stats(i).backlog(), 0);
    for (const AnyRef player : band.players) {
      EXPECT_EQ(player.backlog(), 0) << testing::PrintToString(sim.Leftovers());
      player.Drain();
    }
    sim.AdvanceTime(10min);
    sim.ExpectNothingLeft();
    EXPECT_EQ(band.instances, 0);
    band.ledger.ExpectBalanced();
  });
}

}  // namespace
}  // namespace pinwheel::scenario
