// An actor's way through its phases.
//
//   unborn -> (dormant ->) starting -> running -> stopping -> dormant or gone
//
// Whatever ends an actor only closes its gate, and leaves the rest to a task of
// its own. So nothing is destroyed under code that is running, and the stack
// stays flat however deep the tree is.

#ifndef PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_H_
#define PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "pinwheel/actors/internal/host.h"

namespace pinwheel::internal {

// Runs the constructor and OnStart.
void Build(const Resident& actor, absl::FunctionRef<ActorBase*()> build);
// OnStart has ended.
void FinishStart(const Resident& actor);

// Ends this instance. Whether another follows is up to its Restart.
void BeginStop(const Resident& actor);
// The same, logged and recorded. The cause is that of the current activity.
// A fatal failure of a top-level actor ends the run.
void Fail(const Resident& actor, absl::Status error, bool fatal = false);
// Any thread. Ends an actor for good.
void SendStop(ActorId id);
// The last child of a stopping actor has gone.
void FinishStop(const Resident& actor);

// Clears a slot, in whatever phase, because its loop is closing.
void Abort(const Resident& actor);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_H_
