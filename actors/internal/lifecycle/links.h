// An actor's watches and links, as callbacks that it owns. ActorBase documents
// each under the same name.

#ifndef PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_LINKS_H_
#define PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_LINKS_H_

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "pinwheel/actors/internal/core/callback.h"
#include "pinwheel/actors/internal/core/local_actor.h"

namespace pinwheel::internal {

Callback* Watch(const LocalActor& owner, ActorId other,
                absl::AnyInvocable<void(absl::Status)> action);
Callback* Link(const LocalActor& owner, ActorId other);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_LINKS_H_
