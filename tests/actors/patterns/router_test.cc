#include "pinwheel/actors/patterns/router.h"

#include <algorithm>
#include <latch>
#include <map>
#include <set>
#include <stdexcept>
#include <vector>

#include "gtest/gtest.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/testing/seeds.h"
#include "pinwheel/testing/simulation.h"

namespace pinwheel {
namespace {

using namespace std::chrono_literals;

// Its reply is the worker that took it.
struct Work {
  using Reply = AnyRef;
  int routing_key() const { return key; }
  int key = 0;
  Duration time = 0s;
  AnyRef crash;  // The worker that throws for it.
};
struct Note {
  int routing_key() const { return key; }
  int key = 0;
};
struct Worker : Protocol<Work, Note> {};

// The keys that each worker has finished.
using Done = std::map<AnyRef, std::vector<int>>;

class WorkerActor : public Actor<Worker> {
 public:
  explicit WorkerActor(Done* done) : done_(*done) {}

  Task<AnyRef> On(Work work) {
    if (work.crash == self()) throw std::runtime_error("broken");
    if (work.time > 0s) co_await Sleep(work.time);
    On(Note{work.key});
    co_return self();
  }
  void On(Note note) { done_[self()].push_back(note.key); }

 private:
  Done& done_;
};

class RouterTest : public ::testing::Test {
 protected:
  std::vector<Ref<Worker>> SpawnWorkers(size_t count) {
    std::vector<Ref<Worker>> workers(count);
    for (auto& worker : workers) worker = runtime_.Spawn<WorkerActor>(&done_);
    return workers;
  }

  // The worker for each of 1,000 keys.
  std::vector<AnyRef> Placement(Ref<Worker> router) {
    sim_.RunUntilIdle();
    done_.clear();
    std::vector<AnyRef> placement(1000);
    for (int key = 0; key < 1000; ++key) router.Send(Note{key});
    sim_.RunUntilIdle();
    for (const auto& [worker, keys] : done_) {
      for (const int key : keys) placement[key] = worker;
    }
    return placement;
  }

