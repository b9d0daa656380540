// Coroutines, and waiting for all, for any, or for a limited time.

#include "pinwheel/loop/task.h"

#include <memory>
#include <stdexcept>
#include <vector>

#include "gtest/gtest.h"
#include "pinwheel/loop/internal/loop_internals.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/timeout.h"
#include "pinwheel/loop/trace/span.h"
#include "pinwheel/loop/when.h"
#include "tests/loop/fixture.h"

namespace pinwheel {
namespace {

class TaskTest : public LoopTest {
 protected:
  // Notes "-N" if it is cancelled while asleep.
  Task<int> After(Duration delay, int value) {
    bool woke = false;
    const auto guard = WhenDestroyed([&] {
      if (!woke) Note(std::to_string(-value));
    });
    co_await Sleep(delay);
    woke = true;
    co_return value;
  }
};

template <typename T>
Task<T> Ready(T value) {
  co_return value;
}

Task<int> ThrowAfter(Duration delay) {
  if (delay > 0ns) co_await Sleep(delay);
  throw std::runtime_error("broken");
}

// Awaits a Waiter that the test resumes.
struct Door : std::suspend_always {
  void await_suspend(std::coroutine_handle<> handle) const {
    waiter->Suspend(handle, "the door");
  }
  Waiter* waiter;
};

TEST_F(TaskTest, StartsWhenAwaitedAndPassesOnValuesAndExceptions) {
  RunToEnd([&]() -> Task<> {
    const Task<int> never_awaited = After(1s, 1);
    EXPECT_EQ(*co_await Ready(std::make_unique<int>(7)), 7);
    EXPECT_EQ(co_await After(5ms, 2), 2);
    EXPECT_THROW(co_await ThrowAfter(0ms), std::runtime_error);
    EXPECT_THROW(co_await ThrowAfter(5ms), std::runtime_error);
  });
  EXPECT_EQ(trace_, "");
  EXPECT_EQ(time_.now, At(1010));
}

TEST_F(TaskTest, OrReturnUnwrapsOrReturnsEarly) {
  const auto twice = [&](absl::StatusOr<int> in) -> Task<absl::StatusOr<int>> {
    const auto guard = WhenDestroyed(Named("left"));
    co_await OrReturn(absl::OkStatus());
    co_await Yield();
    co_return 2 * co_await OrReturn(in);
  };
  RunToEnd([&]() -> Task<> {
    EXPECT_EQ(*co_await twice(4), 8);
    EXPECT_EQ((co_await twice(absl::NotFoundError("no"))).status(),
              absl::NotFoundError("no"));
    Note("end");
  });
  EXPECT_EQ(trace_, "left left end");
}

TEST_F(TaskTest, ALambdasCapturesLiveUntilItsCoroutineEnds) {
  loop_.Start([this, text = std::string(40, 'x'),
               guard = WhenDestroyed(Named("freed"))]() -> Task<> {
    co_await Sleep(1ms);
    Note(text.substr(38));
  });
  EXPECT_EQ(Run(), "xx freed");
}

TEST_F(TaskTest, AMillionAwaitsThatCompleteAtOnceUseConstantStack) {
  RunToEnd([&]() -> Task<> {
    int sum = 0;
    for (int i = 0; i < 1'000'000; ++i) sum += co_await Ready(1);
    EXPECT_EQ(sum, 1'000'000);
  });
}

TEST_F(TaskTest, ALongChainOfWaitersUnwindsInConstantStack) {
  std::vector<Waiter> doors(50'000);
  size_t passed = 0;
  for (Waiter& door : doors) {
    loop_.Start([&]() -> Task<> {
      co_await Door{.waiter = &door};
      if (++passed < doors.size()) doors[passed].ResumeLater();
    });
  }
  loop_.PostLast([&] { doors[0].ResumeLater(); });
  Run();
  EXPECT_EQ(passed, doors.size());
}

TEST_F(TaskTest, YieldLetsTheLocalQueueRun) {
  for (const char* name : {"A", "B"}) {
    loop_.Start([this, name]() -> Task<> {
      Note(name);
      co_await Yield();
      Note(name);
    });
  }
  EXPECT_EQ(Run(), "A B A B");
}

TEST_F(TaskTest, StoppingTheLoopCancelsTheNewestFirst) {
  loop_.Start([&] { return After(1h, 1); });
  loop_.Start([&] { return After(1h, 2); });
  loop_.Delay(1s, [&] { loop_.Stop(); });
  EXPECT_EQ(Run(), "-2 -1");
}

TEST_F(TaskTest, WhenAllOverlapsItsAwaitables) {
  RunToEnd([&]() -> Task<> {
    const auto [slow, nothing, pointer, error] = co_await WhenAll(
        After(30ms, 1), Sleep(20ms), Ready(std::make_unique<int>(2)),
        Ready(absl::NotFoundError("no")));
    EXPECT_EQ(slow, 1);
    EXPECT_EQ(*pointer, 2);
    EXPECT_TRUE(absl::IsNotFound(error));
  });
  EXPECT_EQ(time_.now, At(1030));
}

TEST_F(TaskTest, WhenAllKeepsTheOrderOfAVector) {
  RunToEnd([&]() -> Task<> {
    std::vector<Task<int>> tasks;
    std::vector<int> expected;
    for (int i = 0; i < 50'000; ++i) {
      tasks.push_back(i % 100 == 0 ? After(1s - (1us * i), i) : Ready(i));
      expected.push_back(i);
    }
    EXPECT_EQ(co_await WhenAll(std::move(tasks)), expected);
    EXPECT_TRUE((co_await WhenAll(std::vector<Task<int>>())).empty());
  });
}

TEST_F(TaskTest, AnExceptionCancelsTheOthers) {
  RunToEnd([&]() -> Task<> {
    EXPECT_THROW(co_await WhenAll(After(1h, 1), ThrowAfter(5ms)),
                 std::runtime_error);
    EXPECT_THROW(co_await WhenAll(After(1h, 2), ThrowAfter(0ms), After(1h, 9)),
                 std::runtime_error);
    EXPECT_THROW((void)co_await WithTimeout(ThrowAfter(0ms), 1h),
                 std::runtime_error);
  });
  EXPECT_EQ(trace_, "-1 -2");
  EXPECT_EQ(time_.now, At(1005));
}

TEST_F(TaskTest, WhenAnyCancelsTheLosersBeforeItReturns) {
  RunToEnd([&]() -> Task<> {
    // Both of the last two are due at once.
    Task race = WhenAny(After(1h, 1), After(5ms, 2), After(5ms, 3));
    const auto first = co_await race;
    Note(std::to_string(std::get<1>(first)));
  });
  EXPECT_EQ(trace_, "-3 -1 2");
  EXPECT_EQ(time_.now, At(1005));
}

TEST_F(TaskTest, WhenAnyStartsNothingAfterAnImmediateWinner) {
  RunToEnd([&]() -> Task<> {
    std::vector<Task<int>> tasks;
    tasks.push_back(After(1h, 1));
    tasks.push_back(Ready(2));
    tasks.push_back(After(1h, 3));
    const auto [index, value] = co_await WhenAny(std::move(tasks));
    EXPECT_EQ(index, 1U);
    EXPECT_EQ(value, 2);
    EXPECT_THROW(co_await WhenAny(std::vector<Task<int>>()),
                 std::invalid_argument);
  });
  EXPECT_EQ(trace_, "-1");
}

TEST_F(TaskTest, ALoserThatWasAboutToResumeDoesNot) {
  RunToEnd([&]() -> Task<> {
    EXPECT_EQ((co_await WhenAny(Yield(), Yield())).index(), 0U);
    co_await Yield();
  });
}

TEST_F(TaskTest, WithTimeoutGivesTheResultAndFreesItsTimer) {
  RunToEnd([&]() -> Task<> {
    EXPECT_EQ(*co_await WithTimeout(After(5ms, 1), 1h), 1);
    EXPECT_EQ(*co_await WithTimeout(Ready(2), 0s), 2);
    EXPECT_TRUE((co_await WithTimeout(Sleep(5ms), kForever)).ok());
    EXPECT_EQ(co_await WithTimeout(Ready(absl::NotFoundError("no")), 1h),
              absl::NotFoundError("no"));
  });
  EXPECT_EQ(time_.now, At(1010));
}

TEST_F(TaskTest, WithTimeoutCancelsEverythingInside) {
  RunToEnd([&]() -> Task<> {
    const auto both =
        co_await WithTimeout(WhenAll(After(1h, 1), After(1h, 2)), 250ms);
    EXPECT_EQ(both.status(),
              absl::DeadlineExceededError("timed out after 250ms"));
    Note("after");
  });
  EXPECT_EQ(trace_, "-2 -1 after");
  EXPECT_EQ(time_.now, At(1250));
}

TEST_F(TaskTest, AResultThatHasArrivedBeatsItsTimeout) {
  Waiter door;
  loop_.Schedule(At(2000), [&] { door.ResumeLater(); });
  RunToEnd([&]() -> Task<> {
    EXPECT_TRUE((co_await WithTimeout(Door{.waiter = &door}, 1s)).ok());
  });
}

TEST_F(TaskTest, AReportShowsWhatIsAwaitedInsideATimeout) {
  RunToEnd([&]() -> Task<> {
    const internal::FiberState* fiber = LoopInternals(loop_).activity().fiber;
    loop_.Post([&] { Note(fiber->current_wait().what); });
    EXPECT_TRUE((co_await WithTimeout(Sleep(1s), 1h)).ok());
  });
  EXPECT_EQ(trace_, "a sleep");
}

TEST_F(TaskTest, AReportShowsABranchThatHasNotEnded) {
  Waiter door;
  RunToEnd([&]() -> Task<> {
    const internal::FiberState* fiber = LoopInternals(loop_).activity().fiber;
    loop_.Delay(1s, [&] {
      Note(fiber->current_wait().what);
      door.Resume();
    });
    co_await WhenAll(WhenAll(Door{.waiter = &door}, Yield()), Sleep(1ms));
    EXPECT_EQ(LoopInternals(loop_).activity().fiber, fiber);
  });
  EXPECT_EQ(trace_, "the door");
}

TEST_F(TaskTest, ABranchsSpanCoversNeitherItsSiblingsNorItsParent) {
  const auto branch = [](uint64_t parent, Duration time) -> Task<> {
    EXPECT_EQ(CurrentTrace()->span, parent);
    {
      const Span span("branch");
      const uint64_t own = CurrentTrace()->span;
      co_await Sleep(time);
      EXPECT_EQ(CurrentTrace()->span, own);
    }
    EXPECT_EQ(CurrentTrace()->span, parent);
  };
  RunToEnd([&]() -> Task<> {
    const Span span("parent", Span::kStartTrace);
    const uint64_t parent = CurrentTrace()->span;
    co_await WhenAll(branch(parent, 1s), branch(parent, 2s));
    co_await WhenAny(branch(parent, 1s), Ready(1));
    EXPECT_EQ(CurrentTrace()->span, parent);
  });
}

TEST_F(TaskTest, CombinatorsTakeATypeWithOperatorCoAwait) {
  struct Seven {
    Task<int> operator co_await() const { return Ready(7); }
  };
  RunToEnd(
      []() -> Task<> { EXPECT_EQ(*co_await WithTimeout(Seven(), 1s), 7); });
}

}  // namespace
}  // namespace pinwheel
