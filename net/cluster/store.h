// What a cluster needs from its coordination service: leases, a watch, and
// conditional writes in one total order. EtcdStore is for production, and
// MemoryStore is for tests.
//
//   StoreOperation claim = {.verb = StoreOperation::kPut, .key = "owner"};
//   auto outcomes = co_await store.Commit({claim});

#ifndef PINWHEEL_NET_CLUSTER_STORE_H_
#define PINWHEEL_NET_CLUSTER_STORE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/task.h"

namespace pinwheel {

// Counts the store's changes, from 1.
using Revision = int64_t;
// Zero is no lease.
using LeaseId = int64_t;

// A key that does not exist has zero for both revisions.
struct StoreEntry {
  std::string key;
  std::string value;
  Revision created = 0;
  Revision modified = 0;
  LeaseId lease = 0;
};

// A condition on a write. It holds while `key` exists and was created at the
// revision `token`.
struct Fence {
  std::string key;
  Revision token = 0;
};

struct StoreOperation {
  enum Verb : uint8_t { kGet, kPut, kErase };

  Verb verb = kGet;
  std::string key;
  std::string value;
  // The key is erased when this lease ends.
  LeaseId lease = 0;
  // A put or an erase applies only if the key was last modified at `expected`,
  // and the fence, if it has a key, holds. So it is safe to repeat one.
  Revision expected = 0;
  Fence fence;
};

struct StoreOutcome {
  enum Verdict : uint8_t { kDone, kConflict, kFenced };

  Verdict verdict = kDone;
  // After a get or a refusal, the key as it stands. After a put, only
  // `modified` is set.
  StoreEntry entry;
};

// A store belongs to one loop, and must outlive the tasks that it returns.
// Every call is linearizable, and ends in bounded time. After an error the
// outcome is unknown, and a write may still take effect later.
class Store {
 public:
  // What one Commit may hold: operations, and bytes of keys and values.
  static constexpr size_t kMaxOperations = 120;
  static constexpr size_t kMaxBytes = size_t{1280} << 10;

  struct Listing {
    Revision revision = 0;
    std::vector<StoreEntry> entries;
  };
  // An erased key has zero for `created`. No revision is split between calls.
  using OnChanges = std::function<void(std::vector<StoreEntry>)>;

  virtual ~Store() = default;

  // The lease lasts at least `ttl` from this call, and from each renewal.
  virtual Task<absl::StatusOr<LeaseId>> Grant(Duration ttl) = 0;
  // These two give kNotFound if the lease has ended.
  virtual Task<absl::Status> Renew(LeaseId lease) = 0;
  virtual Task<absl::Status> Revoke(LeaseId lease) = 0;

  // Runs one transaction, in which each operation has its own condition and
  // outcome. No two operations may have the same `key`.
  virtual Task<absl::StatusOr<std::vector<StoreOutcome>>> Commit(
      std::vector<StoreOperation> operations) = 0;

  virtual Task<absl::StatusOr<Listing>> List(std::string prefix) = 0;
  // Reports the changes after a revision, in order and with no gap, until it
  // ends. The caller then lists again. kOutOfRange means that the revision has
  // been compacted.
  virtual Task<absl::Status> Watch(std::string prefix, Revision after,
                                   OnChanges on_changes) = 0;
};

// Called on the loop that will use the store.
using StoreFactory = std::function<absl::StatusOr<std::unique_ptr<Store>>()>;

}  // namespace pinwheel

#endif  // PINWHEEL_NET_CLUSTER_STORE_H_
