#include "pinwheel/loop/change_signal.h"

#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "gtest/gtest.h"
#include "pinwheel/loop/task_group.h"
#include "pinwheel/loop/timeout.h"
#include "tests/loop/fixture.h"

namespace pinwheel {
namespace {

class ChangeSignalTest : public LoopTest {
 protected:
  Task<> NoteAfterChange(const char* name) {
    co_await signal_->Wait("a change");
    Note(name);
  }
  void StartWaiter(const char* name) {
    loop_.Start([this, name] { return NoteAfterChange(name); });
  }

  std::optional<ChangeSignal> signal_{std::in_place};
};

TEST_F(ChangeSignalTest, NotifyResumesEveryWaiterLaterAndInOrder) {
  StartWaiter("A");
  StartWaiter("B");
  loop_.PostLast([&] {
    EXPECT_TRUE(signal_->awaited());
    signal_->Notify();
    EXPECT_FALSE(signal_->awaited());
    Note("notified");
  });
  EXPECT_EQ(Run(), "notified A B");
}

TEST_F(ChangeSignalTest, ANotificationWithNoWaiterIsLost) {
  signal_->Notify();
  signal_->ResumeFirst();
  StartWaiter("A");
  EXPECT_EQ(Run(), "");
}

TEST_F(ChangeSignalTest, ResumeFirstRunsOnlyTheOldestWaiterAtOnce) {
  StartWaiter("A");
  StartWaiter("B");
  loop_.PostLast([&] {
    signal_->ResumeFirst();
    Note("returned");
  });
  EXPECT_EQ(Run(), "A returned");
}

TEST_F(ChangeSignalTest, AWaitThatTimesOutLeavesTheSignal) {
  RunToEnd([&]() -> Task<> {
    EXPECT_TRUE(absl::IsDeadlineExceeded(
        co_await WithTimeout(signal_->Wait("a change"), 1s)));
    EXPECT_FALSE(signal_->awaited());
  });
}

TEST_F(ChangeSignalTest, AWaiterCancelledAfterNotifyDoesNotResume) {
  loop_.Post([&] {
    TaskGroup group;
    group.Start([this] { return NoteAfterChange("A"); });
    signal_->Notify();
  });
  EXPECT_EQ(Run(), "");
}

TEST_F(ChangeSignalTest, OnlyNotifiedWaitersResumeAfterItIsDestroyed) {
  StartWaiter("notified");
  loop_.PostLast([&] { signal_->Notify(); });
  StartWaiter("left");
  StartWaiter("left");
  loop_.PostLast([&] { signal_.reset(); });
  EXPECT_EQ(Run(), "notified");
}

}  // namespace
}  // namespace pinwheel
