// Timers, and the tables behind them against simple models.

#include "pinwheel/loop/timer.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <vector>

#include "gtest/gtest.h"
#include "tests/loop/fixture.h"

namespace pinwheel {
namespace {

using TimerTest = LoopTest;

TEST_F(TimerTest, FiresByDeadlineAndThenByCreation) {
  loop_.Schedule(At(3000), Named("D"));
  loop_.Schedule(At(2000), Named("B"));
  loop_.Schedule(At(1500),
                 Named("A", [&] { loop_.Schedule(At(3000), Named("E")); }));
  loop_.Delay(1s, Named("C"));
  EXPECT_EQ(Run(), "A | B C | D E");
  EXPECT_EQ(time_.now, At(3000));
}

TEST_F(TimerTest, ADeadlineInThePastNeverFiresInline) {
  loop_.Post([&] {
    loop_.Delay(-1h, Named("B"));
    loop_.Schedule(TimePoint::min(), Named("A"));
    Note("set");
  });
  EXPECT_EQ(Run(), "set | A B");
}

TEST_F(TimerTest, ADelaySetLateInALongTaskCountsFromThen) {
  const Action check = Named("T", [&] { EXPECT_EQ(time_.now, At(1110)); });
  Timer exact(loop_, check);
  Timer coarse(loop_, check);
  loop_.Post([&] {
    time_.now += 100ms;
    coarse.StartCoarse(10ms);
    loop_.Delay(10ms, check);
    exact.Start(10ms);
  });
  EXPECT_EQ(Run(), "T T T");
}

TEST_F(TimerTest, OneCancelledInTheIterationInWhichItIsDueDoesNotFire) {
  TimerId second{};
  std::optional<Timer> third(std::in_place, loop_, Named("C"));
  loop_.Schedule(At(1010), Named("A", [&] {
                   EXPECT_TRUE(loop_.Cancel(second));
                   third.reset();
                 }));
  second = loop_.Schedule(At(1010), Named("B"));
  third->StartAt(At(1010));
  EXPECT_EQ(Run(), "A");
}

TEST_F(TimerTest, ACancelledTimerFreesItsCallbackAndDoesNotDelayTheExit) {
  const TimerId timer =
      loop_.Delay(1h, [guard = WhenDestroyed(Named("freed"))] { FAIL(); });
  loop_.Post([&] {
    loop_.Cancel(timer);
    Note("cancelled");
  });
  EXPECT_EQ(Run(), "freed cancelled");
  EXPECT_EQ(time_.now, At(1000));
}

TEST_F(TimerTest, AStaleIdCancelsNothing) {
  TimerId first{};
  first = loop_.Delay(1ms, [&] {
    loop_.Delay(1ms, Named("B"));
    EXPECT_FALSE(loop_.Cancel(first));
    EXPECT_FALSE(loop_.Cancel(TimerId{}));
  });
  EXPECT_EQ(Run(), "B");
}

TEST_F(TimerTest, RestartingMovesTheDeadline) {
  int fired = 0;
  Timer timer(loop_, [&] {
    if (++fired < 3) timer.Start(10ms);
  });
  timer.Start(1h);
  timer.Start(10ms);
  Run();
  EXPECT_EQ(fired, 3);
  EXPECT_EQ(time_.now, At(1030));
  EXPECT_FALSE(timer.pending());
}

TEST_F(TimerTest, ForeverNeverComes) {
  Timer coarse(loop_, Named("coarse"));
  coarse.StartCoarse(kForever);
  loop_.Delay(kForever, Named("exact"));
  loop_.Delay(24h * 365 * 100, Named("century", [&] { loop_.Stop(); }));
  EXPECT_EQ(Run(), "century");
}

TEST_F(TimerTest, ABackgroundTimerFiresWhileSomethingElseKeepsTheLoop) {
  loop_.ScheduleBackground(At(2000), Named("G"));
  loop_.Schedule(At(3000), Named("S"));
  EXPECT_EQ(Run(), "G | S");
}

TEST_F(TimerTest, ATimerMayOutliveItsLoop) {
  auto loop = std::make_unique<EventLoop>();
  Timer timer(*loop, [] {});
  timer.Start(1h);
  loop.reset();
  EXPECT_FALSE(timer.pending());
}

TEST(RealTimerTest, IsNeverEarly) {
  EventLoop loop;
  int fired = 0;
  for (Duration delay = 1ns; delay < 10ms; delay *= 3) {
    const TimePoint earliest = std::chrono::steady_clock::now() + delay;
    loop.Delay(delay, [&fired, earliest] {
      EXPECT_GE(std::chrono::steady_clock::now(), earliest);
      ++fired;
    });
  }
  loop.Run();
  EXPECT_EQ(fired, 15);
}

// A TimerQueue, and a multimap that must behave the same.
class TimerModel {
 public:
  explicit TimerModel(uint64_t seed) : random_(seed), bits_(2 + (seed % 45)) {}
  ~TimerModel() { queue_.Clear(); }

