// Which actors and loops are overloaded, as any thread can see it.
//
// An *episode* is one spell of overload, and its *bottleneck* is the actor, or
// the loop as a whole, that cannot keep up. An actor that sends to a
// bottleneck, or to an actor that relays to one, is given a *mark*. A mark
// names the bottleneck and the episode, so all marks lapse at once when that
// episode ends.

#ifndef PINWHEEL_ACTORS_INTERNAL_FLOW_EPISODES_H_
#define PINWHEEL_ACTORS_INTERNAL_FLOW_EPISODES_H_

#include <cstdint>

#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/local_actor.h"

namespace pinwheel::internal {

// Any thread.

// Whether an episode is under way anywhere in the process.
bool AnyEpisode();
// Each of these returns false if the bottleneck was in that state already. Only
// a bottleneck whose episode is under way can be overrun, that is, at its hard
// limit.
bool OpenEpisode(ActorId bottleneck);
bool SetOverrun(ActorId bottleneck);
void CloseEpisode(ActorId bottleneck);
// Whether an actor is overrun, or its loop is and the caller is not on it.
bool IsOverrun(ActorId id);
// The bottleneck that holds up `to` or an actor that it relays to, if any.
ActorId BottleneckOfTarget(ActorId to);

// On the actor's loop.

// Marks the current actor, if what it is sending to is a bottleneck or is
// marked.
void MarkSender(LoopContext& context, ActorId to);
// The bottleneck that the actor's own mark names, if its episode is under way.
ActorId BottleneckOfSender(const LocalActor& actor);
void EraseMark(const LocalActor& actor);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_FLOW_EPISODES_H_
