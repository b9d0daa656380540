// Draining, and how a run ends.

#include <cerrno>
#include <csignal>
#include <system_error>

#include "pinwheel/loop/sleep.h"
#include "tests/actors/fixture.h"

namespace pinwheel {
namespace {

using ShutdownTest = ActorTest;

TEST_F(ShutdownTest, DrainsInReverseAndLosesNoMail) {
  const Ref<Play> store = On(0, "store");
  Settle(store);
  const Ref<Play> front = On(1, "front");
  front.Send(Await{[&](Puppet& self) -> Task<> {
    co_await Sleep(1ms);
    self.Run([&]() -> Task<> {
      co_await Sleep(2ms);
      store.Send(Say{"from a task"});
    });
    self.After(0ms, [&self] {
      self.Run([]() -> Task<> { co_await Sleep(1h); });  // Not waited for.
    });
  }});
  front.Send(Do{[&](Puppet&) { store.Send(Say{"from the backlog"}); }});
  runtime_.Shutdown();
  EXPECT_TRUE(runtime_.Wait().ok());
  Strings events = journal.Take();
  EXPECT_EQ(std::erase(events, "-front"), 1U);
  EXPECT_THAT(events, ElementsAre("+store", "+front", "from the backlog",
                                  "from a task", "-store"));
  EXPECT_EQ(dead_letters(), 0U);
}

struct Finisher : Actor<Protocol<Say>> {
  void OnStart() { child = Spawn<Puppet>({.loop = 1}, "child"); }
  Task<> OnDrain() {
    self().Send(Say{"while draining"});
    co_await finished.Wait();
    child.Send(Do{[parent = self()](Puppet&) { parent.Send(Say{"result"}); }});
  }
  void On(const Say& say) {
    heard += say.text + ",";
    finished.Set();
  }
  void OnStop(const absl::Status& reason) { Note(heard + CodeOf(reason)); }

