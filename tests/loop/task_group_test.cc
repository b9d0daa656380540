#include "pinwheel/loop/task_group.h"

#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "gtest/gtest.h"
#include "pinwheel/loop/internal/loop_internals.h"
#include "pinwheel/loop/sleep.h"
#include "tests/loop/fixture.h"

namespace pinwheel {
namespace {

class TaskGroupTest : public LoopTest {
 protected:
  // Notes `name` when it ends or is cancelled.
  Task<> SleepAnHour(std::string name) {
    const auto guard = WhenDestroyed(Named(name));
    co_await Sleep(1h);
  }

  std::optional<TaskGroup> group_{std::in_place};
};

TEST_F(TaskGroupTest, ATaskBeginsAtOnceAndKeepsItsCapturesUntilItEnds) {
  loop_.Post([&] {
    group_->Start([this, guard = WhenDestroyed(Named("freed"))]() -> Task<> {
      Note("began");
      co_await Sleep(1ms);
      Note("ended");
    });
    Note("returned");
    EXPECT_FALSE(group_->empty());
  });
  EXPECT_EQ(Run(), "began returned | ended freed");
  EXPECT_TRUE(group_->empty());
}

TEST_F(TaskGroupTest, DestroyingItCancelsTheNewestTaskFirst) {
  loop_.Post([&] {
    group_->Start([this] { return SleepAnHour("old"); });
    group_->Start([this] { return SleepAnHour("new"); });
  });
  loop_.Delay(1s, [&] { group_.reset(); });
  EXPECT_EQ(Run(), "new old");
  EXPECT_EQ(time_.now, At(2000));
}

TEST_F(TaskGroupTest, ItIsCancelledWithTheCoroutineThatOwnsIt) {
  loop_.Start([this]() -> Task<> {
    TaskGroup own;
    own.Start([this] { return SleepAnHour("child"); });
    co_await SleepAnHour("owner");
  });
  loop_.Delay(1s, [&] { loop_.Stop(); });
  EXPECT_EQ(Run(), "owner child");
}

TEST_F(TaskGroupTest, ATaskStaysSuspendedAfterItsLoopHasClosed) {
  loop_.Post([&] {
    group_->Start([this] { return SleepAnHour("cancelled"); });
    loop_.Stop();
  });
  EXPECT_EQ(Run(), "");
  group_.reset();
  EXPECT_EQ(trace_, "cancelled");
}

TEST_F(TaskGroupTest, AnExceptionReachesTheErrorHandlerAndSparesOtherTasks) {
  loop_.Post([&] {
    group_->Start([this] { return SleepAnHour("other"); });
    group_->Start([]() -> Task<> { throw std::runtime_error("at once"); });
    group_->Start([]() -> Task<> {
      co_await Yield();
      throw std::runtime_error("later");
    });
  });
  EXPECT_EQ(Run(), "error error | other");
  EXPECT_EQ(errors_, Strings({"a coroutine: at once", "a coroutine: later"}));
  EXPECT_EQ(time_.now, At(1000) + 1h);
}

TEST_F(TaskGroupTest, ATaskDoesNotRunAsTheActorThatStartedIt) {
  auto& owner = LoopInternals(loop_).activity().owner;
  loop_.Post([&] {
    owner.set(7);
    group_->Start([&]() -> Task<> {
      Note(std::to_string(owner.get()));
      co_await Yield();
      Note(std::to_string(owner.get()));
    });
    Note(std::to_string(owner.get()));
  });
  EXPECT_EQ(Run(), "0 7 0");
}

}  // namespace
}  // namespace pinwheel
