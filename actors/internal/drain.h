// Stopping gently. ActorBase lists the steps.

#ifndef PINWHEEL_ACTORS_INTERNAL_DRAIN_H_
#define PINWHEEL_ACTORS_INTERNAL_DRAIN_H_

#include "pinwheel/actors/internal/host.h"

namespace pinwheel::internal {

// Any thread.
void SendDrain(ActorId id);

// The cause of a turn that handles input from outside, as a message's would.
inline constexpr mailbox::EnvelopeType kOutsideRequest = Cause("a request");

// Whether a drain waits for a task with this cause. One that a timer or OnStart
// began is taken to run for as long as the actor does.
bool HoldsUpDrain(const mailbox::EnvelopeType& cause);
// The last such task has ended.
void AdvanceDrain(const Resident& actor);
// The last child has gone.
void EndDrain(const Resident& actor);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_DRAIN_H_
