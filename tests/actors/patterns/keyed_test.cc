#include "pinwheel/actors/patterns/keyed.h"

#include <array>
#include <memory>
#include <stdexcept>
#include <thread>

#include "gtest/gtest.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/testing/seeds.h"
#include "pinwheel/testing/simulation.h"

namespace pinwheel {
namespace {

using namespace std::chrono_literals;

// Numbered from zero for each key.
struct Append {
  std::unique_ptr<int> number;
};
struct Length {
  using Reply = int;
};
struct Where {
  using Reply = int;
};
struct Crash {};
struct Quit {};
struct Journal : Protocol<Append, Length, Where, Crash, Quit> {};

Append Number(int number) { return {std::make_unique<int>(number)}; }

// What outlives the actors. Nothing but the order of a key's actors protects
// its record, so ThreadSanitizer checks that order.
struct Disk {
  struct Record {
    int length = 0;
    int starts = 0;
    bool open = false;
  };
  std::array<Record, 8> records;
  Duration save_time = 0s;
};

// Loads its length when it is built, and saves it only when it is drained.
class JournalActor : public Actor<Journal> {
 public:
  JournalActor(int key, Disk* disk)
      : record_(disk->records.at(key)), save_time_(disk->save_time) {
    EXPECT_FALSE(std::exchange(record_.open, true));
    ++record_.starts;
  }
  ~JournalActor() { record_.open = false; }

  void On(Append append) { EXPECT_EQ(*append.number, length_++); }
  int On(Length) const { return length_; }
  int On(Where) const { return self().loop(); }
  void On(Crash) { throw std::runtime_error("broken"); }
  void On(Quit) { Stop(); }

  Task<> OnDrain() {
    co_await Sleep(save_time_);
    record_.length = length_;
  }

