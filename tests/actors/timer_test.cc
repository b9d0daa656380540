// An actor's timers and the delays of restarts, on a clock that skips ahead.

#include "pinwheel/loop/sleep.h"
#include "tests/actors/fixture.h"
#include "tests/loop/fixture.h"

namespace pinwheel {
namespace {

struct WithFakeTime {
  FakeTime time_;
};

class ActorTimerTest : protected WithFakeTime, public ActorTest {
 protected:
  ActorTimerTest() : ActorTest({.loops = 1, .loop = {.platform = &time_}}) {}

  // The clock moves only when the loop waits for a timer, so it is at 1000 ms.
  void NoteTime() {
    Note(std::to_string((runtime_.loop(0).RefreshNow() - At(1000)) / 1ms));
  }

  Ref<Play> actor_ = On(0);
};

TEST_F(ActorTimerTest, ATimerWaitsForItsTurnAndCanBeCancelledUntilThen) {
  AwaitIn(actor_, [&](Puppet& self) -> Task<> {
    const CallbackId due = self.After(5ms, [] { Note("cancelled"); });
    self.After(10ms, [&] { NoteTime(); });
    self.After(40ms, [&]() -> Task<> {
      co_await Sleep(2ms);
      NoteTime();
    });
    co_await Sleep(30ms);
    EXPECT_TRUE(self.Cancel(due));
  });
  EXPECT_THAT(journal.Take(2), ElementsAre("30", "42"));
}

TEST_F(ActorTimerTest, APeriodicTimerDoesNotDriftOrPileUp) {
  CallbackId timer;
  In(actor_, [&](Puppet& self) {
    timer = self.Every(10ms, [&, ticks = 0]() mutable -> Task<> {
      NoteTime();
      if (++ticks == 5) self.Cancel(timer);
      co_await Sleep(ticks == 2 ? 35ms : 3ms);
    });
    EXPECT_THROW(self.Every(0ms, [] {}), std::invalid_argument);
  });
  EXPECT_THAT(journal.Take(5), ElementsAre("10", "20", "55", "60", "70"));
  AwaitIn(actor_, [](Puppet&) -> Task<> { co_await Sleep(1h); });
  Settle(actor_);
  EXPECT_THAT(journal.Take(), ElementsAre());
}

TEST_F(ActorTimerTest, MailPostponesTheIdleTimeoutAndTimersDoNot) {
  CallbackId timer;
  In(actor_, [&](Puppet& self) {
    timer = self.WhenIdle(10ms, [&, times = 0]() mutable {
      if (++times == 2) self.Cancel(timer);
      NoteTime();  // The test may end at this.
    });
    self.After(8ms, [&] { actor_.Send(Echo{}); });
    self.After(15ms, [] {});
  });
  EXPECT_THAT(journal.Take(2), ElementsAre("18", "28"));
}

TEST_F(ActorTimerTest, ATimersErrorFailsItsActor) {
  In(actor_, [](Puppet& self) {
    self.After(1ms, [] { return absl::AbortedError("late"); });
  });
  EXPECT_EQ(actor_.Join(kLong), absl::AbortedError("late"));
  EXPECT_THAT(logs.Take(1), ElementsAre(HasSubstr("failed in a timer")));
}

TEST_F(ActorTimerTest, RestartsBackOffWithJitterUpToTheLimit) {
  std::vector<TimePoint> starts;
  In(actor_, [&](Puppet& self) {
    self.SetSupervision({.period = 1h, .min_backoff = 1s, .max_backoff = 4s});
    self.Supervise<Puppet>("up", [&](Puppet& child) -> Task<absl::Status> {
      starts.push_back(child.loop().Now());
      co_return starts.size() < 7 ? absl::AbortedError("") : absl::OkStatus();
    });
  });
  while (journal.Take(1).back() != "+up") continue;
  ASSERT_EQ(starts.size(), 7U);
  const Duration full[] = {0s, 1s, 2s, 4s, 4s, 4s};
  for (size_t i = 0; i < 6; ++i) {
    EXPECT_LE(starts[i + 1] - starts[i], full[i]);
    EXPECT_GE(starts[i + 1] - starts[i], full[i] / 2);
  }
  EXPECT_NE(starts[6] - starts[5], starts[5] - starts[4]);
}

TEST_F(ActorTimerTest, OldRestartsLeaveTheBudget) {
  AwaitIn(actor_, [](Puppet& self) -> Task<> {
    self.SetSupervision({.max_restarts = 1, .period = 1s});
    const Ref<Play> child = self.Supervise<Puppet>();
    for (int i = 0; i < 4; ++i) {
      child.Send(Crash{});
      co_await Sleep(2s);
    }
    EXPECT_TRUE((co_await child.Ask(Echo{})).ok());
  });
}

TEST_F(ActorTimerTest, InputRunsAtOnceOnlyWhenTheActorIsFree) {
  AwaitIn(actor_, [](Puppet& self) -> Task<> {
    const auto offer = [&self] {
      if (self.TryRunNow([] { Note("now"); })) return;
      self.RunInTurn([] { Note("in turn"); });
    };
    self.loop().Delay(1ms, offer);
    self.loop().Delay(3ms, offer);
    co_await Sleep(2ms);
    Note("handler");
  });
  EXPECT_THAT(journal.Take(3), ElementsAre("handler", "in turn", "now"));
}

}  // namespace
}  // namespace pinwheel
