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
  // The prefix of every key that lives by a lease.
  std::string Live() const { return root_ + "live/"; }
  std::string Node(LeaseId lease) const;
  std::string Host(const std::string& kind, LeaseId lease) const;
  std::string Owner(const std::string& kind, uint32_t shard) const;
  // The prefix of a kind's records.
  std::string States(const std::string& kind) const;

 private:
  std::string root_;
};

// A node, under one lease.
struct Claimant {
  LeaseId lease = 0;
  // When the claim was made. For an owner, that is the fencing token.
  Revision since = 0;
  std::string address;
};

// When the holder of `lease` made its claim, or zero if it has made none.
Revision ClaimOf(const std::vector<Claimant>& claimants, LeaseId lease);

// The writes that make a claim, and that withdraw the one made at `since`.
StoreOperation Claim(std::string key, const Claimant& self);
StoreOperation Withdrawal(std::string key, Revision since);

// A value: each router gets it whole.
struct ClusterView {
  struct Kind {
    // The node that should own a shard, or zero if there is no host.
    LeaseId PreferredOwner(uint32_t shard) const;
    // It has no lease if the shard has no owner.
    const Claimant& Owner(uint32_t shard) const;

    std::vector<Claimant> hosts;
    std::vector<Claimant> owners;
  };

  const Kind& Of(std::string_view kind) const;
  // The nodes' addresses, sorted.
  std::vector<std::string> Members() const;

  // OK unless there is trouble.
  absl::Status status() const {
    return trouble.empty() ? absl::OkStatus() : absl::UnavailableError(trouble);
  }

  // Why the node has no place in the cluster just now.
  std::string trouble;
  Revision revision = 0;
  std::vector<Claimant> nodes;
  std::map<std::string, Kind, std::less<>> kinds;
};

// Keeps a ClusterView up to date, until cancelled.
Task<> FollowView(Store& store, KeyLayout keys, uint32_t shards,
                  std::function<void(ClusterView)> on_change);

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_CLUSTER_VIEW_H_
