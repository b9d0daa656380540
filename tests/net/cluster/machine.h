// A simulated host that runs one node after another.

#ifndef PINWHEEL_TESTS_NET_CLUSTER_MACHINE_H_
#define PINWHEEL_TESTS_NET_CLUSTER_MACHINE_H_

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "pinwheel/net/cluster/cluster.h"
#include "pinwheel/net/cluster/memory_store.h"
#include "pinwheel/testing/simulation.h"

namespace pinwheel::test {

struct Machine {
  static constexpr Duration kLease = std::chrono::seconds(2);

  Machine(Simulation& sim, std::string name)
      : host(sim.AddHost(std::move(name))) {}

  std::string address() const { return host.Address(7000); }

  Node& Boot() {
    runtime = nullptr;
    runtime = std::make_unique<Runtime>(host.Configure({.loops = 2}));
    node = Node::Start(*runtime, {.listen = address(),
                                  .allow_plain_text = true,
                                  .silence_timeout = kLease})
               .value();
    return *node;
  }

  absl::StatusOr<Cluster> TryJoin(ClusterOptions options) {
    Boot();
    options.lease = kLease;
    return Cluster::Join(*runtime, *node, std::move(options));
  }

  Cluster& Join(const MemoryStore& store) {
    cluster = TryJoin({.store = store.Client(faults), .shards = 8}).value();
    return *cluster;
  }

  void Kill() {
    host.Kill();
    runtime = nullptr;
  }

  absl::Status Leave() {
    runtime->Shutdown();
    absl::Status result = runtime->Wait();
    runtime = nullptr;
    return result;
  }

  SimulatedHost& host;
  std::shared_ptr<StoreFaults> faults = std::make_shared<StoreFaults>();
  std::unique_ptr<Runtime> runtime;
  std::optional<Node> node;
  std::optional<Cluster> cluster;
};

}  // namespace pinwheel::test

#endif  // PINWHEEL_TESTS_NET_CLUSTER_MACHINE_H_
