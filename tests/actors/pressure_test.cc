// Mailbox limits, backpressure and the hard limit.

#include <array>
#include <atomic>

#include "pinwheel/loop/sleep.h"
#include "tests/actors/fixture.h"

namespace pinwheel {
namespace {

class PressureTest : public ActorTest {
 protected:
  PressureTest()
      : ActorTest({.loops = 3,
                   .mailbox_limit = 16,
                   .hard_limit = 50'000,
                   .hard_limit_bytes = uint64_t{1} << 40}) {}

  // Sends "0" to "5" to a suspended actor that holds three.
  Strings Survivors(Overflow policy, int senders_loop) {
    const Ref<Play> actor = runtime_.Spawn<Puppet>(
        {.loop = 0, .mailbox_limit = 3, .overflow = policy});
    Suspension suspension(actor);
    In(On(senders_loop), [&](Puppet&) {
      for (int i = 0; i < 6; ++i) actor.Send(Say{std::to_string(i)});
    });
    actor.Drain();  // No policy may drop this.
    Settle(On(0));
    suspension.Resume();
    EXPECT_TRUE(actor.Join(kLong).ok());
    return journal.Take();
  }
};

TEST_F(PressureTest, EachPolicyKeepsWhatItShouldAndCountsTheRest) {
  for (const int loop : {0, 1}) {
    EXPECT_THAT(Survivors(Overflow::kSlowSenders, loop),
                ElementsAre("0", "1", "2", "3", "4", "5"));
    EXPECT_THAT(Survivors(Overflow::kDropNewest, loop),
                ElementsAre("0", "1", "2"));
    EXPECT_THAT(Survivors(Overflow::kDropOldest, loop),
                ElementsAre("3", "4", "5"));
    EXPECT_THAT(logs.Take(), ElementsAre());
    EXPECT_THAT(Survivors(Overflow::kReject, loop), ElementsAre("0", "1", "2"));
    EXPECT_THAT(logs.Take(), ElementsAre(HasSubstr("rejects mail")));
  }
  EXPECT_EQ(runtime_.stats(0).dropped.get(), 18U);
  EXPECT_EQ(dead_letters(), 18U);
}

TEST_F(PressureTest, ARejectedAskEndsWithOverload) {
  const Ref<Play> actor = runtime_.Spawn<Puppet>(
      {.mailbox_limit = 1, .overflow = Overflow::kReject});
  const Suspension suspension(actor);
  actor.Send(Say{});
  EXPECT_EQ(actor.BlockingAsk(Echo{}, kLong).status().code(),
            Code::kResourceExhausted);
  actor.Stop();
}

TEST_F(PressureTest, TrySendFailsExactlyAtTheLimitAndKeepsTheMessage) {
  const Ref<Play> actor = On(0);
  Settle(actor);
  const auto fill = [&] {
    for (int i = 0; i < 16; ++i) EXPECT_TRUE(actor.TrySend(Say{"in"}).ok());
    Say extra{"kept"};
    EXPECT_EQ(actor.TrySend(std::move(extra)).code(), Code::kResourceExhausted);
    EXPECT_EQ(extra.text, "kept");  // NOLINT(bugprone-use-after-move)
    EXPECT_EQ(actor.backlog(), 16U);
  };
  {
    const Blockade blockade(runtime_.loop(0));
    fill();
  }
  EXPECT_EQ(journal.Take(16).size(), 16U);
  In(On(0), [&](Puppet&) { fill(); });
  EXPECT_EQ(journal.Take(16).size(), 16U);
  EXPECT_EQ(dead_letters(), 0U);
}

TEST_F(PressureTest, MailThatIsArrivingDoesNotCountTwiceTowardsTheLimit) {
  constexpr int kLimit = 1024;
  const Ref<Play> target =
      runtime_.Spawn<Puppet>({.loop = 1, .mailbox_limit = kLimit});
  int refused = 0;
  const Await fill{[&](Puppet&) -> Task<> {
    for (int round = 0; round < 200; ++round) {
      EXPECT_TRUE((co_await target.Ask(Echo{}, kLong)).ok());
      for (int i = 1; i < kLimit; ++i)
        refused += target.TrySend(Echo{}).ok() ? 0 : 1;
    }
  }};
  EXPECT_TRUE(On(0).BlockingAsk(fill, kLong).ok());
  EXPECT_EQ(refused, 0);
}

// A source, a relay that only knows Send, and a consumer that is stuck until
// the test frees it.
class PipelineTest : public PressureTest {
 protected:
  static constexpr int kItems = 20'000;