  void Step() {
    internal::TimerNode& node = nodes_[random_() % nodes_.size()];
    if (random_() % 8 == 0) {
      Advance();
    } else if (node.linked()) {
      queue_.Remove(node);
      std::erase_if(model_, [&](auto entry) { return entry.second == &node; });
    } else {
      const TimePoint deadline = RandomDeadline();
      queue_.Add(node, deadline);
      model_.emplace(deadline, &node);
    }
    ASSERT_EQ(queue_.size(), model_.size());
    // A loop that sleeps until then is late for nothing.
    ASSERT_LE(queue_.NextDeadline(), std::max(now_, First()));
  }

 private:
  TimePoint First() const {
    return model_.empty() ? TimePoint::max() : model_.begin()->first;
  }

  Duration RandomSpan() {
    return Duration(random_() % (uint64_t{2} << (random_() % bits_)));
  }

  TimePoint RandomDeadline() {
    switch (random_() % 8) {
      case 0:
        return now_ - RandomSpan();
      case 1:
      case 2:
        return nodes_[random_() % nodes_.size()].deadline;
      default:
        return now_ + RandomSpan();
    }
  }

  void Advance() {
    now_ += RandomSpan();
    queue_.CollectDue(now_);
    for (; First() <= now_; model_.erase(model_.begin())) {
      ASSERT_EQ(queue_.PopDue(), model_.begin()->second);
    }
    ASSERT_EQ(queue_.PopDue(), nullptr);
    // Nor does it spin.
    ASSERT_GT(queue_.NextDeadline(), now_);
  }

  std::mt19937_64 random_;
  const uint64_t bits_;
  TimePoint now_ = At(1000);
  std::array<internal::TimerNode, 64> nodes_;
  internal::TimerQueue queue_;
  std::multimap<TimePoint, internal::TimerNode*> model_;
};

TEST(TimerQueueTest, BehavesAsASortedMapAtEveryScale) {
  for (uint64_t seed = 0; seed < 90; ++seed) {
    SCOPED_TRACE(seed);
    TimerModel model(seed);
    for (int step = 0; step < 1000; ++step) {
      ASSERT_NO_FATAL_FAILURE(model.Step());
    }
  }
}

TEST_F(TimerTest, TimersLeftOverByTheBudgetKeepTheirOrder) {
  std::mt19937_64 random(1);
  std::vector<std::pair<TimePoint, int>> fired;
  for (int i = 0; i < 2000; ++i) {
    const TimePoint deadline = At(1000 + static_cast<int>(random() % 20));
    loop_.Schedule(deadline, [&, deadline, i] {
      fired.emplace_back(deadline, i);
      time_.now += 20us;
    });
  }
  Run();
  EXPECT_EQ(fired.size(), 2000U);
  EXPECT_TRUE(std::ranges::is_sorted(fired));
}

TEST(HandleTableTest, NoHandleEverRepeatsOrFindsAnotherObject) {
  std::mt19937_64 random(1);
  HandleTable<uint64_t> table;
  std::array<uint64_t, 16> handles = {};
  std::set<uint64_t> removed = {0};
  for (int step = 0; step < 5000; ++step) {
    uint64_t& handle = handles[random() % handles.size()];
    if (handle == 0) {
      handle = table.Add(&handle);
      ASSERT_FALSE(removed.contains(handle));
    } else {
      ASSERT_EQ(table.Find(handle), &handle);
      table.Remove(handle);
      removed.insert(std::exchange(handle, 0));
    }
  }
  for (const uint64_t handle : removed) ASSERT_EQ(table.Find(handle), nullptr);
}

}  // namespace
}  // namespace pinwheel
