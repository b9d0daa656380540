#include "pinwheel/actors/internal/lifecycle/failure_log.h"

#include "pinwheel/actors/internal/core/actor_table.h"

namespace pinwheel::internal {

void FailureLog::Add(Failure failure) {
  if (failures_.size() == kCapacity) failures_.pop_front();
  failures_.push_back(std::move(failure));
}

void FailureLog::AddExitReason(ActorId id, const absl::Status& reason) {
  exit_reasons_.emplace_back(id, reason);
  if (exit_reasons_.size() <= kCapacity) return;
  const ActorId oldest = exit_reasons_.front().first;
  ActorTable::Of(oldest).ForgetExitReason(oldest);
  exit_reasons_.pop_front();
}

absl::Status FailureLog::ExitReasonOf(ActorId id) const {
  for (const auto& [stopped, reason] : exit_reasons_) {
    if (stopped == id) return reason;
  }
  if (!ActorTable::Of(id).IsExitReasonForgotten(id)) return absl::OkStatus();
  return absl::NotFoundError(Describe(id) +
                             " has stopped, for a reason no longer known");
}

}  // namespace pinwheel::internal
