#include "pinwheel/actors/internal/lifecycle/invoke.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "actors/internal/lifecycle/supervised.h"
#include "pinwheel/actors/internal/core/delivery.h"
#include "pinwheel/actors/internal/lifecycle/drain.h"
#include "pinwheel/actors/internal/lifecycle/loop_lifecycle.h"
#include "pinwheel/actors/internal/lifecycle/stop.h"
#include "pinwheel/loop/log.h"

namespace pinwheel::internal {

void FailCurrent(absl::Status error) {
  Fail(LocalActor::Current(), std::move(error));
}

void FailAndTellAsker(ReplyAddress asker) {
  SendStatus(asker, FailWithCurrentException());
}

void LogErrorWithNoAsker(const absl::Status& error) {
  Log(Severity::kWarning,
      absl::StrCat(DescribeActivity(LoopContext::Current()->activity()),
                   ", had an error and no asker: ", error.ToString()));
}

void StartFiber(Fiber fiber, RunAs run_as) {
  const LocalActor actor = LocalActor::Current();
  ActorCell& cell = actor.cell;
  if (cell.phase() == Phase::kStopping) return Fiber::Cancel(fiber.state());
  if (cell.instance() == nullptr)
    return LoopLifecycle::Of(actor.context).AddEarlyTask(fiber);
  Activity& activity = actor.context.activity();
  if (run_as == RunAs::kTurn) {
    cell.HoldTurn(fiber.state());
  } else {
    OnTaskBegun(actor, *activity.cause.get());
  }
  fiber.Start(cell.fibers(), activity);
}

void EndFiber() {
  const LocalActor actor = LocalActor::Current();
  const FiberState& fiber = *actor.context.activity().fiber;
  if (!fiber.holds_turn) return OnTaskEnded(actor, *fiber.cause);
  actor.cell.ReleaseTurn();
  if (fiber.cause->counted) actor.cell.NoteInput(actor.loop().Now());
  actor.cell.phase() == Phase::kStarting ? FinishStart(actor)
                                         : ScheduleRedelivery(actor);
}

void FinishStart(const LocalActor& actor) {
  if (actor.cell.phase() != Phase::kStarting) return;
  actor.cell.FinishStart();
  if (!actor.cell.has_cold_state()) return;
  ScheduleRedelivery(actor);
  Supervised::ReportIfUp(actor);
}

}  // namespace pinwheel::internal
