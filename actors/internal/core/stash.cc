#include "pinwheel/actors/internal/core/stash.h"

#include <utility>

#include "actors/internal/core/traced.h"
#include "pinwheel/actors/internal/core/delivery.h"

namespace pinwheel::internal {

void Stash(Envelope& mail, Decline decline) {
  const LocalActor actor = LocalActor::Current();
  actor.context.Count(actor.id);
  const mailbox::EnvelopeType& type = *mail.type;
  OwnedEnvelope kept = WithCurrentTrace(OwnedEnvelope::Take(mail));
  actor.cell.mailbox_access()->Stash(type, std::move(kept), decline);
}

void Unstash(const LocalActor& actor) {
  if (!actor.cell.has_cold_state()) return;
  actor.cell.mailbox_access()->Unstash();
  ScheduleRedelivery(actor);
}

}  // namespace pinwheel::internal
