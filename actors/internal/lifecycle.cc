#include "pinwheel/actors/internal/lifecycle.h"

#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/actors/internal/callbacks.h"
#include "pinwheel/actors/internal/delivery.h"
#include "pinwheel/actors/internal/perform.h"
#include "pinwheel/actors/internal/pressure.h"
#include "pinwheel/actors/internal/runtime_core.h"
#include "pinwheel/actors/internal/supervisor.h"
#include "pinwheel/actors/internal/watchers.h"
#include "pinwheel/loop/log.h"

namespace pinwheel::internal {
namespace {

constexpr mailbox::EnvelopeType kStarting = Cause("start-up");
constexpr mailbox::EnvelopeType kStopping = Cause("stopping");

// Runs users' destructors and hooks for an actor that is going.
class Dismantling {
 public:
  explicit Dismantling(const Resident& actor)
      : host_(actor.host), scope_(actor, kStopping) {
    host_.dismantling = actor.id;
  }
  ~Dismantling() { host_.dismantling = 0; }

 private:
  Host& host_;
  ActingAs scope_;
};

void CancelOwned(const Resident& actor) {
  Cell* cell = actor.slot.cell;
  if (cell == nullptr) return;
  const Dismantling scope(actor);
  Fiber::CancelAll(cell->fibers);
  cell->turn = nullptr;
  cell->work = 0;
  actor.slot.busy = false;
  while (Callback* callback = cell->callbacks.back()) delete callback;
  cell->supervisor.reset();
}

void DestroyInstance(const Resident& actor) {
  ActorBase* instance = std::exchange(actor.slot.actor, nullptr);
  if (instance == nullptr) return;
  const Dismantling scope(actor);
  const ActorClass& type = *actor.slot.type.get();
  if (type.stop != nullptr) {
    try {
      const Cell* cell = actor.slot.cell;
      type.stop(instance, cell ? cell->reason : absl::OkStatus());
    } catch (...) {
      FailOnException(0);
    }
  }
  type.destroy(instance);
}

void Vacate(const Resident& actor) {
  Host& host = actor.host;
  Slot& slot = actor.slot;
  if (Cell* cell = slot.cell) {
    const Dismantling scope(actor);
    RefuseAll(actor);
    if (cell->supervised) cell->supervised->recipe = nullptr;
  }
  if (slot.congested) EndEpisode(actor);
  if (host.under_pressure) ClearMark(actor);
  if (slot.type.get() != nullptr) host.stats.actors.Add(-1);

  const std::unique_ptr<Cell> cell(std::exchange(slot.cell, nullptr));
  const ActorId parent = std::exchange(slot.parent, 0);
  const bool daemon = slot.daemon;
  slot.type.set(nullptr);
  slot.backlog.set(0);
  slot.phase = Phase::kUnborn;
  slot.pumping = slot.draining = slot.doomed = slot.daemon = false;
  host.station.EraseName(actor.id);
  host.Release(actor.id);

  if (cell) AnnounceDeath(host, actor.id, *cell);
  if (parent != 0) {
    TellParent(host, parent, actor.id, daemon, cell && cell->supervised);
  }
}

void Unwind(ActorId id) {
  const std::optional<Resident> actor = Resident::Find(id);
  CancelOwned(*actor);
  if (actor->slot.cell == nullptr) return FinishStop(*actor);
  actor->cell().children.Dismiss(*actor, Children::Manner::kStop);
}

void Record(const Resident& actor, const absl::Status& error) {
  Host& host = actor.host;
  if (host.failures.size() == kRememberedFailures) host.failures.pop_front();
  const FailureInfo& failure = host.failures.emplace_back(
      FailureInfo{.ref = AnyRef(actor.id),
                  .actor = Describe(actor.id),
                  .cause = host.activity().cause.get()->name,
                  .error = error,
                  .time = host.loop.Now()});
  host.stats.failures.Add(1);
  Log(WillRestart(actor) ? Severity::kWarning : Severity::kError,
      absl::StrCat(failure.actor, " failed in ", std::string(failure.cause),
                   ": ", error.ToString()));
}

}  // namespace

void Build(const Resident& actor, absl::FunctionRef<ActorBase*()> build) {
  Slot& slot = actor.slot;
  const ActingAs scope(actor, kStarting);
  slot.phase = Phase::kStarting;
  actor.host.building = actor.id;
  try {
    slot.actor = build();
  } catch (...) {
    actor.host.building = 0;
    FailOnException(0);
  }
  if (!actor.host.early_tasks.empty()) {
    for (const Fiber fiber : std::exchange(actor.host.early_tasks, {})) {
      StartFiber(fiber, FiberKind::kTask);
    }
  }
  const auto start = slot.type.get()->start;
  if (start != nullptr && slot.phase == Phase::kStarting) start(slot.actor);
  if (!slot.busy) FinishStart(actor);
}

void FinishStart(const Resident& actor) {
  if (actor.slot.phase != Phase::kStarting) return;
  actor.slot.phase = Phase::kRunning;
  UpdateGate(actor);
  if (actor.slot.cell != nullptr) ReportIfUp(actor);
}

void BeginStop(const Resident& actor) {
  Slot& slot = actor.slot;
  if (slot.phase == Phase::kStopping) return;
  slot.phase = Phase::kStopping;
  slot.tag.set(slot.tag.get() | Slot::kDetour);
  actor.host.loop.Post([id = actor.id] { Unwind(id); });
}

void Fail(const Resident& actor, absl::Status error, bool fatal) {
  if (error.ok()) error = absl::UnknownError("Fail was given an OK status");
  Cell& cell = actor.cell();
  cell.reason.Update(error);
  Record(actor, error);
  RuntimeCore& core = actor.host.core;
  fatal |= actor.slot.phase == Phase::kStarting;
  if (!WillRestart(actor) &&
      (actor.id == core.root() || actor.slot.parent == core.root())) {
    if (fatal) {
      core.Shutdown(error);
    } else if (!cell.watchers || cell.watchers->ranks.empty()) {
      core.NoteUnwatchedFailure(error);
    }
  }
  BeginStop(actor);
}

void SendStop(ActorId id) {
  Visit(id, [](const Resident& actor) {
    if (actor.slot.phase == Phase::kUnborn) {
      // The ref came by some way other than mail, and overtook the birth.
      return actor.host.loop.PostNext([id = actor.id] { SendStop(id); });
    }
    actor.slot.doomed = true;
    BeginStop(actor);
  });
}

void FinishStop(const Resident& actor) {
  DestroyInstance(actor);
  if (!WillRestart(actor)) return Vacate(actor);
  actor.slot.phase = Phase::kDormant;
  Unstash(actor);
  ReportDown(actor);
}

void Abort(const Resident& actor) {
  Slot& slot = actor.slot;
  if (slot.phase == Phase::kUnborn && slot.cell == nullptr) {
    EndEpisode(actor);
    actor.host.station.Retire(actor.id);
    return;
  }
  slot.phase = Phase::kStopping;
  slot.doomed = true;
  slot.parent = 0;
  actor.cell().reason.Update(absl::CancelledError("its loop was stopped"));
  CancelOwned(actor);
  FinishStop(actor);
}

}  // namespace pinwheel::internal
