// The shards of one kind of keyed actor, as one node that hosts it sees them.
//
// Under each token a shard goes one way: serving, draining, released. So once a
// message for a token has been refused, all later ones are, and senders can
// keep their order by sending the refused ones again.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_HOSTED_KIND_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_HOSTED_KIND_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "pinwheel/actors/ref.h"
#include "pinwheel/net/cluster/cluster_options.h"
#include "pinwheel/net/cluster/internal/cluster_view.h"

namespace pinwheel::internal::inline cluster {

class HostedKind {
 public:
  // Starts the parent of a shard's actors.
  using Launch = std::function<AnyRef(Fence)>;

  HostedKind(std::string name, KeyLayout keys, const ClusterOptions& options,
             Launch launch);

  // Acts on the view, and adds the writes that would make it as it should be.
  // They are harmless if the view is out of date, or if they arrive late.
  void Plan(const ClusterView& view, const Claimant& self,
            std::vector<StoreOperation>& writes);

  // Where to deliver a message that came under the node's current lease. None
  // means that it is refused.
  AnyRef Admit(const std::string& key, Revision token);

  // From now on, plans give up every shard.
  void Leave() { leaving_ = true; }
  // The lease has ended: releases every shard at once, without draining it.
  void Abandon();

  bool draining() const { return Has(kDraining); }
  bool released() const { return !Has(kServing) && !Has(kDraining); }
  std::vector<AnyRef> running() const;

 private:
  enum Phase : uint8_t { kServing, kDraining, kReleased };
  struct Shard {
    Revision token = 0;
    Phase phase = kReleased;
    AnyRef actors;  // None until the first message.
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
