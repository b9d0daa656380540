// Spawning, sending, order and dead letters.

#include <pthread.h>
#include <sched.h>

#include <array>
#include <atomic>
#include <set>
#include <thread>

#include "pinwheel/loop/internal/cpus.h"
#include "pinwheel/loop/submit.h"
#include "tests/actors/fixture.h"

namespace pinwheel {
namespace {

using MessagingTest = ActorTest;

std::string ThreadName() {
  std::array<char, 16> name;
  pthread_getname_np(pthread_self(), name.data(), name.size());
  return name.data();
}

struct ThreadNoter : Actor<Protocol<int>> {
  ThreadNoter() { Note(ThreadName()); }
  ~ThreadNoter() { Note(ThreadName()); }
  void On(int /*unused*/) { Note(ThreadName()); }
};

TEST_F(MessagingTest, AnActorIsBuiltRunAndDestroyedOnItsLoop) {
  const auto actor = runtime_.Spawn<ThreadNoter>({.loop = 2});
  actor.Send(1);
  actor.Stop();
  EXPECT_EQ(journal.Take(3), Strings(3, "pinwheel-2"));
}

TEST_F(MessagingTest, PlacesActorsAsAsked) {
  std::multiset<int> loops;
  for (int i = 0; i < 6; ++i) loops.insert(runtime_.Spawn<Puppet>().loop());
  EXPECT_THAT(loops, ElementsAre(0, 0, 1, 1, 2, 2));
  In(On(1), [](Puppet& self) {
    EXPECT_EQ(self.Spawn<Puppet>().loop(), 1);
    EXPECT_EQ(self.Spawn<Puppet>({.loop = 2}).loop(), 2);
    EXPECT_EQ(self.runtime().Spawn<Puppet>({.loop = kCallersLoop}).loop(), 1);
    EXPECT_NE(self.Spawn<Puppet>({.loop = kAnyLoop}).loop(),
              self.Spawn<Puppet>({.loop = kAnyLoop}).loop());
  });
  EXPECT_THROW(On(3), std::out_of_range);
}

TEST(RuntimeTest, DefaultsToTheUsableCpusAndCanPinToThem) {
  Runtime runtime({.pin_threads = true});
  ASSERT_EQ(runtime.loop_count(), internal::UsableCpuCount());
  for (int i = 0; i < runtime.loop_count(); ++i) {
    EXPECT_THAT(*Submit(runtime.loop(i), &internal::AllowedCpus).get(),
                ElementsAre(internal::AllowedCpus()[i]));
  }
  EXPECT_THROW(Runtime({.loops = -1}), std::invalid_argument);
  EXPECT_THROW(Runtime({.mailbox_limit = 0}), std::invalid_argument);
}

TEST_F(MessagingTest, MailAndTasksShareOneLocalOrder) {
  const Ref<Play> other = On(0);
  In(On(0), [&](Puppet& self) {
    other.SendDeferred(Say{"deferred"});
    other.Send(Say{"1"});
    self.loop().PostLast([] { Note("2"); });
    other.Send(Say{"3"});
    self.loop().Post([] { Note("posted"); });
    other.SendUrgent(Say{"urgent"});
  });
  EXPECT_THAT(journal.Take(6),
              ElementsAre("urgent", "posted", "1", "2", "3", "deferred"));
}

TEST_F(MessagingTest, AForeignThreadCanSendUrgentAndDeferredMail) {
  const Ref<Play> actor = On(1);
  Settle(actor);
  {
    const Blockade blockade(runtime_.loop(1));
    actor.SendDeferred(Say{"deferred"});
    actor.Send(Say{"ordinary"});
    actor.SendUrgent(Say{"urgent"});
  }
  EXPECT_THAT(journal.Take(3), ElementsAre("urgent", "ordinary", "deferred"));
}

TEST_F(MessagingTest, ASuspendedActorTakesNoMailAndUrgentMailGoesFirst) {
  const Ref<Play> actor = On(0);
  Suspension suspension(actor);
  actor.Send(Say{"1"});
  actor.Send(Say{"2"});
  Settle(On(0));
  actor.SendUrgent(Say{"urgent"});
  Settle(On(0));
  EXPECT_THAT(journal.Take(), ElementsAre());
  EXPECT_EQ(actor.backlog(), 3U);
  suspension.Resume();
  actor.Send(Say{"3"});
  EXPECT_THAT(journal.Take(4), ElementsAre("urgent", "1", "2", "3"));
}

TEST_F(MessagingTest, UrgentMailWaitsForTheBirth) {
  In(On(0), [](Puppet& self) {
    self.Spawn<Puppet>("child").SendUrgent(Say{"urgent"});
  });
  EXPECT_THAT(journal.Take(2), ElementsAre("+child", "urgent"));
}

// The source tells the judge a number directly, and then through the relay.
struct Direct {
  int number;
};
struct Relayed {
  int number;
};
struct Overtakes {
  using Reply = int;
};
struct Judging : Protocol<Direct, Relayed, Overtakes> {};

class Judge : public Actor<Judging> {
 public:
  void On(Direct direct) { latest_ = direct.number; }
  void On(Relayed relayed) { overtakes_ += relayed.number > latest_ ? 1 : 0; }
  int On(Overtakes) const { return overtakes_; }

