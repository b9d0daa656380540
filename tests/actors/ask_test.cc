// Every way in which an ask ends, and what an actor owns.

#include <thread>

#include "pinwheel/actors/inspect.h"
#include "pinwheel/actors/state_machine.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/submit.h"
#include "pinwheel/loop/when.h"
#include "tests/actors/fixture.h"

namespace pinwheel {
namespace {

// The asker is on loop 0, and the parameter is the target's loop.
class AskTest : public ActorTest, public ::testing::WithParamInterface<int> {
 protected:
  // `then` runs once the request is on its way.
  template <typename M>
  absl::StatusOr<int> AskAnd(
      M request, std::function<void()> then = [] {}, Duration timeout = kLong) {
    absl::StatusOr<int> result;
    AwaitIn(asker_, [&](Puppet& self) -> Task<> {
      self.loop().Post(then);
      result = co_await target_.Ask(request, timeout);
    });
    return result;
  }
  void Tell(std::function<void(Puppet&)> action) {
    target_.Send(Do{std::move(action)});
  }

  Ref<Play> asker_ = On(0);
  Ref<Play> target_ = On(GetParam());
};

INSTANTIATE_TEST_SUITE_P(SameAndOtherLoop, AskTest, ::testing::Values(0, 1));

TEST_P(AskTest, GivesTheReplyAndFreesItsTimer) {
  EXPECT_EQ(AskAnd(Echo{5}).value(), 5);
  In(asker_, [](Puppet& self) {
    EXPECT_EQ(LoopInternals(self.loop()).timer_count(), 0U);
  });
}

TEST_P(AskTest, AThrowReachesTheAskerAndStopsOnlyThatActor) {
  EXPECT_EQ(AskAnd(Throw{}).status(), absl::InternalError("thrown"));
  EXPECT_EQ(target_.Join(kLong), absl::InternalError("thrown"));
  EXPECT_THAT(
      logs.Take(1),
      ElementsAre(ContainsRegex("Puppet.* failed in pinwheel::Throw.*thrown")));
  Settle(On(GetParam()));
}

TEST_P(AskTest, ATargetThatStopsBeforeReadingIsGone) {
  const Suspension suspension(target_);
  EXPECT_EQ(AskAnd(Echo{}, [&] { target_.Stop(); }).status().code(),
            Code::kUnavailable);
  EXPECT_EQ(AskAnd(Echo{}).status().code(), Code::kUnavailable);
}

TEST_P(AskTest, ATargetThatDiesHoldingTheReplyIsGone) {
  EXPECT_EQ(AskAnd(Hold{}, [&] { target_.Send(Crash{}); }).status().code(),
            Code::kUnavailable);
}

TEST_P(AskTest, ADroppedResponderCancels) {
  const auto drop = [&] { Tell([](Puppet& self) { self.held = {}; }); };
  EXPECT_EQ(AskAnd(Hold{}, drop).status().code(), Code::kCancelled);
}

TEST_P(AskTest, ADeferredReplyCanComeFromAnyThreadAndCountsOnce) {
  const auto reply = [&] {
    Tell([](Puppet& self) {
      std::thread([&] {
        self.held.Reply(8);
        self.held.Reply(9);
      }).join();
    });
  };
  EXPECT_EQ(AskAnd(Hold{}, reply).value(), 8);
  EXPECT_EQ(dead_letters(), 0U);
}

TEST_P(AskTest, ADeferredReplyCanBeForwarded) {
  const Ref<Play> third = On(2);
  const auto forward = [&] {
    Tell([&](Puppet& self) { third.Forward(Echo{3}, std::move(self.held)); });
  };
  EXPECT_EQ(AskAnd(Hold{}, forward).value(), 3);
}

TEST_P(AskTest, TheDeadlinePassesAndALateReplyIsADeadLetter) {
  const absl::Status status = AskAnd(Hold{}, [] {}, 1ms).status();
  EXPECT_EQ(status.code(), Code::kDeadlineExceeded);
  EXPECT_THAT(std::string(status.message()), HasSubstr("Hold within 1ms"));
  In(target_, [](Puppet& self) { self.held.Reply(1); });
  Settle(asker_);
  EXPECT_EQ(dead_letters(), 1U);
}

TEST_P(AskTest, StopCancelsAnActorThatAwaitsAReply) {
  asker_.Send(Await{[&](Puppet&) -> Task<> {
    const auto witness = Witness("frame destroyed");
    (co_await target_.Ask(Hold{}, kForever)).IgnoreError();
    Note("resumed");
  }});
  asker_.Stop();
  EXPECT_TRUE(asker_.Join(kLong).ok());
  EXPECT_THAT(journal.Take(), ElementsAre("frame destroyed"));
}

TEST_P(AskTest, AsksRunSideBySide) {
  AwaitIn(asker_, [&](Puppet&) -> Task<> {
    const auto [first, second] = co_await WhenAll(target_.Ask(Echo{10}, kLong),
                                                  target_.Ask(Echo{20}, kLong));
    EXPECT_EQ(first.value() + second.value(), 31);
  });
}

using ActorWaitTest = ActorTest;

TEST_F(ActorWaitTest, AHandlerThatAsksItsOwnActorFailsButATaskMay) {
  AwaitIn(On(0), [](Puppet& self) -> Task<> {
    EXPECT_EQ((co_await self.self().Ask(Echo{}, kForever)).status().code(),
              Code::kFailedPrecondition);
    self.Run([&self]() -> Task<> {
      Note(std::to_string((co_await self.self().Ask(Echo{4}, kLong)).value()));
    });
  });
  EXPECT_THAT(journal.Take(1), ElementsAre("4"));
}

TEST_F(ActorWaitTest, ACycleOfAsksShowsInTheListAndTimesOut) {
  const Ref<Play> first = On(0);
  const Ref<Play> second = On(0);
  const auto ask_back = [&](Puppet&) -> Task<> {
    runtime_.loop(0).Post([&] {
      for (const ActorInfo& actor : ListActors().actors) {
        if (actor.waits.empty()) continue;
        EXPECT_EQ(actor.waits[0].whom, actor.ref == first ? second : first);
        Note(std::string(actor.waits[0].what));
      }
    });
    Note(CodeOf((co_await first.Ask(Echo{}, 1ms)).status()));
  };
  AwaitIn(first, [&](Puppet&) -> Task<> {
    EXPECT_TRUE((co_await second.Ask(Await{ask_back}, kLong)).ok());
  });
  EXPECT_THAT(journal.Take(),
              ElementsAre("a reply", "a reply", "DEADLINE_EXCEEDED"));
}

TEST_F(ActorWaitTest, BlockingIsAnErrorOnALoopAndKeepsItsDeadlineOffOne) {
  const Ref<Play> actor = On(0);
  In(On(1), [&](Puppet&) {
    EXPECT_EQ(actor.BlockingAsk(Echo{}).status().code(),
              Code::kFailedPrecondition);
    EXPECT_EQ(runtime_.Wait().code(), Code::kFailedPrecondition);
  });
  const Blockade blockade(runtime_.loop(0));
  EXPECT_EQ(actor.BlockingAsk(Echo{}, 1ms).status().code(),
            Code::kDeadlineExceeded);
}

TEST_F(ActorWaitTest, ALoopWithoutActorsCanAsk) {
  const Ref<Play> actor = On(0);
  EventLoop loop;
  absl::StatusOr<int> result;
  loop.Start([&]() -> Task<> { result = co_await actor.Ask(Echo{2}, kLong); });
  loop.Run();
  EXPECT_EQ(result.value(), 2);
}

struct Divide {
  using Reply = int;
  int by;
};
struct Countdown {
  using Reply = int;
  int from;
};

struct Calculator : Actor<Protocol<Divide, Countdown>> {
  absl::StatusOr<int> On(Divide divide) {
    if (divide.by == 0) return absl::InvalidArgumentError("by zero");
    return 12 / divide.by;
  }
  Task<absl::StatusOr<int>> On(Countdown countdown) {
    if (countdown.from == 0) co_return 0;
    const auto next = Spawn<Calculator>();
    co_return 1 + co_await OrReturn(
                      co_await next.Ask(Countdown{countdown.from - 1}, kLong));
  }
};

TEST_F(ActorWaitTest, AHandlersErrorGoesToTheAskerAndTheActorLivesOn) {
  const auto calculator = runtime_.Spawn<Calculator>();
  EXPECT_EQ(calculator.BlockingAsk(Divide{0}, kLong).status(),
            absl::InvalidArgumentError("by zero"));
  calculator.Send(Divide{0});
  EXPECT_EQ(calculator.BlockingAsk(Divide{4}, kLong).value(), 3);
  EXPECT_THAT(logs.Take(), ElementsAre(HasSubstr("no asker")));
}

TEST_F(ActorWaitTest, AChainOfRepliesAndChildrenUnwindsInConstantStack) {
  const auto top = runtime_.Spawn<Calculator>();
  EXPECT_EQ(top.BlockingAsk(Countdown{100'000}, kLong).value(), 100'000);
  top.Stop();
  EXPECT_TRUE(top.Join(kLong).ok());
  EXPECT_LE(runtime_.stats(top.loop()).actors.get(), 1U);  // The root.
}

TEST_F(ActorWaitTest, StopCancelsWhatTheActorOwnsBeforeTheActorDies) {
  const Ref<Play> actor = On(0, "parent");
  In(actor, [](Puppet& self) {
    self.Spawn<Puppet>({.loop = 1}, "child");
    self.After(1h, [witness = Witness("timer")] {});
    self.Run([witness = Witness("task")]() -> Task<> { co_await Sleep(1h); });
  });
  EXPECT_THAT(journal.Take(2), ElementsAre("+parent", "+child"));
  actor.Stop();
  EXPECT_THAT(journal.Take(4),
              ElementsAre("task", "timer", "-child", "-parent"));
}

TEST_F(ActorWaitTest, ATaskKeepsItsCapturesAndItsThrowFailsTheActor) {
  const Ref<Play> actor = On(0);
  In(actor, [](Puppet& self) {
    self.Run([text = std::string(100, 'x')]() -> Task<> {
      co_await Sleep(1ms);
      throw std::runtime_error(text);
    });
  });
  EXPECT_EQ(actor.Join(kLong), absl::InternalError(std::string(100, 'x')));
}

struct Unlock {};
struct Lock {};
struct Enter {
  using Reply = int;
};
struct Closed {};
struct Open {
  int visitors = 0;
};

struct Door : StateMachine<Protocol<Unlock, Lock, Enter, Say>, Closed, Open> {
  void On(Closed& /*state*/, Unlock) { Become(Open{}); }
  int On(Open& open, Enter) { return ++open.visitors; }
  void On(Open& /*state*/, Say say) { Note(say.text); }
  void On(Lock) {
    Become(Closed{});
    Note(state<Open>() == nullptr ? "locked" : "still open");
  }
};

TEST_F(ActorWaitTest, AStateMachineKeepsWhatItsStateCannotHandle) {
  const auto door = runtime_.Spawn<Door>();
  door.Send(Say{"1"});
  door.Send(Enter{});
  door.Send(Say{"2"});
  door.Send(Lock{});
  door.Send(Unlock{});
  door.Send(Say{"3"});
  EXPECT_EQ(door.BlockingAsk(Enter{}, kLong).value(), 2);
  EXPECT_THAT(journal.Take(), ElementsAre("locked", "1", "2", "3"));
}

// Each visitor shuts the door behind them. Accepts sees every offer.
struct Turnstile : StateMachine<Protocol<Unlock, Enter, Say>, Closed, Open> {
  bool Accepts(const auto& /*message*/) { return ++offers > 0; }
  void On(Closed& /*state*/, Unlock) { Become(Open{}); }
  int On(Open& /*state*/, Enter) {
    Become(Closed{});
    return offers;
  }
  void On(Open& /*state*/, Say say) {
    Become(Closed{});
    Note(say.text);
  }

  int offers = 0;
};

TEST_F(ActorWaitTest, AChangeOfStatePassesOverWhatItCannotHandle) {
  constexpr int kRounds = 200;
  const auto turnstile = runtime_.Spawn<Turnstile>();
  std::vector<std::string> said;
  for (int i = 0; i < kRounds; ++i) {
    turnstile.Send(Say{said.emplace_back(std::to_string(i))});
    turnstile.Send(Enter{});
  }
  for (int i = 0; i < kRounds; ++i) turnstile.Send(Unlock{});
  turnstile.Send(Say{"last"});
  for (int i = 0; i < kRounds + 2; ++i) turnstile.Send(Unlock{});
  said.emplace_back("last");
  EXPECT_LT(turnstile.BlockingAsk(Enter{}, kLong).value(), 12 * kRounds);
  EXPECT_EQ(journal.Take(), said);
}

TEST_F(ActorWaitTest, UrgentMailGoesAheadOfWhatWasUnstashed) {
  const Ref<Play> actor = On(0);
  In(actor, [](Puppet& self) { self.listening = false; });
  actor.Send(Say{"stashed"});
  In(actor, [](Puppet& self) {
    self.listening = true;
    self.Unstash();
    self.self().SendUrgent(Say{"urgent"});
  });
  Settle(actor);
  EXPECT_THAT(journal.Take(), ElementsAre("urgent", "stashed"));
}

TEST_F(ActorWaitTest, StashedMailComesBackFirstOrDiesWithTheActor) {
  const Ref<Play> actor = On(0);
  In(actor, [](Puppet& self) { self.listening = false; });
  actor.Send(Say{"1"});
  actor.Send(Say{"2"});
  In(actor, [](Puppet& self) {
    self.self().Send(Say{"3"});
    self.listening = true;
    self.Unstash();
  });
  In(actor, [](Puppet& self) { self.listening = false; });
  EXPECT_THAT(journal.Take(), ElementsAre("1", "2", "3"));
  actor.Send(Say{"4"});
  actor.Stop();
  EXPECT_TRUE(actor.Join(kLong).ok());
  EXPECT_EQ(dead_letters(), 1U);
}

}  // namespace
}  // namespace pinwheel
