// The clock, the scheduler and the seed search, on bare loops.

#include <cstdlib>
#include <functional>
#include <set>
#include <stdexcept>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest-spi.h"
#include "gtest/gtest.h"
#include "pinwheel/loop/blocking.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/testing/seeds.h"

namespace pinwheel {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

void Spin(EventLoop& loop) {
  loop.PostLast([&loop] { Spin(loop); });
}

TEST(VirtualTime, TheTestAwaitsACoroutineUpToALimit) {
  Simulation sim;
  EventLoop& loop = sim.host().NewLoop();
  const auto slow = []() -> Task<int> {
    co_await Sleep(1h);
    co_return 7;
  };
  EXPECT_EQ(sim.Await(loop, slow, 2h).value(), 7);
  EXPECT_TRUE(absl::IsDeadlineExceeded(sim.Await(loop, slow).status()));
}

TEST(VirtualTime, ATimerFiresAtItsDeadlineAndNotBefore) {
  ForEachSeed(20, [](Simulation& sim) {
    bool fired = false;
    sim.host().NewLoop().Delay(24h, [&] { fired = true; });
    sim.RunUntilIdle();
    EXPECT_EQ(sim.elapsed(), 0s);
    sim.AdvanceTime(24h - 1ns);
    EXPECT_FALSE(fired);
    sim.AdvanceTime(1ns);
    EXPECT_TRUE(fired);
    EXPECT_EQ(sim.elapsed(), 24h);
  });
}

TEST(VirtualTime, AWaitEndsAtItsLimitOrWhenNothingCanHappen) {
  Simulation sim;
  bool done = false;
  sim.After(90s, [&] { done = true; });
  EXPECT_FALSE(sim.RunUntil([&] { return done; }));
  EXPECT_EQ(sim.elapsed(), Simulation::kPatience);
  EXPECT_TRUE(sim.RunUntil([&] { return done; }));
  EXPECT_FALSE(sim.RunUntil([] { return false; }, kForever));
  EXPECT_EQ(sim.elapsed(), 90s);
}

TEST(VirtualTime, ALoopThatNeverRestsDoesNotStopTheClock) {
  Simulation sim(1, {.step_time = 1ms});
  EventLoop& loop = sim.host().NewLoop();
  bool fired = false;
  loop.Delay(1s, [&] { fired = true; });
  Spin(loop);
  sim.AdvanceTime(2s);
  EXPECT_TRUE(fired);
  EXPECT_EQ(sim.elapsed(), 2s);
}

TEST(VirtualTime, ALivelockFailsTheTest) {
  Simulation sim(1, {.max_steps = 500});
  Spin(sim.host().NewLoop());
  EXPECT_NONFATAL_FAILURE(sim.RunUntilIdle(), "still busy after 500 steps");
}

std::set<std::string> TimerRaces(Duration delay, Duration max_stall) {
  std::set<std::string> orders;
  const auto scenario = [&](Simulation& sim) {
    EventLoop& loop = sim.host().NewLoop();
    std::string order;
    loop.Delay(delay, [&] { order += "T"; });
    sim.host().NewLoop().Post([&] { loop.Execute([&] { order += "M"; }); });
    sim.AdvanceTime(1min);
    orders.insert(order);
  };
  FindFailingSeed(100, scenario, {.max_stall = max_stall});
  return orders;
}

TEST(VirtualTime, ATimerCanBeatAMessageOnlyWithinTheStall) {
  EXPECT_THAT(TimerRaces(1ms, 10ms), ElementsAre("MT", "TM"));
  EXPECT_THAT(TimerRaces(1s, 10ms), ElementsAre("MT"));
  EXPECT_THAT(TimerRaces(1ms, 0ms), ElementsAre("MT"));
}

TEST(Scheduler, OneHopCanLoseToThirty) {
  EXPECT_TRUE(FindFailingSeed(200, [](Simulation& sim) {
    EventLoop* const pair[] = {&sim.host().NewLoop(), &sim.host().NewLoop()};
    int hops = 0;
    std::function<void()> hop = [&] {
      if (++hops < 30) pair[hops % 2]->Execute(hop);
    };
    hop();
    sim.host().NewLoop().Post([&] { EXPECT_LT(hops, 30); });
    sim.RunUntilIdle();
  }));
}

std::set<std::string> JobOrders(size_t threads) {
  std::set<std::string> orders;
  FindFailingSeed(30, [&](Simulation& sim) {
    BlockingPool pool({.max_threads = threads});
    EventLoop& loop = sim.host().NewLoop();
    std::string order;
    for (const char name : {'a', 'b'}) {
      loop.Start([&, name]() -> Task<> {
        (co_await pool.Run([&, name] { order += name; })).IgnoreError();
      });
    }
    sim.RunUntilIdle();
    orders.insert(order);
  });
  return orders;
}

TEST(Scheduler, BlockingJobsRaceUnlessTheirPoolHasOneThread) {
  EXPECT_THAT(JobOrders(2), ElementsAre("ab", "ba"));
  EXPECT_THAT(JobOrders(1), ElementsAre("ab"));
}

TEST(Leftovers, NameTimersAndCoroutinesUntilTheyEnd) {
  Simulation sim;
  sim.host().NewLoop().Start([]() -> Task<> { co_await Sleep(1s); });
  EXPECT_NONFATAL_FAILURE(sim.ExpectNothingLeft(),
                          "host/bare loop 0: a coroutine that awaits a sleep\n"
                          "  host/bare loop 0: 1 timer");
  sim.AdvanceTime(1s);
  sim.ExpectNothingLeft();
}

TEST(SimulatedLog, KeepsEveryLineHoweverFastTheyCome) {
  Simulation sim;
  for (int i = 0; i < 3 * kLogLinesPerSecond; ++i) Log(Severity::kInfo, "hi");
  EXPECT_EQ(sim.log().size(), 3 * kLogLinesPerSecond);
  EXPECT_THAT(sim.History(), HasSubstr("log: hi"));
}

void FailFromSeedFive(Simulation& sim) {
  sim.Note("before");
  EXPECT_LT(sim.seed(), 5);
  sim.Note("after");
}

class Seeds : public testing::Test {
 protected:
  Seeds() { Unset(); }
  ~Seeds() override { Unset(); }

