// How an instance of an actor begins.

#ifndef PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_START_H_
#define PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_START_H_

#include "absl/functional/function_ref.h"
#include "pinwheel/actors/internal/core/local_actor.h"

namespace pinwheel::internal {

// Runs the constructor, through `new_instance`, and then OnStart. The actor
// must be dormant. If either of them fails, so does the actor.
void Construct(const LocalActor& actor,
               absl::FunctionRef<void*()> new_instance);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_START_H_
