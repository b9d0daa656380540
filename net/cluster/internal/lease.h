// A node's lease, and the deadline up to which the node may act on it.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_LEASE_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_LEASE_H_

#include "pinwheel/loop/event_loop.h"
#include "pinwheel/net/cluster/store.h"

namespace pinwheel::internal::inline cluster {

// Once the local deadline has passed, the lease stays invalid even if the store
// still holds it. The node then joins again under a new lease.
class Lease {
 public:
  Lease(Store& store, Duration ttl)
      : store_(store), loop_(EventLoop::Here()), ttl_(ttl) {}

  // Revokes the last lease, if there was one, and takes a new one.
  Task<absl::Status> Acquire();
  // Keeps renewing the lease. It returns only when the lease has been lost,
  // with the reason.
  Task<absl::Status> KeepAlive();
  Task<absl::Status> Revoke();

  LeaseId id() const { return id_; }
  bool valid() const { return loop_.Now() < deadline_; }

 private:
  void ExtendFrom(TimePoint sent);
  Task<> Renew(absl::Status& last_failure);
  Task<> AwaitDeadline();

  Store& store_;
  EventLoop& loop_;
  const Duration ttl_;
  LeaseId id_ = 0;
  TimePoint deadline_ = TimePoint::min();
  TimePoint next_renewal_;
};

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_LEASE_H_