  Ref<Play> child;
  Event finished;
  std::string heard;
};

TEST_F(ShutdownTest, ADrainingActorTakesMailUntilItsChildrenHaveGone) {
  runtime_.Spawn<Finisher>({.loop = 0}).Drain();
  EXPECT_THAT(journal.Take(3),
              ElementsAre("+child", "-child", "while draining,result,OK"));
}

TEST_F(ShutdownTest, StopOvertakesADrainThatIsStuck) {
  const Ref<Play> parent = On(0);
  Ref<Play> child;
  In(parent, [&](Puppet& self) { child = self.Spawn<Puppet>({.loop = 1}); });
  const Suspension suspension(child);
  parent.Drain();
  Settle(parent);
  parent.Stop();
  EXPECT_TRUE(parent.Join(kLong).ok());
  EXPECT_FALSE(child.alive());
}

TEST_F(ShutdownTest, WaitEndsWhenOnlyDaemonsAreLeft) {
  runtime_.Spawn<Puppet>({.daemon = true}, "daemon");
  In(On(1), [](Puppet& self) { self.After(1ms, [&] { self.Stop(); }); });
  EXPECT_TRUE(runtime_.Wait().ok());
  EXPECT_THAT(journal.Take(), ElementsAre("+daemon", "-daemon"));
}

TEST_F(ShutdownTest, AnActorCanEndTheRunWithAnError) {
  On(0).Send(Do{[](Puppet& self) {
    self.runtime().Shutdown(absl::AbortedError("enough"));
  }});
  expected_end_ = Code::kAborted;
  EXPECT_EQ(runtime_.Wait(), absl::AbortedError("enough"));
}

TEST(SignalTest, EachSignalShutsDownAndTheHandlersAreRestored) {
  for (const int signal : {SIGINT, SIGTERM}) {
    const auto before = std::signal(signal, SIG_IGN);
    Runtime runtime({.loops = 2});
    const Ref<Play> actor = runtime.Spawn<Puppet>();
    runtime.ShutdownOnSignals();
    actor.Send(Do{[&](Puppet&) { std::raise(signal); }});
    EXPECT_TRUE(runtime.Run().ok());
    EXPECT_EQ(std::signal(signal, before), SIG_IGN);
  }
}

TEST(DeadlineTest, NamesWhatIsStuckAndEndsAnyway) {
  journal.Take();
  Runtime runtime({.loops = 1, .shutdown_timeout = 50ms});
  const Ref<Play> mute = runtime.Spawn<Puppet>({.name = "mute"});
  runtime.Spawn<Puppet>({.name = "asker"}).Send(Await{[&](Puppet&) -> Task<> {
    const auto witness = Witness("frame destroyed");
    (co_await mute.Ask(Hold{}, kForever)).IgnoreError();
  }});
  Settle(mute);
  runtime.Shutdown();
  const absl::Status result = runtime.Wait();
  EXPECT_EQ(result.code(), Code::kDeadlineExceeded);
  EXPECT_THAT(std::string(result.message()),
              ContainsRegex("\"asker\".*Await, awaits a reply from.*\"mute\""));
  EXPECT_THAT(journal.Take(), ElementsAre("frame destroyed"));
}

TEST(DeadlineDeathTest, AHandlerThatNeverReturnsIsNamedAndLeftBehind) {
  const auto run = [] {
    Runtime runtime({.loops = 2, .shutdown_timeout = 10ms});
    runtime.Spawn<Puppet>({.name = "sleeper", .loop = 0}).Send(Do{[](Puppet&) {
      Note("");
      std::promise<void> never;
      never.get_future().wait();
    }});
    journal.Take(1);
  };
  journal.Take();
  EXPECT_EXIT((run(), std::_Exit(3)), ::testing::ExitedWithCode(3),
              "\"sleeper\".*Do, holds loop 0");
}

struct Quiet : Actor<> {};

TEST_F(ShutdownTest, AMillionActorsStartAndStop) {
  constexpr uint64_t kActors = 1'000'000;
  const auto alive = [&] {
    uint64_t total = 0;
    for (int i = 0; i < 3; ++i) total += runtime_.stats(i).actors.get();
    return total;
  };
  const Ref<Play> parent = On(0);
  for (uint64_t wave = 0; wave < 100; ++wave) {
    In(parent, [](Puppet& self) {
      const SpawnOptions spread = {.loop = kAnyLoop};
      for (uint64_t i = 0; i < kActors / 100; ++i) self.Spawn<Quiet>(spread);
    });
  }
  for (int loop = 0; loop < 3; ++loop) Settle(On(loop));
  EXPECT_EQ(alive(), kActors + 5);
  runtime_.Shutdown();
  EXPECT_TRUE(runtime_.Wait().ok());
  EXPECT_EQ(alive(), 0U);
}

TEST_F(ShutdownTest, ChildrenStillStopInReverseAfterManyHaveComeAndGone) {
  const Ref<Play> parent = On(0);
  Strings expected;
  AwaitIn(parent, [&](Puppet& self) -> Task<> {
    for (int i = 0; i < 1000; ++i) {
      const bool stays = i % 100 == 0;
      const std::string name = stays ? std::to_string(i) : "";
      const Ref<Play> child = self.Spawn<Puppet>({.loop = i % 3}, name);
      if (stays) {
        expected.insert(expected.begin(), "-" + name);
      } else {
        child.Stop();
        EXPECT_TRUE((co_await child.Stopped()).ok());
      }
    }
  });
  journal.Take(10);
  parent.Stop();
  EXPECT_EQ(journal.Take(10), expected);
}

TEST_F(ShutdownTest, AnIdleRuntimeSleepsWithNoTimer) {
  const Ref<Play> actor = On(0);
  AwaitIn(On(1), [&](Puppet&) -> Task<> {
    EXPECT_TRUE((co_await actor.Ask(Echo{}, kLong)).ok());
  });
  for (int loop = 0; loop < 3; ++loop) {
    In(On(loop), [](Puppet& self) {
      EXPECT_EQ(LoopInternals(self.loop()).timer_count(), 0U);
    });
  }
}

TEST(RuntimeAtTheDescriptorLimit, ThrowsIfALaterLoopCannotBeMade) {
  struct ScarcePlatform : Platform {
    std::unique_ptr<Selector> NewSelector() override {
      if (left-- == 0) throw std::system_error(EMFILE, std::generic_category());
      return Platform::NewSelector();
    }
    int left = 2;
  } platform;
  EXPECT_THROW(Runtime({.loops = 3, .loop = {.platform = &platform}}),
               std::system_error);
}

}  // namespace
}  // namespace pinwheel
