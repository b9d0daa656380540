// The shards of one kind of keyed actor, as one node that hosts it sees them.
//
// Under one fencing token, a shard's phase only moves forward: serving,
// draining, released. So once a message with that token has been refused, all
// later ones are refused too, and a sender can keep its messages in order by
// sending the refused ones again.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_HOSTED_KIND_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_HOSTED_KIND_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "pinwheel/actors/patterns/keyed.h"
#include "pinwheel/actors/ref.h"
#include "pinwheel/net/cluster/cluster_options.h"
#include "pinwheel/net/cluster/internal/cluster_view.h"

namespace pinwheel::internal::inline cluster {

// The KeyedActors of one shard, whatever its protocol.
using ShardRef = Recipient<CountKeys>;

class HostedKind {
 public:
  // Spawns the parent of a shard's actors, and returns its ref.
  using Launch = std::function<ShardRef(Fence)>;

  HostedKind(std::string name, KeyLayout keys, const ClusterOptions& options,
             Launch launch);

  // Starts handovers and releases shards as the view requires, and appends to
  // `writes` the claims and withdrawals that this node should make. Those
  // writes are conditional, so they are harmless if the view is out of date or
  // if they arrive late.
  void Plan(const ClusterView& view, const Claimant& self,
            std::vector<StoreOperation>& writes);

  // Returns the actor to deliver a message to, or an empty ref if the message
  // is refused. The caller must have checked that the message names the node's
  // current lease.
  AnyRef Admit(const std::string& key, Revision token);

  // Makes later calls of Plan hand over every shard and claim none.
  void Leave() { leaving_ = true; }
  // The lease has ended: releases every shard at once, without draining it.
  void ReleaseAll();

  bool draining() const { return Has(kDraining); }
  bool released() const { return !Has(kServing) && !Has(kDraining); }
  std::vector<ShardRef> running() const;

 private:
  enum Phase : uint8_t { kServing, kDraining, kReleased };
  struct Shard {
    Revision token = 0;
    Phase phase = kReleased;
    ShardRef actors;  // None until the first message.
    TimePoint drain_deadline;
  };

  bool Has(Phase phase) const;
  void AcceptToken(Shard& shard, Revision token) const;
  void HandOver(uint32_t number);
  static void Release(Shard& shard);

  const std::string name_;
  const KeyLayout keys_;
  const Duration handover_timeout_;
  const Launch launch_;
  std::vector<Shard> shards_;
  bool leaving_ = false;
};

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_HOSTED_KIND_H_
