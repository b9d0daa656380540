// A cluster on real threads and sockets, for the sanitizers to watch.

#include <chrono>
#include <memory>

#include "gtest/gtest.h"
#include "pinwheel/examples/counters/counters.h"
#include "pinwheel/net/cluster/memory_store.h"
#include "pinwheel/tests/support/sockets.h"

namespace pinwheel::test {
namespace {

using namespace std::chrono_literals;

struct Member {
  Member(const MemoryStore& store, Duration lease)
      : cluster(
            Cluster::Join(
                runtime,
                Node::Start(runtime, {.silence_timeout = kPatience}).value(),
                {.store = store.Client(faults), .lease = lease, .shards = 16})
                .value()),
        counters(counters::Host(cluster)) {}

  std::shared_ptr<StoreFaults> faults = std::make_shared<StoreFaults>();
  Runtime runtime{{.loops = 2, .shutdown_timeout = kPatience}};
  Cluster cluster;
  counters::Counters counters;
};

TEST(Threads, CountersOutliveJoinsLeavesAndALapsedLease) {
  const MemoryStore store;
  counters::Load load({.keys = 16,
                       .clients = 5,
                       .read_percent = 25,
                       .pause = 2ms,
                       .timeout = kPatience});
  const auto await_service = [&] {
    const TimePoint since = std::chrono::steady_clock::now();
    WaitUntil([&] { return load.ServedSince(since); });
  };
  Member steady(store, kPatience);
  load.StartClients(steady.runtime, steady.counters);
  await_service();
  {
    Member visitor(store, 1s);
    load.StartClients(visitor.runtime, visitor.counters);
    await_service();
    visitor.faults->unreachable = true;
    WaitUntil([&] { return !visitor.cluster.status().ok(); });
    await_service();
    visitor.faults->unreachable = false;
    WaitUntil([&] { return steady.cluster.Members().size() == 2; });
    await_service();
  }
  await_service();
  load.Finish();
  EXPECT_EQ(load.Audit(steady.counters), absl::OkStatus());
}

}  // namespace
}  // namespace pinwheel::test
