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
  // How long a node that has crashed keeps its shards, and so roughly how long
  // a takeover lasts. It also bounds how long the store can be unreachable
  // before a node loses its shards.
  Duration lease = std::chrono::seconds(10);
  // The number of shards for each kind of keyed actor. The first node to join
  // sets it permanently, and every later node must use the same number.
  uint32_t shards = 256;
  // How long Join keeps trying.
  Duration join_timeout = std::chrono::seconds(30);
  // How long the actors of a shard that is moving to another node may take to
  // handle their remaining messages. After that they are stopped.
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