  Done done_;
  Simulation sim_;
  Runtime runtime_ = sim_.NewRuntime({.loops = 3});
};

TEST_F(RouterTest, APoolHasAWorkerOnEachLoopAndTakesThemInTurn) {
  const Ref<Worker> pool =
      runtime_.Spawn<RoundRobinRouter<WorkerActor>>(PoolOptions{}, &done_);
  for (int key = 0; key < 9; ++key) pool.Send(Note{key});
  sim_.RunUntilIdle();
  std::set<std::vector<int>> shares;
  std::set<int> loops;
  for (const auto& [worker, keys] : done_) {
    shares.insert(keys);
    loops.insert(worker.loop());
  }
  EXPECT_EQ(shares,
            (std::set<std::vector<int>>{{0, 3, 6}, {1, 4, 7}, {2, 5, 8}}));
  EXPECT_EQ(loops.size(), 3U);
}

TEST_F(RouterTest, APoolRestartsAWorkerAndFinishesItsMailWhenDrained) {
  const Ref<Worker> pool = runtime_.Spawn<LeastLoadedRouter<WorkerActor>>(
      PoolOptions{.workers = 1}, &done_);
  const AnyRef worker = *pool.BlockingAsk(Work{.key = 0});
  EXPECT_TRUE(
      absl::IsInternal(pool.BlockingAsk(Work{.crash = worker}).status()));
  pool.Send(Work{.key = 1, .time = 1s});
  pool.Send(Work{.key = 2, .time = 1s});
  pool.Drain();
  EXPECT_TRUE(pool.Join().ok());
  EXPECT_EQ(done_[worker], (std::vector{0, 1, 2}));
  EXPECT_FALSE(worker.alive());
}

TEST_F(RouterTest, AGroupDropsStoppedWorkersAndEndsWithTheLast) {
  const auto workers = SpawnWorkers(3);
  const Ref<Worker> group = runtime_.Spawn<RoundRobinRouter<Worker>>(workers);
  workers[0].Stop();
  workers[2].Stop();
  EXPECT_EQ(Placement(group), std::vector<AnyRef>(1000, workers[1]));
  EXPECT_FALSE(group.BlockingAsk(Work{.crash = workers[1]}).ok());
  EXPECT_TRUE(absl::IsInternal(group.Join()));
}

TEST_F(RouterTest, AGroupDoesNotOwnItsWorkersButNeedsOne) {
  const auto workers = SpawnWorkers(1);
  const Ref<Worker> group = runtime_.Spawn<RoundRobinRouter<Worker>>(workers);
  group.Stop();
  EXPECT_TRUE(group.Join().ok());
  EXPECT_TRUE(workers[0].BlockingAsk(Work{}).ok());

  runtime_.Spawn<RoundRobinRouter<Worker>>(std::vector<Ref<Worker>>());
  EXPECT_NE(runtime_.Wait().message().find("a router needs a worker"),
            std::string::npos);
}

TEST_F(RouterTest, HashingSpreadsKeysAndMovesOnlyThoseThatMust) {
  auto workers = SpawnWorkers(5);
  const Ref<Worker> five = runtime_.Spawn<HashRouter<Worker>>(workers);
  const std::vector<AnyRef> before = Placement(five);
  for (const AnyRef worker : workers) {
    EXPECT_NEAR(std::ranges::count(before, worker), 200, 50);
  }
  EXPECT_EQ(*five.BlockingAsk(Work{.key = 7}), before[7]);

  const Ref<Worker> added = workers.emplace_back(SpawnWorkers(1)[0]);
  const auto grown = Placement(runtime_.Spawn<HashRouter<Worker>>(workers));
  EXPECT_NEAR(std::ranges::count(grown, AnyRef(added)), 167, 50);

  workers[1].Stop();
  const auto shrunk = Placement(five);
  EXPECT_EQ(done_.size(), 4U);
  for (const auto& [worker, keys] : done_) EXPECT_NEAR(keys.size(), 250, 50);
  for (int key = 0; key < 1000; ++key) {
    EXPECT_TRUE(grown[key] == before[key] || grown[key] == added) << key;
    EXPECT_TRUE(shrunk[key] == before[key] || before[key] == workers[1]) << key;
  }
}

TEST(LeastLoadedTest, AvoidsAWorkerThatIsBusyWithAnEmptyMailbox) {
  ForEachSeed(20, [](Simulation& sim) {
    Done done;
    Runtime runtime = sim.NewRuntime({.loops = 3});
    const Ref<Worker> pool = runtime.Spawn<LeastLoadedRouter<WorkerActor>>(
        PoolOptions{.workers = 3}, &done);
    pool.Send(Work{.time = 5s});
    pool.Send(Work{.time = 5s});
    for (int i = 0; i < 10; ++i) {
      sim.RunUntilIdle();
      EXPECT_TRUE(pool.BlockingAsk(Work{}, 1s).ok());
    }
    EXPECT_EQ(done.size(), 1U);
  });
}

TEST_F(RouterTest, LeastLoadedSharesABurstEvenly) {
  const Ref<Worker> pool = runtime_.Spawn<LeastLoadedRouter<WorkerActor>>(
      PoolOptions{.workers = 3}, &done_);
  for (int i = 0; i < 30; ++i) pool.Send(Work{.time = 1s});
  sim_.AdvanceTime(1min);
  ASSERT_EQ(done_.size(), 3U);
  for (const auto& [worker, keys] : done_) EXPECT_EQ(keys.size(), 10U);
}

TEST_F(RouterTest, LeastLoadedSeesWhatOthersHaveSent) {
  const auto workers = SpawnWorkers(2);
  for (int i = 0; i < 3; ++i) workers[0].Send(Work{.time = 1s});
  sim_.RunUntilIdle();
  const Ref<Worker> group = runtime_.Spawn<LeastLoadedRouter<Worker>>(workers);
  EXPECT_EQ(*group.BlockingAsk(Work{}), workers[1]);
}

// Such a loop does not even count its mail.
TEST(LeastLoadedTest, AvoidsAWorkerWhoseLoopIsBlocked) {
  std::latch unblocked(1);
  Done stuck_done;
  Done free_done;
  Runtime runtime({.loops = 2});
  const std::vector workers = {
      runtime.Spawn<WorkerActor>({.loop = 1}, &stuck_done),
      runtime.Spawn<WorkerActor>({.loop = 0}, &free_done)};
  const Ref<Worker> group =
      runtime.Spawn<LeastLoadedRouter<Worker>>({.loop = 0}, workers);
  for (const Ref<Worker> ref : {workers[0], workers[1], group, group}) {
    ASSERT_TRUE(ref.BlockingAsk(Work{}, kForever).ok());
  }
  ASSERT_TRUE(workers[0].BlockingAsk(Work{}, kForever).ok());

  runtime.loop(1).Execute([&] { unblocked.wait(); });
  group.Send(Note{});
  for (int i = 0; i < 20; ++i) {
    EXPECT_TRUE(workers[1].BlockingAsk(Work{}, kForever).ok());
    EXPECT_EQ(*group.BlockingAsk(Work{}, kForever), workers[1]);
  }
  unblocked.count_down();
}

TEST_F(RouterTest, ABroadcastReachesAllInOrderAndIsAnsweredByAll) {
  const auto workers = SpawnWorkers(3);
  const Ref<Worker> all = runtime_.Spawn<BroadcastRouter<Worker>>(workers);
  workers[2].Send(Work{.key = 0, .time = 7s});
  all.Send(Note{1});
  all.Send(Work{.key = 2});
  EXPECT_EQ(*all.BlockingAsk(Work{.key = 3}, 1min), workers[0]);
  EXPECT_EQ(done_[workers[0]], (std::vector{1, 2, 3}));
  EXPECT_EQ(done_[workers[1]], (std::vector{1, 2, 3}));
  EXPECT_EQ(done_[workers[2]], (std::vector{0, 1, 2, 3}));
  EXPECT_TRUE(
      absl::IsInternal(all.BlockingAsk(Work{.crash = workers[1]}).status()));
}

}  // namespace
}  // namespace pinwheel
