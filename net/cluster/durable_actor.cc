#include "pinwheel/net/cluster/durable_actor.h"

#include <stdexcept>

#include "absl/cleanup/cleanup.h"
#include "pinwheel/net/cluster/internal/record.h"
#include "pinwheel/net/socket.h"

namespace pinwheel::internal::inline cluster {

// It needs no deadline: the batcher gives up, or ends with its lease.
Task<absl::StatusOr<StoreEntry>> DurableState::Access(
    StoreOperation operation) const {
  operation.key = ownership_.state_prefix_ + key_;
  absl::StatusOr<StoreEntry> entry = co_await ownership_.batcher_.Ask(
      AccessState{std::move(operation)}, kForever);
  if (!absl::IsCancelled(entry.status())) co_return entry;
  co_return absl::UnavailableError(
      "the node lost its lease before the store answered");
}

Task<absl::Status> DurableState::Load(Proto& state) {
  const absl::StatusOr<StoreEntry> entry = co_await Access({});
  absl::Status status = entry.status();
  if (status.ok() && entry->created != 0) {
    status = DecodeRecord(entry->value, state);
  }
  if (!status.ok()) {
    co_return WithContext(status, "cannot load the state of " + Quoted(key_));
  }
  revision_ = entry->modified;
  co_return status;
}

Task<absl::Status> DurableState::Save(const Proto& state) {
  RequireLoaded();
  if (saving_) {
    co_return absl::FailedPreconditionError(
        "another Save of this actor has not ended");
  }
  std::string record =
      co_await OrReturn(EncodeRecord(state, ownership_.fencing_token()));
  saving_ = true;
  // If it is cancelled, it may still commit. The next Save is then refused,
  // since it expects the older revision, and the actor loads the state again.
  const absl::Cleanup done = [this] { saving_ = false; };
  const absl::StatusOr<StoreEntry> entry =
      co_await Access({.verb = StoreOperation::kPut,
                       .value = std::move(record),
                       .expected = revision_,
                       .fence = ownership_.fence_});
  in_doubt_ = !entry.ok();
  if (in_doubt_) {
    co_return WithContext(entry.status(),
                          "saving the state of " + Quoted(key_));
  }
  revision_ = entry->modified;
  co_return absl::OkStatus();
}

void DurableState::RequireLoaded() const {
  if (revision_ >= 0) return;
  throw std::logic_error(
      "the state is not loaded until after the constructor; use it in OnStart");
}

}  // namespace pinwheel::internal::inline cluster
