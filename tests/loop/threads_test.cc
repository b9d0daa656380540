// A loop and other threads: Execute, Submit, wake-ups, and the log.

#include <malloc.h>

#include <atomic>
#include <future>
#include <memory>
#include <optional>
#include <random>
#include <stdexcept>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/submit.h"
#include "tests/loop/fixture.h"

namespace pinwheel {
namespace {

// A loop with no timer and no spinning: only a wake-up ends its sleep.
class ThreadsTest : public ::testing::Test {
 protected:
  ThreadsTest() {
    loop_.KeepAlive(true);
    thread_ = std::jthread([this] { loop_.Run(); });
  }
  ~ThreadsTest() override { loop_.Stop(); }

  // Returns once the loop has done what is queued and has gone to sleep.
  void AwaitSleep() {
    const uint64_t sleeps =
        *Submit(loop_, [&] { return loop_.stats().sleeps.get(); }).get();
    while (loop_.stats().sleeps.get() == sleeps) std::this_thread::yield();
  }

  EventLoop loop_{{.spin_time = 0ns}};
  std::jthread thread_;
};

TEST_F(ThreadsTest, ATaskThatArrivesAsTheLoopFallsAsleepRuns) {
  std::mt19937 random(1);
  std::atomic<int> done = 0;
  for (int round = 1; round <= 10000; ++round) {
    ASSERT_TRUE(loop_.Execute([&] {
      ++done;
      done.notify_one();
    }));
    // Staying awake for a while, and then dawdling, aims at the narrow moment.
    for (int spins = 0; spins < 5000 && done != round; ++spins) {
    }
    done.wait(round - 1);
    for (uint32_t pause = random() % 200; pause > 0 && done != 0; --pause) {
    }
  }
  AwaitSleep();
  EXPECT_EQ(done, 10000);
}

TEST(TwoLoopsTest, NeitherLosesAWakeUpWithOrWithoutSpinning) {
  for (const Duration spin_time : {Duration(0), Duration(2us)}) {
    EventLoop left({.spin_time = spin_time});
    EventLoop right({.spin_time = spin_time});
    int remaining = 5000;
    const Action serve = [&] {
      if (--remaining == 0) {
        left.KeepAlive(false);
        right.KeepAlive(false);
      } else {
        (EventLoop::Current() == &left ? right : left).Execute(serve);
      }
    };
    left.KeepAlive(true);
    right.KeepAlive(true);
    left.Post(serve);
    std::jthread other([&] { right.Run(); });
    left.Run();
    other.join();
    EXPECT_EQ(remaining, 0);
  }
}

TEST(SpinTest, EndsWhenATimerIsDue) {
  EventLoop loop({.spin_time = kForever});
  bool fired = false;
  loop.Execute([&] { loop.Delay(20ms, [&] { fired = true; }); });
  loop.Run();
  EXPECT_TRUE(fired);
}

TEST_F(ThreadsTest, ThousandsOfShortLivedSendersKeepOrderAndLeaveNoMemory) {
  int next = 0;
  const auto send_from_new_threads = [&](int first, int end) {
    for (int i = first; i < end; ++i) {
      std::thread([&] {
        loop_.Execute([&next, i] { EXPECT_EQ(next++, i); });
      }).join();
    }
    AwaitSleep();
  };
  send_from_new_threads(0, 100);
  const size_t before = mallinfo2().uordblks;
  send_from_new_threads(100, 3000);
  EXPECT_EQ(next, 3000);
  // A sub-queue for each thread would take over 2 KiB.
  EXPECT_LT(mallinfo2().uordblks, before + (1 << 20));
}

TEST_F(ThreadsTest, TheMemoryOfABurstComesBack) {
  AwaitSleep();
  const size_t before = mallinfo2().uordblks;
  std::promise<void> gate;
  loop_.Execute([opened = gate.get_future()] { opened.wait(); });
  for (int i = 0; i < 100000; ++i) loop_.Execute([] {});
  gate.set_value();
  AwaitSleep();
  EXPECT_LT(mallinfo2().uordblks, before + (1 << 20));
}

TEST_F(ThreadsTest, AnIdleLoopDoesNotWake) {
  uint64_t iterations = 0;
  ASSERT_TRUE(
      Submit(loop_, [&] { iterations = loop_.stats().iterations.get(); })
          .get()
          .ok());
  EventLoop other;
  other.Delay(30ms, [] {});
  other.Run();
  // The wake-up for the Submit may come late, and cost one iteration.
  EXPECT_LE(loop_.stats().iterations.get(), iterations + 2);
}

TEST_F(ThreadsTest, StopWakesTheLoop) {
  AwaitSleep();
  loop_.Stop();
  thread_.join();
  EXPECT_FALSE(loop_.Execute([] {}));
}

TEST_F(ThreadsTest, TheLastExternalTaskWakesTheLoopBehindItsResult) {
  std::optional<ExternalTask> first(loop_);
  std::optional<ExternalTask> second(loop_);
  loop_.KeepAlive(false);
  first.reset();
  AwaitSleep();
  bool delivered = false;
  EXPECT_TRUE(second->loop().Execute([&] { delivered = true; }));
  AwaitSleep();
  second.reset();
  thread_.join();
  EXPECT_TRUE(delivered);
}

TEST(ExitRaceTest, AResultSentJustBeforeTheExternalTaskEndsIsNeverMissed) {
  for (int round = 0; round < 300; ++round) {
    EventLoop loop;
    bool delivered = false;
    const std::jthread worker([&, task = ExternalTask(loop)] {
      task.loop().Execute([&] { delivered = true; });
    });
    loop.Run();
    ASSERT_TRUE(delivered);
  }
}

TEST(ExitRaceTest, AnAcceptedTaskRunsEvenAsTheLoopRunsOutOfWork) {
  for (int round = 0; round < 300; ++round) {
    EventLoop loop;
    int accepted = 0;
    int ran = 0;
    std::jthread sender([&, task = ExternalTask(loop)]() mutable {
      {
        const ExternalTask ending = std::move(task);
      }
      while (accepted < 100 && loop.Execute([&] { ++ran; })) ++accepted;
    });
    loop.Run();
    sender.join();
    ASSERT_EQ(ran, accepted);
  }
}

// The sanitizers would report a wake-up that touched the dead selector.
TEST(ExitRaceTest, SendersMayRaceWithTheLoopsDestruction) {
  const auto token = std::make_shared<int>();
  for (int round = 0; round < 200; ++round) {
    auto loop = std::make_unique<EventLoop>(LoopOptions{.spin_time = 0ns});
    loop->KeepAlive(true);
    const std::jthread sender([&token, handle = loop->handle()] {
      for (int i = 0; i < 100 && handle.Execute([token] {}); ++i) {
        std::this_thread::yield();
      }
    });
    const std::jthread stopper([target = loop.get()] { target->Stop(); });
    loop->Run();
    loop.reset();
  }
  EXPECT_EQ(token.use_count(), 1);
}

TEST(LoopHandleTest, AStaleOneNeverReachesALaterLoop) {
  auto first = std::make_unique<EventLoop>();
  const LoopHandle stale = first->handle();
  std::optional<ExternalTask> stale_task(*first);
  first.reset();

  EventLoop second;
  EXPECT_FALSE(stale.Execute([] { FAIL(); }));
  EXPECT_FALSE(LoopHandle().Execute([] { FAIL(); }));
  stale_task.reset();
  second.Run();
}

TEST_F(ThreadsTest, SubmitGivesTheValueOrTheError) {
  EXPECT_TRUE(Submit(loop_, [] {}).get().ok());
  EXPECT_EQ(**Submit(loop_, [] { return std::make_unique<int>(7); }).get(), 7);
  EXPECT_EQ(Submit(loop_, [] { return absl::NotFoundError("no"); }).get(),
            absl::NotFoundError("no"));
  EXPECT_EQ(Submit(loop_, [] { throw std::runtime_error("broken"); }).get(),
            absl::InternalError("broken"));
  auto later = Submit(loop_, [text = std::string(99, 'x')]() -> Task<size_t> {
    co_await Sleep(1ms);
    co_return text.size();
  });
  EXPECT_EQ(*later.get(), 99U);
}

TEST_F(ThreadsTest, SubmitSettlesWhenTheLoopClosesFirst) {
  auto suspended = Submit(loop_, []() -> Task<> { co_await Sleep(kForever); });
  std::future<absl::Status> queued;
  AwaitSleep();
  loop_.Execute([&] {
    loop_.PostLast([&] {
      loop_.Stop();
      queued = Submit(loop_, [] {});
    });
  });
  thread_.join();
  EXPECT_TRUE(absl::IsUnavailable(suspended.get()));
  EXPECT_TRUE(absl::IsUnavailable(queued.get()));
  EXPECT_TRUE(absl::IsUnavailable(Submit(loop_, [] {}).get()));
}

class LogTest : public ::testing::Test {
 protected:
  LogTest() {
    SetLogSink([this](Severity severity, std::string_view text) {
      (severity == Severity::kError ? errors_ : others_).emplace_back(text);
      Log(severity, "from the sink");
    });
  }
  ~LogTest() override { SetLogSink(nullptr); }

