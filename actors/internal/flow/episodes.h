// Which actors and loops are congested, as any thread can see it.
//
// An *episode* is one spell of congestion, and its *root* is the actor, or the
// loop as a whole, that cannot keep up. An actor that sends to a root, or to an
// actor that relays to one, is given a *mark*. A mark names the root and the
// episode, so all marks lapse at once when that episode ends.

#ifndef PINWHEEL_ACTORS_INTERNAL_FLOW_EPISODES_H_
#define PINWHEEL_ACTORS_INTERNAL_FLOW_EPISODES_H_

#include <cstdint>

#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/local_actor.h"

namespace pinwheel::internal {

// Any thread.

// Whether an episode is under way anywhere in the process.
bool AnyEpisode();
// Each of these returns false if the root was in that state already. Only a
// root whose episode is under way can be overrun, that is, at its hard limit.
bool OpenEpisode(ActorId root);
bool SetOverrun(ActorId root);
void CloseEpisode(ActorId root);
// Whether an actor is overrun, or its loop is and the caller is not on it.
bool IsOverrun(ActorId id);
// The root that holds up `to` or an actor that it relays to, if any.
ActorId RootBehind(ActorId to);

// On the actor's loop.

// Marks the current actor, if what it is sending to is a root or is marked.
void MarkSender(LoopContext& context, ActorId to);
// The root that the actor's own mark names, if its episode is under way.
ActorId RootAhead(const LocalActor& actor);
void EraseMark(const LocalActor& actor);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_FLOW_EPISODES_H_
