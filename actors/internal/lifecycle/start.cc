#include "actors/internal/lifecycle/start.h"

#include "pinwheel/actors/internal/lifecycle/invoke.h"
#include "pinwheel/actors/internal/lifecycle/loop_lifecycle.h"

namespace pinwheel::internal {
namespace {

constexpr Cause kStartUp = NamedCause("start-up");

}  // namespace

void Construct(const LocalActor& actor,
               absl::FunctionRef<void*()> new_instance) {
  ActorCell& cell = actor.cell;
  LoopLifecycle& lifecycle = LoopLifecycle::Of(actor.context);
  const ActorScope scope(actor, kStartUp);
  cell.BeginStart();
  lifecycle.SetIdToConstruct(actor.id);
  try {
    cell.SetInstance(new_instance());
  } catch (...) {
    FailAndTellAsker({});
  }
  lifecycle.SetIdToConstruct({});
  if (lifecycle.has_early_tasks()) {
    for (const Fiber task : lifecycle.TakeEarlyTasks())
      StartFiber(task, RunAs::kTask);
  }
  const auto on_start = cell.actor_class()->start;
  if (on_start != nullptr && cell.phase() == Phase::kStarting)
    on_start(cell.instance());
  // If OnStart has suspended, EndFiber does this.
  if (!cell.busy()) FinishStart(actor);
}

}  // namespace pinwheel::internal