 private:
  int latest_ = 0;
  int overtakes_ = 0;
};

TEST_F(MessagingTest, NothingOvertakesItsCauseAcrossThreeLoops) {
  const Ref<Judging> judge = runtime_.Spawn<Judge>({.loop = 2});
  const Ref<Play> source = On(0);
  const Ref<Play> relay = On(1);
  int number = 0;
  // While the judge's loop is held, both senders' batches pile up in its queue.
  for (int round = 0; round < 20; ++round) {
    std::optional<Blockade> blockade;
    if (round % 2 == 0) blockade.emplace(runtime_.loop(2));
    std::thread rival([&] {
      for (int i = 0; i < 2000; ++i) judge.Send(Relayed{0});
    });
    AwaitIn(source, [&](Puppet&) -> Task<> {
      for (int i = 0; i < 300; ++i) {
        judge.Send(Direct{++number});
        const Do pass{[&, n = number](Puppet&) { judge.Send(Relayed{n}); }};
        EXPECT_TRUE((co_await relay.Ask(pass, kLong)).ok());
      }
    });
    rival.join();
  }
  EXPECT_EQ(judge.BlockingAsk(Overtakes{}, kLong).value(), 0);
}

struct alignas(256) Aligned {
  int value;
};
struct Huge {
  std::array<int, 30'000> values;
};
struct Touchy {
  explicit Touchy(int value) : value(value) {}
  Touchy(const Touchy& other) noexcept(false) = default;
  int value;
};
struct Anything
    : Protocol<std::string, std::unique_ptr<int>, Aligned, Huge, Touchy> {};

struct alignas(128) Taker : Actor<Anything> {
  static bool IsAligned(const void* address, size_t alignment) {
    return reinterpret_cast<uintptr_t>(address) % alignment == 0;
  }
  void On(std::string text) { Note(std::move(text)); }
  void On(std::unique_ptr<int> number) { Note(std::to_string(*number)); }
  Task<> On(const Aligned& aligned) {
    EXPECT_TRUE(IsAligned(&aligned, 256) && IsAligned(this, 128));
    Note(std::to_string(aligned.value));
    co_return;
  }
  void On(const Huge& huge) { Note(std::to_string(huge.values.back())); }
  void On(const Touchy& touchy) { Note(std::to_string(touchy.value)); }
};

TEST_F(MessagingTest, AnyMovableTypeIsAMessage) {
  const Ref<Anything> taker = runtime_.Spawn<Taker>({.loop = 0});
  const auto send = [&] {
    taker.Send(std::string("short"));
    taker.Send(std::make_unique<int>(1));
    taker.Send(Aligned{2});
    const auto huge = std::make_unique<Huge>();
    huge->values.back() = 3;
    taker.Send(*huge);
    taker.Send(Touchy(4));
  };
  send();
  EXPECT_THAT(journal.Take(5), ElementsAre("short", "1", "2", "3", "4"));
  for (const int loop : {0, 1}) {
    In(On(loop), [&](Puppet&) { send(); });
    EXPECT_THAT(journal.Take(5), ElementsAre("short", "1", "2", "3", "4"));
  }
}

TEST_F(MessagingTest, ARecipientTakesAnyProtocolWithItsMessage) {
  const Recipient<Echo> recipient = On(1);
  EXPECT_EQ(recipient.BlockingAsk(Echo{7}, kLong).value(), 7);
  static_assert(std::is_trivially_copyable_v<Recipient<Echo>>);
  static_assert(std::is_trivially_copyable_v<Ref<struct Incomplete>>);
  static_assert(sizeof(Ref<struct Incomplete>) == 8);
}

Do Carrying(const std::string& text) {
  return {[witness = Witness(text)](Puppet&) { Note("handled"); }};
}

TEST_F(MessagingTest, UnhandledMailIsCountedAndDestroyedOnce) {
  const Ref<Play> actor = On(0);
  const Suspension suspension(actor);
  actor.Send(Carrying("parked"));
  actor.Stop();
  EXPECT_EQ(actor.Join(kLong), absl::OkStatus());
  actor.Send(Carrying("late"));
  Settle(On(0));
  Ref<Play>().Send(Carrying("null"));
  EXPECT_THAT(journal.Take(3), ElementsAre("parked", "late", "null"));
  EXPECT_EQ(dead_letters(), 3U);
  EXPECT_EQ(runtime_.stats(0).dead_letters.get(), 2U);
  EXPECT_EQ(runtime_.stats(0).backlog(), 0U);
}

struct Auditor : Actor<Protocol<DeadLetter>> {
  void On(const DeadLetter& letter) {
    Note(std::string(letter.message) + " " + CodeOf(letter.reason));
  }
};

TEST_F(MessagingTest, ASubscriberHearsOfDeadLettersUntilItStops) {
  const auto auditor = runtime_.Spawn<Auditor>({.loop = 0});
  runtime_.SubscribeDeadLetters(auditor);
  const Ref<Play> actor = On(1);
  actor.Stop();
  actor.Send(Say{});
  EXPECT_THAT(journal.Take(1), ElementsAre("pinwheel::Say UNAVAILABLE"));
  auditor.Stop();
  EXPECT_TRUE(auditor.Join(kLong).ok());
  EXPECT_EQ(actor.BlockingAsk(Echo{}).status().code(), Code::kUnavailable);
  EXPECT_EQ(dead_letters(), 2U);
}

TEST_F(MessagingTest, AStaleRefNeverReachesTheNextActorInItsSlot) {
  AwaitIn(On(0), [](Puppet& self) -> Task<> {
    const Ref<Play> first = self.Spawn<Puppet>();
    first.Stop();
    EXPECT_TRUE((co_await first.Stopped()).ok());
    const Ref<Play> second = self.Spawn<Puppet>();
    EXPECT_EQ(internal::IdOf(first).slot(), internal::IdOf(second).slot());
    first.Send(Say{"stale"});
    first.Stop();
    EXPECT_EQ((co_await second.Ask(Echo{1}, kLong)).value(), 1);
    EXPECT_FALSE(first.alive());
  });
  EXPECT_THAT(journal.Take(), ElementsAre());
}

TEST(RuntimeTest, ARefOutlivesItsRuntimeHarmlessly) {
  const uint64_t before = DeadLetterCount();
  Ref<Play> stale;
  {
    Runtime runtime({.loops = 1});
    stale = runtime.Spawn<Puppet>();
  }
  const auto use = [&] {
    stale.Send(Echo{});
    stale.Stop();
    EXPECT_EQ(stale.TrySend(Echo{}).code(), Code::kUnavailable);
    EXPECT_EQ(stale.BlockingAsk(Echo{}).status().code(), Code::kUnavailable);
    EXPECT_FALSE(stale.Join().ok());
  };
  use();
  {
    EventLoop bare;
    bare.KeepAlive(true);
    std::thread thread([&] { bare.Run(); });
    use();
    bare.Stop();
    thread.join();
  }
  Runtime next({.loops = 1});
  const Ref<Play> fresh = next.Spawn<Puppet>();
  use();
  EXPECT_EQ(fresh.BlockingAsk(Echo{}, kLong).value(), 0);
  EXPECT_EQ(DeadLetterCount() - before, 6U);
}

TEST(RuntimeTest, ThreadsMaySpawnAndSendWhileItEnds) {
  for (int round = 0; round < 10; ++round) {
    const uint64_t before = DeadLetterCount();
    std::atomic<uint64_t> handled = 0;
    constexpr uint64_t kEach = 200;
    {
      Runtime runtime({.loops = 2, .shutdown_timeout = kLong});
      std::array<std::thread, 3> threads;
      for (std::thread& thread : threads) {
        thread = std::thread([&] {
          for (uint64_t i = 0; i < kEach; ++i) {
            runtime.Spawn<Puppet>().Send(Do{[&](Puppet&) { ++handled; }});
            if (i == kEach / 2) runtime.Shutdown();
          }
        });
      }
      for (std::thread& thread : threads) thread.join();
    }
    EXPECT_EQ(handled + DeadLetterCount() - before, 3 * kEach);
  }
}

TEST_F(MessagingTest, ATraceFollowsSendsAndAsksAcrossLoops) {
  const Ref<Play> other = On(1);
  const auto activity = []() -> internal::Activity& {
    return LoopInternals(EventLoop::Here()).activity();
  };
  const auto note_trace = [&](Puppet&) {
    const TraceContext* trace = activity().trace;
    Note(trace != nullptr ? std::to_string(trace->trace_low) : "none");
  };
  In(On(0), [&](Puppet&) {
    const TraceContext trace = {.trace_low = 7, .span = 1};
    activity().trace = &trace;
    other.Send(Await{[&](Puppet& self) -> Task<> {
      EXPECT_TRUE((co_await self.Spawn<Puppet>().Ask(Do{note_trace})).ok());
      note_trace(self);
    }});
    activity().trace = nullptr;
    other.Send(Do{note_trace});
  });
  EXPECT_THAT(journal.Take(3), ElementsAre("7", "7", "none"));
}

}  // namespace
}  // namespace pinwheel
