// Sets messages aside for an actor that cannot use them yet. A stashed message
// still counts in its actor's backlog.

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_STASH_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_STASH_H_

#include "pinwheel/actors/internal/core/local_actor.h"
#include "pinwheel/actors/internal/core/mail.h"
#include "pinwheel/actors/internal/core/mailbox.h"

namespace pinwheel::internal {

// A handler calls it in place of handling its message.
void Stash(Envelope& mail, Decline decline);
// Offers the stashed messages again, in order and ahead of other mail.
void Unstash(const LocalActor& actor);

// Whether the actor has any message that is not waiting for an Unstash.
inline bool HasMessagesOutsideStash(const ActorCell& cell) {
  return cell.backlog() > cell.stashed();
}

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_STASH_H_
