// The public pieces on which a protocol of one's own is built.

#include <deque>
#include <optional>
#include <stdexcept>

#include "pinwheel/actors/excess_work.h"
#include "pinwheel/actors/input_source.h"
#include "pinwheel/actors/inspect.h"
#include "pinwheel/actors/load_gauge.h"
#include "pinwheel/actors/relay.h"
#include "pinwheel/actors/reply_receiver.h"
#include "pinwheel/actors/state_machine.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/submit.h"
#include "pinwheel/loop/when.h"
#include "tests/actors/fixture.h"

namespace pinwheel {
namespace {

using SeamsTest = ActorTest;

// Stands in for a socket: it keeps what its actor cannot take yet.
class Lines final : public InputSource {
 public:
  using Turn = std::function<void()>;

  Lines(AnyRef actor, InputOptions options) : InputSource(actor, options) {}

  void Arrive(Turn turn) {
    if (kept_.empty() && Feed(turn)) return;
    Note("paused");
    kept_.push_back(std::move(turn));
  }

 private:
  void ResumeInput() override {
    for (const Turn& turn : std::exchange(kept_, {})) turn();
  }

  std::deque<Turn> kept_;
};

class Reader : public Puppet {
 public:
  explicit Reader(InputOptions options = {}) : lines(self(), options) {
    EXPECT_THROW(ExtendTurn([] {}), std::logic_error);
  }

  using ActorBase::ExtendTurn, ActorBase::holds_turn;

  Lines lines;
};

// Gives a reader input straight from its loop, and waits until it was offered.
void Arrive(Runtime& runtime, Ref<Play> actor,
            std::function<void(Reader&)> turn) {
  static Reader* reader = nullptr;
  static AnyRef known;
  if (known != actor)
    In(actor, [](Puppet& self) { reader = static_cast<Reader*>(&self); });
  known = actor;
  const auto offer = [turn] {
    reader->lines.Arrive([turn] { turn(*reader); });
  };
  ASSERT_EQ(Submit(runtime.loop(actor.loop()), offer).get(), absl::OkStatus());
}

TEST_F(SeamsTest, InputWaitsForASuspendedTurnAndForTheMailBehindIt) {
  const Ref<Play> reader = runtime_.Spawn<Reader>({.loop = 0});
  Arrive(runtime_, reader, [](Reader&) { Note("at once"); });
  Suspension busy(reader);
  reader.Send(Say{"mail"});
  Arrive(runtime_, reader, [](Reader&) { Note("input"); });
  busy.Resume();
  EXPECT_THAT(journal.Take(4),
              ElementsAre("at once", "paused", "mail", "input"));
}

TEST_F(SeamsTest, InputPausesWhileWhatItFeedsIsCongestedUnlessItOptsOut) {
  for (const bool pauses : {true, false}) {
    const Ref<Play> slow =
        runtime_.Spawn<Puppet>({.loop = 0, .mailbox_limit = 2});
    const Ref<Play> reader = runtime_.Spawn<Reader>(
        {.loop = 0}, InputOptions{.pause_when_congested = pauses});
    Suspension busy(slow);
    const auto flood = [slow](Reader&) {
      for (int i = 0; i < 5; ++i) slow.Send(Echo{});
    };
    Arrive(runtime_, reader, flood);
    Settle(reader);
    In(reader, [slow](Puppet& self) {
      slow.Send(Echo{});
      EXPECT_TRUE(self.congested());
    });
    Arrive(runtime_, reader, [](Reader&) { Note("input"); });
    EXPECT_THAT(journal.Take(1), ElementsAre(pauses ? "paused" : "input"));
    busy.Resume();
    if (pauses) {
      EXPECT_THAT(journal.Take(1), ElementsAre("input"));
    }
  }
}

TEST_F(SeamsTest, ADrainWaitsForATaskThatInputBeganUnlessItOptsOut) {
  for (const bool waits : {true, false}) {
    const Ref<Play> reader = runtime_.Spawn<Reader>(
        {.loop = 0}, InputOptions{.drain_waits_for_tasks = waits});
    Arrive(runtime_, reader, [](Reader& self) {
      self.Run([&self]() -> Task<> {
        co_await self.gate.Wait();
        Note("finished");
      });
    });
    reader.Drain();
    if (waits) {
      for (int i = 0; i < 3; ++i) Settle(reader);
      In(reader, [](Puppet& self) { self.gate.Set(); });
    }
    EXPECT_EQ(reader.Join(kLong), absl::OkStatus());
    EXPECT_EQ(journal.Take(), waits ? Strings{"finished"} : Strings{});
  }
}

TEST_F(SeamsTest, InputThatThrowsFailsItsActor) {
  const Ref<Play> reader = runtime_.Spawn<Reader>({.loop = 0});
  In(On(0), [reader](Puppet& self) {
    self.Watch(reader, [](const absl::Status&) {});
  });
  Arrive(runtime_, reader,
         [](Reader&) { throw std::runtime_error("bad input"); });
  EXPECT_EQ(reader.Join(kLong), absl::InternalError("bad input"));
  runtime_.Shutdown();
}

TEST_F(SeamsTest, ExtendTurnHoldsMailBackAndCannotBeNested) {
  const Ref<Play> reader = runtime_.Spawn<Reader>({.loop = 0});
  Arrive(runtime_, reader, [](Reader& self) {
    EXPECT_FALSE(self.holds_turn());
    self.self().Send(Say{"mail"});
    self.ExtendTurn([&self]() -> Task<> {
      co_await Sleep(1ms);
      EXPECT_TRUE(self.holds_turn());
      EXPECT_THROW(self.ExtendTurn([] {}), std::logic_error);
      Note("turn");
    });
  });
  EXPECT_THAT(journal.Take(2), ElementsAre("turn", "mail"));
}

// A kind of actor with hooks of its own, which its users need not know of.
class Framework : public ActorBase {
 public:
  Task<absl::Status> OnBaseStart() {
    co_await Yield();
    Note("base start");
    if (absl::IsAborted(start_result_)) Fail(std::exchange(start_result_, {}));
    co_return start_result_;
  }
  void OnBaseDrain() {
    Note("base drain");
    WhenDrained([]() -> Task<> {
      co_await Sleep(1ms);
      Note("drained");
    });
  }