  Strings errors_;
  Strings others_;
};

TEST_F(LogTest, OneCallMakesOneLine) {
  Log(Severity::kInfo, "caf\xc3\xa9\r\n\x1b[0m");
  EXPECT_EQ(others_, Strings{"caf\xc3\xa9\\r\\n\\033[0m"});
}

TEST_F(LogTest, AFloodIsCutAndCountedAndHidesNoError) {
  constexpr int kThreads = 4;
  constexpr int kEach = 2500;
  {
    std::vector<std::jthread> threads(kThreads);
    for (std::jthread& thread : threads) {
      thread = std::jthread([] {
        for (int i = 0; i < kEach; ++i) Log(Severity::kWarning, "flood");
      });
    }
  }
  Log(Severity::kError, "fire");
  EXPECT_EQ(errors_, Strings{"fire"});

  int logged = kThreads * kEach;
  for (; others_.back() != "after"; ++logged) {
    std::this_thread::sleep_for(20ms);
    Log(Severity::kWarning, "after");
  }
  int accounted = 0;
  for (const std::string& line : others_) {
    accounted += line.ends_with("suppressed") ? std::stoi(line) : 1;
  }
  EXPECT_EQ(accounted, logged);
  EXPECT_LT(others_.size(), size_t{kThreads} * kEach);
}

TEST_F(LogTest, ASinkMayLogAsItIsReplaced) {
  SetLogSink([guard = WhenDestroyed([] { Log(Severity::kInfo, "bye"); })](
                 Severity, std::string_view) {});
  SetLogSink(
      [&](Severity, std::string_view text) { others_.emplace_back(text); });
  EXPECT_EQ(others_, Strings{"bye"});
}

}  // namespace
}  // namespace pinwheel
