// The order of an iteration, its budgets, errors, and the end of a run.

#include "pinwheel/loop/event_loop.h"

#include <algorithm>
#include <stdexcept>
#include <thread>

#include "gtest/gtest.h"
#include "pinwheel/loop/internal/loop_internals.h"
#include "pinwheel/loop/timer.h"
#include "tests/loop/fixture.h"

namespace pinwheel {
namespace {

using OrderTest = LoopTest;

[[noreturn]] void Throw() { throw std::runtime_error("broken"); }

TEST_F(OrderTest, PostGoesFirstAndPostLastGoesLast) {
  loop_.Post(Named("A"));
  loop_.Post(Named("B"));
  loop_.PostLast(Named("C"));
  loop_.PostLast(Named("D"));
  loop_.Post(Named("E"));
  EXPECT_EQ(Run(), "E B A C D");
}

TEST_F(OrderTest, ATaskPostsAheadBehindAndIntoTheNextIteration) {
  loop_.PostLast(Named("A", [&] {
    loop_.PostLast(Named("C"));
    loop_.Post(Named("D"));
    loop_.PostNext(Named("N"));
  }));
  loop_.PostLast(Named("B"));
  EXPECT_EQ(Run(), "A D B C | N");
}

TEST_F(OrderTest, ConcurrentTasksThenTimersThenBackgroundThenLocal) {
  loop_.Post(Named("L"));
  loop_.ScheduleBackground(At(900), Named("G"));
  loop_.Schedule(At(1000), Named("S"));
  loop_.Execute(Named("X"));
  EXPECT_EQ(Run(), "X S G L");
}

TEST_F(OrderTest, WorkForEarlierPhasesWaitsForTheNextIteration) {
  loop_.Post(Named("A", [&] {
    loop_.PostNext(Named("N"));
    loop_.Execute(Named("X"));
    loop_.Schedule(At(1000), Named("S"));
    loop_.PostLast(Named("B"));
  }));
  EXPECT_EQ(Run(), "A B | X S N");
}

TEST_F(OrderTest, ConcurrentTasksAllRunBeforeWhatTheyPost) {
  loop_.Execute(Named("X1", [&] {
    loop_.Post(Named("P1"));
    loop_.Execute(Named("X3"));
  }));
  loop_.Execute(Named("X2", [&] { loop_.Post(Named("P2")); }));
  EXPECT_EQ(Run(), "X1 X2 X3 P2 P1");
}

TEST_F(OrderTest, DeferredTasksJoinTheLocalQueueInOrder) {
  const Action x = Named("X", [&] {
    loop_.PostLast(Named("Q"));
    loop_.Post(Named("P"));
  });
  loop_.Post(Named("A", [&] {
    loop_.PostNext(Named("N1"));
    loop_.PostNext(Named("N2"));
    loop_.Execute(x);
  }));
  EXPECT_EQ(Run(), "A | X P N1 N2 Q");
}

TEST_F(OrderTest, ABackgroundTimerDoesNotKeepTheLoopAlive) {
  loop_.ScheduleBackground(At(900), Named("G1"));
  loop_.ScheduleBackground(At(5000), Named("G2"));
  loop_.Post(Named("A"));
  EXPECT_EQ(Run(), "G1 A");
  EXPECT_EQ(time_.now, At(1000));
}

TEST_F(OrderTest, TheClockIsRefreshedBetweenConcurrentTasksAndTimers) {
  loop_.Execute(Named("X1", [&] {
    time_.now += 50ms;
    EXPECT_EQ(loop_.Now(), At(1000));
  }));
  loop_.Execute(Named("X2", [&] { EXPECT_EQ(loop_.Now(), At(1000)); }));
  loop_.Schedule(At(1040),
                 Named("S", [&] { EXPECT_EQ(loop_.Now(), At(1050)); }));
  EXPECT_EQ(Run(), "X1 X2 S");
}

TEST_F(OrderTest, TheLoopGoesOnAfterAThrow) {
  loop_.PostLast(Named("A", Throw));
  loop_.PostLast(Named("B"));
  EXPECT_EQ(Run(), "A error B");
}

TEST_F(OrderTest, StopFinishesTheIterationAndNoMore) {
  loop_.PostLast(Named("A", [&] {
    loop_.Stop();
    loop_.PostNext(Named("N"));
    loop_.Execute(Named("X"));
  }));
  loop_.PostLast(Named("B"));
  EXPECT_EQ(Run(), "A B");
}

TEST_F(OrderTest, ATailTaskRunsOnceAfterTheTasks) {
  const Action tail = Named("T", [&] {
    loop_.PostTail(Named("U"));
    loop_.Post(Named("P"));
  });
  loop_.PostLast(Named("A", [&] {
    loop_.PostTail(tail);
    loop_.PostNext(Named("N"));
    loop_.PostLast(Named("B"));
  }));
  EXPECT_EQ(Run(), "A B T | P N U");
}

TEST_F(OrderTest, ALonePostNextRuns) {
  loop_.PostNext(Named("N"));
  EXPECT_EQ(Run(), "N");
}

TEST_F(LoopTest, TickCountsIterationsAndTheLocalAndTimerTasksInThem) {
  std::vector<uint64_t> ticks;
  const Action record = [&] { ticks.push_back(loop_.Tick()); };
  loop_.Execute(record);
  loop_.Schedule(At(0), record);
  loop_.PostLast(record);
  loop_.PostLast(record);
  loop_.PostNext(record);
  Run();
  constexpr uint64_t kOne = uint64_t{1} << 32;
  EXPECT_EQ(ticks, (std::vector{kOne, kOne, kOne + 1, kOne + 2, 2 * kOne}));
}

TEST_F(LoopTest, NowIsCachedUntilRefreshed) {
  time_.now = At(1234);
  EXPECT_EQ(loop_.Now(), At(1000));
  EXPECT_EQ(loop_.RefreshNow(), At(1234));
  EXPECT_EQ(loop_.Now(), At(1234));
}

TEST_F(LoopTest, RandomNumbersFollowThePlatformsSeed) {
  EventLoop twin({.platform = &time_});
  const uint64_t first = loop_.Random();
  EXPECT_EQ(twin.Random(), first);
  EXPECT_NE(twin.Random(), first);
}

TEST(LoopOptionsTest, RefusesNonsense) {
  EXPECT_THROW(EventLoop({.io_ratio = 0}), std::invalid_argument);
  EXPECT_THROW(EventLoop({.io_ratio = 101}), std::invalid_argument);
  EXPECT_THROW(EventLoop({.max_tasks_per_phase = 0}), std::invalid_argument);
}

using BudgetTest = LoopTest;

// The clock stands still, so the count alone must end each phase.
TEST_F(BudgetTest, NoEndlessChainStarvesAnotherPhase) {
  using Queue = void (*)(EventLoop&, const Action&);
  const std::vector<Queue> local = {
      [](EventLoop& loop, const Action& task) { loop.Post(task); },
      [](EventLoop& loop, const Action& task) { loop.PostLast(task); },
      [](EventLoop& loop, const Action& task) { loop.PostNext(task); }};
  std::vector<Queue> all = {
      [](EventLoop& loop, const Action& task) { loop.Execute(task); },
      [](EventLoop& loop, const Action& task) { loop.Delay(0ms, task); },
      [](EventLoop& loop, const Action& task) {
        loop.ScheduleBackground(At(0), task);
      },
      [](EventLoop& loop, const Action& task) { loop.PostTail(task); }};
  all.insert(all.end(), local.begin(), local.end());

  for (const Queue hog : all) {
    for (const Queue victim : all) {
      // Going ahead of the rest of the local queue is what Post is for.
      if (hog == local[0] && std::ranges::count(local, victim) != 0) continue;
      EventLoop loop({.platform = &time_, .max_tasks_per_phase = 100});
      int turns = 0;
      const Action again = [&] {
        if (++turns == 2) victim(loop, [&] { loop.Stop(); });
        if (turns == 1000) loop.Stop();
        hog(loop, again);
      };
      loop.KeepAlive(true);
      loop.PostLast(again);
      loop.Run();
      EXPECT_LT(turns, 1000);
    }
  }
}

TEST_F(BudgetTest, SlowTasksYieldAfterOneRoundAndKeepTheirOrder) {
  int next = 0;
  for (int i = 0; i < 200; ++i) {
    loop_.PostLast([&, i] {
      EXPECT_EQ(next++, i);
      time_.now += 1ms;
    });
  }
  loop_.Delay(1ms, [&] { Note(std::to_string(next)); });
  EXPECT_EQ(Run(), "64");
  EXPECT_EQ(next, 200);
}

TEST_F(BudgetTest, TheClockIsReadOncePerSixtyFourTasks) {
  for (int i = 0; i < 6400; ++i) loop_.PostLast([] {});
  time_.clock_reads = 0;
  Run();
  EXPECT_GE(time_.clock_reads, 100);
  EXPECT_LE(time_.clock_reads, 105);
}

using ErrorTest = LoopTest;

TEST_F(ErrorTest, TheHandlerHearsWhatThrew) {
  loop_.Execute(Throw);
  loop_.Schedule(At(0), Throw);
  loop_.PostLast(Throw);
  loop_.Start([]() -> Task<> {
    Throw();
    co_return;
  });
  loop_.PostTail(Throw);
  Run();
  EXPECT_EQ(errors_, (Strings{"a task from another thread: broken",
                              "a timer: broken", "a local task: broken",
                              "a coroutine: broken", "a tail task: broken"}));
}

TEST_F(ErrorTest, TheDefaultLogsAndSoDoesAHandlerThatThrows) {
  Strings lines;
  SetLogSink(
      [&](Severity, std::string_view line) { lines.emplace_back(line); });
  loop_.SetErrorHandler(nullptr);
  loop_.PostLast([] { throw std::runtime_error("first"); });
  loop_.PostLast([&] {
    loop_.SetErrorHandler([](auto&&...) { Throw(); });
    Throw();
  });
  loop_.PostLast(Named("alive"));
  EXPECT_EQ(Run(), "alive");
  SetLogSink(nullptr);
  EXPECT_EQ(lines, (Strings{"a local task threw: first",
                            "the error handler threw: broken"}));
}

TEST(MisuseDeathTest, IsCaughtWithAClearMessage) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto during_a_run = [](const std::function<void(EventLoop&)>& misuse) {
    EventLoop loop;
    loop.Post([&] { std::thread(misuse, std::ref(loop)).join(); });
    loop.Run();
  };
  EXPECT_DEATH(during_a_run([](EventLoop& loop) { loop.Post([] {}); }),
               "from another thread");
  EXPECT_DEATH(during_a_run([](EventLoop& loop) { loop.Delay(1s, [] {}); }),
               "from another thread");
  EXPECT_DEATH(during_a_run([](EventLoop& loop) { loop.Run(); }),
               "while it was running");
  EXPECT_DEATH(EventLoop::Here(), "needs an event loop's thread");
}

using ExitTest = LoopTest;

TEST_F(ExitTest, AStopBeforeRunHolds) {
  loop_.Post(Named("A"));
  loop_.KeepAlive(true);
  loop_.Stop();
  EXPECT_EQ(Run(), "");
}

TEST_F(ExitTest, WhatIsLeftIsDestroyedBeforeRunReturns) {
  int destroyed = 0;
  const auto task = [&] {
    return [guard = WhenDestroyed([&] { ++destroyed; })] { FAIL(); };
  };
  loop_.Post(task());
  loop_.PostLast(task());
  loop_.PostNext(task());
  loop_.PostTail(task());
  loop_.Execute(task());
  loop_.Delay(1h, task());
  loop_.ScheduleBackground(At(0), task());
  loop_.PostTail([guard = WhenDestroyed([&] {
                    loop_.Post(task());
                    loop_.Delay(0ms, task());
                    loop_.Execute(task());
                  })] {});
  loop_.Stop();
  Run();
  EXPECT_EQ(destroyed, 10);
  EXPECT_FALSE(loop_.Execute(task()));
  EXPECT_EQ(destroyed, 11);
}

TEST_F(ExitTest, ATaskPostedAfterTheRunMayUseTheLoopAsItIsDestroyed) {
  {
    EventLoop loop;
    const TimerId timer = loop.Delay(0ms, [] {});
    loop.Run();
    loop.PostLast([guard = WhenDestroyed([&, timer] {
                     EXPECT_FALSE(loop.Cancel(timer));
                     loop.PostTail([inner = WhenDestroyed(Named("gone"))] {});
                   })] {});
  }
  EXPECT_EQ(trace_, "gone");
}

TEST_F(LoopTest, ALoopThatIsSteppedSaysWhenItHasWork) {
  LoopInternals driver(loop_);
  loop_.KeepAlive(true);
  EXPECT_EQ(driver.NextWork(), TimePoint::min());
  EXPECT_TRUE(driver.Step());
  EXPECT_EQ(driver.NextWork(), TimePoint::max());

  Timer timer(loop_, Named("T"), Timer::kBackground);
  timer.StartCoarse(5ms);
  EXPECT_EQ(driver.NextWork(), TimePoint::min());
  EXPECT_TRUE(driver.Step());
  EXPECT_EQ(time_.now = driver.NextWork(), At(1005));
  EXPECT_TRUE(driver.Step());
  EXPECT_EQ(trace_, "T");

  loop_.Stop();
  EXPECT_FALSE(driver.Step());
}

}  // namespace
}  // namespace pinwheel
