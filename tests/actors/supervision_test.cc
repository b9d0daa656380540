// Failure, restarts, watches and links.

#include "pinwheel/actors/inspect.h"
#include "pinwheel/loop/sleep.h"
#include "tests/actors/fixture.h"

namespace pinwheel {
namespace {

class SupervisionTest : public ActorTest {
 protected:
  // Children a, b and c, each on a loop of its own.
  void Raise(Supervision supervision, Restart b_restart = Restart::kPermanent) {
    In(parent_, [&](Puppet& self) {
      self.SetSupervision(supervision);
      a_ = self.Supervise<Puppet>({.loop = 0}, "a");
      b_ = self.Supervise<Puppet>({.loop = 1, .restart = b_restart}, "b");
      c_ = self.Supervise<Puppet>({.name = "third", .loop = 2}, "c");
    });
    EXPECT_THAT(journal.Take(3), ElementsAre("+a", "+b", "+c"));
  }
  void Watch(Ref<Play> watcher, AnyRef target) {
    In(watcher, [&](Puppet& self) {
      self.Watch(target, [](absl::Status reason) { Note(CodeOf(reason)); });
    });
  }

  Ref<Play> parent_ = On(0);
  Ref<Play> a_, b_, c_;
};

TEST_F(SupervisionTest, OneForOneRestartsOnlyTheFailedChild) {
  Raise({});
  b_.Send(Crash{});
  EXPECT_THAT(journal.Take(2), ElementsAre("-b", "+b"));
  parent_.Stop();
  EXPECT_THAT(journal.Take(3), ElementsAre("-c", "-b", "-a"));
  EXPECT_EQ(runtime_.stats(1).restarts.get(), 1U);
}

TEST_F(SupervisionTest, OneForAllStopsInReverseAndStartsInOrder) {
  Raise({.strategy = Strategy::kOneForAll});
  b_.Send(Crash{});
  EXPECT_THAT(journal.Take(6), ElementsAre("-b", "-c", "-a", "+a", "+b", "+c"));
}

TEST_F(SupervisionTest, RestForOneSparesEarlierChildren) {
  Raise({.strategy = Strategy::kRestForOne});
  b_.Send(Crash{});
  EXPECT_THAT(journal.Take(4), ElementsAre("-b", "-c", "+b", "+c"));
}

TEST_F(SupervisionTest, ATemporaryChildNeitherRestartsNorCausesRestarts) {
  Raise({.strategy = Strategy::kOneForAll}, Restart::kTemporary);
  b_.Send(Crash{});
  EXPECT_EQ(b_.Join(kLong).code(), Code::kDataLoss);
  Settle(c_);
  EXPECT_THAT(journal.Take(), ElementsAre("-b"));
}

TEST_F(SupervisionTest, ASiblingsRestartEndsATemporaryChild) {
  Raise({.strategy = Strategy::kOneForAll}, Restart::kTemporary);
  a_.Send(Crash{});
  EXPECT_THAT(journal.Take(5), ElementsAre("-a", "-c", "-b", "+a", "+c"));
}

TEST_F(SupervisionTest, ATransientChildRestartsOnlyAfterFailure) {
  Raise({}, Restart::kTransient);
  b_.Send(Crash{});
  In(b_, [](Puppet& self) { self.Stop(); });
  EXPECT_TRUE(b_.Join(kLong).ok());
  EXPECT_THAT(journal.Take(), ElementsAre("-b", "+b", "-b"));
}

TEST_F(SupervisionTest, APermanentChildEndsOnlyWhenStoppedFromOutside) {
  Raise({});
  In(b_, [](Puppet& self) { self.Stop(); });
  Settle(b_);
  b_.Stop();
  EXPECT_TRUE(b_.Join(kLong).ok());
  EXPECT_THAT(journal.Take(), ElementsAre("-b", "+b", "-b"));
}

TEST_F(SupervisionTest, ARestartKeepsMailButNotStateTimersOrTheFailedMessage) {
  Raise({});
  In(b_, [](Puppet& self) {
    self.echoes = 100;
    self.listening = false;
    self.self().Send(Say{"stashed"});
    self.self().Send(Await{[](Puppet& busy) -> Task<> {
      busy.After(0ms, [] { Note("old timer"); });
      co_await Sleep(1ms);  // The timer's turn is parked meanwhile.
      throw std::runtime_error("once");
    }});
    self.self().Send(Say{"queued"});
  });
  EXPECT_EQ(b_.BlockingAsk(Echo{}, kLong).value(), 0);
  EXPECT_THAT(journal.Take(), ElementsAre("-b", "+b", "stashed", "queued"));
  EXPECT_EQ(dead_letters(), 0U);
}

TEST_F(SupervisionTest, ASpentBudgetFailsTheParent) {
  const Ref<Play> grandparent = parent_;
  In(grandparent, [&](Puppet& self) { parent_ = self.Spawn<Puppet>(); });
  Raise({.max_restarts = 2, .period = 1h});
  for (int i = 0; i < 3; ++i) c_.Send(Crash{"again"});
  const absl::Status reason = parent_.Join(kLong);
  EXPECT_EQ(reason.code(), Code::kDataLoss);
  EXPECT_THAT(std::string(reason.message()),
              ContainsRegex("more than 2 restarts.*\"third\".*again"));
  EXPECT_THAT(journal.Take(),
              ElementsAre("-c", "+c", "-c", "+c", "-c", "-b", "-a"));
  Settle(grandparent);
}

TEST_F(SupervisionTest, AnEscalationThatReachesTheRootEndsTheRun) {
  Raise({.max_restarts = 0});
  b_.Send(Crash{"fatal"});
  expected_end_ = Code::kDataLoss;
  On(1);  // It would keep the run going.
  EXPECT_THAT(std::string(runtime_.Wait().message()), HasSubstr("fatal"));
}

TEST_F(SupervisionTest, ATopLevelActorThatCannotStartEndsTheRun) {
  runtime_.Spawn<Puppet>("", [](Puppet&) -> Task<absl::Status> {
    co_return absl::NotFoundError("no file");
  });
  expected_end_ = Code::kNotFound;
  EXPECT_EQ(runtime_.Wait(), absl::NotFoundError("no file"));
}

TEST_F(SupervisionTest, ARunThatAnUnwatchedFailureEmptiesEndsWithIt) {
  parent_.Send(Crash{"unwatched"});
  expected_end_ = Code::kDataLoss;
  EXPECT_EQ(runtime_.Wait(), absl::DataLossError("unwatched"));
  EXPECT_FALSE(runtime_.Spawn<Puppet>().alive());
}

struct Stillborn : Actor<> {
  Stillborn() {
    Start([]() -> Task<> {
      ADD_FAILURE() << "a task began without its actor";
      co_return;
    });
    throw std::runtime_error("in the constructor");
  }
};

TEST_F(SupervisionTest, TheRootSupervisesAndItsBudgetEndsTheRun) {
  runtime_.Supervise<Stillborn>();
  expected_end_ = Code::kInternal;
  EXPECT_THAT(std::string(runtime_.Wait().message()),
              ContainsRegex("10 restarts.*in the constructor"));
}

TEST_F(SupervisionTest, LaterChildrenWaitForASlowStartThatFailsAtFirst) {
  int attempts = 0;
  In(parent_, [&](Puppet& self) {
    const auto start = [&](Puppet& child) -> Task<absl::Status> {
      co_await Sleep(1ms);
      if (++attempts < 3) co_return absl::UnavailableError("not yet");
      child.Supervise<Puppet>({.loop = 2}, "grandchild");
      co_await Sleep(0ms);
      co_return absl::OkStatus();
    };
    self.Supervise<Puppet>({.loop = 1}, "", start);
    self.Supervise<Puppet>("second").Send(Say{"mail"});
  });
  EXPECT_THAT(journal.Take(3), ElementsAre("+grandchild", "+second", "mail"));
  EXPECT_EQ(attempts, 3);
}

TEST_F(SupervisionTest, AWatcherHearsAfterTheLastMailAndNotOfRestarts) {
  Raise({});
  Watch(parent_, b_);
  b_.Send(Crash{});
  EXPECT_THAT(journal.Take(2), ElementsAre("-b", "+b"));
  Suspension suspension(parent_);
  In(b_, [&](Puppet& self) {
    parent_.Send(Say{"last words"});
    self.self().Stop();
  });
  EXPECT_TRUE(b_.Join(kLong).ok());
  suspension.Resume();
  EXPECT_THAT(journal.Take(3), ElementsAre("-b", "last words", "OK"));
}

TEST_F(SupervisionTest, WatchingTheDeadGivesTheirReasonWhileItIsKnown) {
  const Ref<Play> failed = On(1);
  const Ref<Play> stopped = On(1);
  failed.Send(Crash{});
  stopped.Stop();
  EXPECT_TRUE(stopped.Join(kLong).ok());
  for (const AnyRef dead : {AnyRef(failed), AnyRef(stopped), AnyRef()}) {
    Watch(parent_, dead);
    logs.Add(journal.Take(1).at(0));
  }
  EXPECT_THAT(logs.Take(),
              ElementsAre(::testing::_, "DATA_LOSS", "OK", "UNAVAILABLE"));
}

TEST_F(SupervisionTest, ACancelledWatchStaysSilent) {
  const Ref<Play> target = On(1);
  In(parent_, [&](Puppet& self) {
    const CallbackId watch =
        self.Watch(target, [](const absl::Status&) { Note("heard"); });
    EXPECT_TRUE(self.Cancel(watch));
    EXPECT_FALSE(self.Cancel(watch));
    target.Stop();
  });
  EXPECT_TRUE(target.Join(kLong).ok());
  Settle(parent_);
  EXPECT_THAT(journal.Take(), ElementsAre());
}

TEST_F(SupervisionTest, ALinkPassesFailureBothWaysAndNothingElse) {
  const Ref<Play> left = On(0), middle = On(1), right = On(2), calm = On(2);
  In(middle, [&](Puppet& self) {
    for (const AnyRef other : {left, right, calm}) self.Link(other);
  });
  calm.Stop();
  EXPECT_TRUE(calm.Join(kLong).ok());
  const Suspension suspension(middle);
  left.Send(Crash{"first"});
  EXPECT_EQ(middle.Join(kLong).code(), Code::kDataLoss);
  EXPECT_THAT(std::string(right.Join(kLong).message()), HasSubstr("first"));
}

// Its log lines would use up the other tests' share.
TEST(ForgettingDeathTest, AnOldFailureIsNeverTakenForANormalStop) {
  const auto reason_after_many_failures = [] {
    SetLogSink([](Severity, std::string_view) {});
    Runtime runtime({.loops = 1});
    const Ref<Play> first = runtime.Spawn<Puppet>();
    first.Send(Crash{});
    for (size_t i = 0; i < kRememberedFailures; ++i) {
      runtime.Spawn<Puppet>().Send(Crash{});
    }
    return first.Join(kLong);
  };
  EXPECT_EXIT(std::_Exit(absl::IsNotFound(reason_after_many_failures())),
              ::testing::ExitedWithCode(1), "");
}

}  // namespace
}  // namespace pinwheel
