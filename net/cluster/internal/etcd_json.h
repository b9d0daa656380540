// The requests and replies of etcd's JSON gateway, version 3.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_ETCD_JSON_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_ETCD_JSON_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "pinwheel/net/cluster/store.h"

namespace pinwheel::internal::etcd {

std::string GrantRequest(Duration ttl);
// The body of a request to renew or to revoke a lease.
std::string LeaseRequest(LeaseId lease);
std::string CommitRequest(const std::vector<StoreOperation>& operations);
std::string ListRequest(const std::string& prefix);
std::string WatchRequest(const std::string& prefix, Revision after);

// Each of these gives etcd's own error if the reply holds one, and kUnavailable
// for a reply that makes no sense.
absl::StatusOr<LeaseId> ParseGrant(std::string_view reply);
absl::Status ParseRenewal(std::string_view reply);
absl::Status ParseRevocation(std::string_view reply);
absl::StatusOr<std::vector<StoreOutcome>> ParseCommit(
    std::string_view reply, const std::vector<StoreOperation>& operations);
absl::StatusOr<Store::Listing> ParseListing(std::string_view reply);
// One line of a watch's reply.
absl::StatusOr<std::vector<StoreEntry>> ParseChanges(std::string_view line);

}  // namespace pinwheel::internal::etcd

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_ETCD_JSON_H_
