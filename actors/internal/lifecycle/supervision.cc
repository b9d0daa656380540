#include "pinwheel/actors/internal/lifecycle/supervision.h"

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <utility>

#include "actors/internal/lifecycle/children.h"
#include "actors/internal/lifecycle/start.h"
#include "actors/internal/lifecycle/supervised.h"
#include "actors/internal/lifecycle/supervisor.h"
#include "pinwheel/actors/internal/core/control.h"
#include "pinwheel/actors/internal/lifecycle/stop.h"

namespace pinwheel::internal {
namespace {

constexpr Cause kSupervising = NamedCause("supervision");

void StartIfDormant(const LocalActor& child) {
  if (child.cell.phase() != Phase::kDormant) return;
  Supervised& supervised = *child.cell.Find<Supervised>();
  if (supervised.starts() > 0) child.context.stats().restarts.Add(1);
  if (Children* children = child.cell.Find<Children>())
    children->SetEndTogether(false);
  Construct(child, [&] { return supervised.NewInstance(); });
}

// A child that is dormant already has a report on its way.
void HaltUnlessDormant(const LocalActor& child) {
  if (child.cell.phase() == Phase::kDormant) return;
  child.cell.Find<Supervised>()->MarkStoppedForSibling();
  BeginStop(child);
}

class ActorSupervisor final : public Supervisor {
 public:
  explicit ActorSupervisor(const LocalActor& parent)
      : Supervisor(parent.loop()), parent_(parent) {}

 private:
  void StartChild(ActorId id) override {
    if (parent_.cell.phase() == Phase::kStopping) return;
    RunWithActor(id, [](const LocalActor& child) { StartIfDormant(child); });
  }
  void HaltChild(ActorId id) override {
    RunWithActor(id, [](const LocalActor& child) { HaltUnlessDormant(child); });
  }
  void Escalate(absl::Status error) override {
    const ActorScope scope(parent_, kSupervising);
    Fail(parent_, std::move(error), Fatal::kYes);
  }
  void OnAllStarted() override { Supervised::ReportIfUp(parent_); }

  const LocalActor parent_;
};

Supervisor& SupervisorOf(const LocalActor& parent) {
  if (Supervisor* supervisor = parent.cell.Find<Supervisor>())
    return *supervisor;
  return parent.cell.Attach(std::make_unique<ActorSupervisor>(parent));
}

}  // namespace

void ValidateSupervision(const Supervision& supervision) {
  if (supervision.max_restarts < 0 ||
      std::min({supervision.period, supervision.min_backoff,
                supervision.max_backoff}) < Duration::zero()) {
    throw std::invalid_argument("a value of Supervision is negative");
  }
}

void SetSupervision(const LocalActor& parent, const Supervision& supervision) {
  if (parent.cell.phase() == Phase::kStopping) return;
  ValidateSupervision(supervision);
  SupervisorOf(parent).Configure(supervision);
  parent.cell.FindOrAttach<Children>().SetEndTogether(
      supervision.stop_together);
}

void AddSupervisedChild(const LocalActor& parent, ActorId child) {
  if (parent.cell.phase() != Phase::kStopping) SupervisorOf(parent).Add(child);
}

ActorId StartingAheadOf(const LocalActor& parent, ActorId child) {
  Supervisor* supervisor = parent.cell.Find<Supervisor>();
  return supervisor != nullptr ? supervisor->StartingAheadOf(child) : ActorId();
}

uint32_t CountRestarts(const ActorCell& cell) {
  const Supervised* supervised = cell.Find<Supervised>();
  return supervised != nullptr ? std::max(supervised->starts(), 1U) - 1 : 0;
}

uint32_t CountChildren(const ActorCell& cell) {
  return Children::CountIn(cell);
}

bool HasOrdinaryChildren(const ActorCell& cell) {
  const Children* children = cell.Find<Children>();
  return children != nullptr && !children->only_daemons();
}

}  // namespace pinwheel::internal
