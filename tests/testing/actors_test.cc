// Actors in a simulation: how freely they interleave, replay, and probes.

#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest-spi.h"
#include "gtest/gtest.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/testing/probe.h"
#include "pinwheel/testing/seeds.h"

namespace pinwheel {
namespace {

using namespace std::chrono_literals;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Do {
  absl::AnyInvocable<void()> action;
};
struct Nap {
  Duration time;
};
struct Ping {
  using Reply = int;
};
struct Runner : Protocol<Do, Nap, Ping> {};

class RunnerActor : public Actor<Runner> {
 public:
  void On(Do message) { message.action(); }
  Task<> On(Nap nap) { co_await Sleep(nap.time); }
  int On(Ping) { return 1; }
};

// Three actors on three loops. The third notes the order of what it gets.
struct Triangle {
  void Tell(char mark) {
    c.Send(Do{[this, mark] { order += mark; }});
  }
  void TellThroughB(char mark) {
    b.Send(Do{[this, mark] { Tell(mark); }});
  }

  Ref<Runner> a, b, c;
  std::string order;
};

std::set<std::string> Orders(void (*begin)(Triangle&)) {
  std::set<std::string> orders;
  FindFailingSeed(300, [&](Simulation& sim) {
    Triangle triangle;
    Runtime runtime = sim.NewRuntime({.loops = 3});
    triangle = {.a = runtime.Spawn<RunnerActor>({.loop = 0}),
                .b = runtime.Spawn<RunnerActor>({.loop = 1}),
                .c = runtime.Spawn<RunnerActor>({.loop = 2})};
    begin(triangle);
    sim.RunUntilIdle();
    orders.insert(triangle.order);
  });
  return orders;
}

TEST(Interleaving, TwoHandlersSendsMixInEveryWay) {
  EXPECT_THAT(Orders([](Triangle& t) {
                t.a.Send(Do{[&t] { t.Tell('1'), t.Tell('2'); }});
                t.b.Send(Do{[&t] { t.Tell('x'), t.Tell('y'); }});
              }),
              ElementsAre("12xy", "1x2y", "1xy2", "x12y", "x1y2", "xy12"));
}

TEST(Interleaving, ARelayedMessageNeverOvertakesItsCause) {
  EXPECT_THAT(Orders([](Triangle& t) {
                t.a.Send(Do{[&t] { t.Tell('d'), t.TellThroughB('r'); }});
              }),
              ElementsAre("dr"));
}

TEST(Interleaving, ARelayedMessageRacesWithALaterSendOfTheSameHandler) {
  EXPECT_THAT(Orders([](Triangle& t) {
                t.a.Send(Do{[&t] { t.TellThroughB('r'), t.Tell('d'); }});
              }),
              ElementsAre("dr", "rd"));
}

TEST(Interleaving, TheTestIsAThreadLikeAnyOther) {
  EXPECT_THAT(Orders([](Triangle& t) { t.TellThroughB('r'), t.Tell('d'); }),
              ElementsAre("dr", "rd"));
}

// Crashes, restart jitter, timeouts and enough mail to meet backpressure.
std::string HistoryOfABusyRun(uint64_t seed) {
  Simulation sim(seed, {.history = 100'000});
  {
    Runtime runtime = sim.NewRuntime(
        {.supervision = {.max_restarts = 1000}, .mailbox_limit = 4});
    std::vector<Ref<Runner>> runners(6);
    for (Ref<Runner>& runner : runners)
      runner = runtime.Supervise<RunnerActor>();
    const auto any = [&] { return runners[sim.Random(runners.size())]; };
    for (int i = 0; i < 20; ++i) {
      any().Send(Do{[target = any(), time = 1ms * sim.Random(3)] {
        for (int j = 0; j < 20; ++j) target.Send(Nap{time});
        throw std::runtime_error("crash");
      }});
      sim.Note(any().BlockingAsk(Ping{}, 5ms).status().ToString());
      sim.Note(any().TrySend(Ping{}).ToString());
    }
  }
  return sim.History();
}

TEST(Replay, ASeedGivesTheSameRunWhateverRanBefore) {
  const std::string first = HistoryOfABusyRun(1);
  EXPECT_THAT(first, ContainsRegex("Nap -> .*RunnerActor"));
  for (uint64_t other = 2; other < 8; ++other) {
    EXPECT_NE(HistoryOfABusyRun(other), first);
    EXPECT_EQ(HistoryOfABusyRun(1), first);
  }
}

TEST(Replay, ASeedGivesTheSameRunInAFreshProcess) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // Starts the program anew.
  const auto digest = [] {
    return std::to_string(std::hash<std::string>()(HistoryOfABusyRun(9)));
  };
  constexpr char kVariable[] = "REPLAY_DIGEST";
  if (getenv(kVariable) == nullptr) {
    HistoryOfABusyRun(8);
    setenv(kVariable, digest().c_str(), 1);
  }
  EXPECT_EXIT(_exit(digest() == getenv(kVariable) ? 0 : 1),
              testing::ExitedWithCode(0), "");
}

class Simulated : public testing::Test {
 protected:
  Simulation sim_;
  Runtime runtime_ = sim_.NewRuntime();
  Probe<Runner> probe_{sim_, runtime_};
};

TEST_F(Simulated, ABlockingAskTimesOutInVirtualTime) {
  EXPECT_TRUE(
      absl::IsDeadlineExceeded(probe_.ref().BlockingAsk(Ping{}, 1h).status()));
  EXPECT_EQ(sim_.elapsed(), 1h);
}

TEST_F(Simulated, AWaitThatCouldNeverEndFailsTheTest) {
  runtime_.Spawn<RunnerActor>();
  EXPECT_NONFATAL_FAILURE(runtime_.Wait().IgnoreError(), "would never end");
}

TEST_F(Simulated, AProbeGivesItsMessagesInOrder) {
  sim_.After(10s, [&] {
    probe_.ref().Send(Nap{3s});
    probe_.ref().Send(Do{});
  });
  probe_.ExpectNothing(9s);
  EXPECT_EQ(probe_.Expect<Nap>().time, 3s);
  sim_.RunUntilIdle();
  EXPECT_THAT(probe_.pending(), ElementsAre(testing::EndsWith("Do")));
}

TEST_F(Simulated, AProbeSaysWhatCameInstead) {
  EXPECT_THAT([&] { probe_.Expect<Do>(2s); },
              ThrowsMessage<std::runtime_error>(ContainsRegex(
                  "a probe expected .*Do, but got nothing within 2s")));
  probe_.ref().Send(Nap{});
  EXPECT_THAT([&] { probe_.ExpectRequest<Ping>(); },
              ThrowsMessage<std::runtime_error>(
                  ContainsRegex("a probe expected .*Ping, but got .*Nap")));
  EXPECT_THAT([&] { probe_.ExpectNothing(); },
              ThrowsMessage<std::runtime_error>(
                  ContainsRegex("a probe expected nothing, but got .*Nap")));
}

TEST_F(Simulated, TheTestAnswersARequestToAProbe) {
  absl::StatusOr<int> answer;
  sim_.host().NewLoop().Start(
      [&]() -> Task<> { answer = co_await probe_.ref().Ask(Ping{}); });
  probe_.ExpectRequest<Ping>().responder.Reply(7);
  sim_.ExpectNothingLeft();
  EXPECT_EQ(answer.value(), 7);
}

TEST_F(Simulated, ALeftoverActorIsNamedWithWhatItAwaits) {
  const Ref<Runner> runner = runtime_.Spawn<RunnerActor>({.name = "sleepy"});
  runner.Send(Nap{1h});
  sim_.RunUntilIdle();
  EXPECT_THAT(sim_.Leftovers(),
              ElementsAre(AllOf(HasSubstr("RunnerActor \"sleepy\""),
                                HasSubstr("awaits a sleep")),
                          HasSubstr("1 timer")));
  runner.Stop();
  sim_.ExpectNothingLeft();
}

TEST(Hosts, AKilledRuntimeHandlesNothingMoreAndOthersGoOn) {
  ForEachSeed(100, [](Simulation& sim) {
    bool killed = false;
    Runtime survivor = sim.NewRuntime({.loops = 1});
    const Ref<Runner> bystander = survivor.Spawn<RunnerActor>();
    SimulatedHost& host = sim.AddHost("victim");
    for (int life = 0; life < 2; ++life) {
      killed = false;
      Runtime runtime = host.NewRuntime({.loops = 2});
      const Ref<Runner> first = runtime.Supervise<RunnerActor>();
      const Ref<Runner> second = runtime.Spawn<RunnerActor>();
      for (int i = 0; i < 3; ++i) {
        first.Send(Do{[&killed, second] {
          second.Send(Nap{1ms});
          second.Send(Do{[&killed] { EXPECT_FALSE(killed); }});
        }});
      }
      host.Kill();
      killed = true;
      EXPECT_TRUE(absl::IsUnavailable(first.BlockingAsk(Ping{}).status()));
      EXPECT_TRUE(bystander.BlockingAsk(Ping{}).ok());
    }
    bystander.Stop();
    sim.ExpectNothingLeft();
    EXPECT_LT(sim.elapsed(), 1s);
  });
}

}  // namespace
}  // namespace pinwheel
