// How an actor comes to exist. The spawner takes an id in the table of the
// chosen loop, and sends that loop a SpawnRequest with the constructor's
// arguments. So the ref works at once, and the actor is constructed on its own
// thread.

#ifndef PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_SPAWN_H_
#define PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_SPAWN_H_

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "pinwheel/actors/internal/core/actor_class.h"
#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/mail.h"
#include "pinwheel/actors/options.h"

namespace pinwheel::internal {

class ActorTree;

// The actor that gets a child, and its runtime's tree.
struct Parent {
  ActorTree& tree;
  ActorId id;
};

// For an actor of this thread's loop. It aborts on any other thread.
Parent AsParent(ActorId id);

struct SpawnRequest {
  ActorId id;  // None if the parent is stopping, and so takes no child.
  ActorId parent;
  bool daemon = false;
};

// Chooses a loop, takes an id and configures its cell. Null options stand for
// the defaults. Call it on the parent's loop, or for the root on any thread.
SpawnRequest PrepareSpawn(const Parent& parent, const ActorClass& type,
                          const SpawnOptions* options);

// For a child that is never restarted. The spawner calls AddToParent, and then
// has the child's loop call InitAndConstruct.
void AddToParent(const SpawnRequest& request, const ActorClass& type);
void InitAndConstruct(const SpawnRequest& request,
                      absl::FunctionRef<void*()> new_instance);

// Adds a supervised child to its parent, whose Supervisor then starts it.
// `new_instance` is called for each start.
void SpawnSupervised(const SpawnRequest& request, const ActorClass& type,
                     Restart restart, absl::AnyInvocable<void*()> new_instance);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_SPAWN_H_
