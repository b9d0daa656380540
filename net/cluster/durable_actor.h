// A keyed actor whose state, a Protocol Buffer, is kept in the cluster's store.
//
//   class AccountActor : public DurableActor<Account, bank::Balance> {
//    public:
//     using DurableActor::DurableActor;
//
//     Task<absl::Status> On(bank::Deposit deposit) {
//       bank::Balance next = state();
//       next.set_cents(next.cents() + deposit.cents());
//       return Save(next);
//     }
//   };

#ifndef PINWHEEL_NET_CLUSTER_DURABLE_ACTOR_H_
#define PINWHEEL_NET_CLUSTER_DURABLE_ACTOR_H_

#include <cstdint>
#include <string>
#include <utility>

#include "pinwheel/actors/actor.h"
#include "pinwheel/net/cluster/internal/marshal.h"
#include "pinwheel/net/cluster/ownership.h"

namespace pinwheel {
namespace internal::inline cluster {

// One key's record in the store.
class DurableState {
 public:
  DurableState(std::string key, Ownership ownership)
      : key_(std::move(key)), ownership_(std::move(ownership)) {}

  Task<absl::Status> Load(Proto& state);
  Task<absl::Status> Save(const Proto& state);

  // Throws std::logic_error if the state has not been loaded.
  void RequireLoaded() const;
  // Whether the store may hold another state than was last loaded or saved.
  bool in_doubt() const { return in_doubt_; }
  const std::string& key() const { return key_; }
  const Ownership& ownership() const { return ownership_; }

 private:
  Task<absl::StatusOr<StoreEntry>> Access(StoreOperation operation) const;

  const std::string key_;
  const Ownership ownership_;
  Revision revision_ = -1;
  bool saving_ = false;
  bool in_doubt_ = false;
};

}  // namespace internal::inline cluster

template <typename P, typename State>
class DurableActor : public Actor<P> {
 public:
  DurableActor(std::string key, Ownership ownership)
      : record_(std::move(key), std::move(ownership)) {}

  // Loads the state, which for a new key is empty, before OnStart.
  Task<absl::Status> OnBaseStart() { return record_.Load(state_); }
  // The default does nothing.
  Task<absl::Status> OnStart() { co_return absl::OkStatus(); }

 protected:
  const std::string& key() const { return record_.key(); }
  int64_t fencing_token() const { return record_.ownership().fencing_token(); }

  // The last that was committed.
  const State& state() const {
    record_.RequireLoaded();
    return state_;
  }

  // Commits `next`, and then makes it the state.
  //   kInvalidArgument     It is too large, or cannot be serialised.
  //   kFailedPrecondition  Another Save of this actor is under way.
  //   kAborted             The store refused it: the actor has been replaced.
  //   kUnavailable         It may or may not take effect.
  // After the last two the actor fails, and its restart loads the state again.
  // Return the error at once, so that it reaches the asker first.
  Task<absl::Status> Save(State next) {
    const absl::Status saved = co_await record_.Save(next);
    if (saved.ok()) state_ = std::move(next);
    if (record_.in_doubt()) this->Fail(saved);
    co_return saved;
  }

 private:
  internal::DurableState record_;
  State state_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_CLUSTER_DURABLE_ACTOR_H_
