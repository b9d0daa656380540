// How an instance of an actor ends.
//
// Whatever ends it only moves it to Phase::kStopping, so that it takes no more
// mail, and leaves the rest to a loop task of its own. So nothing is destroyed
// under code that is running, and the stack stays flat however deep the tree
// is. The rest is, in this order:
//
//   1. Its fibers and callbacks are cancelled.
//   2. Its children are stopped.
//   3. OnStop and the destructor run.
//   4. It waits for a restart, or else its slot is freed, and its watchers and
//      its parent are told.

#ifndef PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_STOP_H_
#define PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_STOP_H_

#include "absl/status/status.h"
#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/local_actor.h"

namespace pinwheel::internal {

// Ends this instance. Whether another follows is up to its Restart.
void BeginStop(const LocalActor& actor);

// A fatal failure of a top-level actor ends the run. One during start-up is
// always fatal.
enum class Fatal : bool { kNo, kYes };

// As BeginStop, and logs and records the error. The actor must be the current
// one, since the report names the current cause.
void Fail(const LocalActor& actor, absl::Status error,
          Fatal fatal = Fatal::kNo);
// In a catch block: fails the current actor, and returns the error.
absl::Status FailWithCurrentException();

// Any thread. Ends an actor for good.
void SendStop(ActorId id);

// Destroys every actor of a loop that is closing, whatever its phase.
void AbortAll(LoopContext& context);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_STOP_H_
