#include "pinwheel/actors/internal/perform.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/actors/internal/delivery.h"
#include "pinwheel/actors/internal/drain.h"
#include "pinwheel/actors/internal/lifecycle.h"
#include "pinwheel/loop/log.h"

namespace pinwheel::internal {
namespace {

absl::Status ErrorOfCurrentException() {
  try {
    throw;
  } catch (const MailboxOverrun& overrun) {
    return absl::ResourceExhaustedError(overrun.what());
  } catch (...) {
    return absl::InternalError(DescribeCurrentException());
  }
}

}  // namespace

void FailCurrent(absl::Status error) {
  Fail(Resident::Current(), std::move(error));
}

void FailOnException(ReplyTo asker) {
  const absl::Status error = ErrorOfCurrentException();
  FailCurrent(error);
  SendStatus(asker, error);
}

void LogUnheardError(const absl::Status& error) {
  Log(Severity::kWarning,
      absl::StrCat(DescribeActivity(EventLoop::Here()),
                   ", had an error and no asker: ", error.ToString()));
}

void StartFiber(Fiber fiber, FiberKind kind) {
  const Resident actor = Resident::Current();
  Slot& slot = actor.slot;
  if (slot.phase == Phase::kStopping) return Fiber::Cancel(fiber.state());
  if (slot.actor == nullptr) return actor.host.early_tasks.push_back(fiber);
  Cell& cell = actor.cell();
  Activity& activity = actor.host.activity();
  if (kind == FiberKind::kTurn) {
    fiber.state().exclusive = true;
    cell.turn = &fiber.state();
    slot.busy = true;
    slot.tag.set(slot.tag.get() | Slot::kDetour);
  } else if (HoldsUpDrain(*activity.cause.get())) {
    ++cell.work;
  }
  fiber.Start(cell.fibers, activity);
}

void EndFiber() {
  const Resident actor = Resident::Current();
  const FiberState& fiber = *actor.host.activity().fiber;
  Cell& cell = actor.cell();
  if (fiber.exclusive) {
    cell.turn = nullptr;
    actor.slot.busy = false;
    if (fiber.cause->counted) cell.last_input = actor.host.loop.Now();
    if (actor.slot.phase == Phase::kStarting) return FinishStart(actor);
    UpdateGate(actor);
  } else if (HoldsUpDrain(*fiber.cause) && --cell.work == 0) {
    AdvanceDrain(actor);
  }
}

}  // namespace pinwheel::internal
