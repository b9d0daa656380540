// Gathers the loads and saves of a node's keyed actors into transactions.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_WRITE_BATCHER_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_WRITE_BATCHER_H_

#include <deque>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "pinwheel/loop/change_signal.h"
#include "pinwheel/net/cluster/store.h"

namespace pinwheel::internal::inline cluster {

class WriteBatcher {
 public:
  // Receives the key's entry after a get, and its new revision after a put.
  // kAborted means that the store refused the put. After any other error, the
  // put may or may not take effect.
  using Callback = absl::AnyInvocable<void(absl::StatusOr<StoreEntry>)>;

  // A transaction that fails is repeated for up to `retry_timeout`.
  WriteBatcher(Store& store, Duration retry_timeout)
      : store_(store), retry_timeout_(retry_timeout) {}

  void Submit(StoreOperation operation, Callback callback);

  // Commits the submitted operations, one transaction at a time, until it is
  // cancelled. Several of these tasks may run at once.
  Task<> Write();

 private:
  struct Request {
    StoreOperation operation;
    Callback callback;
  };

  void TakeBatch(std::vector<StoreOperation>& operations,
                 std::vector<Callback>& callbacks);

  Store& store_;
  const Duration retry_timeout_;
  std::deque<Request> waiting_;
  ChangeSignal submitted_;
};

// Returns a random delay to wait before a failed call to the store is repeated.
Duration RetryDelay();

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_WRITE_BATCHER_H_
