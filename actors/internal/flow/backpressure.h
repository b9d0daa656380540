// What the runtime and an actor's own code use of flow control. With
// capacity.h, this is the whole interface of flow/.

#ifndef PINWHEEL_ACTORS_INTERNAL_FLOW_BACKPRESSURE_H_
#define PINWHEEL_ACTORS_INTERNAL_FLOW_BACKPRESSURE_H_

#include <cstddef>
#include <memory>

#include "pinwheel/actors/internal/core/callback.h"
#include "pinwheel/actors/internal/core/flow_control.h"
#include "pinwheel/actors/internal/core/local_actor.h"

namespace pinwheel::internal {

const GlobalFlowControl& GlobalBackpressure();
// The check for cycles needs to know which sibling a dormant actor waits for.
std::unique_ptr<FlowControl> MakeBackpressure(
    LoopContext& context,
    ActorId (*starting_ahead_of)(const LocalActor& parent, ActorId child));

// Any thread. Whether anything in the process is congested.
bool AnyCongestion();
// Any thread. Whether a plain send to an actor would be refused.
bool IsAtHardLimit(ActorId id);

// On the actor's loop. ActorBase and ExcessWork document these.
bool IsCongested(const LocalActor& actor);
Callback* WhenUncongested(const LocalActor& owner, Callback::Action action);
Callback* WhenHasCapacity(const LocalActor& owner, ActorId other,
                          Callback::Action action);
void SetExcessWork(const LocalActor& actor, size_t items);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_FLOW_BACKPRESSURE_H_
