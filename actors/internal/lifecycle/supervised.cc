#include "actors/internal/lifecycle/supervised.h"

#include "actors/internal/lifecycle/supervisor.h"
#include "pinwheel/actors/internal/core/control.h"

namespace pinwheel::internal {
namespace {

// A parent that is stopping has no use for reports.
template <typename F>
void TellSupervisor(const LocalActor& child, F tell) {
  RunWithActor(child.cell.parent(), [tell](const LocalActor& parent) {
    Supervisor* supervisor = parent.cell.Find<Supervisor>();
    if (supervisor != nullptr && parent.cell.phase() != Phase::kStopping)
      tell(*supervisor);
  });
}

}  // namespace

bool Supervised::WillRestart(const ActorCell& cell) {
  const Supervised* self = cell.Find<Supervised>();
  if (self == nullptr || cell.restart_forbidden()) return false;
  return self->restart_ == Restart::kPermanent ||
         (self->restart_ == Restart::kTransient &&
          (self->halted_ || !cell.exit_reason().ok()));
}

void Supervised::ReportIfUp(const LocalActor& actor) {
  Supervised* self = actor.cell.Find<Supervised>();
  if (self == nullptr || actor.cell.phase() != Phase::kRunning) return;
  const Supervisor* own_supervisor = actor.cell.Find<Supervisor>();
  if (own_supervisor != nullptr && !own_supervisor->all_started()) return;
  if (std::exchange(self->reported_up_, true)) return;
  TellSupervisor(
      actor, [id = actor.id](Supervisor& supervisor) { supervisor.OnUp(id); });
}

void Supervised::ReportDown(const LocalActor& actor) {
  TellSupervisor(
      actor, [id = actor.id, reason = actor.cell.exit_reason()](
                 Supervisor& supervisor) { supervisor.OnDown(id, reason); });
}

void* Supervised::NewInstance() {
  ++starts_;
  halted_ = reported_up_ = false;
  return factory_();
}

}  // namespace pinwheel::internal
