// Joins a parent's Supervisor to its children, and tells other parts about an
// actor's place in the tree. Call these on the actor's loop.

#ifndef PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_SUPERVISION_H_
#define PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_SUPERVISION_H_

#include <cstdint>

#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/local_actor.h"
#include "pinwheel/actors/options.h"

namespace pinwheel::internal {

// Both throw std::invalid_argument for a value out of range. Any thread may
// call the first.
void ValidateSupervision(const Supervision& supervision);
void SetSupervision(const LocalActor& parent, const Supervision& supervision);

// Starts a dormant child, after the supervised children that were added before.
void AddSupervisedChild(const LocalActor& parent, ActorId child);

// The child whose start holds up that of `child`, or of any if that is none.
ActorId StartingAheadOf(const LocalActor& parent, ActorId child);

uint32_t CountRestarts(const ActorCell& cell);
uint32_t CountChildren(const ActorCell& cell);
// Whether it has a child that is not a daemon.
bool HasOrdinaryChildren(const ActorCell& cell);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_SUPERVISION_H_
