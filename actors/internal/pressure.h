// Backpressure. A plain send is never held up, so overload is passed upstream
// until it reaches something that can wait: a socket, Push or TrySend.
//
// An actor that is over its limit at the end of a slice is the root of an
// episode, which lasts until half of the limit is free. So is a loop whose
// inbox grows deep, until it has caught up. While any episode lasts, sends take
// a slower path on which the sender copies its target's mark. A mark names the
// root and the episode, so all marks lapse at once when that ends.

#ifndef PINWHEEL_ACTORS_INTERNAL_PRESSURE_H_
#define PINWHEEL_ACTORS_INTERNAL_PRESSURE_H_

#include <cstdint>

#include "pinwheel/actors/internal/host.h"

namespace pinwheel::internal {

// Any thread.

// Whether an episode is under way anywhere in the process.
bool AnyPressure();
// Whether an actor, or its loop, has hit the hard limit and not yet recovered.
bool IsOverrun(ActorId id);
// The root that holds up `to` or an actor that it feeds, or zero.
ActorId RootBehind(ActorId to);
void OnInboxDepth(uint32_t loop, uint64_t depth);
// A reserved message is no longer on its way.
void ReleaseReservation(ActorId to);

// On the actor's loop.

// Marks the current actor, if what it is sending to is marked.
void InheritPressure(Host& host, ActorId to);
// The root of the actor's own mark, or zero.
ActorId RootAhead(const Resident& actor);
void ClearMark(const Resident& actor);

// Counts a message that no policy may turn away.
void AdmitReserved(Host& host, ActorId to);
// Answers `waiter` when the actor has room.
void AwaitRoom(const Resident& root, ReplyTo waiter);
// Ends the actor's episode if it has caught up, or regardless.
void ReviewEpisode(const Resident& root);
void EndEpisode(const Resident& root);
// Begins the episodes that this slice has called for.
void ReviewPressure(Host& host);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_PRESSURE_H_
