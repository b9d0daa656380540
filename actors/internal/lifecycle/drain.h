// How an actor stops once it has finished its work. In this order:
//
//   1. A turn, behind the mail sent before the drain, starts OnDrain as a task.
//   2. It waits for that, and for the tasks that messages and input began.
//   3. What WhenDrained has registered runs, and it waits for that too.
//   4. Its children are drained.
//   5. A last turn stops it, or goes back to 2 if mail has begun more work.

#ifndef PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_DRAIN_H_
#define PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_DRAIN_H_

#include "absl/functional/any_invocable.h"
#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/local_actor.h"
#include "pinwheel/actors/internal/core/mail.h"

namespace pinwheel::internal {

// Any thread.
void SendDrain(ActorId id);

// The cause of a turn that handles outside input as it would a message.
inline constexpr Cause kInputThatDrainAwaits = NamedCause("a request");

// A task with this cause has begun, or ended. A drain does not wait for one
// that a timer or OnStart began, as that is taken to run as long as the actor
// does.
void OnTaskBegun(const LocalActor& actor, const Cause& cause);
void OnTaskEnded(const LocalActor& actor, const Cause& cause);

// Registers step 3. The drain waits for the tasks that `step` begins.
void WhenDrained(const LocalActor& actor, absl::AnyInvocable<void()> step);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_DRAIN_H_