  static void Unset() {
    unsetenv("PINWHEEL_SEED");
    unsetenv("PINWHEEL_SEEDS");
  }
  static std::vector<uint64_t> Visited() {
    std::vector<uint64_t> seeds;
    ForEachSeed(3, [&](Simulation& sim) { seeds.push_back(sim.seed()); });
    return seeds;
  }
};

TEST_F(Seeds, AFailureNamesItsSeedAndWhatLedUpToIt) {
  EXPECT_NONFATAL_FAILURE(ForEachSeed(100, FailFromSeedFive),
                          "seed 5 failed; replay it with PINWHEEL_SEED=5\n");
  const auto failure = FindFailingSeed(100, FailFromSeedFive);
  ASSERT_TRUE(failure);
  EXPECT_THAT(failure->message, HasSubstr("loops_test.cc"));
  EXPECT_EQ(failure->history, "    0.000000s  before\n");
}

TEST_F(Seeds, AnExceptionIsAFailure) {
  EXPECT_NONFATAL_FAILURE(
      ForEachSeed(1, [](Simulation&) { throw std::runtime_error("oops"); }),
      "the scenario threw: oops");
}

TEST_F(Seeds, TheEnvironmentChoosesTheSeeds) {
  EXPECT_THAT(Visited(), ElementsAre(1, 2, 3));
  setenv("PINWHEEL_SEEDS", "2", 1);
  EXPECT_THAT(Visited(), ElementsAre(1, 2));
  setenv("PINWHEEL_SEED", " 77 ", 1);
  EXPECT_THAT(Visited(), ElementsAre(77));
  setenv("PINWHEEL_SEED", "seven", 1);
  EXPECT_THROW(Visited(), std::invalid_argument);
}

TEST(SeedsDeathTest, ACrashPrintsItsSeedAndHistory) {
  const auto crash = [](Simulation& sim) {
    sim.Note("about to crash");
    if (sim.seed() == 3) std::abort();
  };
  EXPECT_DEATH(FindFailingSeed(5, crash), "PINWHEEL_SEED=3.*about to crash");
}

TEST(SeedsDeathTest, CodeInsideTheSimulationCannotRunIt) {
  Simulation sim;
  sim.After(0s, [&] { sim.RunUntilIdle(); });
  EXPECT_DEATH(sim.RunUntilIdle(), "only the test itself");
}

}  // namespace
}  // namespace pinwheel