 protected:
  explicit Framework(absl::Status start_result)
      : start_result_(std::move(start_result)) {}

 private:
  absl::Status start_result_;
};

class User final : public Actor<Protocol<Say>, Framework> {
 public:
  explicit User(absl::Status start_result) : Actor(std::move(start_result)) {}

  void OnStart() {
    Note("start");
    Spawn<Puppet>("child");
  }
  void OnDrain() {
    Note("drain");
    draining_.Set();
  }
  void On(Say say) {
    Start([this, say]() -> Task<> {
      co_await draining_.Wait();
      co_await Sleep(1ms);
      Note(say.text);
    });
  }

 private:
  Event draining_;
};

TEST_F(SeamsTest,
       ABaseClassHasItsOwnHooksAndTheLastWordBeforeTheChildrenDrain) {
  const auto user = runtime_.Spawn<User>(absl::OkStatus());
  EXPECT_THAT(journal.Take(3), ElementsAre("base start", "start", "+child"));
  user.Send(Say{"task"});
  user.Drain();
  EXPECT_EQ(user.Join(kLong), absl::OkStatus());
  EXPECT_THAT(journal.Take(),
              ElementsAre("drain", "base drain", "task", "drained", "-child"));
}

TEST_F(SeamsTest, OnStartDoesNotRunIfTheBaseFailsToStart) {
  expected_end_ = Code::kNotFound;
  runtime_.Spawn<User>(absl::NotFoundError("no state"));
  EXPECT_EQ(runtime_.Wait().code(), Code::kNotFound);
  EXPECT_THAT(journal.Take(), ElementsAre("base start"));
}

TEST_F(SeamsTest, OnStartDoesNotRunIfTheBaseCallsFail) {
  expected_end_ = Code::kAborted;
  runtime_.Spawn<User>(absl::AbortedError("no state"));
  EXPECT_EQ(runtime_.Wait().code(), Code::kAborted);
  EXPECT_THAT(journal.Take(), ElementsAre("base start"));
}

class Hoarder : public Puppet {
 public:
  ExcessWork excess{self()};
};

void SetExcess(Ref<Play> hoarder, size_t items) {
  In(hoarder,
     [items](Puppet& self) { static_cast<Hoarder&>(self).excess.Set(items); });
}

TEST_F(SeamsTest, ExcessWorkHoldsSendersBackWhileTheActorTakesMail) {
  const Ref<Play> hoarder = runtime_.Spawn<Hoarder>({.loop = 0});
  const Ref<Play> sender = On(0);
  SetExcess(hoarder, 1);
  EXPECT_EQ(hoarder.TrySend(Say{"refused"}).code(), Code::kResourceExhausted);
  sender.Send(Await{[hoarder](Puppet&) -> Task<> {
    (co_await hoarder.Push(Say{"pushed"})).IgnoreError();
  }});
  hoarder.Send(Say{"sent"});
  EXPECT_THAT(journal.Take(1), ElementsAre("sent"));
  for (int i = 0; i < 3; ++i) Settle(hoarder);
  EXPECT_THAT(journal.Take(), ElementsAre());
  SetExcess(hoarder, 0);
  EXPECT_THAT(journal.Take(1), ElementsAre("pushed"));
}

TEST_F(SeamsTest, ExcessWorkMeetsTheHardLimitAndEndsWithItsInstance) {
  const Ref<Play> hoarder = runtime_.Supervise<Hoarder>({.loop = 0});
  In(hoarder, [](Puppet& self) {
    static_cast<Hoarder&>(self).excess.Set(RuntimeOptions().hard_limit);
    EXPECT_THROW(self.self().Send(Say{}), MailboxOverrun);
    self.Stop();
  });
  AwaitIn(On(0), [hoarder](Puppet&) -> Task<> {
    EXPECT_EQ(co_await hoarder.Push(Say{"restarted"}), absl::OkStatus());
  });
  EXPECT_THAT(journal.Take(1), ElementsAre("restarted"));
}

class Granter : public Puppet {
 public:
  using ActorBase::WhenHasCapacity;
};

TEST_F(SeamsTest, WhenHasCapacityWaitsForAnotherActorToCatchUpOrStop) {
  const Ref<Play> granter = runtime_.Spawn<Granter>({.loop = 0});
  for (const bool stops : {false, true}) {
    const Ref<Play> slow =
        runtime_.Spawn<Puppet>({.loop = 0, .mailbox_limit = 2});
    Suspension busy(slow);
    In(granter, [slow](Puppet& self) {
      for (int i = 0; i < 5; ++i) slow.Send(Echo{});
      static_cast<Granter&>(self).WhenHasCapacity(slow, [] { Note("credit"); });
    });
    for (int i = 0; i < 3; ++i) Settle(granter);
    EXPECT_THAT(journal.Take(), ElementsAre());
    stops ? slow.Stop() : busy.Resume();
    EXPECT_THAT(journal.Take(1), ElementsAre("credit"));
  }
}

class NotedReply final : public ReplyReceiver<int> {
 public:
  using ReplyReceiver::MakeResponder;

