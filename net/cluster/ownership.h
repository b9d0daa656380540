// A node's right to run the actors of one shard. A keyed actor gets it if its
// constructor takes one after the key.
//
//   Account(std::string key, Ownership ownership, Database* database);
//
//   UPDATE accounts SET balance = $1, token = $2 WHERE id = $3 AND token <= $2

#ifndef PINWHEEL_NET_CLUSTER_OWNERSHIP_H_
#define PINWHEEL_NET_CLUSTER_OWNERSHIP_H_

#include <cstdint>
#include <string>
#include <utility>

#include "pinwheel/actors/ref.h"
#include "pinwheel/net/cluster/store.h"

namespace pinwheel {
namespace internal::inline cluster {

class DurableState;

// Answered as WriteBatcher::Callback says.
struct AccessState {
  using Reply = StoreEntry;
  StoreOperation operation;
};

}  // namespace internal::inline cluster

class Ownership {
 public:
  Ownership(Fence fence, std::string state_prefix,
            Recipient<internal::AccessState> batcher)
      : fence_(std::move(fence)),
        state_prefix_(std::move(state_prefix)),
        batcher_(batcher) {}

  // Each later owner of the shard has a higher one. A database that remembers
  // the highest it has seen can so refuse an owner that has been replaced.
  int64_t fencing_token() const { return fence_.token; }

 private:
  friend class internal::DurableState;

  Fence fence_;
  std::string state_prefix_;
  Recipient<internal::AccessState> batcher_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_CLUSTER_OWNERSHIP_H_
