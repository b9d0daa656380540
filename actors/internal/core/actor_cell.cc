#include "pinwheel/actors/internal/core/actor_cell.h"

namespace pinwheel::internal {

void ActorCell::AddIdleTimer() {
  ++cold().idle_timers;
  has_idle_timer_ = true;
  UpdateFastPath();
}

void ActorCell::RemoveIdleTimer() {
  has_idle_timer_ = --cold_->idle_timers != 0;
  UpdateFastPath();
}

ActorCell::ColdState& ActorCell::MakeColdState() {
  return *(cold_ = new ColdState);
}

void ActorCell::DestroyColdState() {
  has_ready_mail_ = false;
  const std::unique_ptr<ColdState> cold(std::exchange(cold_, nullptr));
  for (const Attachment* attachment : cold->attachments) delete attachment;
}

}  // namespace pinwheel::internal
