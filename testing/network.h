// Injects faults into the TCP connections between a simulation's hosts.
//
//   sim.network().Partition(client, server);
//   sim.AdvanceTime(30s);
//   sim.network().Heal(client, server);

#ifndef PINWHEEL_TESTING_NETWORK_H_
#define PINWHEEL_TESTING_NETWORK_H_

#include <list>

#include "pinwheel/testing/host.h"
#include "pinwheel/testing/internal/network_model.h"
#include "pinwheel/testing/options.h"

namespace pinwheel {

class SimulatedNetwork {
 public:
  // See Simulation::network.
  SimulatedNetwork(internal::sim::NetworkModel& model,
                   const std::list<SimulatedHost>& hosts)
      : model_(model), hosts_(hosts) {}

  const NetworkOptions& options() const { return model_.options(); }
  // Throws std::invalid_argument if an option is out of range.
  void SetOptions(const NetworkOptions& options) { model_.SetOptions(options); }

  // Blocks all packets between the two hosts, without notifying either. What
  // was sent arrives after Heal, unless the connection has timed out by then.
  void Partition(const SimulatedHost& host, const SimulatedHost& other) {
    model_.Partition(host.index_, other.index_);
  }
  void Heal(const SimulatedHost& host, const SimulatedHost& other) {
    model_.Heal(host.index_, other.index_);
  }

  // Partitions a host from each of the others.
  void Isolate(const SimulatedHost& host) {
    for (const SimulatedHost& other : hosts_) {
      if (&other != &host) Partition(host, other);
    }
  }
  void HealAll() {
    for (const SimulatedHost& host : hosts_) {
      for (const SimulatedHost& other : hosts_) Heal(host, other);
    }
  }

  // Resets each connection between the two, which may be one host.
  void ResetConnections(const SimulatedHost& host, const SimulatedHost& other) {
    model_.Reset(host.index_, other.index_);
  }

 private:
  internal::sim::NetworkModel& model_;
  const std::list<SimulatedHost>& hosts_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_TESTING_NETWORK_H_
