// How a node takes part in a cluster.

#ifndef PINWHEEL_NET_CLUSTER_CLUSTER_OPTIONS_H_
#define PINWHEEL_NET_CLUSTER_CLUSTER_OPTIONS_H_

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "pinwheel/net/cluster/store.h"

namespace pinwheel {

struct ClusterOptions {
  // See etcd_store.h.
  StoreFactory store = {};
  // How long a node that has crashed keeps its shards, and so about how long a
  // takeover lasts. It is also the outage of the store that a node can ride
  // out.
  Duration lease = std::chrono::seconds(10);
  // Of each kind of keyed actor. The first node to join fixes it for good.
  uint32_t shards = 256;
  // How long Join keeps trying.
  Duration join_timeout = std::chrono::seconds(30);
  // How long a shard that is to move may take to finish its mail. Then its
  // actors are stopped.
  Duration handover_timeout = std::chrono::seconds(30);
  // How long a message waits while its shard has no owner within reach.
  Duration delivery_timeout = std::chrono::seconds(60);
};

// What a subscriber gets: the sorted addresses of the nodes that are alive.
struct MembersChanged {
  std::vector<std::string> addresses;
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_CLUSTER_CLUSTER_OPTIONS_H_
