// An actor's timers. ActorBase documents each under the same name.

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_TIMERS_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_TIMERS_H_

#include "pinwheel/actors/internal/core/callback.h"
#include "pinwheel/actors/internal/core/local_actor.h"
#include "pinwheel/loop/clock.h"

namespace pinwheel::internal {

Callback* After(const LocalActor& owner, Duration delay,
                Callback::Action action);
// These two throw std::invalid_argument unless the time is positive.
Callback* Every(const LocalActor& owner, Duration period,
                Callback::Action action);
Callback* WhenIdle(const LocalActor& owner, Duration timeout,
                   Callback::Action action);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_TIMERS_H_
