// A store in this process's memory, for tests and simulations of a cluster.
//
//   MemoryStore store;
//   ClusterOptions options = {.store = store.Client()};
//
// It uses the calling loop's clock and random numbers, so it is deterministic
// in a simulation.

#ifndef PINWHEEL_NET_CLUSTER_MEMORY_STORE_H_
#define PINWHEEL_NET_CLUSTER_MEMORY_STORE_H_

#include <atomic>
#include <chrono>
#include <memory>

#include "pinwheel/net/cluster/store.h"

namespace pinwheel {

// The faults to inject between one client and the store. They may be changed at
// any time.
struct StoreFaults {
  // Calls fail and watches end.
  std::atomic<bool> unreachable = false;
  // Each request, reply and change is delayed by up to this long.
  std::atomic<Duration> delay = Duration(std::chrono::milliseconds(1));
  // The percentage of commits that report an error but are applied anyway,
  // after a random delay. Later calls may overtake such a commit.
  std::atomic<int> doubtful_percent = 0;
};

// Any thread may use it, and its clients may outlive it.
class MemoryStore {
 public:
  MemoryStore();

  StoreFactory Client(std::shared_ptr<StoreFaults> faults =
                          std::make_shared<StoreFaults>()) const;

  // Forgets past changes, which ends the watches that have not seen them.
  void Compact();

 private:
  class Data;
  class ClientStore;

  std::shared_ptr<Data> data_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_CLUSTER_MEMORY_STORE_H_
