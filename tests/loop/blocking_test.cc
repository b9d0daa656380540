// The blocking pool.

#include "pinwheel/loop/blocking.h"

#include <sched.h>

#include <atomic>
#include <latch>
#include <optional>
#include <stdexcept>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "pinwheel/loop/internal/cpus.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/timeout.h"
#include "pinwheel/loop/when.h"
#include "tests/loop/fixture.h"

namespace pinwheel {
namespace {

class BlockingTest : public LoopTest {
 protected:
  static Task<absl::Status> On(BlockingPool& pool, Action work) {
    co_return co_await pool.Run(std::move(work));
  }
  // A job that holds its thread until `open_` is counted down.
  Action Gate() {
    return [this] {
      begun_.count_down();
      open_.wait();
    };
  }

  std::latch begun_{1};
  std::latch open_{1};
};

TEST_F(BlockingTest, RunsElsewhereAndResumesOnTheLoop) {
  RunToEnd([&]() -> Task<> {
    const auto thread = co_await RunBlocking([] {
      return std::make_unique<std::thread::id>(std::this_thread::get_id());
    });
    EXPECT_NE(**thread, std::this_thread::get_id());
    EXPECT_EQ(EventLoop::Current(), &loop_);
    EXPECT_EQ(co_await RunBlocking([] { return absl::NotFoundError("no"); }),
              absl::NotFoundError("no"));
    EXPECT_EQ(co_await RunBlocking([] { throw std::runtime_error("broken"); }),
              absl::InternalError("broken"));
  });
}

TEST_F(BlockingTest, UsesAllItsThreadsAndNoMore) {
  BlockingPool pool({.max_threads = 3});
  std::latch together(3);
  std::atomic<int> begun = 0;
  std::atomic<int> running = 0;
  RunToEnd([&]() -> Task<> {
    std::vector<Task<absl::Status>> jobs;
    jobs.reserve(200);
    for (int i = 0; i < 200; ++i) {
      jobs.push_back(On(pool, [&] {
        EXPECT_LE(++running, 3);
        if (++begun <= 3) together.arrive_and_wait();
        --running;
      }));
    }
    EXPECT_EQ(co_await WhenAll(std::move(jobs)),
              std::vector<absl::Status>(200));
  });
  EXPECT_EQ(begun, 200);
}

TEST_F(BlockingTest, SleepingThreadsAllWakeForJobsThatNeedEachOther) {
  BlockingPool pool({.max_threads = 3});
  RunToEnd([&]() -> Task<> {
    for (int round = 0; round < 100; ++round) {
      const Action meet = [together = std::make_shared<std::latch>(3)] {
        together->arrive_and_wait();
      };
      const auto [a, b, c] =
          co_await WhenAll(On(pool, meet), On(pool, meet), On(pool, meet));
      EXPECT_TRUE(a.ok() && b.ok() && c.ok());
    }
  });
}

TEST_F(BlockingTest, AFullPoolRefusesAndRecovers) {
  BlockingPool pool({.max_threads = 1, .max_queued = 1});
  RunToEnd([&]() -> Task<> {
    loop_.Post([&] { open_.count_down(); });
    const auto [running, queued, refused] = co_await WhenAll(
        On(pool, Gate()), On(pool, [] {}), On(pool, [] { FAIL(); }));
    EXPECT_TRUE(running.ok() && queued.ok());
    EXPECT_TRUE(absl::IsResourceExhausted(refused)) << refused;
    EXPECT_TRUE((co_await On(pool, [] {})).ok());
  });
}

TEST_F(BlockingTest, WithNoQueueOneJobMayStillFollowAnother) {
  BlockingPool pool({.max_threads = 1, .max_queued = 0});
  RunToEnd([&]() -> Task<> {
    for (int i = 0; i < 200; ++i) EXPECT_TRUE((co_await On(pool, [] {})).ok());
  });
  EXPECT_THROW(BlockingPool({.max_threads = 0}), std::invalid_argument);
}

TEST_F(BlockingTest, CancellingWithdrawsAQueuedJobAndLeavesARunningOne) {
  BlockingPool pool({.max_threads = 1});
  RunToEnd([&]() -> Task<> {
    loop_.Post([&] { begun_.wait(); });
    Action queued = [guard = WhenDestroyed(Named("withdrawn"))] { FAIL(); };
    const auto both = co_await WithTimeout(
        WhenAll(On(pool, Gate()), On(pool, std::exchange(queued, nullptr))),
        1s);
    EXPECT_TRUE(absl::IsDeadlineExceeded(both.status()));
    Note("resumed");
  });
  EXPECT_EQ(trace_, "withdrawn resumed");
  open_.count_down();
}

TEST_F(BlockingTest, AResultThatOutlivesItsLoopTouchesNothing) {
  auto result = std::make_shared<int>();
  {
    BlockingPool pool;
    auto loop = std::make_unique<EventLoop>();
    loop->Start([&]() -> Task<> {
      const auto late = co_await pool.Run([gate = Gate(), &result] {
        gate();
        return result;
      });
      ADD_FAILURE();
    });
    loop->PostLast([&] {
      begun_.wait();
      loop->Stop();
    });
    loop->Run();
    loop.reset();
    open_.count_down();
  }
  EXPECT_EQ(result.use_count(), 1);
}

TEST_F(BlockingTest, DestroyingThePoolFailsQueuedJobsAndFinishesRunningOnes) {
  std::optional<BlockingPool> pool(BlockingPoolOptions{.max_threads = 1});
  RunToEnd([&]() -> Task<> {
    loop_.Post([&] {
      begun_.wait();
      pool.reset();
    });
    auto too_late = pool->Run([] {});
    Action opener = [guard = WhenDestroyed([&] { open_.count_down(); })] {};
    const auto [running, queued] = co_await WhenAll(
        On(*pool, Gate()), On(*pool, std::exchange(opener, nullptr)));
    EXPECT_TRUE(running.ok());
    EXPECT_TRUE(absl::IsCancelled(queued));
    EXPECT_TRUE(absl::IsCancelled(co_await too_late));
  });
}

TEST_F(BlockingTest, AThreadIsNotPinnedToTheCpuOfTheLoopThatStartedIt) {
  const std::vector<int> cpus = internal::AllowedCpus();
  BlockingPool pool;
  std::thread([&] {
    cpu_set_t one = {};
    CPU_SET(cpus.front(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
    RunToEnd([&]() -> Task<> {
      EXPECT_EQ(*co_await pool.Run(internal::AllowedCpus), cpus);
    });
  }).join();
}

TEST_F(BlockingTest, APlatformCanRunTheJobsWithoutThreads) {
  struct Simulated : FakeTime {
    bool TakeBlockingJob(absl::AnyInvocable<void()>& job,
                         bool /*in_order*/) override {
      EventLoop::Here().Delay(1s, std::move(job));
      return true;
    }
  } platform;
  EventLoop loop({.platform = &platform});
  loop.Start([&]() -> Task<> {
    const absl::Status cancelled =
        co_await WithTimeout(RunBlocking([&] { Note("cancelled"); }), 500ms);
    EXPECT_TRUE(absl::IsDeadlineExceeded(cancelled));
    EXPECT_EQ(*co_await RunBlocking(EventLoop::Current), &loop);
    Note("done");
  });
  loop.Run();
  EXPECT_EQ(trace_, "done");
  EXPECT_EQ(platform.now, At(2500));
}

}  // namespace
}  // namespace pinwheel
