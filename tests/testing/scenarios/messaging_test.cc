// Causal order, and the end of every ask.

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <stdexcept>
#include <vector>

#include "pinwheel/loop/sleep.h"
#include "pinwheel/tests/testing/scenarios/support.h"

namespace pinwheel::scenario {
namespace {

using namespace std::chrono_literals;
using absl::StatusCode;

constexpr int kGossips = 4;

// How many messages each sender is known to have sent to each actor. The test
// is the last sender.
using Knowledge = std::array<std::array<int, kGossips>, kGossips + 1>;

struct Rumour {
  int from;
  int hops;
  Knowledge known;
};
struct Gossip : Protocol<Rumour> {};

struct Village {
  void Tell(int from, Knowledge& known, int hops) {
    const size_t to = sim.Random(kGossips);
    ++known[from][to];
    ++unheard;
    gossips[to].Send(Rumour{from, hops, known});
  }

  Simulation& sim;
  std::array<Ref<Gossip>, kGossips> gossips;
  int unheard = 0;
};

class GossipActor : public Actor<Gossip> {
 public:
  GossipActor(Village* village, int me) : village_(*village), me_(me) {}

  Task<> On(Rumour rumour) {
    EXPECT_FALSE(std::exchange(in_turn_, true)) << "two turns overlap";
    --village_.unheard;
    EXPECT_EQ(++heard_[rumour.from], rumour.known[rumour.from][me_]);
    for (int from = 0; from <= kGossips; ++from) {
      EXPECT_GE(heard_[from], rumour.known[from][me_])
          << "a message overtook one that happened before it";
      std::ranges::transform(known_[from], rumour.known[from],
                             known_[from].begin(), std::ranges::max);
    }
    Simulation& sim = village_.sim;
    for (int sends = rumour.hops > 0 ? 2 : 0; sends > 0; --sends) {
      if (OneIn(sim, 6)) co_await Sleep(AMoment(sim));
      if (OneIn(sim, 6)) co_await Yield();
      village_.Tell(me_, known_, rumour.hops - 1);
    }
    in_turn_ = false;
  }

 private:
  Village& village_;
  const int me_;
  Knowledge known_ = {};
  std::array<int, kGossips + 1> heard_ = {};
  bool in_turn_ = false;
};

TEST(Messaging, MailKeepsCausalOrderThroughSuspensionsAndOverload) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    Village village = {sim};
    Runtime runtime = sim.NewRuntime(
        {.loops = kLoops, .mailbox_limit = OneOf(sim, {1U, 3U, 1000U})});
    for (int i = 0; i < kGossips; ++i) {
      village.gossips[i] =
          runtime.Spawn<GossipActor>({.loop = AnyLoop(sim)}, &village, i);
    }
    Knowledge known = {};
    for (int i = 0; i < 2; ++i) village.Tell(kGossips, known, 3);
    sim.AdvanceTime(1s);
    EXPECT_EQ(village.unheard, 0);
  });
}

// One ask, from beginning to end.
struct Case {
  // What the server has done about it, if anything.
  std::optional<StatusCode> answer;
  bool ignored = false;
  int endings = 0;
  bool asker_stopped = false;
};

struct Query {
  using Reply = Ledger::Token;
  Case* file;
  Ledger::Token token;
};
struct Server : Protocol<Query> {};

struct Office {
  Simulation& sim;
  Ledger ledger;
  std::deque<Case> cases;
  std::vector<Ref<Server>> servers;
};

class ServerActor : public Actor<Server> {
 public:
  explicit ServerActor(Office* office) : office_(*office) {}

  void On(Query query, Responder<Ledger::Token> responder) {
    Ledger::Handle(query.token);
    Simulation& sim = office_.sim;
    Case& file = *query.file;
    switch (sim.Random(9)) {
      case 0:
        file.answer = StatusCode::kNotFound;
        return responder.Reply(absl::NotFoundError("no such thing"));
      case 1:
        file.answer = StatusCode::kInternal;
        throw std::runtime_error("a crash");
      case 2:
        file.answer = StatusCode::kCancelled;
        return;
      case 3:
        file.ignored = true;
        return kept_.push_back(std::move(responder));
      case 4:
        kept_.push_back(std::move(responder));
        return Stop();
      case 5:
        return AnyOf(sim, office_.servers)
            .Forward(Query{&file, office_.ledger.Issue()},
                     std::move(responder));
      case 6:
        return Start([this, &file,
                      responder = std::move(responder)]() mutable -> Task<> {
          co_await Sleep(AMoment(office_.sim));
          Answer(file, responder);
        });
      default:
        return Answer(file, responder);
    }
  }

 private:
  void Answer(Case& file, Responder<Ledger::Token>& responder) {
    file.answer = StatusCode::kOk;
    responder.Reply(office_.ledger.Issue());
  }

  Office& office_;
  std::vector<Responder<Ledger::Token>> kept_;
};

class AskerActor : public Actor<> {
 public:
  explicit AskerActor(Office* office) : office_(*office) {}

  void OnStart() {
    for (int i = 0; i < 2; ++i) {
      Start([this]() -> Task<> {
        for (int j = 0; j < 3; ++j) co_await AskOnce();
      });
    }
  }
  void OnStop(const absl::Status& /*reason*/) {
    for (Case* file : files_) file->asker_stopped = true;
  }

 private:
  Task<> AskOnce() {
    Simulation& sim = office_.sim;
    Case& file = *files_.emplace_back(&office_.cases.emplace_back());
    const Duration timeout = OneOf<Duration>(sim, {1ms, 3ms, 1min, 1min});
    const TimePoint deadline = sim.Now() + timeout;
    const absl::StatusOr<Ledger::Token> reply =
        co_await AnyOf(sim, office_.servers)
            .Ask(Query{&file, office_.ledger.Issue()}, timeout);
    ++file.endings;
    if (reply.ok()) Ledger::Handle(*reply);
    if (absl::IsDeadlineExceeded(reply.status())) {
      EXPECT_GE(sim.Now(), deadline);
      EXPECT_TRUE(timeout < 1s || file.ignored)
          << "an ask waited for its deadline, although its fate was known";
    } else {
      EXPECT_EQ(reply.status().code(),
                file.answer.value_or(StatusCode::kUnavailable))
          << reply.status();
    }
  }

  Office& office_;
  std::vector<Case*> files_;
};

TEST(Messaging, EveryAskEndsOnceWithTheRightStatus) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    Office office = {sim};
    Runtime runtime =
        sim.NewRuntime({.loops = kLoops, .supervision = {.max_restarts = 100}});
    std::deque<AnyRef> everyone;
    for (int i = 0; i < 2; ++i) {
      everyone.push_back(
          office.servers.emplace_back(runtime.Supervise<ServerActor>(
              {.loop = AnyLoop(sim),
               .restart = OneOf(sim, {Restart::kPermanent, Restart::kPermanent,
                                      Restart::kTransient})},
              &office)));
    }
    for (int i = 0; i < 2; ++i) {
      everyone.push_back(
          runtime.Spawn<AskerActor>({.loop = AnyLoop(sim)}, &office));
    }
    sim.AdvanceTime(AMoment(sim));
    if (OneIn(sim, 2)) AnyOf(sim, everyone).Stop();

    sim.AdvanceTime(10min);
    for (const Case& file : office.cases) {
      EXPECT_TRUE(file.endings == 1 ||
                  (file.endings == 0 && file.asker_stopped));
    }
    for (const AnyRef actor : everyone) actor.Stop();
    sim.ExpectNothingLeft();
    office.ledger.ExpectBalanced();
  });
}

}  // namespace
}  // namespace pinwheel::scenario