 private:
  void OnReply(absl::StatusOr<int> result) override {
    Note(result.ok() ? std::to_string(*result) : CodeOf(result.status()));
  }
};

TEST_F(SeamsTest, AReplyReceiverHearsAValueAnErrorOrNothingOnceItIsGone) {
  const Ref<Play> home = On(0);
  const Ref<Play> server = On(1);
  std::optional<NotedReply> receiver(std::in_place);
  In(home,
     [&](Puppet&) { server.Forward(Echo{7}, receiver->MakeResponder()); });
  EXPECT_THAT(journal.Take(1), ElementsAre("7"));
  In(home, [&](Puppet&) { receiver->MakeResponder(); });
  EXPECT_THAT(journal.Take(1), ElementsAre("CANCELLED"));

  AwaitIn(home, [&](Puppet&) -> Task<> {
    server.Forward(Echo{}, receiver->MakeResponder());
    receiver.reset();
    (co_await server.Ask(Echo{})).IgnoreError();
  });
  EXPECT_THAT(journal.Take(), ElementsAre());
  EXPECT_EQ(dead_letters(), 1U);
}

TEST_F(SeamsTest, ALoadGaugeCountsTheMessageInHandAndMayGoBeforeItsWorker) {
  const Ref<Play> worker = On(1);
  Suspension busy(worker);
  LoadGauge gauge;
  gauge.CountLastSend(worker);
  worker.Send(Echo{});
  gauge.CountLastSend(worker);
  LoadGauge().CountLastSend(worker);
  EXPECT_EQ(gauge.unfinished(), 2U);
  busy.Resume();
  Settle(worker);
  EXPECT_EQ(gauge.unfinished(), 0U);

  worker.Stop();
  gauge.CountLastSend(worker);
  Settle(On(1));
  EXPECT_EQ(gauge.unfinished(), 0U);
  EXPECT_EQ(dead_letters(), 0U);
}

class Relay final : public Actor<Play> {
 public:
  explicit Relay(Ref<Play> target) : target_(target) {}

  template <typename M, typename... R>
  void On(M message, R... responder) {
    RelayTo(target_, std::move(message), std::move(responder)...);
  }