  Do Item() {
    ++made_;
    return {[this](Puppet&) {
      consumer_.Send(Do{[this](Puppet&) {
        if (++consumed_ == kItems) Note("done");
      }});
    }};
  }

  // Every loop takes part in each round, so none can lag far behind.
  void RunBystanders() {
    const std::array bystanders = {On(0), On(1), On(2)};
    for (int round = 0; round < 200; ++round) {
      for (const Ref<Play> bystander : bystanders) Settle(bystander);
    }
  }

  void ExpectHeldUpAndThenComplete() {
    RunBystanders();
    const int made = made_;
    EXPECT_LT(made, kItems);
    RunBystanders();
    EXPECT_EQ(made_, made);
    stuck_.Resume();
    EXPECT_THAT(journal.Take(1), ElementsAre("done"));
    EXPECT_EQ(dead_letters(), 0U);
  }

  // Gives the other loops a turn, as waiting for a socket would.
  Task<> Pause() { EXPECT_TRUE((co_await neighbour_.Ask(Echo{}, kLong)).ok()); }

  const Ref<Play> source_ = On(0);
  const Ref<Play> relay_ = On(1);
  const Ref<Play> consumer_ = On(2);
  const Ref<Play> neighbour_ = On(2);
  Suspension stuck_{consumer_};
  std::atomic<int> made_ = 0;
  int consumed_ = 0;
};

TEST_F(PipelineTest, AWaitingProducerIsHeldUpThroughARelayAndNobodyElseIs) {
  source_.Send(Await{[&](Puppet&) -> Task<> {
    for (int i = 0; i < kItems; ++i) {
      EXPECT_TRUE((co_await relay_.Push(Item())).ok());
      if (i < 1000 && i % 10 == 0) co_await Pause();
    }
  }});
  ExpectHeldUpAndThenComplete();
}

TEST_F(PipelineTest, ASourceThatOnlySendsIsToldToPause) {
  std::function<Task<>()> read;
  In(source_, [&](Puppet& self) {
    read = [&]() -> Task<> {
      for (int i = 0; i < 10; ++i) relay_.Send(Item());
      if (made_ < 1000) co_await Pause();
      if (made_ < kItems) self.WhenUncongested(read);
    };
    self.RunInTurn(read);
  });
  RunBystanders();
  In(source_, [](Puppet& self) { EXPECT_TRUE(self.congested()); });
  ExpectHeldUpAndThenComplete();
  In(source_, [](Puppet& self) { EXPECT_FALSE(self.congested()); });
}

TEST_F(PressureTest, ALoopThatIsHeldSlowsTheSourcesThatFeedIt) {
  const Ref<Play> source = On(0);
  const Ref<Play> sink = On(1);
  {
    const Blockade blockade(runtime_.loop(1));
    bool congested = false;
    for (int batch = 0; !congested; ++batch) {
      ASSERT_LT(batch, 200);
      In(source, [&](Puppet& self) {
        sink.Send(Echo{});
        congested = self.congested();
        if (congested) self.WhenUncongested([] { Note("resumed"); });
      });
    }
    Settle(source);
    EXPECT_THAT(journal.Take(), ElementsAre());
  }
  EXPECT_THAT(journal.Take(1), ElementsAre("resumed"));
}

TEST_F(PressureTest, ACycleOfWaitingSendersDoesNotDeadlock) {
  const std::array ring = {On(0), On(1), On(2), On(2)};
  for (size_t i = 0; i < ring.size(); ++i) {
    ring[i].Send(Await{[next = ring[(i + 1) % ring.size()]](Puppet&) -> Task<> {
      co_await Sleep(1ms);
      for (int item = 0; item < 200; ++item) {
        EXPECT_TRUE((co_await next.Push(Echo{})).ok());
      }
      Note("done");
    }});
  }
  EXPECT_EQ(journal.Take(4).size(), 4U);
  for (const Ref<Play> actor : ring) {
    EXPECT_EQ(actor.BlockingAsk(Echo{}, kLong).value(), 200);
  }
}

TEST_F(PressureTest, ACycleThroughTheActorsOwnTasksDoesNotDeadlock) {
  const std::array pair = {On(0), On(1)};
  for (size_t i = 0; i < 2; ++i) {
    pair[i].Send(Await{[other = pair[1 - i]](Puppet& self) -> Task<> {
      self.Run([&]() -> Task<> {
        co_await Sleep(1ms);
        for (int item = 0; item < 20; ++item) {
          EXPECT_TRUE((co_await other.Push(Echo{})).ok());
        }
        self.gate.Set();
      });
      co_await self.gate.Wait();
      Note("done");
    }});
  }
  EXPECT_EQ(journal.Take(2).size(), 2U);
}

TEST_F(PressureTest, MailForTheDeadTakesNoRoomFromTheNextActorInTheirSlot) {
  AwaitIn(On(0), [](Puppet& self) -> Task<> {
    const Ref<Play> old = self.Spawn<Puppet>();
    old.Stop();
    EXPECT_TRUE((co_await old.Stopped()).ok());
    const Ref<Play> fresh = self.Spawn<Puppet>(
        {.mailbox_limit = 4, .overflow = Overflow::kDropNewest});
    for (int i = 0; i < 4; ++i) old.Send(Echo{});
    EXPECT_TRUE((co_await fresh.Ask(Echo{}, kLong)).ok());
  });
}

TEST_F(PressureTest, AnActorCanPushToItselfAndToOneThatIsFullOfStash) {
  const Ref<Play> deaf = On(1);
  In(deaf, [](Puppet& self) { self.listening = false; });
  AwaitIn(On(0), [&](Puppet& self) -> Task<> {
    for (int i = 0; i < 40; ++i) {
      EXPECT_TRUE((co_await self.self().Push(Echo{})).ok());
      if (i < 16) deaf.Send(Say{});
    }
    const Do listen{[](Puppet& other) {
      other.listening = true;
      other.Unstash();
    }};
    EXPECT_TRUE((co_await deaf.Push(listen)).ok());
  });
  EXPECT_EQ(journal.Take(16).size(), 16U);
}

TEST_F(PressureTest, AWaitingSendEndsWhenItsTargetStops) {
  const Ref<Play> target = On(1);
  const Suspension suspension(target);
  AwaitIn(On(0), [&](Puppet& self) -> Task<> {
    for (int i = 0; i < 16; ++i) EXPECT_TRUE(target.TrySend(Echo{}).ok());
    self.loop().Post([&] { target.Stop(); });
    EXPECT_EQ((co_await target.Push(Echo{})).code(), Code::kUnavailable);
  });
}

TEST_F(PressureTest, ARunawayProducerFailsAtTheHardLimitAndTheTargetRecovers) {
  for (const int loop : {0, 1}) {
    const Ref<Play> target = On(0);
    Suspension suspension(target);
    const Ref<Play> producer = On(loop);
    int sent = 0;
    producer.Send(Do{[&](Puppet&) {
      for (;; ++sent) target.Send(Echo{});
    }});
    EXPECT_EQ(producer.Join(kLong).code(), Code::kResourceExhausted);
    EXPECT_THAT(logs.Take(2), Contains(HasSubstr("has hit the hard limit")));
    EXPECT_THROW(target.Send(Say{}), MailboxOverrun);
    EXPECT_EQ(target.BlockingAsk(Echo{}).status().code(),
              Code::kResourceExhausted);
    suspension.Resume();
    const Ref<Play> patient = On(2);
    In(patient, [&](Puppet& self) {
      self.Every(1ms, [&] {
        if (!target.TrySend(Say{"room"}).ok()) return;
        self.Stop();
      });
    });
    EXPECT_THAT(journal.Take(1), ElementsAre("room"));
    EXPECT_EQ(target.BlockingAsk(Echo{}, kLong).value(), sent);
  }
}

TEST_F(PressureTest, AThreadThatFloodsAHeldLoopHitsTheHardLimit) {
  const Ref<Play> target = On(0);
  const Blockade blockade(runtime_.loop(0));
  EXPECT_THROW(
      for (int i = 0; i < 60'000; ++i) { target.Send(Echo{}); },
      MailboxOverrun);
}

TEST(HardLimitTest, LargeMessagesHitItByTheirMemory) {
  Runtime runtime({.loops = 1, .hard_limit_bytes = 32 << 20});
  const Ref<Play> target = runtime.Spawn<Puppet>();
  In(runtime.Spawn<Puppet>(), [&](Puppet&) {
    target.Stop();
    EXPECT_THROW(
        for (int i = 0; i < 50'000;
             ++i) { target.Send(Say{std::string(16 << 10, 'x')}); },
        MailboxOverrun);
  });
}

}  // namespace
}  // namespace pinwheel
