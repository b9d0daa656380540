// How mail gets from a loop's queue to a handler.
//
// Mail runs straight from the queue while its actor can take it. Otherwise it
// is parked in the actor's Mailbox. Parked mail comes back one envelope at a
// time, each by a loop task at the front of the loop's queue. So it keeps its
// order, and the loop still gets to its timers and sockets in between.

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_DELIVERY_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_DELIVERY_H_

#include <string_view>

#include "absl/functional/function_ref.h"
#include "pinwheel/actors/internal/core/local_actor.h"
#include "pinwheel/actors/internal/core/mail.h"

namespace pinwheel::internal {

// The `run` of a message's type. It has the fast path.
void Deliver(Envelope& mail);
// The slow path, for any mail and any state of its actor.
void DeliverSlowly(Envelope& mail);
// The same, but the mail goes ahead of what is parked.
void DeliverUrgently(OwnedEnvelope mail);

// The type of mail that is not a message. It holds a T, and no limit applies.
template <typename T>
constexpr MailType TurnType(std::string_view name, Handler handler) {
  MailType type = {mailbox::TypeFor<T>(&DeliverSlowly, name)};
  type.handler = handler;
  return type;
}

// Calls the handler for mail. The actor must be the current one.
inline void CallHandler(const ActorCell& cell, Envelope& mail) {
  const MailType& type = TypeOf(mail);
  const Handler handler = type.handler != nullptr
                              ? type.handler
                              : cell.actor_class()->handlers[type.index];
  handler(cell.instance(), mail);
}

// The cause of what an actor does for a call from outside any turn.
inline constexpr Cause kOtherInput = NamedCause("its input");

// Calls `run` as a turn that handles outside input. Returns false instead if
// that would overtake a turn or mail, or if some actor's code is running
// already.
bool TryTakeInputTurn(const LocalActor& actor, const Cause& cause,
                      absl::FunctionRef<void()> run);

void Park(const LocalActor& actor, OwnedEnvelope mail);
// Arranges for the ready mail to be delivered, if the actor can take it. Call
// it when a start or a suspended turn ends, or when mail has become ready.
void ScheduleRedelivery(const LocalActor& actor);

// Makes a dead letter of a message that was just counted and is still in the
// loop's queue.
void RejectQueued(const LocalActor& actor, Envelope& mail,
                  DeadLetterReason reason);
// Makes dead letters of all that is stashed or parked, as the actor has
// stopped.
void RejectMailbox(const LocalActor& actor);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_DELIVERY_H_