 private:
  Ref<Play> target_;
};

TEST_F(SeamsTest, OneHandlerRelaysMessagesAndRequests) {
  const Ref<Play> relay = runtime_.Spawn<Relay>(On(1));
  relay.Send(Say{"one way"});
  EXPECT_EQ(*relay.BlockingAsk(Echo{5}, kLong), 5);
  EXPECT_THAT(journal.Take(), ElementsAre("one way"));
}

TEST_F(SeamsTest, AsksFanOutWithoutNamingTheirType) {
  const std::vector<Ref<Play>> servers = {On(0), On(1), On(2)};
  AwaitIn(On(0), [&](Puppet&) -> Task<> {
    const auto loops = co_await WhenAll(servers, [](Ref<Play> server) {
      return server.Ask(Echo{server.loop()});
    });
    EXPECT_THAT(loops, ElementsAre(0, 1, 2));

    std::vector<AskAwaiter<Echo>> asks;
    asks.push_back(servers[1].Ask(Echo{10}));
    asks.push_back(servers[2].Ask(Echo{20}));
    const auto sums = co_await WhenAll(std::move(asks));
    EXPECT_THAT(sums, ElementsAre(11, 21));
  });
}

TEST_F(SeamsTest, AsChecksTheProtocolEvenBeforeTheActorIsConstructed) {
  std::optional<Blockade> blocked(std::in_place, runtime_.loop(1));
  const AnyRef actor = On(1);
  const absl::Status wrong = actor.As<Protocol<Say>>().status();
  EXPECT_EQ(wrong.code(), Code::kFailedPrecondition);
  EXPECT_THAT(
      std::string(wrong.message()),
      HasSubstr("is pinwheel::Play, not pinwheel::Protocol<pinwheel::Say>"));
  const absl::StatusOr<Ref<Play>> typed = actor.As<Play>();
  blocked.reset();
  ASSERT_TRUE(typed.ok());
  EXPECT_EQ(*typed->BlockingAsk(Echo{3}, kLong), 3);
}

TEST_F(SeamsTest, AsOfAStoppedActorGivesARefThatReachesNothing) {
  const AnyRef actor = On(1);
  actor.Stop();
  ASSERT_EQ(actor.Join(kLong), absl::OkStatus());
  EXPECT_EQ(
      actor.As<Protocol<Echo>>()->BlockingAsk(Echo{}, kLong).status().code(),
      Code::kUnavailable);
  EXPECT_FALSE(*AnyRef().As<Play>());
}

TEST_F(SeamsTest, ANumberThatWasNeverAnIdNamesNoActor) {
  EXPECT_EQ(DescribeActor(uint64_t{1} << 45), "no actor");
  EXPECT_EQ(DescribeActor(UINT64_MAX), "no actor");
  const Ref<Play> actor = On(0);
  EXPECT_EQ(DescribeActor(actor.id()), actor.ToString());
}

TEST_F(SeamsTest, SpawnRefusesATemporaryThatAsksForRestarts) {
  EXPECT_THROW(
      runtime_.Spawn<Puppet>(SpawnOptions{.restart = Restart::kTransient}),
      std::invalid_argument);
  const SpawnOptions shared = {.restart = Restart::kTransient};
  EXPECT_TRUE(runtime_.Spawn<Puppet>(shared));
}

TEST_F(SeamsTest, CurrentActorSpawnsAChildOfWhicheverActorRuns) {
  EXPECT_THROW(CurrentActor(), std::logic_error);
  const Ref<Play> parent = On(0);
  Ref<Play> child;
  In(parent, [&](Puppet&) { child = CurrentActor().Spawn<Puppet>(); });
  In(child, [parent](Puppet& self) { EXPECT_EQ(self.parent(), parent); });
}

// Each state takes only the message that it has an exact handler for.
class Typed : public StateMachine<Protocol<int, double>, bool, std::string> {
 public:
  void On(bool& /*state*/, int value) {
    Note("int " + std::to_string(value));
    Become(std::string());
  }
  void On(std::string& /*state*/, double value) {
    Note(value == 2.5 ? "double" : "changed");
  }
};

TEST_F(SeamsTest, AStateStashesAMessageRatherThanConvertIt) {
  const auto machine = runtime_.Spawn<Typed>();
  machine.Send(2.5);
  machine.Send(1);
  EXPECT_THAT(journal.Take(2), ElementsAre("int 1", "double"));
}

}  // namespace
}  // namespace pinwheel
