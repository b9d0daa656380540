// How mail gets from a loop's queue to a handler.
//
// Mail runs straight from the queue while its actor can take it. Otherwise it
// is parked, and comes back one letter at a time through the front of the
// queue, so it keeps its order and the loop keeps its budgets.

#ifndef PINWHEEL_ACTORS_INTERNAL_DELIVERY_H_
#define PINWHEEL_ACTORS_INTERNAL_DELIVERY_H_

#include <string_view>

#include "pinwheel/actors/internal/dead_letters.h"
#include "pinwheel/actors/internal/host.h"
#include "pinwheel/actors/internal/mail.h"

namespace pinwheel::internal {

// As Deliver, for any mail and any state of its actor.
void DeliverSlowly(Envelope& mail);
// The same, but it parks ahead of other mail.
void DeliverUrgently(OwnedEnvelope mail);

// The type of a turn that is no message: it has a T, and knows no limit.
template <typename T>
constexpr MailType TurnType(std::string_view name, Handler handler) {
  MailType type = {mailbox::TypeFor<T>(&DeliverSlowly, name)};
  type.handler = handler;
  return type;
}

// Whether a turn may begin now, without overtaking parked mail.
bool CanTakeTurn(const Resident& actor);
void Park(const Resident& actor, OwnedEnvelope mail);
// Call it after any change that bears on how mail is delivered.
void UpdateGate(const Resident& actor);

void Unstash(const Resident& actor);
// Whether the actor has any message that is not waiting for an Unstash.
bool HasUnstashedMail(const Resident& actor);
// Makes a dead letter of mail that has been counted in the actor's backlog.
void Refuse(const Resident& actor, OwnedEnvelope mail, Fate fate);
// The same for all that is stashed or parked, once the actor has gone.
void RefuseAll(const Resident& actor);

// Calls the handler, for the actor that is current.
inline void RunHandler(const Slot& slot, Envelope& mail) {
  const MailType& type = TypeOf(mail);
  (type.handler != nullptr
       ? type.handler
       : slot.type.get()->handlers[type.index])(slot.actor, mail);
}

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_DELIVERY_H_
