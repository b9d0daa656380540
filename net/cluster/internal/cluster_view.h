// A cluster's keys in the store, and what one node last saw of them: who is
// alive, who hosts which kind of keyed actor, and who owns each shard.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_CLUSTER_VIEW_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_CLUSTER_VIEW_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "pinwheel/net/cluster/store.h"

namespace pinwheel::internal::inline cluster {

// docs/cluster.md lists these.
class KeyLayout {
 public:
  explicit KeyLayout(const std::string& cluster)
      : root_("/pinwheel/" + cluster + "/") {}

  std::string ShardCount() const { return root_ + "shards"; }
  // The prefix of every key that is attached to a lease, and so is erased when
  // that lease ends.
  std::string Live() const { return root_ + "live/"; }
  std::string Node(LeaseId lease) const;
  std::string Host(const std::string& kind, LeaseId lease) const;
  std::string Owner(const std::string& kind, uint32_t shard) const;
  // The prefix of a kind's records.
  std::string StatePrefix(const std::string& kind) const;

 private:
  std::string root_;
};

// A node that has written a key to claim membership, the hosting of a kind, or
// the ownership of a shard. A node that rejoins under a new lease is a
// different claimant.
struct Claimant {
  LeaseId lease = 0;
  // The revision at which the claim was made. For a shard's owner, this is the
  // fencing token.
  Revision since = 0;
  std::string address;
};

// Returns the revision at which the holder of `lease` made its claim, or zero
// if it is not among `claimants`.
Revision ClaimRevision(const std::vector<Claimant>& claimants, LeaseId lease);

// The writes that make a claim, and that withdraw the one made at `since`.
StoreOperation Claim(std::string key, const Claimant& self);
StoreOperation Withdrawal(std::string key, Revision since);

// A snapshot of the cluster. Each change produces a complete new one, which the
// routers share.
struct ClusterView {
  struct Kind {
    // Returns the lease of the node that should own the shard, or zero if no
    // node hosts this kind.
    LeaseId PreferredOwner(uint32_t shard) const;
    // Returns the shard's current owner. Its `lease` is zero if there is none.
    const Claimant& Owner(uint32_t shard) const;

    std::vector<Claimant> hosts;
    std::vector<Claimant> owners;
  };

  const Kind& Of(std::string_view kind) const;
  // The nodes' addresses, sorted.
  std::vector<std::string> Members() const;

  // OK if `outage` is empty, and otherwise kUnavailable with that text.
  absl::Status status() const {
    return outage.empty() ? absl::OkStatus() : absl::UnavailableError(outage);
  }

  // Why this node is not a member of the cluster at present. It is empty while
  // the node is one.
  std::string outage;
  Revision revision = 0;
  std::vector<Claimant> nodes;
  std::map<std::string, Kind, std::less<>> kinds;
};

// Lists and then watches the store, and calls `on_change` with a new view after
// each change. It retries after errors, and runs until it is cancelled.
Task<> FollowView(Store& store, KeyLayout keys, uint32_t shards,
                  std::function<void(ClusterView)> on_change);

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_CLUSTER_VIEW_H_