 private:
  Disk::Record& record_;
  const Duration save_time_;
  int length_ = record_.length;
};

Keyed<Journal, int> SpawnJournals(Runtime& runtime, Disk& disk,
                                  const KeyedOptions& options = {}) {
  return runtime.Spawn<KeyedActors<JournalActor, int>>(options, &disk);
}

class KeyedTest : public ::testing::Test {
 protected:
  Disk disk_;
  Simulation sim_;
  Runtime runtime_ = sim_.NewRuntime({.loops = 3});
};

TEST_F(KeyedTest, StartsOneActorForEachKeyAndSpreadsThem) {
  const auto journals = SpawnJournals(runtime_, disk_);
  EXPECT_EQ(*journals.BlockingAsk(CountKeys{}), 0U);
  journals[1].Send(Number(0));
  journals[1].Send(Number(1));
  journals[2].Send(Number(0));
  EXPECT_EQ(*journals[1].BlockingAsk(Length{}), 2);
  EXPECT_EQ(*journals[2].BlockingAsk(Length{}), 1);
  EXPECT_EQ(*journals.BlockingAsk(CountKeys{}), 2U);
  EXPECT_EQ(disk_.records[1].starts, 1);
  EXPECT_NE(*journals[1].BlockingAsk(Where{}),
            *journals[2].BlockingAsk(Where{}));
}

TEST_F(KeyedTest, RetiresAnActorOnlyOnceItIsIdle) {
  const auto journals = SpawnJournals(runtime_, disk_, {.idle_timeout = 10s});
  journals[0].Send(Number(0));
  for (int i = 0; i < 5; ++i) {
    journals[1].Send(Number(i));
    sim_.AdvanceTime(9s);
  }
  EXPECT_FALSE(disk_.records[0].open);
  EXPECT_TRUE(disk_.records[1].open);
  EXPECT_EQ(disk_.records[1].starts, 1);

  sim_.AdvanceTime(2s);
  EXPECT_EQ(*journals.BlockingAsk(CountKeys{}), 0U);
  EXPECT_EQ(*journals[1].BlockingAsk(Length{}), 5);
  EXPECT_EQ(disk_.records[1].starts, 2);
}

TEST_F(KeyedTest, AtItsLimitItRetiresTheLeastRecentlyUsed) {
  const auto journals = SpawnJournals(runtime_, disk_, {.max_actors = 2});
  for (const int key : {0, 1, 0, 2}) journals[key].Send(Length{});
  sim_.AdvanceTime(1s);
  EXPECT_TRUE(disk_.records[0].open);
  EXPECT_FALSE(disk_.records[1].open);
  EXPECT_TRUE(disk_.records[2].open);
}

TEST_F(KeyedTest, ASlowRetirementHoldsUpNoOtherKey) {
  disk_.save_time = 4s;
  const auto journals = SpawnJournals(runtime_, disk_, {.idle_timeout = 1s});
  journals[0].Send(Number(0));
  sim_.AdvanceTime(2s);
  journals[0].Send(Number(1));
  EXPECT_EQ(*journals[1].BlockingAsk(Length{}, 1s), 0);
  EXPECT_EQ(disk_.records[0].starts, 1);
  EXPECT_EQ(*journals[0].BlockingAsk(Length{}), 2);
  sim_.AdvanceTime(1min);
}

TEST_F(KeyedTest, AnActorThatFailsOrQuitsRestartsWithItsMail) {
  const auto journals = SpawnJournals(runtime_, disk_);
  journals[0].Send(Crash{});
  journals[0].Send(Quit{});
  journals[0].Send(Number(0));
  EXPECT_EQ(*journals[0].BlockingAsk(Length{}), 1);
  EXPECT_EQ(disk_.records[0].starts, 3);
}

TEST_F(KeyedTest, AKeyThatUsesUpItsBudgetHarmsNoOtherAndStartsAfresh) {
  const auto journals =
      SpawnJournals(runtime_, disk_, {.supervision = {.max_restarts = 1}});
  journals[1].Send(Number(0));
  for (int i = 0; i < 2; ++i) journals[0].Send(Crash{});
  sim_.AdvanceTime(1s);
  EXPECT_EQ(*journals.BlockingAsk(CountKeys{}), 1U);
  EXPECT_EQ(*journals[0].BlockingAsk(Length{}), 0);
  EXPECT_EQ(*journals[1].BlockingAsk(Length{}), 1);
}

TEST_F(KeyedTest, AConstructorThatThrowsFailsOnlyThatKeysRequests) {
  const auto journals = SpawnJournals(runtime_, disk_);
  EXPECT_TRUE(absl::IsUnavailable(journals[99].BlockingAsk(Length{}).status()));
  EXPECT_EQ(*journals[0].BlockingAsk(Length{}), 0);
}

TEST_F(KeyedTest, AnActorThatStopsForGoodIsReplacedByTheNextMessage) {
  const auto journals = SpawnJournals(
      runtime_, disk_, {.actor = {.restart = Restart::kTransient}});
  journals[0].Send(Quit{});
  sim_.AdvanceTime(1s);
  EXPECT_FALSE(disk_.records[0].open);
  EXPECT_EQ(*journals[0].BlockingAsk(Length{}), 0);
  EXPECT_EQ(disk_.records[0].starts, 2);
}

TEST_F(KeyedTest, AFailedTrySendLeavesTheMessage) {
  const auto journals = SpawnJournals(runtime_, disk_);
  EXPECT_TRUE(journals[0].TrySend(Number(0)).ok());
  journals.Drain();
  EXPECT_TRUE(journals.Join().ok());
  EXPECT_EQ(disk_.records[0].length, 1);
  Append append = Number(1);
  EXPECT_TRUE(absl::IsUnavailable(journals[0].TrySend(std::move(append))));
  EXPECT_NE(append.number, nullptr);  // NOLINT(bugprone-use-after-move)
}

TEST_F(KeyedTest, APushWaitsWhileItsKeyIsBeingRetired) {
  class Producer : public Actor<> {
   public:
    Producer(KeyRef<Journal, int> journal, int* pushed) {
      Start([=]() -> Task<absl::Status> {
        for (; *pushed < 5000; ++*pushed) {
          co_await OrReturn(co_await journal.Push(Number(*pushed)));
        }
        co_return absl::OkStatus();
      });
    }
  };
  disk_.save_time = 4s;
  const auto journals = SpawnJournals(runtime_, disk_, {.idle_timeout = 1s});
  journals[0].Send(Length{});
  sim_.AdvanceTime(2s);
  int pushed = 0;
  runtime_.Spawn<Producer>(journals[0], &pushed);
  sim_.AdvanceTime(1s);
  EXPECT_LT(pushed, 5000);
  sim_.AdvanceTime(1min);
  EXPECT_EQ(disk_.records[0].length, 5000);
}

TEST(KeyedRaceTest, NoMessageIsLostOrReorderedAcrossRetirements) {
  int starts = 0;
  ForEachSeed(60, [&](Simulation& sim) {
    Disk disk = {.save_time = 1ms * sim.Random(8)};
    Runtime runtime = sim.NewRuntime({.loops = 3});
    const auto journals = SpawnJournals(
        runtime, disk, {.idle_timeout = 3ms, .max_actors = 1 + sim.Random(4)});
    const uint64_t dead_letters = DeadLetterCount();
    std::array<int, 4> sent = {};
    for (int i = 0; i < 60; ++i) {
      const int key = static_cast<int>(sim.Random(sent.size()));
      journals[key].Send(Number(sent[key]++));
      sim.Random(3) == 0 ? sim.AdvanceTime(1ms * sim.Random(5))
                         : sim.RunBriefly();
    }
    journals.Drain();
    ASSERT_TRUE(journals.Join().ok());
    for (size_t key = 0; key < sent.size(); ++key) {
      EXPECT_EQ(disk.records[key].length, sent[key]);
      starts += disk.records[key].starts;
    }
    EXPECT_EQ(DeadLetterCount(), dead_letters);
  });
  EXPECT_GT(starts, 60 * 4 * 3);
}

TEST(KeyedRaceTest, NorOnRealThreads) {
  Disk disk;
  Runtime runtime({.loops = 3});
  const auto journals =
      SpawnJournals(runtime, disk, {.idle_timeout = 0s, .max_actors = 2});
  {
    std::array<std::jthread, 4> senders;
    for (int key = 0; key < 4; ++key) {
      senders[key] = std::jthread([journal = journals[key]] {
        for (int i = 0; i < 300; ++i) {
          journal.Send(Number(i));
          if (i % 10 != 0) continue;
          EXPECT_EQ(*journal.BlockingAsk(Length{}, kForever), i + 1);
        }
      });
    }
  }
  journals.Drain();
  ASSERT_TRUE(journals.Join(kForever).ok());
  for (int key = 0; key < 4; ++key) EXPECT_EQ(disk.records[key].length, 300);
}

}  // namespace
}  // namespace pinwheel
